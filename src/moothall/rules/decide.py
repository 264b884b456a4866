"""Decide what a command adds to a room's log, or refuse it.

A decision has two parts. The command's own entries come from `rules/deciders/`. Then
`flow/progress.py` adds all that follows from them, until the room needs a member or a person, or
has ended. The hub appends the whole list in one commit, so a stored log never stops half way.

Commands may arrive twice. A repeat returns no entries, and is no error.
"""

from moothall.errors import Refusal
from moothall.protocol.log.events import Entry
from moothall.rules import commands
from moothall.rules.deciders import (
    branches,
    calls,
    children,
    hosting,
    interventions,
    lifecycle,
    work,
)
from moothall.rules.flow.progress import next_entries
from moothall.rules.fold import apply
from moothall.rules.gate import approvals
from moothall.rules.state.room import Job, Room


def decide(room: Room | None, command: commands.Command, now: int) -> list[tuple[Entry, Room]]:
    """Return the command's entries and all that follow, each with the state that it leads to.

    Raise Refusal if the command is denied.
    """
    entries = _decide_command(room, command, now)
    steps: list[tuple[Entry, Room]] = []
    while entries:
        for entry in entries:
            steps += _apply_with_charges(room, entry, now)
            _, room = steps[-1]
        assert room is not None
        entries = next_entries(room, now)
    return steps


def require_lease(room: Room, lease: commands.LeaseCommand) -> Job:
    """Return the job that the command is for. Raise Refusal unless its lease is the current one."""
    job = room.jobs.get(lease.work)
    if room.status != "running":
        raise Refusal("stale", f"The room is {room.status}, so it takes no more work.")
    if job is None or (job.fence, job.holder) != (lease.fence, lease.holder):
        raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
    return job


def require_seated_lease(room: Room, lease: commands.LeaseCommand) -> Job:
    """Like `require_lease`, but also refuse a member who has only been invited."""
    job = require_lease(room, lease)
    if not room.charter.members[job.member].seated:
        raise Refusal("forbidden", "You are only invited so far. Accept or decline first.")
    return job


def _apply_with_charges(room: Room | None, entry: Entry, now: int) -> list[tuple[Entry, Room]]:
    """Apply the entry. If it ends a lease that has model calls in flight, charge those first."""
    after = apply(room, entry, now)
    if room is None or not after.in_flight:
        return [(entry, after)]
    steps = []
    for charge in calls.charge_cut_off(room, after):
        room = apply(room, charge, now)
        steps.append((charge, room))
    return [*steps, (entry, apply(room, entry, now) if steps else after)]


def _decide_command(room: Room | None, command: commands.Command, now: int) -> list[Entry]:
    if isinstance(command, commands.Open):
        return lifecycle.open_room(room, command)
    if isinstance(command, commands.Branch):
        return branches.open_branch(room, command)
    if room is None:
        raise Refusal("unknown", "There is no such room.")
    if isinstance(command, commands.Erase):
        return lifecycle.erase(room, command)
    if room.erased:
        if isinstance(command, commands.Tick | commands.StopOrphan | commands.ChargeForChild):
            return []
        raise Refusal("stale", "The room has been erased. Start a new one.")

    match command:
        # From the holder of a lease.
        case commands.CompleteWork():
            return work.complete(room, require_lease(room, command), command)
        case commands.DropWork():
            return [work.drop(room, require_lease(room, command), command.cause, command.reason)]
        case commands.AnnounceCall():
            return calls.announce(room, require_lease(room, command), command.call)
        case commands.ReportCall():
            return calls.report(room, require_lease(room, command), command.call)
        case commands.RecordStep():
            return work.record_step(room, require_seated_lease(room, command), command.step)
        case commands.WriteState():
            return work.write_state(room, require_seated_lease(room, command), command)
        case commands.RecordSearch():
            return work.record_search(require_seated_lease(room, command), command.search)
        case commands.SpawnChild():
            return children.spawn(room, require_seated_lease(room, command), command)
        # From the hub itself.
        case commands.TakeLease():
            return work.take_lease(room, command)
        case commands.AbandonWork():
            return work.abandon(room, command)
        case commands.AwaitHost():
            return hosting.await_host(room)
        case commands.Tick():
            return next_entries(room, now)
        case commands.Exhaust():
            return lifecycle.exhaust(room, command)
        case commands.StopOrphan():
            return children.stop_orphan(room, command)
        case commands.ChargeForChild():
            return children.charge(room, command)
        # From the asker or an overseer.
        case commands.Upload():
            return lifecycle.upload(room, command)
        case commands.Resume():
            return lifecycle.resume(room, command)
        case commands.ClaimHosting():
            return hosting.claim(room, command)
        case commands.Cancel():
            return lifecycle.cancel(room, command)
        case commands.Reply():
            return interventions.reply(room, command, now)
        case commands.Intervene():
            return interventions.intervene(room, command)
        case commands.Approve():
            return approvals.approve(room, command)
