"""Keep rooms and their child rooms in step: spending goes up, and endings come down.

Each step looks only at the states of two rooms, and does no harm if it is taken twice. So whatever
a crash left undone is done the next time that either room changes.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from moothall.errors import Refusal, StoreError
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.facts import FINAL_ENDINGS, Asked
from moothall.protocol.team.charter import Charter, ParentRoom
from moothall.protocol.values import digest_of
from moothall.rules import commands
from moothall.rules.state.room import Job, Room
from moothall.threads import spawn_task


class ChildRooms:
    """Charges parents for their child rooms, and stops child rooms whose parents have stopped."""

    def __init__(self, rooms: RoomCache, is_driven: Callable[[str], bool]) -> None:
        self._rooms = rooms
        self._is_driven = is_driven
        self._syncing: set[asyncio.Task[None]] = set()

    async def sync(self, room: LiveRoom) -> None:
        """Bring the rooms below this one and above it into step with it."""
        await self._sync_descendants(room)
        await self._sync_ancestors(room)

    def sync_soon(self, room: LiveRoom) -> None:
        """Sync in the background, if the room has a parent or children."""

        async def sync() -> None:
            with suppress(StoreError):  # the room's next change brings another try
                await self.sync(room)

        if room.state.children or room.state.charter.parent:
            spawn_task(self._syncing, sync())

    async def root_of(self, room: LiveRoom) -> LiveRoom:
        """Return the room at the top, which is the room itself unless it is a child."""
        while parent := room.state.charter.parent:
            room = await self._rooms.load(parent.room)
        return room

    async def load_child(self, parent: LiveRoom, name: str) -> LiveRoom | None:
        """Return the child room, or None if a crash left its name in the parent's log unopened."""
        room = await self._rooms.load(name)
        named_parent = room.state.charter.parent if room.exists else None
        return room if named_parent and named_parent.room == parent.id else None

    async def charge_for(self, room: LiveRoom, work: int) -> None:
        """Charge the room what the child rooms of this work have spent, before the work ends."""
        for name, entry in room.state.children.items():
            child = await self.load_child(room, name) if entry.work == work else None
            if child:
                await self._charge(room, child)

    async def close(self) -> None:
        while self._syncing:
            await asyncio.wait(self._syncing)

    async def _sync_ancestors(self, room: LiveRoom) -> None:
        while above := room.state.charter.parent:
            parent = await self._rooms.load(above.room)
            await self._charge(parent, room)
            await _stop_if_orphaned(parent.state, room, above.work)
            room = parent

    async def _sync_descendants(self, room: LiveRoom) -> None:
        for name, entry in room.state.children.items():
            child = None if name in room.settled_children else await self.load_child(room, name)
            if child is None:
                continue
            if room.state.status != "running":  # another replica may have resumed both
                await room.catch_up()
            await _stop_if_orphaned(room.state, child, entry.work)
            await self._sync_descendants(child)
            await self._charge(room, child)

            charged = room.state.children[name]
            is_paid = charged.tally == child.state.tally and not charged.running
            if child.state.status in FINAL_ENDINGS and is_paid:
                room.settled_children.add(name)

    async def _charge(self, parent: LiveRoom, child: LiveRoom) -> None:
        # A room that nobody drives would take the time since its process died for time spent.
        if self._is_driven(parent.id):
            running = child.state.status == "running"
            await parent.submit(commands.ChargeForChild(child.id, child.state.tally, running))


async def _stop_if_orphaned(parent: Room, child: LiveRoom, work: int) -> None:
    for_good = parent.status in FINAL_ENDINGS or work not in parent.jobs
    if for_good or parent.status != "running":
        await child.submit(commands.StopOrphan(for_good))


def lineage_for(parent: LiveRoom, job: Job) -> ParentRoom:
    """Return what a child room that is opened for this work must know of the rooms above it."""
    room = parent.state
    members = room.charter.members
    higher = room.charter.parent
    above = list(higher.above if higher else ())
    checking = list(higher.checking if higher else ())
    checked = list(higher.checked if higher else ())

    above.append(_goal_digest(room.charter, room.asked))
    if address := members[job.member].address:
        above.append(address)
    if job.duty == "check":
        checked += [each.address for each in members.values() if each.address and each.speaks]
    else:
        checking += [each.address for each in members.values() if each.address and not each.speaks]
    return ParentRoom(
        room=parent.id,
        work=job.number,
        depth=higher.depth + 1 if higher else 1,
        askers=room.askers,
        above=tuple(above),
        checking=tuple(checking),
        checked=tuple(checked),
    )


def require_no_cycle(charter: Charter, asked: Asked, limits: HubLimits) -> None:
    """Refuse a child room that is too deep, repeats a goal above it, or has a barred member."""
    parent = charter.parent
    assert parent is not None
    if parent.depth > limits.depth:
        raise limits.refusal("depth", "Do this task without another child room.")
    if _goal_digest(charter, asked) in parent.above:
        raise Refusal(
            "invalid", f"{charter.team} is already at this very goal in a room above. Narrow it."
        )
    for member in charter.members.values():
        if reason := parent.reason_to_bar(member.address, speaks=member.speaks):
            raise Refusal("invalid", f"{member.agent} {reason}. Leave it out.")


def _goal_digest(charter: Charter, asked: Asked) -> str:
    return digest_of([charter.team, charter.source, asked.goal, asked.data])
