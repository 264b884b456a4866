"""The HTTP API. Each route is a request on a session, as on a link, so access is decided once."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import ConfigDict

from moothall.client.redacting_link import RedactingLink
from moothall.errors import MoothallError, Refusal
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.log.directory import FoundAgents, OfferedTeam
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Asked, Given, Status
from moothall.protocol.team.cards import CardKind
from moothall.protocol.values import Json, Value
from moothall.protocol.views.results import Pending, Result, Summary, Total
from moothall.protocol.views.room_view import RoomOverview
from moothall.protocol.work.content import Artifact

router = APIRouter(prefix="/api/v1")

STREAM_HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
_KEEPALIVE_SECONDS = 15


async def _session(request: Request) -> AsyncIterator[Session]:
    with Session(request.app.state.hub, request.user) as session:
        yield session


Hub = Annotated[Session, Depends(_session)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the room to end.")]


class Upload(Value):
    name: str
    base64: bytes


class NewRoom(Value):
    model_config = ConfigDict(defer_build=False)  # FastAPI takes a deferred body for a parameter

    goal: str = ""
    team: str | None = None
    """The handle of a team or an agent on this hub. Without one, the hub's lead forms a team."""
    instruction: str = ""
    data: Json = None
    inputs: dict[str, str | Upload] = {}
    files: list[Upload] = []


class NewReply(Value):
    model_config = ConfigDict(defer_build=False)

    text: str
    question: int | None = None
    """Its number, which makes the request safe to repeat. By default, the oldest."""


class Rooms(Value):
    rooms: list[Summary]
    next: str | None
    """Pass it as `before` for the next page."""


class Events(Value):
    events: list[Event]
    next: int
    """Pass it as `after` for what follows."""


@router.get("/hub")
async def describe_hub(hub: Hub) -> notices.Welcome:
    """The hub's public key and limits, and who your token says you are."""
    welcome = await hub.receive()
    assert isinstance(welcome, notices.Welcome)
    return welcome


@router.post("/rooms", status_code=201)
async def open_room(
    hub: Hub,
    new: NewRoom,
    response: Response,
    idempotency_key: Annotated[str | None, Header()] = None,
    traceparent: Annotated[str | None, Header()] = None,
    wait: Wait = 0,
) -> Result:
    """Give a team a goal. The same `Idempotency-Key` gives the same room, with status 200."""
    inputs = [
        Given(name=name, text=value)
        if isinstance(value, str)
        else Given(name=name, artifact=Artifact.of(value.name, value.base64))
        for name, value in [*new.inputs.items(), *((file.name, file) for file in new.files)]
    ]
    opening = await hub.request(
        requests.Start(
            key=idempotency_key or secrets.token_hex(16),
            team=new.team,
            asked=Asked(goal=new.goal, instruction=new.instruction, data=new.data),
            inputs=tuple(inputs),
            blobs=tuple(given.artifact.content for given in inputs if given.artifact),
            traceparent=traceparent,
        )
    )
    response.status_code = 201 if opening.new else 200
    response.headers["Location"] = f"{router.prefix}/rooms/{opening.room}"
    return await read_room(hub, opening.room, wait)


@router.get("/rooms")
async def list_rooms(
    hub: Hub,
    limit: Limit = 50,
    before: str | None = None,
    status: Status | None = None,
    q: str = "",
    agent: str | None = None,
) -> Rooms:
    """The rooms that you asked for, newest first. Admins and auditors get everyone's."""
    wanted = requests.ListRooms(limit=limit, before=before, status=status, query=q, agent=agent)
    rooms = await hub.request(wanted)
    return Rooms(rooms=rooms, next=rooms[-1].room if len(rooms) == limit else None)


@router.get("/rooms/{room}")
async def read_room(hub: Hub, room: str, wait: Wait = 0) -> Result:
    if wait:
        await hub.request(requests.Watch(room=room, after=requests.END_OF_LOG))
        with suppress(TimeoutError, Refusal):
            async with asyncio.timeout(wait):
                while not isinstance(await hub.receive(), notices.Watched | notices.Interrupted):
                    pass
    result = await hub.request(requests.ReadResult(room=room))
    return await RedactingLink(hub).read_result(room) if result.redacted else result


