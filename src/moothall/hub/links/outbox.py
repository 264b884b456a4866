"""Queue the messages that the hub has for one link, until the link reads them."""

import asyncio
from collections import deque

from moothall.errors import MoothallError
from moothall.protocol.link.notices import Delta, FromHub, Logged
from moothall.protocol.log.events import Event

_MAX_BACKLOG = 64
"""How many events and deltas may wait for a link to read them."""


class Outbox:
    """A queue that holds back events, and drops streamed text, when its reader is behind."""

    def __init__(self) -> None:
        self._messages: deque[FromHub] = deque()
        self._filled = asyncio.Event()
        self._event_places = asyncio.Semaphore(_MAX_BACKLOG)
        self._closed_by: MoothallError | None = None

    def put(self, message: FromHub) -> None:
        if not self._closed_by:
            self._messages.append(message)
            self._filled.set()

    async def put_event(self, event: Event) -> None:
        """Queue the event, once fewer than the most allowed are waiting."""
        await self._event_places.acquire()
        self.put(Logged(event=event))

    def put_if_idle(self, delta: Delta) -> None:
        """Queue the streamed text, or drop it if the reader is behind."""
        if len(self._messages) < _MAX_BACKLOG:
            self.put(delta)

    async def get(self) -> FromHub:
        await self._wait_until_filled()
        return self._pop()

    async def get_all(self) -> list[FromHub]:
        await self._wait_until_filled()
        return [self._pop() for _ in range(len(self._messages))]

    def close(self, reason: MoothallError) -> None:
        """Take no more messages, and make `get` raise the first reason that was given."""
        self._closed_by = self._closed_by or reason
        self._filled.set()

    async def _wait_until_filled(self) -> None:
        while not (self._messages or self._closed_by):
            self._filled.clear()
            await self._filled.wait()
        if self._closed_by:
            raise self._closed_by

    def _pop(self) -> FromHub:
        message = self._messages.popleft()
        if type(message) is Logged:
            self._event_places.release()
        return message
