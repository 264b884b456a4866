"""Handle requests that read or watch a room's log, or search all logs.

Only a room's asker, its members' owners, auditors and admins can read it, each through a filter.
"""

import asyncio
import time

from moothall.errors import Refusal, suggest_name
from moothall.hub.clock import TICK_SECONDS
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ANYONE, OVERSEERS, Route, handles
from moothall.protocol import requests
from moothall.protocol.log.events import Event
from moothall.protocol.log.export import export_lines
from moothall.protocol.log.facts import FACTS, artifacts_in
from moothall.protocol.views.results import Account, Page, Result
from moothall.protocol.views.room_view import RoomOverview
from moothall.rules.views.attribution import build_account
from moothall.rules.views.readers import OVERSEER, OwnerReader
from moothall.rules.views.room_view import overview_with_history
from moothall.threads import run_in_thread


@handles(requests.Watch, ANYONE)
async def watch(caller: Caller, request: requests.Watch) -> None:
    assert caller.watches is not None
    if request.stop:
        caller.watches.stop(request.room)
    else:
        await caller.watches.start(request)


@handles(requests.ReadResult, ANYONE)
async def read_result(caller: Caller, request: requests.ReadResult) -> Result:
    room, reader = await caller.read_room(request.room)
    return room.result(reader)


@handles(requests.ReadView, ANYONE, Route("GET", "/rooms/{room}/view", query=("history",)))
async def read_view(caller: Caller, request: requests.ReadView) -> RoomOverview:
    room, reader = await caller.read_room(request.room)
    if request.history:
        return await run_in_thread(overview_with_history, await room.events(OVERSEER), reader)
    return await room.overview(reader)


@handles(requests.ReadEvents, ANYONE)
async def read_events(caller: Caller, request: requests.ReadEvents) -> list[Event]:
    logs = caller.hub.logs
    limit = request.limit or -1
    # Whoever sees all of a room can have its events without the cost of folding its state.
    if caller.principal.is_overseer and await logs.indexes.asker_of(request.room):
        return await logs.read(request.room, request.after, limit)
    room, reader = await caller.read_room(request.room)
    return await room.events(reader, request.after, limit)


@handles(requests.ReadArtifact, ANYONE)
async def read_artifact(caller: Caller, request: requests.ReadArtifact) -> bytes:
    room, reader = await caller.read_room(request.room)
    return await room.artifact(reader, request.digest)


@handles(requests.Export, ANYONE)
async def export_room(caller: Caller, request: requests.Export) -> list[str]:
    room, reader = await caller.read_room(request.room)
    events = await room.events(reader)
    digests = dict.fromkeys(file.digest for event in events for file in artifacts_in(event.fact))
    blobs = {digest: await room.artifact(reader, digest) for digest in digests}
    return list(export_lines(events, blobs, caller.hub.signer))


@handles(requests.ReadAccount, ANYONE, Route("GET", "/rooms/{room}/account"))
async def read_account(caller: Caller, request: requests.ReadAccount) -> Account:
    room, reader = await caller.read_room(request.room)
    if isinstance(reader, OwnerReader):
        raise Refusal("forbidden", "Only a room's asker, auditors and admins see its account.")
    state = room.state  # the room may move on while its log is read, hence the limit
    return build_account(state, await room.events(reader, limit=room.head.seq))


@handles(
    requests.Audit,
    OVERSEERS,
    Route(
        "GET",
        "/audit",
        query=("room", "actor", "kinds", "since", "until", "after", "before", "limit", "wait"),
        aliases={"kinds": "kind"},
    ),
)
async def audit(caller: Caller, request: requests.Audit) -> Page:
    for kind in request.kinds:
        if kind not in FACTS:
            remedy = suggest_name(kind, FACTS)
            raise Refusal("invalid", f"No event is of the kind {kind:.40}. {remedy}")
    deadline = time.monotonic() + request.wait
    while True:
        page = await caller.hub.logs.search(request)
        may_wait = request.after is not None and time.monotonic() < deadline
        if page.events or not may_wait or caller.worker.closed:
            return page
        request = request.model_copy(update={"after": page.last})
        await asyncio.sleep(TICK_SECONDS)
