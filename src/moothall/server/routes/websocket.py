"""The link over WebSocket: JSON frames in, a session's replies and notices out."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from moothall.errors import MoothallError
from moothall.hub.hub import Hub
from moothall.hub.session import Session
from moothall.protocol.link.frames import (
    CLOSE_UNAUTHORIZED,
    MAX_LINES,
    TO_HUB,
    encode,
    pack_frames,
    require_within_limits,
)
from moothall.protocol.link.notices import Granted, Refused
from moothall.protocol.requests import Request
from moothall.server.middleware.auth import SlowReader
from moothall.server.refusals import as_refused
from moothall.threads import spawn_task

_AT_ONCE = 256
"""Requests of one link. They run side by side so that their commits can be grouped."""
_GOING_AWAY = 1001
_GONE = (WebSocketDisconnect, RuntimeError, OSError, SlowReader)


async def serve_link(socket: WebSocket, instance: str | None = None, lines: bool = False) -> None:
    hub: Hub = socket.app.state.hub
    await socket.accept()
    with Session(hub, socket.user, instance) as session:
        await _Link(socket, hub, session, lines).run()


class _Link:
    def __init__(self, socket: WebSocket, hub: Hub, session: Session, lines: bool) -> None:
        self._socket, self._hub, self._session, self._lines = socket, hub, session, lines
        self._room_for_more = asyncio.Semaphore(_AT_ONCE)
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        with suppress(*_GONE):
            await self._socket.send_text(encode(await self._session.receive()).decode())
            reading = asyncio.create_task(self._read())
            try:
                await self._write()
            finally:
                reading.cancel()

    async def _write(self) -> None:
        try:
            while True:
                messages = await self._session.outbox.get_all()
                encoded = list(map(encode, messages))
                for frame in pack_frames(encoded) if self._lines else encoded:
                    await self._socket.send_text(frame.decode())
                for message in messages:  # a client that reads no replies gets no more made
                    if type(message) in (Granted, Refused):
                        self._room_for_more.release()
        except MoothallError as ending:
            lapsed = as_refused(ending).code == "unauthorized"
            await self._socket.close(CLOSE_UNAUTHORIZED if lapsed else _GOING_AWAY)

    async def _read(self) -> None:
        with suppress(*_GONE):
            while (received := await self._socket.receive())["type"] == "websocket.receive":
                frame = received.get("bytes") or (received.get("text") or "").encode()
                for message in frame.split(b"\n", MAX_LINES - 1) if self._lines else (frame,):
                    await self._room_for_more.acquire()
                    spawn_task(self._answering, self._answer(message))
        self._session.end()

    async def _answer(self, message: bytes) -> None:
        try:
            self._hub.quotas.count_request(self._socket.user.name)
            require_within_limits(message, self._hub.limits)
            request: Request[Any] = TO_HUB.validate_json(message)
            value = await self._session.request(request)
        except Exception as error:
            self._session.outbox.put(as_refused(error, _id_in(message)))
            return
        if request.id is None:
            self._room_for_more.release()
        else:
            self._session.outbox.put(Granted(id=request.id, value=value))


def _id_in(message: bytes) -> int | None:
    """By a parser that also takes half of a character, as JavaScript can send one."""
    with suppress(ValueError, RecursionError):
        match json.loads(message):
            case {"id": int(number)}:
                return number
    return None
