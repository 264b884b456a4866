"""One process at a time does the work of the members that a room's asker brought to it.

The hub finds out which processes have ended, and says so in the command. One that came into the
log after it looked is not among those, and so counts as alive: of two that claim at once, one wins.
"""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Hosted
from moothall.rules import commands
from moothall.rules.state.room import Job, Room, replace


def lease_holders(room: Room) -> set[str]:
    """The asker's processes that have work in hand."""
    return {job.holder for job in _own_jobs(room) if job.holder}


def asker_processes(room: Room) -> set[str]:
    return lease_holders(room) | ({room.host} if room.host else set())


def claim(room: Room, command: commands.ClaimHosting) -> list[Entry]:
    rivals = asker_processes(room) - command.gone - {command.holder}
    if rivals or room.status != "running" or room.host == command.holder:
        return []
    return [Entry(f"@{command.by}", Hosted(host=command.holder), ())]


def after(room: Room, fact: Hosted) -> Room:
    for job in _own_jobs(room):
        if job.holder != fact.host:
            room = room.with_job(job, holder=None)
        if job.cause == "lost":  # that was the process's failure, and not the member's
            room = room.with_job(room.jobs[job.work], failures=0, cause=None, error="")
    return replace(room, host=fact.host, host_since=room.time)


def _own_jobs(room: Room) -> list[Job]:
    return [job for job in room.jobs.values() if not room.charter.members[job.member].agent]
