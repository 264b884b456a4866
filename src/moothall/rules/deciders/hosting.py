"""Decide which one of the asker's processes does the work of the asker's own members.

The hub finds out which processes have ended, and lists them in the command. A process that entered
the log after the hub looked is not on that list, so it counts as alive. That is why, of two
processes that claim a room at once, only one wins.
"""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Hosted
from moothall.protocol.log.oversight import Paused
from moothall.protocol.team.cards import HUB
from moothall.rules import commands
from moothall.rules.state.room import Room


def lease_holders(room: Room) -> set[str]:
    """Return the asker's processes that hold a lease."""
    return {job.holder for job in room.hosted_jobs if job.holder}


def asker_processes(room: Room) -> set[str]:
    """Return the asker's processes that hold a lease or host the room."""
    return lease_holders(room) | ({room.host} if room.host else set())


def claim(room: Room, command: commands.ClaimHosting) -> list[Entry]:
    """Make the claimant the room's host, unless another of the asker's processes is alive."""
    others_alive = asker_processes(room) - command.gone - {command.holder}
    if others_alive or room.status != "running" or room.host == command.holder:
        return []
    return [Entry(f"@{command.by}", Hosted(host=command.holder), ())]


def needs_host(room: Room) -> bool:
    """Whether the room has been set running again, and no process of its asker has taken it up."""
    has_woken = room.status == "running" and room.since is not None and not room.charter.parent
    return has_woken and bool(room.hosted_jobs) and not asker_processes(room)


def await_host(room: Room) -> list[Entry]:
    """Pause such a room. Its members would otherwise fail as absent, and its seconds run out."""
    reason = "No process is running its agents. It goes on when its asker resumes it there."
    return [Entry(HUB, Paused(reason=reason))] if needs_host(room) else []
