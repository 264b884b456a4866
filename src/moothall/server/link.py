"""The link over WebSocket: JSON frames in, a session's replies and notices out."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic_core import from_json

from moothall.errors import MoothallError
from moothall.hub.hub import Hub
from moothall.hub.session import Session
from moothall.protocol.frames import TO_HUB, UNAUTHORIZED, require_fit
from moothall.protocol.link import Request
from moothall.protocol.notices import Reply
from moothall.protocol.values import Value
from moothall.server.door import SlowReader
from moothall.server.refusals import refused

_AT_ONCE = 64
"""Requests of one link. They run side by side so that their commits can be grouped."""
_GOING_AWAY = 1001
_GONE = (WebSocketDisconnect, RuntimeError, OSError, SlowReader)


async def serve_link(socket: WebSocket, instance: str | None = None) -> None:
    hub: Hub = socket.app.state.hub
    await socket.accept()
    with Session(hub, socket.user, instance) as session:
        await _Link(socket, hub, session).run()


class _Link:
    def __init__(self, socket: WebSocket, hub: Hub, session: Session) -> None:
        self._socket, self._hub, self._session = socket, hub, session
        self._room_for_more = asyncio.Semaphore(_AT_ONCE)
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        with suppress(*_GONE):
            await self._send(await self._session.receive())  # the welcome comes before any reply
            reading = asyncio.create_task(self._read())
            try:
                await self._pass_on_notices()
            finally:
                reading.cancel()

    async def _pass_on_notices(self) -> None:
        try:
            while True:
                await self._send(await self._session.receive())
        except MoothallError as ending:
            lapsed = refused(ending).code == "unauthorized"
            await self._socket.close(UNAUTHORIZED if lapsed else _GOING_AWAY)

    async def _read(self) -> None:
        with suppress(*_GONE):
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                await self._room_for_more.acquire()
                frame = message.get("bytes") or (message.get("text") or "").encode()
                self._answering.add(task := asyncio.create_task(self._answer(frame)))
                task.add_done_callback(self._answering.discard)
        self._session.end()

    async def _answer(self, frame: bytes) -> None:
        try:
            if answer := await self._outcome(frame):
                await self._send(answer)
        except _GONE:
            self._session.end()
        finally:
            self._room_for_more.release()

    async def _outcome(self, frame: bytes) -> Value | None:
        try:
            self._hub.quotas.count_request(self._socket.user.name)
            require_fit(frame, self._hub.limits)
            request: Request[Any] = TO_HUB.validate_json(frame)
            value = await self._session.request(request)
        except Exception as error:
            return refused(error, _id_in(frame))
        return None if request.id is None else Reply(id=request.id, value=value)

    async def _send(self, message: Value) -> None:
        await self._socket.send_text(message.model_dump_json())


def _id_in(frame: bytes) -> int | None:
    with suppress(ValueError):
        match from_json(frame):
            case {"id": int(number)}:
                return number
    return None
