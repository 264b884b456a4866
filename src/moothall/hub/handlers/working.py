"""What the holder of a lease does. The rules refuse anyone else."""

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.room import LiveRoom
from moothall.protocol import link
from moothall.protocol.moves import Say
from moothall.protocol.notices import Delta
from moothall.protocol.work import Lease
from moothall.rules import commands
from moothall.rules.decide import held_job


async def heartbeat(caller: Caller, request: link.Heartbeat) -> None:
    caller.hub.dispatcher.renew(caller.seat, request.leases)


async def complete(caller: Caller, request: link.Complete) -> None:
    room, lease = _leased(caller, request.lease)
    if not isinstance(request.move, Say):
        caller.with_contents(request.move.artifacts, request.blobs)
    await room.submit(commands.Complete(*lease, request.move), request.blobs)


async def drop(caller: Caller, request: link.Drop) -> None:
    room, lease = _leased(caller, request.lease)
    await room.submit(commands.Drop(*lease, request.cause, request.reason))


async def report(caller: Caller, request: link.Report) -> None:
    room, lease = _leased(caller, request.lease)
    await room.submit(commands.Report(*lease, request.call))


async def stream(caller: Caller, request: link.Stream) -> None:
    room, lease = _leased(caller, request.lease)
    job = held_job(room.state, commands.Leased(*lease))
    for listener in room.on_delta:
        listener(Delta(room=room.id, actor=job.member, text=request.text))


def _leased(caller: Caller, lease: Lease) -> tuple[LiveRoom, tuple[int, int, str]]:
    room = caller.hub.room(lease.room)
    # A room with a live lease is in memory. Of any other, the caller learns nothing.
    if not caller.hub.dispatcher.drives(room):
        raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
    return room, (lease.work, lease.fence, caller.seat.holder)
