"""Decide which one of the asker's processes does the work of the asker's own members.

The hub finds out which processes have ended, and lists them in the command. A process that entered
the log after the hub looked is not on that list, so it counts as alive. That is why, of two
processes that claim a room at once, only one wins.
"""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Hosted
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
