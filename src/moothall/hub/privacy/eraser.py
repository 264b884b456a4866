"""Erase rooms: on request, and when the policy's retention has run out.

Copies go first and the room itself last, so that whatever a crash leaves is found again. A room's
erasure is then recorded as unfinished, until some hub has seen its old bytes leave the files.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked, MoothallError, Refusal
from moothall.hub.clock import now_ms
from moothall.hub.directory.directory import Directory
from moothall.hub.privacy import copy_removal, untraced_copies
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.child_rooms import ChildRooms
from moothall.hub.rooms.live_room import LiveRoom
from moothall.memory.erasure import ErasureSync
from moothall.protocol.link.notices import Forget
from moothall.rules import commands
from moothall.rules.views.attribution import verdict_summaries
from moothall.rules.views.readers import OVERSEER
from moothall.store.engine import Engine
from moothall.store.tables.indexes import DAY
from moothall.store.tables.logs import LogStore

log = logging.getLogger("moothall")

READER_WAIT_SECONDS = 10
"""How long a request waits for another reader of the store, who keeps the old bytes alive."""
_FINISH_SECONDS = 0.5
"""Between looks for unfinished erasures, whichever process began them."""
_SWEEP_SECONDS = 60
_EXPIRED_PER_BATCH = 200


class Eraser:
    """Erases rooms with their child rooms, follow-ups and copies, and tells the links of it."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        logs: LogStore,
        rooms: RoomCache,
        child_rooms: ChildRooms,
        directory: Directory,
    ) -> None:
        self.listeners: set[Callable[[Forget], None]] = set()
        """Each is called for every erasure, whichever process made it."""
        self._engine = engine
        self._settings = settings
        self._logs = logs
        self._erasures = logs.erasures
        self._rooms = rooms
        self._child_rooms = child_rooms
        self._directory = directory
        self._data_folder = ErasureSync(settings, engine.signer.public_key, self._list_erased)
        self._last_announced = ""
        self._erasing = asyncio.Lock()
        self._finishing = asyncio.Lock()

    async def erase(self, room: LiveRoom, by: str) -> tuple[str, ...]:
        """Erase the room, and return the ids of the follow-ups that were erased with it.

        Raise ErasureBlocked if its old bytes are still in the files.
        """
        async with self._erasing:
            await untraced_copies.trace_copies(self._logs)
            follow_ups = await self._find_follow_ups(room)
            if room.state.is_open:
                raise Refusal("stale", f"The room is {room.state.status}. Cancel it first.")
            for follow_up in follow_ups:
                if follow_up.state.is_open:
                    raise Refusal(
                        "stale",
                        f"Room {follow_up.id} follows up on it, and would be erased with it, but "
                        f"is {follow_up.state.status}. Cancel it first.",
                    )
            await self._destroy([*reversed(follow_ups), room], by)

        deadline = time.monotonic() + READER_WAIT_SECONDS
        while True:
            try:
                await self._finish()
                return tuple(each.id for each in follow_ups)
            except ErasureBlocked:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def start(self) -> None:
        """Erase what is due, and finish what earlier processes left unfinished."""
        self._last_announced = await self._erasures.newest_digest()
        await self._sweep()
        with suppress(MoothallError):
            await self._finish()

    async def run(self) -> NoReturn:
        """Keep doing what `start` does."""
        last_sweep = time.monotonic()
        while True:
            await asyncio.sleep(_FINISH_SECONDS)
            if time.monotonic() > last_sweep + _SWEEP_SECONDS:
                await self._sweep()
                last_sweep = time.monotonic()
            with suppress(MoothallError):  # whoever asks for an erasure is told of the error
                await self._finish()

    async def _find_follow_ups(self, room: LiveRoom) -> list[LiveRoom]:
        """Return the follow-ups of the room, of its child rooms and of those, earliest first."""
        found = {room.id: room}
        unvisited = [room]
        while unvisited:
            for earlier in await self._with_children(unvisited.pop(0)):
                for name in await self._erasures.follow_ups(earlier.id):
                    if name not in found:
                        found[name] = await self._rooms.load(name)
                        unvisited.append(found[name])
        return list(found.values())[1:]

    async def _with_children(self, room: LiveRoom) -> list[LiveRoom]:
        """Return the room and all rooms below it, each child room before its parent."""
        below = []
        for name in room.state.children:
            child = await self._rooms.load(name)
            is_erased = child.exists and child.state.erased  # an erased room names no parent
            if is_erased or await self._child_rooms.load_child(room, name):
                below += await self._with_children(child)
        return [*below, room]

    async def _destroy(self, roots: Iterable[LiveRoom], by: str | None) -> None:
        """Erase the copies of the rooms and of their child rooms, and then the rooms."""
        rooms = []
        for root in roots:
            await self._child_rooms.sync(root)
            rooms += await self._with_children(root)
        if rooms:
            await copy_removal.remove_copies(self._logs, self._rooms, {room.id for room in rooms})
        for room in rooms:
            events = await room.events(OVERSEER)
            await untraced_copies.trace_data_folder(self._logs, self._settings, events)
            verdicts = verdict_summaries([event.fact for event in events])
            if not await room.submit(commands.Erase(by, verdicts)):
                # It was erased before, but the copies that have just gone left bytes behind.
                await self._erasures.add(room.id, room.head.seq)

    async def _finish(self) -> None:
        """Announce new erasures, and remove their old bytes from the store and the data folder."""
        async with self._finishing:
            unfinished = await self._erasures.unfinished()
            await self._announce()
            if unfinished:
                try:
                    await self._data_folder.catch_up()
                finally:  # a reader of one must not hold up the other
                    await self._engine.scrub()
                await self._erasures.finish(unfinished)

    async def _announce(self) -> None:
        """Tell the links of new erasures, and drop the copies that this process has in memory."""
        while erased := await self._erasures.list_after(self._last_announced):
            for room in erased.values():
                await self._logs.indexes.search.forget(room)
                for address in await self._erasures.agents_with_experience(room):
                    self._directory.on_card_change(address.rpartition("/")[2])
                for copy in await self._erasures.copies_of(room):
                    await self._rooms.reload_if_in_memory(copy.room)
            for listener in self.listeners:
                listener(Forget(digests=tuple(erased)))
            self._last_announced = list(erased)[-1]

    async def _list_erased(self, after: str) -> list[str]:
        return list(await self._erasures.list_after(after))

    async def _sweep(self) -> None:
        async with self._erasing:
            for step in (self._erase_expired, self._remove_late_copies):
                with suppress(MoothallError):  # the next request will report it
                    await step()

    async def _erase_expired(self) -> None:
        await self._directory.catch_up()
        days = self._directory.oversight.policy.retention_days
        if not days:
            return
        expired = await self._logs.indexes.ended_before(now_ms() - days * DAY)
        for start in range(0, len(expired), _EXPIRED_PER_BATCH):
            await untraced_copies.trace_copies(self._logs)
            ready: list[LiveRoom] = []
            for room_id in expired[start : start + _EXPIRED_PER_BATCH]:
                try:
                    rooms = await self._with_branches(await self._rooms.load(room_id))
                    if all([await self._detach_follow_ups(room) for room in rooms]):
                        ready += reversed(rooms)
                except MoothallError as error:
                    log.warning("Room %s has not expired: %s", room_id, error)
            try:
                await self._destroy(ready, None)
            except MoothallError as error:
                log.warning("Some rooms have not expired: %s", error)

    async def _with_branches(self, room: LiveRoom) -> list[LiveRoom]:
        """Return the room, and then the branches that hold copies of its events."""
        rooms = {room.id: room}
        for each in await self._find_follow_ups(room):
            if each.state.branch and each.state.branch.room in rooms:
                rooms[each.id] = each
        return list(rooms.values())

    async def _detach_follow_ups(self, room: LiveRoom) -> bool:
        """Take an expired room's words out of its follow-ups, whose own time is not up.

        Return False, and do nothing, if one is still open and so needs what it was given.
        """
        follow_ups = await self._find_follow_ups(room)
        if any(each.state.is_open for each in (room, *follow_ups)):
            return False
        if follow_ups:
            family = await self._with_children(room)
            events = [event for each in family for event in await each.events(OVERSEER)]
            for follow_up in follow_ups:
                for heir in await self._with_children(follow_up):
                    await copy_removal.remove_inherited(self._logs, self._rooms, heir.id, events)
        return True

    async def _remove_late_copies(self) -> None:
        """Erase the copies and follow-ups that were on their way while their room was erased."""
        for name in await self._erasures.still_copied():
            copies = await self._erasures.copies_of(name)
            unsettled = {copy.room for copy in copies if not copy.settled}
            late = []
            for follow_up in unsettled.intersection(await self._erasures.follow_ups(name)):
                room = await self._rooms.load(follow_up)
                late += [room, *await self._find_follow_ups(room)]
            if not any(room.state.is_open for room in late):
                await self._destroy([*reversed(late), await self._rooms.load(name)], None)
