"""One WebSocket connection to a hub, for as long as it lasts."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection

from moothall.errors import MoothallError, Refusal, StoreDamaged, StoreError
from moothall.protocol.limits import MB
from moothall.protocol.link.frames import FROM_HUB, encode, pack_frames, require_within_limits
from moothall.protocol.link.notices import FromHub, Granted, Notice, Refused, Welcome
from moothall.protocol.requests import R, Request, Stream
from moothall.protocol.values import STRICT


class ConnectionLost(Exception):
    """The connection ended. The request may or may not have been carried out."""


class Connection:
    def __init__(self, socket: ClientConnection, welcome: Welcome) -> None:
        self._socket, self.welcome = socket, welcome
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[Granted | Refused | None]] = {}
        self._unsent: list[bytes] = []
        self._filled, self._closed = asyncio.Event(), False

    @property
    def has_pending_requests(self) -> bool:
        return bool(self._awaited)

    async def call(self, request: Request[R]) -> R:
        if type(request) is Stream:  # not worth a round trip for each token
            self.send(request)
            await asyncio.sleep(0)
            return cast(R, None)
        number = next(self._ids)
        self.send(request.model_copy(update={"id": number}))
        awaited = self._awaited[number] = asyncio.get_running_loop().create_future()
        try:
            answer = await awaited
        finally:
            del self._awaited[number]
        if answer is None:
            raise ConnectionLost
        if isinstance(answer, Refused):
            raise _error(answer)
        if answer.value is None:
            return cast(R, None)
        return cast(R, _replies(type(request)).validate_json(to_json(answer.value), extra="ignore"))

    async def listen(self, on_notice: Callable[[Notice], None]) -> None:
        """Until the connection ends, which raises ConnectionClosed."""
        writing = asyncio.create_task(self._write())
        try:
            while True:
                frame = await self._socket.recv(decode=False)
                for message in filter(None, map(_read, frame.split(b"\n"))):
                    if message.type != "granted" and message.type != "refused":
                        on_notice(message)
                    elif (awaited := self._awaited.get(message.id or 0)) and not awaited.done():
                        awaited.set_result(message)
        finally:
            writing.cancel()
            self._closed = True
            for awaited in self._awaited.values():
                if not awaited.done():
                    awaited.set_result(None)

    def send(self, request: Request[Any]) -> None:
        try:
            message = encode(request)
        except ValueError:
            raise Refusal("invalid", "Only valid Unicode can be sent. Remove the rest.") from None
        # The hub hangs up on a frame that is too large, and we would send it again for ever.
        require_within_limits(message, self.welcome.limits)
        if self._closed:
            raise ConnectionLost
        self._unsent.append(message)
        self._filled.set()

    async def _write(self) -> None:
        with suppress(ConnectionClosed):  # `listen` will say why
            while await self._filled.wait():
                self._filled.clear()
                unsent, self._unsent = self._unsent, []
                for frame in pack_frames(unsent, self.welcome.limits.message_mb * MB):
                    await self._socket.send(frame, text=True)


def _read(line: bytes) -> FromHub | None:
    """A newer hub may send more than we know of."""
    try:
        return FROM_HUB.validate_json(line, extra="ignore")
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid" and not error.errors()[0]["loc"]:
            return None
        raise


@cache
def _replies(request: type[Request[Any]]) -> TypeAdapter[Any]:
    reply = request.reply_type()
    return TypeAdapter(reply, config=STRICT if reply is bytes else None)


def _error(refused: Refused) -> MoothallError:
    match refused.code:
        case "unavailable":
            return StoreError(refused.message)
        case "damaged":
            return StoreDamaged(refused.message)
        case "internal":
            return MoothallError(refused.message)
        case code:
            return Refusal(code, refused.message)
