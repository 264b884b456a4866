"""Give each HTTP request a session on the hub, and read a room's result through it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request

from moothall.client.redacting_link import RedactingLink
from moothall.errors import Refusal
from moothall.hub.session import Session
from moothall.privacy.placeholders import find_codes
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.views.results import Result

API_PREFIX = "/api/v1"
STREAM_HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


async def _open_session(request: Request) -> AsyncIterator[Session]:
    with Session(request.app.state.hub, request.user) as session:
        yield session


HubSession = Annotated[Session, Depends(_open_session)]


async def read_result(session: Session, room: str, wait: float = 0) -> Result:
    """Wait up to `wait` seconds for the room to stop, and return its result with originals."""
    if wait:
        await session.request(requests.Watch(room=room, after=requests.END_OF_LOG))
        with suppress(TimeoutError, Refusal):
            async with asyncio.timeout(wait):
                while not isinstance(
                    await session.receive(), notices.Watched | notices.Interrupted
                ):
                    pass
    result = await session.request(requests.ReadResult(room=room))
    # A follow-up has the placeholders of the rooms before it, whether or not it redacts.
    has_placeholders = result.redacted or find_codes(str([result.answer, result.questions]))
    return await RedactingLink(session).read_result(room) if has_placeholders else result
