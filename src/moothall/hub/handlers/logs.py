"""Reading rooms. Only their askers, their members' owners, auditors and admins can."""

import asyncio
import time

from moothall.errors import Refusal, suggest_name
from moothall.hub.handlers.caller import Caller
from moothall.hub.hub import TICK_SECONDS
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


async def watch(caller: Caller, request: requests.Watch) -> None:
    if request.stop:
        caller.watches.stop(request.room)
    else:
        room, reader = await caller.visit(request.room)
        caller.watches.start(room, reader, request)


async def result(caller: Caller, request: requests.ReadResult) -> Result:
    room, reader = await caller.visit(request.room)
    return room.result(reader)


async def read_view(caller: Caller, request: requests.ReadView) -> RoomOverview:
    room, reader = await caller.visit(request.room)
    if not request.history:
        return await room.overview(reader)
    return await run_in_thread(overview_with_history, await room.events(OVERSEER), reader)


async def events(caller: Caller, request: requests.ReadEvents) -> list[Event]:
    logs, by, limit = caller.hub.logs, caller.principal, request.limit or -1
    # Whoever sees all of a room can have its events without the cost of its state.
    if by.is_overseer and await logs.indexes.asker_of(request.room):
        return await logs.read(request.room, request.after, limit)
    room, reader = await caller.visit(request.room)
    return await room.events(reader, request.after, limit)


async def artifact(caller: Caller, request: requests.ReadArtifact) -> bytes:
    room, reader = await caller.visit(request.room)
    return await room.artifact(reader, request.digest)


async def export_room(caller: Caller, request: requests.Export) -> list[str]:
    room, reader = await caller.visit(request.room)
    seen = await room.events(reader)
    digests = dict.fromkeys(a.digest for event in seen for a in artifacts_in(event.fact))
    blobs = {digest: await room.artifact(reader, digest) for digest in digests}
    return list(export_lines(seen, blobs, caller.hub.signer))


async def account(caller: Caller, request: requests.ReadAccount) -> Account:
    room, reader = await caller.visit(request.room)
    if isinstance(reader, OwnerReader):
        raise Refusal("forbidden", "Only a room's asker, auditors and admins see its account.")
    state, last = room.state, room.head.seq  # the room may move on while its log is read
    return build_account(state, await room.events(reader, limit=last))


async def audit(caller: Caller, request: requests.Audit) -> Page:
    if unknown := next((kind for kind in request.kinds if kind not in FACTS), None):
        raise Refusal(
            "invalid", f"No event is of the kind {unknown:.40}. {suggest_name(unknown, FACTS)}"
        )
    deadline = time.monotonic() + request.wait
    while not (page := await caller.hub.logs.search(request)).events:
        if request.after is None or time.monotonic() >= deadline or caller.worker.closed:
            break
        request = request.model_copy(update={"after": page.last})
        await asyncio.sleep(TICK_SECONDS)
    return page
