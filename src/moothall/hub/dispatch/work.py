"""The dispatcher's records: of each running room, each open piece of work, and each link."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from moothall.hub.dispatch.queues import Lane
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.link.notices import Notice
from moothall.protocol.views.brief import Lease
from moothall.rules.state.room import Job, Room
from moothall.telemetry import traces


@dataclass(slots=True)
class Places:
    """How much of one address's work a link takes at once."""

    capacity: int
    version: str
    """Of the team that it serves there."""
    usable: int
    """How many places this process may fill. Replicas borrow them, and a lone hub has them all."""
    are_recalled: bool = False
    """Another replica waits for a place, so the last free one is not to be filled."""


@dataclass(eq=False)
class WorkerLink:
    """One link, as a taker of work."""

    holder: str
    """Names the client's process, which keeps this name on a new link when it reconnects."""
    send: Callable[[Notice], None]
    hang_up: Callable[[], None]
    opened: float = field(default_factory=time.time)
    places: dict[str, Places] = field(default_factory=dict)
    """For each address that it serves."""
    closed: bool = False


@dataclass(eq=False)
class OpenWork:
    """A piece of work under one fence, from when it is offered until that lease ends."""

    room: LiveRoom
    number: int
    fence: int
    address: str
    lane: Lane
    offered: int
    holder: str | None = None
    """None while the work waits in a queue."""
    awaits_child_room: bool = False
    last_heard: float = 0
    """When its holder was last heard from; without one, when anyone last served its address."""

    @property
    def lease(self) -> Lease:
        return Lease(room=self.room.id, work=self.number, fence=self.fence)

    def matches(self, job: Job) -> bool:
        """Return whether this is the lease that the room records, or the next if it has none."""
        if job.holder is None:
            return self.fence == job.fence + 1
        return (self.fence, self.holder) == (job.fence, job.holder)


class Backlog(NamedTuple):
    """One asker's work that waits in a queue."""

    asker: str
    since: int
    """When the oldest was offered."""
    in_hand: int
    """How much of the asker's work is leased at the same address."""


@dataclass
class DrivenRoom:
    """A running room whose work and deadlines this process sees to."""

    room: LiveRoom
    span: traces.RoomSpan
    open_work: dict[int, OpenWork] = field(default_factory=dict)
    """By number."""
    history_sent: dict[WorkerLink, int] = field(default_factory=dict)
    """How many messages of the room's history each link has been sent."""
    timeout_pending: bool = False
    """A command that enforces a deadline is being committed."""
    dropped: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once this process no longer drives it."""


class DrivenRooms(dict[str, DrivenRoom]):
    """The driven rooms, by id."""

    def find_work(self, room: str, number: int, fence: int) -> OpenWork | None:
        work = self[room].open_work.get(number) if room in self else None
        return work if work and work.fence == fence else None

    def is_current(self, work: OpenWork) -> bool:
        """Return whether the work is still open under the same fence."""
        return self.find_work(work.room.id, work.number, work.fence) is work


def room_address(room: str) -> str:
    """Return the address at which an asker serves the members that it brought to the room."""
    return f"room:{room}"


def address_for(room: str, state: Room, job: Job) -> str:
    return state.charter.members[job.member].address or room_address(room)


def lane_for(state: Room, job: Job) -> Lane:
    charter = state.charter
    version = charter.source if charter.members[job.member].part else ""
    return Lane(state.askers[0], charter.parent.depth if charter.parent else 0, version)
