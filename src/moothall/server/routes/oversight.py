"""The routes for oversight."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Body, Header, Query, Response
from pydantic import ConfigDict

from moothall.protocol import requests
from moothall.protocol.log.directory import Listing
from moothall.protocol.team.policy import Policy
from moothall.protocol.team.trust import Assessment
from moothall.protocol.views.results import Account, Page, Result
from moothall.server.routes.rooms import Hub, Limit, read_room

router = APIRouter(prefix="/api/v1")


class NewPolicy(Policy):
    model_config = ConfigDict(defer_build=False)  # FastAPI takes a deferred body for a parameter


Text = Annotated[str, Body(embed=True)]


@router.post("/rooms/{room}/pause")
async def pause_room(hub: Hub, room: str, reason: Text = "") -> Result:
    await hub.request(requests.Pause(room=room, reason=reason))
    return await read_room(hub, room)


@router.post("/rooms/{room}/guide")
async def guide_room(hub: Hub, room: str, text: Text, to: Text = "") -> Result:
    """Add to the instruction of all later work, or of one member's."""
    await hub.request(requests.Guide(room=room, text=text, to=to or None))
    return await read_room(hub, room)


@router.delete("/rooms/{room}/members/{member}")
async def remove_member(hub: Hub, room: str, member: str) -> Result:
    await hub.request(requests.Dismiss(room=room, member=member))
    return await read_room(hub, room)


@router.put("/rooms/{room}/members/{member}")
async def replace_member(hub: Hub, room: str, member: str, agent: Text) -> Result:
    await hub.request(requests.Dismiss(room=room, member=member, successor=agent))
    return await read_room(hub, room)


@router.post("/rooms/{room}/approve")
async def approve(
    hub: Hub,
    room: str,
    question: Annotated[int, Body()],
    approves: Annotated[bool, Body()] = True,
    text: Text = "",
) -> Result:
    """Approve one of the room's `questions` that has `approvers`, or refuse it."""
    await hub.request(requests.Approve(room=room, question=question, approves=approves, text=text))
    return await read_room(hub, room)


@router.delete("/rooms/{room}", status_code=204)
async def erase_room(hub: Hub, room: str, response: Response) -> None:
    """The header `Moothall-Follow-Ups` names the rooms that went with it. 503 until it is done."""
    erasure = await hub.request(requests.Erase(room=room))
    if erasure.follow_ups:
        response.headers["Moothall-Follow-Ups"] = ", ".join(erasure.follow_ups)


@router.get("/rooms/{room}/account")
async def read_account(hub: Hub, room: str) -> Account:
    """Who asked, contributed, checked and approved, and what each cost."""
    return await hub.request(requests.ReadAccount(room=room))


@router.get("/agents/{handle}")
async def read_card(hub: Hub, handle: str) -> Listing:
    return await hub.request(requests.ReadCard(handle=handle))


@router.put("/agents/{handle}/quarantine", status_code=204)
async def quarantine(hub: Hub, handle: str, reason: Text = "") -> None:
    await hub.request(requests.Quarantine(handle=handle, reason=reason))


@router.delete("/agents/{handle}/quarantine", status_code=204)
async def lift_quarantine(hub: Hub, handle: str) -> None:
    await hub.request(requests.Quarantine(handle=handle, lift=True))


@router.post("/agents/{handle}/assess")
async def assess(
    hub: Hub, handle: str, idempotency_key: Annotated[str | None, Header()] = None
) -> Assessment:
    """Put the probes to an agent, and wait for their outcome."""
    request = requests.Assess(handle=handle, key=idempotency_key or secrets.token_hex(16))
    while (last := (found := await hub.request(request)).findings[-1]).outcome == "running":
        await read_room(hub, last.room, wait=60)
    return found


@router.put("/stop")
async def stop_everything(hub: Hub, reason: Text = "") -> dict[str, str]:
    """The reply says, for each room that could not be paused, why."""
    return await hub.request(requests.Stop(reason=reason))


@router.delete("/stop")
async def lift_stop(hub: Hub) -> dict[str, str]:
    """The reply says, for each room that could not be resumed, why."""
    return await hub.request(requests.Stop(lift=True))


@router.get("/policy")
async def read_policy(hub: Hub) -> Policy:
    return await hub.request(requests.ReadPolicy())


@router.put("/policy", status_code=204)
async def enact_policy(hub: Hub, policy: NewPolicy) -> None:
    await hub.request(requests.Enact(policy=Policy(**dict(policy))))


@router.get("/audit")
async def audit(
    hub: Hub,
    room: str | None = None,
    actor: str | None = None,
    kind: Annotated[list[str] | None, Query()] = None,
    since: int = 0,
    until: int | None = None,
    after: int | None = None,
    before: int | None = None,
    limit: Limit = 100,
    wait: float = 0,
) -> Page:
    """Search every log. Times are milliseconds since 1970. Alerts have the kind `alerted`."""
    times = {"since": since, "until": until, "after": after, "before": before, "wait": wait}
    wanted = {"room": room, "actor": actor, "kinds": kind or (), "limit": limit}
    return await hub.request(requests.Audit.model_validate(wanted | times))
