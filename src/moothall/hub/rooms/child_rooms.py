"""Keep rooms and their child rooms in step: spending goes up, and endings come down.

Each step looks only at how two rooms stand, and does no harm if it is taken twice. So whatever a
crash left undone is done the next time that either room moves.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from moothall.errors import Refusal, StoreError
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.facts import FINAL_ENDINGS, Asked
from moothall.protocol.team.charter import Charter, ParentRoom
from moothall.protocol.values import digest_of
from moothall.rules import commands
from moothall.rules.state.room import Job, Room
from moothall.threads import spawn_task


def lineage_for(parent: LiveRoom, job: Job) -> ParentRoom:
    room = parent.state
    higher, member = room.charter.parent, room.charter.members[job.member]
    waiting = (_errand(room.charter, room.asked), *([member.address] if member.address else []))
    on_hub = [(m.address, m.speaks) for m in room.charter.members.values() if m.address]
    checking = [address for address, speaks in on_hub if not speaks and job.duty != "check"]
    checked = [address for address, speaks in on_hub if speaks and job.duty == "check"]
    return ParentRoom(
        room=parent.id,
        work=job.work,
        depth=higher.depth + 1 if higher else 1,
        askers=room.askers,
        above=(*(higher.above if higher else ()), *waiting),
        checking=(*(higher.checking if higher else ()), *checking),
        checked=(*(higher.checked if higher else ()), *checked),
    )


def require_no_cycle(charter: Charter, asked: Asked, limits: HubLimits) -> None:
    assert charter.parent is not None
    above = charter.parent.above
    if charter.parent.depth > limits.depth:
        raise limits.refusal("depth", "Do this task without another child room.")
    if _errand(charter, asked) in above:
        raise Refusal(
            "invalid", f"{charter.team} is already at this very goal in a room above. Narrow it."
        )
    for member in charter.members.values():
        if why := charter.parent.reason_to_bar(member.address, speaks=member.speaks):
            raise Refusal("invalid", f"{member.agent} {why}. Leave it out.")


def _errand(charter: Charter, asked: Asked) -> str:
    return digest_of([charter.team, charter.source, asked.goal, asked.data])


class ChildRooms:
    def __init__(self, room: Callable[[str], LiveRoom], drives: Callable[[LiveRoom], bool]) -> None:
        self._room, self._drives = room, drives
        self._syncing: set[asyncio.Task[None]] = set()

    def sync_soon(self, room: LiveRoom) -> None:
        """The room has moved."""

        async def sync() -> None:
            with suppress(StoreError):  # its next move brings another try
                await self.sync(room)

        if room.state.children or room.state.charter.parent:
            spawn_task(self._syncing, sync())

    async def close(self) -> None:
        while self._syncing:
            await asyncio.wait(self._syncing)

    async def sync(self, room: LiveRoom) -> None:
        await self._down(room)
        await self._up(room)

    async def root_of(self, room: LiveRoom) -> LiveRoom:
        while link := room.state.charter.parent:
            await (room := self._room(link.room)).catch_up()
        return room

    async def charge_for(self, room: LiveRoom, work: int) -> None:
        """Bring in what this work's child rooms have spent, before the work ends."""
        for name, child in room.state.children.items():
            if child.work == work and (opened := await self.load_child(room, name)):
                await self._charge(room, opened)

    async def _up(self, room: LiveRoom) -> None:
        if link := room.state.charter.parent:
            await (parent := self._room(link.room)).catch_up()
            await self._charge(parent, room)
            await self._stop_if_orphaned(parent.state, room, link.work)
            await self._up(parent)

    async def _down(self, room: LiveRoom) -> None:
        for name, child in room.state.children.items():
            if name not in room.settled_children and (opened := await self.load_child(room, name)):
                if room.state.status != "running":  # another replica may have resumed both
                    await room.catch_up()
                await self._stop_if_orphaned(room.state, opened, child.work)
                await self._down(opened)
                await self._charge(room, opened)
                known = room.state.children[name]
                charged = known.tally == opened.state.tally and not known.running
                if opened.state.status in FINAL_ENDINGS and charged:
                    room.settled_children.add(name)

    async def _charge(self, parent: LiveRoom, child: LiveRoom) -> None:
        # A room that nobody drives would take the time since its process died for time spent.
        if self._drives(parent):
            running = child.state.status == "running"
            await parent.submit(commands.ChargeForChild(child.id, child.state.tally, running))

    async def _stop_if_orphaned(self, parent: Room, child: LiveRoom, work: int) -> None:
        for_good = parent.status in FINAL_ENDINGS or work not in parent.jobs
        if for_good or parent.status != "running":
            await child.submit(commands.StopOrphan(for_good))

    async def load_child(self, parent: LiveRoom, name: str) -> LiveRoom | None:
        """A crash can leave a name in the parent's log whose room was never opened under it."""
        await (room := self._room(name)).catch_up()
        link = room.state.charter.parent if room.head.seq else None
        return room if link and link.room == parent.id else None
