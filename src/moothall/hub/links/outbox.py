"""Queue the messages that the hub has for one link, until the link reads them."""

import asyncio
from collections import deque

from moothall.errors import MoothallError
from moothall.protocol.link.frames import FROM_HUB, Encoded
from moothall.protocol.link.notices import Delta, FromHub

_MAX_BACKLOG = 64
"""How many messages may wait for a link to read them, before its watches are held back."""


class Outbox:
    """A queue that holds back events, and drops streamed text, when its reader is behind."""

    def __init__(self) -> None:
        self._messages: deque[FromHub | Encoded] = deque()
        self._filled = asyncio.Event()
        self._emptied = asyncio.Event()
        self._closed_by: MoothallError | None = None

    def put(self, message: FromHub | Encoded) -> None:
        if not self._closed_by:
            self._messages.append(message)
            self._filled.set()

    async def wait_for_space(self) -> None:
        while len(self._messages) >= _MAX_BACKLOG:
            self._emptied.clear()
            await self._emptied.wait()

    def put_if_idle(self, delta: Delta) -> None:
        """Queue the streamed text, or drop it if the reader is behind."""
        if len(self._messages) < _MAX_BACKLOG:
            self.put(delta)

    async def get(self) -> FromHub:
        await self._wait_until_filled()
        message = self._messages.popleft()
        if not self._messages:
            self._emptied.set()
        return FROM_HUB.validate_json(message.json) if isinstance(message, Encoded) else message

    async def get_all(self) -> list[FromHub | Encoded]:
        await self._wait_until_filled()
        messages = list(self._messages)
        self._messages.clear()
        self._emptied.set()
        return messages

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
