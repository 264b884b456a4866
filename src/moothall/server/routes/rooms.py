"""The routes that open rooms, wait for them, and read or stream their events and files."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import ConfigDict

from moothall.client.follow_up import as_follow_up
from moothall.client.redacting_link import RedactingLink
from moothall.client.room_log import RoomLog
from moothall.errors import MoothallError, Refusal
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Asked, Given, Status
from moothall.protocol.values import Json, Value
from moothall.protocol.views.results import Pending, Result, Summary
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.spending import Budget
from moothall.server.routes.dependencies import API_PREFIX, STREAM_HEADERS, HubSession, read_result

router = APIRouter()

_KEEPALIVE_SECONDS = 15

Limit = Annotated[int, Query(ge=1, le=1000)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the room to end.")]


class Upload(Value):
    """A file."""

    name: str
    base64: bytes


class NewRoom(Value):
    """A goal for a team, with its inputs."""

    # FastAPI would mistake a model whose build is deferred for a query parameter.
    model_config = ConfigDict(defer_build=False)

    goal: str = ""
    team: str | None = None
    """The handle of a team or an agent on this hub. Without one, the hub's lead forms a team."""
    instruction: str = ""
    data: Json = None
    inputs: dict[str, str | Upload] = {}
    files: list[Upload] = []
    after: str | None = None
    """A room to follow up on. Its conversation, inputs and delivered files carry over."""


class NewBranch(Value):
    """Where a branch leaves its original, and what is to be different."""

    model_config = ConfigDict(defer_build=False)

    at: int | None = None
    """The number of an event. By default, the point just before the last draft."""
    guidance: str = ""
    model: str = ""
    """For a team on the hub: one out of `/rooms/{room}/models`."""
    budget: Budget | None = None
    """The branch's whole budget, which counts what its original had spent by then."""


class Resumption(Value):
    """What is to change as a room goes on."""

    model_config = ConfigDict(defer_build=False)

    budget: Budget | None = None
    """The room's whole new budget, which counts what has been spent."""


class NewReply(Value):
    """A reply to one of a room's questions."""

    model_config = ConfigDict(defer_build=False)

    text: str
    question: int | None = None
    """Its number, which makes the request safe to repeat. By default, the oldest."""


class Rooms(Value):
    """A page of rooms."""

    rooms: list[Summary]
    next: str | None
    """Pass it as `before` for the next page."""


class Events(Value):
    """A page of a room's events."""

    events: list[Event]
    next: int
    """Pass it as `after` for what follows."""


@router.get("/hub")
async def describe_hub(session: HubSession) -> notices.Welcome:
    """Read the hub's public key and limits, and who your token says you are."""
    welcome = await session.receive()
    assert isinstance(welcome, notices.Welcome)
    return welcome


@router.post("/rooms", status_code=201)
async def open_room(
    session: HubSession,
    new: NewRoom,
    response: Response,
    idempotency_key: Annotated[str | None, Header()] = None,
    traceparent: Annotated[str | None, Header()] = None,
    wait: Wait = 0,
) -> Result:
    """Give a team a goal. The same `Idempotency-Key` gives the same room, with status 200."""
    named = [*new.inputs.items(), *((file.name, file) for file in new.files)]
    inputs = [_as_input(name, value) for name, value in named]
    request = requests.Start(
        key=idempotency_key or secrets.token_hex(16),
        team=new.team,
        asked=Asked(goal=new.goal, instruction=new.instruction, data=new.data),
        inputs=tuple(inputs),
        blobs=tuple(given.artifact.content for given in inputs if given.artifact),
        traceparent=traceparent,
    )
    if new.after:
        earlier = await RoomLog.read(session, new.after)
        if earlier.state.workspace:  # only git can make the next snapshot, and the hub runs none
            command = f"moothall run TEAM GOAL --after {new.after}"
            raise Refusal("invalid", f"That room has a workspace. Follow up with `{command}`.")
        request = await as_follow_up(session, request, earlier)
    opening = await session.request(request)
    _point_to(response, opening)
    return await read_result(session, opening.room, wait)


@router.post("/rooms/{room}/branches", status_code=201)
async def branch_room(
    session: HubSession,
    room: str,
    new: NewBranch,
    response: Response,
    idempotency_key: Annotated[str | None, Header()] = None,
    wait: Wait = 0,
) -> Result:
    """Open and run a room that goes on from a point of this one, which stays as it is."""
    key = idempotency_key or secrets.token_hex(16)
    opening = await session.request(requests.Branch(key=key, room=room, at=new.at, model=new.model))
    branch = opening.room
    if opening.new:
        try:
            if new.guidance.strip():
                await session.request(requests.Guide(room=branch, text=new.guidance))
            await session.request(requests.Resume(room=branch, budget=new.budget))
        except Refusal:
            await session.request(requests.Cancel(room=branch))
            raise
    _point_to(response, opening)
    return await read_result(session, branch, wait)


