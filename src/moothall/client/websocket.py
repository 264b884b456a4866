"""One WebSocket connection to a hub: it sends requests, and matches the replies to them."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from pydantic import ValidationError
from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection

from moothall.errors import Refusal
from moothall.protocol.limits import MB
from moothall.protocol.link.frames import FROM_HUB, encode, pack_frames, require_within_limits
from moothall.protocol.link.notices import FromHub, Granted, Notice, Refused, Welcome
from moothall.protocol.link.replies import error_for, value_of
from moothall.protocol.requests import R, Request, Stream


class ConnectionLost(Exception):
    """The connection ended. The request may or may not have been carried out."""


class Connection:
    """Lasts until its socket closes. `RemoteLink` then makes another."""

    def __init__(self, socket: ClientConnection, welcome: Welcome) -> None:
        self._socket = socket
        self.welcome = welcome
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Granted | Refused | None]] = {}
        """By request id. None means that the connection ended first."""
        self._unsent: list[bytes] = []
        self._has_unsent = asyncio.Event()
        self._closed = False

    @property
    def has_pending_requests(self) -> bool:
        return bool(self._pending)

    async def call(self, request: Request[R]) -> R:
        """Send a request and return its reply. Raise ConnectionLost if none comes."""
        if type(request) is Stream:  # not worth a round trip for each token
            self.send(request)
            await asyncio.sleep(0)
            return cast(R, None)
        number = next(self._ids)
        self.send(request.model_copy(update={"id": number}))
        reply = self._pending[number] = asyncio.get_running_loop().create_future()
        try:
            answer = await reply
        finally:
            del self._pending[number]
        if answer is None:
            raise ConnectionLost
        if isinstance(answer, Refused):
            raise error_for(answer)
        return value_of(answer, request)

    async def listen(self, on_notice: Callable[[Notice], None]) -> None:
        """Receive replies and notices, and send requests, until ConnectionClosed is raised."""
        sending = asyncio.create_task(self._keep_sending())
        try:
            while True:
                frame = await self._socket.recv(decode=False)
                for message in filter(None, map(_parse_message, frame.split(b"\n"))):
                    if message.type != "granted" and message.type != "refused":
                        on_notice(message)
                        continue
                    reply = self._pending.get(message.id or 0)
                    if reply and not reply.done():
                        reply.set_result(message)
        finally:
            sending.cancel()
            self._closed = True
            for reply in self._pending.values():
                if not reply.done():
                    reply.set_result(None)

    def send(self, request: Request[Any]) -> None:
        """Queue a request without waiting for its reply."""
        try:
            message = encode(request)
        except ValueError:
            raise Refusal("invalid", "Only valid Unicode can be sent. Remove the rest.") from None
        # The hub hangs up on a frame that is too large, and we would send it again for ever.
        require_within_limits(message, self.welcome.limits)
        if self._closed:
            raise ConnectionLost
        self._unsent.append(message)
        self._has_unsent.set()

    async def _keep_sending(self) -> None:
        """Send all that has been queued since the last frame, in as few frames as fit."""
        with suppress(ConnectionClosed):  # `listen` raises the reason
            while await self._has_unsent.wait():
                self._has_unsent.clear()
                unsent = self._unsent
                self._unsent = []
                for frame in pack_frames(unsent, self.welcome.limits.message_mb * MB):
                    await self._socket.send(frame, text=True)


def _parse_message(line: bytes) -> FromHub | None:
    """Parse a message, or return None for a type that only a newer client knows."""
    try:
        return FROM_HUB.validate_json(line, extra="ignore")
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "union_tag_invalid" and not problem["loc"]:
            return None
        raise
