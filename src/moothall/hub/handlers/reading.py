"""Reading rooms. Only their askers, their members' owners, auditors and admins can."""

from moothall.hub.handlers.caller import Caller
from moothall.protocol import link
from moothall.protocol.events import Event
from moothall.protocol.export import export
from moothall.protocol.facts import artifacts_in
from moothall.protocol.results import Result, Summary
from moothall.rules.report import result_of


async def watch(caller: Caller, request: link.Watch) -> None:
    caller.watch(*await caller.visit(request.room), request.after)


async def result(caller: Caller, request: link.ReadResult) -> Result:
    room, reader = await caller.visit(request.room)
    state, last = room.state, room.head.seq  # the room may move on while its log is read
    return result_of(state, await room.events(reader, limit=last))


async def events(caller: Caller, request: link.ReadEvents) -> list[Event]:
    room, reader = await caller.visit(request.room)
    return await room.events(reader, request.after, request.limit or -1)


async def artifact(caller: Caller, request: link.ReadArtifact) -> bytes:
    room, reader = await caller.visit(request.room)
    return await room.artifact(reader, request.digest)


async def export_room(caller: Caller, request: link.Export) -> list[str]:
    room, reader = await caller.visit(request.room)
    seen = await room.events(reader)
    digests = dict.fromkeys(a.digest for event in seen for a in artifacts_in(event.fact))
    blobs = {digest: await room.artifact(reader, digest) for digest in digests}
    return list(export(seen, blobs, caller.hub.signer))


async def rooms(caller: Caller, request: link.ListRooms) -> list[Summary]:
    asker = None if caller.principal.oversees and not request.thread else caller.principal.name
    return await caller.hub.logs.rooms(request.limit, asker, request.before, request.thread)
