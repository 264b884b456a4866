"""Serve the link over a WebSocket: requests come in, and replies and notices go out."""

import asyncio
import json
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from moothall.errors import MoothallError
from moothall.hub.handlers.registry import parse_request
from moothall.hub.hub import Hub
from moothall.hub.refusals import as_refused
from moothall.hub.session import Session
from moothall.protocol.link.frames import (
    CLOSE_UNAUTHORIZED,
    MAX_LINES,
    encode,
    pack_frames,
    require_within_limits,
)
from moothall.protocol.link.notices import Granted, Refused
from moothall.server.middleware.auth import SlowReader
from moothall.threads import spawn_task

_MAX_OPEN_REQUESTS = 256
"""On one link. They run side by side, so that their commits can be grouped."""
_CLOSE_GOING_AWAY = 1001
_DISCONNECTS = (WebSocketDisconnect, RuntimeError, OSError, SlowReader)


async def serve_link(socket: WebSocket, instance: str | None = None, lines: bool = False) -> None:
    """Run one link. With `lines`, a frame may hold several messages, one on each line."""
    hub: Hub = socket.app.state.hub
    await socket.accept()
    with Session(hub, socket.user, instance) as session:
        await _SocketLink(socket, hub, session, lines).run()


class _SocketLink:
    def __init__(self, socket: WebSocket, hub: Hub, session: Session, lines: bool) -> None:
        self._socket = socket
        self._hub = hub
        self._session = session
        self._lines = lines
        self._open_requests = asyncio.Semaphore(_MAX_OPEN_REQUESTS)
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        with suppress(*_DISCONNECTS):
            welcome = await self._session.receive()  # it is alone in its frame
            await self._socket.send_text(encode(welcome).decode())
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
                        self._open_requests.release()
        except MoothallError as ending:
            is_unauthorized = as_refused(ending).code == "unauthorized"
            await self._socket.close(CLOSE_UNAUTHORIZED if is_unauthorized else _CLOSE_GOING_AWAY)

    async def _read(self) -> None:
        with suppress(*_DISCONNECTS):
            while True:
                received = await self._socket.receive()
                if received["type"] != "websocket.receive":
                    break
                frame = received.get("bytes") or (received.get("text") or "").encode()
                for message in frame.split(b"\n", MAX_LINES - 1) if self._lines else (frame,):
                    await self._open_requests.acquire()
                    spawn_task(self._answering, self._answer(message))
        self._session.end()

    async def _answer(self, message: bytes) -> None:
        try:
            self._hub.quotas.count_request(self._socket.user.name)
            require_within_limits(message, self._hub.limits)
            request = parse_request(message)
            value = await self._session.request(request)
        except Exception as error:
            self._session.outbox.put(as_refused(error, _find_request_id(message)))
            return
        if request.id is None:
            self._open_requests.release()
        else:
            self._session.outbox.put(Granted(id=request.id, value=value))


def _find_request_id(message: bytes) -> int | None:
    """Return the `id` of a message that may be invalid, so that its refusal can name it."""
    # Python's parser also takes half of a character, as JavaScript can send one.
    with suppress(ValueError, RecursionError):
        match json.loads(message):
            case {"id": int(number)}:
                return number
    return None
