"""A gateway's end of its channel to one replica's backend."""

import asyncio
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from moothall.errors import Refusal
from moothall.protocol.link.frames import FROM_HUB, Encoded
from moothall.protocol.link.notices import Granted, Refused
from moothall.protocol.link.replies import error_for, value_of
from moothall.protocol.requests import Request
from moothall.replicas.messages import Answer, Call, Ended, Moved, Notices, Reply, Send, ToGateway


class MustCallAgain(Exception):
    """The room has moved, or the channel has closed. The request may have been carried out."""


class OpenCall:
    """The answers to one call, in order."""

    def __init__(self, number: int, request: Request[Any]) -> None:
        self.number = number
        self.answers: asyncio.Queue[Answer] = asyncio.Queue()
        self._request = request

    async def reply(self) -> Any:
        """Return the reply's value, or raise its refusal."""
        reply = await self._next()
        assert isinstance(reply, Reply)
        answer = reply.answer
        if answer is None or isinstance(answer, Granted):
            return answer and answer.value
        parsed = FROM_HUB.validate_json(answer.json) if isinstance(answer, Encoded) else answer
        assert isinstance(parsed, Granted | Refused)
        if isinstance(parsed, Refused):
            raise error_for(parsed)
        return value_of(parsed, self._request)

    async def next_notices(self) -> Notices | None:
        """Return what a standing call has for its client, or None once it has ended."""
        answer = await self._next()
        return answer if isinstance(answer, Notices) else None

    async def _next(self) -> Answer:
        answer = await self.answers.get()
        if isinstance(answer, Moved):
            raise MustCallAgain
        return answer


class Uplink:
    """Makes calls, and matches their answers to them. Other messages go to `on_message`."""

    def __init__(
        self,
        replica: str,
        send: Send,
        on_message: Callable[["Uplink", ToGateway], None],
        on_close: Callable[["Uplink"], None],
    ) -> None:
        self.replica = replica
        self.send = send
        self._on_message = on_message
        self._on_close = on_close
        self._numbers = itertools.count()
        self._calls: dict[int, OpenCall] = {}

    @contextmanager
    def call(self, link: int, top_room: str | None, request: Request[Any]) -> Iterator[OpenCall]:
        number = next(self._numbers)
        try:
            self.send(Call(number, link, top_room, request))
        except ValueError:
            raise Refusal("invalid", "Only valid Unicode can be sent. Remove the rest.") from None
        self._calls[number] = OpenCall(number, request)
        try:
            yield self._calls[number]
        finally:
            del self._calls[number]

    def receive(self, message: ToGateway) -> None:
        if not isinstance(message, Reply | Notices | Ended | Moved):
            self._on_message(self, message)
        elif call := self._calls.get(message.call):
            call.answers.put_nowait(message)

    def close(self) -> None:
        self._on_close(self)
        for number, call in self._calls.items():
            call.answers.put_nowait(Moved(number))