@router.get(
    "/rooms/{room}/events",
    response_model=Events,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def read_events(
    hub: Hub,
    room: str,
    after: int = 0,
    limit: Limit = 1000,
    deltas: Annotated[bool, Query(description="Also stream drafts as they are written.")] = False,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
    last_event_id: Annotated[int | None, Header()] = None,
) -> Any:
    """A page of events; or, with `Accept: text/event-stream`, all of them until the room ends."""
    if "text/event-stream" in accept:
        await hub.request(requests.Watch(room=room, after=last_event_id or after))
        return StreamingResponse(_stream(hub, deltas), 200, STREAM_HEADERS, "text/event-stream")
    events = await hub.request(requests.ReadEvents(room=room, after=after, limit=limit))
    return Events(events=events, next=events[-1].seq if events else after)


async def _stream(hub: Session, deltas: bool) -> AsyncIterator[bytes]:
    while True:
        try:
            async with asyncio.timeout(_KEEPALIVE_SECONDS):
                notice = await hub.receive()
        except TimeoutError:
            yield KEEPALIVE_COMMENT
            continue
        except MoothallError:
            return
        match notice:
            case notices.Logged(event=event):
                yield format_sse_event(data_str=event.model_dump_json(), id=str(event.seq))
            case notices.Delta() if deltas:
                yield format_sse_event(data_str=notice.model_dump_json(), event="delta")
            case notices.Watched() | notices.Interrupted():
                return


@router.get("/rooms/{room}/artifacts/{digest}", response_class=Response)
async def read_artifact(hub: Hub, room: str, digest: str) -> Response:
    try:
        content = await hub.request(requests.ReadArtifact(room=room, digest=digest))
    except Refusal:  # a delivered file has another digest once its originals are back
        delivered = (await RedactingLink(hub).read_result(room)).artifacts
        if (file := next((each for each in delivered if each.digest == digest), None)) is None:
            raise
        content = file.content
    # Never the type that an agent named: a browser would run its HTML as the hub's own.
    headers = {"X-Content-Type-Options": "nosniff", "Content-Disposition": "attachment"}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.get("/rooms/{room}/view")
async def read_view(hub: Hub, room: str, history: bool = False) -> RoomOverview:
    return await hub.request(requests.ReadView(room=room, history=history))


@router.get("/rooms/{room}/export", response_class=Response)
async def export_room(hub: Hub, room: str) -> Response:
    """The signed export, for `moothall verify`."""
    lines = await hub.request(requests.Export(room=room))
    return Response("".join(f"{line}\n" for line in lines), media_type="application/jsonl")


@router.post("/rooms/{room}/cancel")
async def cancel_room(hub: Hub, room: str) -> Result:
    await hub.request(requests.Cancel(room=room))
    return await read_room(hub, room)


@router.post("/rooms/{room}/resume")
async def resume_room(hub: Hub, room: str, wait: Wait = 0) -> Result:
    await hub.request(requests.Resume(room=room))
    return await read_room(hub, room, wait)


@router.post("/rooms/{room}/reply")
async def reply_to_room(hub: Hub, room: str, reply: NewReply, wait: Wait = 0) -> Result:
    """Answer one of the room's `questions`."""
    asked = (await hub.request(requests.ReadResult(room=room))).questions
    number = reply.question or (asked[0].number if asked else 0)
    await hub.request(requests.Reply(room=room, question=number, text=reply.text))
    return await read_room(hub, room, wait)


@router.get("/inbox")
async def read_inbox(hub: Hub) -> list[Pending]:
    """The questions that wait for your reply or your approval."""
    inbox, restorer = await hub.request(requests.ReadInbox()), RedactingLink(hub).restorer_for
    return [await restorer(pending.room.room).restore(pending) for pending in inbox]


@router.get("/totals")
async def read_totals(hub: Hub, days: int = 30) -> list[Total]:
    """For each day and team: how many of the rooms that you can list delivered, and their cost."""
    return await hub.request(requests.ReadTotals(days=days))


@router.get("/teams")
async def list_teams(hub: Hub) -> list[OfferedTeam]:
    return await hub.request(requests.ListTeams())


@router.get("/agents")
async def find_agents(
    hub: Hub,
    q: str = "",
    skill: str | None = None,
    kind: CardKind | None = None,
    online: bool | None = None,
    limit: Limit = 20,
    offset: int = 0,
) -> FoundAgents:
    """The agents that you may give work to, best match first."""
    search = requests.Search(
        query=q, skill=skill, kind=kind, online=online, limit=limit, offset=offset
    )
    return await hub.request(search)


@router.delete("/agents/{handle}", status_code=204)
async def remove_agent(hub: Hub, handle: str) -> None:
    await hub.request(requests.Leave(handle=handle))
