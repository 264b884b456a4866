"""One WebSocket connection to a hub, for as long as it lasts."""

import asyncio
import itertools
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection

from moothall.errors import MoothallError, Refusal, StoreError
from moothall.protocol.frames import FROM_HUB, require_fit
from moothall.protocol.link import R, Request, Stream
from moothall.protocol.notices import Notice, Refused, Reply, Welcome
from moothall.protocol.values import STRICT


class Broken(Exception):
    """The connection ended. The request may or may not have been carried out."""


class Connection:
    def __init__(self, socket: ClientConnection, welcome: Welcome) -> None:
        self._socket, self.welcome = socket, welcome
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[Reply | Refused | None]] = {}

    async def call(self, request: Request[R]) -> R:
        if isinstance(request, Stream):  # not worth a round trip for each token
            await self._send(request)
            return cast(R, None)
        number = next(self._ids)
        awaited = self._awaited[number] = asyncio.get_running_loop().create_future()
        try:
            await self._send(request.model_copy(update={"id": number}))
            answer = await awaited
        finally:
            del self._awaited[number]
        if answer is None:
            raise Broken
        if isinstance(answer, Refused):
            raise _error(answer)
        return cast(R, _replies(type(request)).validate_json(to_json(answer.value), extra="ignore"))

    async def listen(self, on_notice: Callable[[Notice], None]) -> None:
        """Until the connection ends, which raises ConnectionClosed."""
        try:
            while True:
                # A newer hub may send more than we know of.
                try:
                    message = FROM_HUB.validate_json(await self._socket.recv(), extra="ignore")
                except ValidationError as error:
                    if (
                        error.errors()[0]["type"] == "union_tag_invalid"
                        and not error.errors()[0]["loc"]
                    ):
                        continue
                    raise
                if not isinstance(message, Reply | Refused):
                    on_notice(message)
                elif (awaited := self._awaited.get(message.id or 0)) and not awaited.done():
                    awaited.set_result(message)
        finally:
            for awaited in self._awaited.values():
                if not awaited.done():
                    awaited.set_result(None)

    async def _send(self, request: Request[Any]) -> None:
        try:
            frame = request.model_dump_json().encode()
        except ValueError:
            raise Refusal("invalid", "Only valid Unicode can be sent. Remove the rest.") from None
        # The hub hangs up on a frame that is too large, and we would send it again for ever.
        require_fit(frame, self.welcome.limits)
        try:
            await self._socket.send(frame, text=True)
        except ConnectionClosed:
            raise Broken from None


@cache
def _replies(request: type[Request[Any]]) -> TypeAdapter[Any]:
    reply = request.reply_type()
    return TypeAdapter(reply, config=STRICT if reply is bytes else None)


def _error(refused: Refused) -> MoothallError:
    match refused.code:
        case "unavailable":
            return StoreError(refused.message)
        case "internal":
            return MoothallError(refused.message)
        case code:
            return Refusal(code, refused.message)
