"""The routes for oversight that do more than send one request and return its reply."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Body, Header, Response

from moothall.protocol import requests
from moothall.protocol.team.trust import Assessment
from moothall.protocol.views.results import Result
from moothall.server.routes.dependencies import HubSession, read_result

router = APIRouter()


@router.put("/rooms/{room}/members/{member}")
async def replace_member(
    session: HubSession, room: str, member: str, agent: Annotated[str, Body(embed=True)]
) -> Result:
    """Replace a member with an agent of the hub."""
    await session.request(requests.Dismiss(room=room, member=member, successor=agent))
    return await read_result(session, room)


@router.delete("/rooms/{room}", status_code=204)
async def erase_room(session: HubSession, room: str, response: Response) -> None:
    """Erase a room, with status 503 until that is done.

    The header `Moothall-Follow-Ups` names the rooms that were erased with it.
    """
    erasure = await session.request(requests.Erase(room=room))
    if erasure.follow_ups:
        response.headers["Moothall-Follow-Ups"] = ", ".join(erasure.follow_ups)


@router.post("/agents/{handle}/assess")
async def assess(
    session: HubSession, handle: str, idempotency_key: Annotated[str | None, Header()] = None
) -> Assessment:
    """Put the probes to an agent, and wait for their outcome."""
    request = requests.Assess(handle=handle, key=idempotency_key or secrets.token_hex(16))
    while True:
        assessment = await session.request(request)
        last = assessment.findings[-1]
        if last.outcome != "running":
            return assessment
        await read_result(session, last.room, wait=60)