def _point_to(response: Response, opening: requests.Opening) -> None:
    response.status_code = 201 if opening.new else 200
    response.headers["Location"] = f"{API_PREFIX}/rooms/{opening.room}"


def _as_input(name: str, value: str | Upload) -> Given:
    if isinstance(value, str):
        return Given(name=name, text=value)
    return Given(name=name, artifact=Artifact.of(value.name, value.base64))


@router.get("/rooms")
async def list_rooms(
    session: HubSession,
    limit: Limit = 50,
    before: str | None = None,
    status: Status | None = None,
    q: str = "",
    agent: str | None = None,
) -> Rooms:
    """List the rooms that you asked for, newest first. Admins and auditors get everyone's."""
    wanted = requests.ListRooms(limit=limit, before=before, status=status, query=q, agent=agent)
    rooms = await session.request(wanted)
    return Rooms(rooms=rooms, next=rooms[-1].room if len(rooms) == limit else None)


@router.get("/rooms/{room}")
async def read_room(session: HubSession, room: str, wait: Wait = 0) -> Result:
    """Read the room's result, after waiting for it to end or to need a reply."""
    return await read_result(session, room, wait)


@router.get(
    "/rooms/{room}/events",
    response_model=Events,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def read_events(
    session: HubSession,
    room: str,
    after: int = 0,
    limit: Limit = 1000,
    deltas: Annotated[bool, Query(description="Also stream drafts as they are written.")] = False,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
    last_event_id: Annotated[int | None, Header()] = None,
) -> Any:
    """Read a page of events; with `Accept: text/event-stream`, all until the room stops."""
    if "text/event-stream" in accept:
        await session.request(requests.Watch(room=room, after=last_event_id or after))
        return StreamingResponse(
            _stream_events(session, deltas), 200, STREAM_HEADERS, "text/event-stream"
        )
    events = await session.request(requests.ReadEvents(room=room, after=after, limit=limit))
    return Events(events=events, next=events[-1].seq if events else after)


async def _stream_events(session: Session, deltas: bool) -> AsyncIterator[bytes]:
    while True:
        try:
            async with asyncio.timeout(_KEEPALIVE_SECONDS):
                notice = await session.receive()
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
async def read_artifact(session: HubSession, room: str, digest: str) -> Response:
    """Download one of the room's files."""
    try:
        content = await session.request(requests.ReadArtifact(room=room, digest=digest))
    except Refusal:  # a delivered file has another digest once its originals are back
        delivered = (await RedactingLink(session).read_result(room)).artifacts
        contents = {file.digest: file.content for file in delivered}
        if digest not in contents:
            raise
        content = contents[digest]
    # Never the type that an agent named: a browser would run its HTML as the hub's own.
    headers = {"X-Content-Type-Options": "nosniff", "Content-Disposition": "attachment"}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.get("/rooms/{room}/export", response_class=Response)
async def export_room(session: HubSession, room: str) -> Response:
    """Download the room's signed export, for `moothall verify`."""
    lines = await session.request(requests.Export(room=room))
    return Response("".join(f"{line}\n" for line in lines), media_type="application/jsonl")


@router.post("/rooms/{room}/resume")
async def resume_room(
    session: HubSession, room: str, changes: Resumption | None = None, wait: Wait = 0
) -> Result:
    """Carry on a room that has stopped without an answer."""
    await session.request(requests.Resume(room=room, budget=changes and changes.budget))
    return await read_result(session, room, wait)


@router.post("/rooms/{room}/reply")
async def reply_to_room(session: HubSession, room: str, reply: NewReply, wait: Wait = 0) -> Result:
    """Answer one of the room's `questions`."""
    questions = (await session.request(requests.ReadResult(room=room))).questions
    number = reply.question or (questions[0].number if questions else 0)
    await session.request(requests.Reply(room=room, question=number, text=reply.text))
    return await read_result(session, room, wait)


@router.get("/inbox")
async def read_inbox(session: HubSession) -> list[Pending]:
    """List the questions that wait for your reply or your approval."""
    link = RedactingLink(session)
    inbox = await session.request(requests.ReadInbox())
    return [await link.restorer_for(pending.room.room).restore(pending) for pending in inbox]
