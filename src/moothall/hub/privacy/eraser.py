"""Erase rooms: on request, and when the policy's retention has run out.

Copies go first and the room itself last, so that whatever a crash leaves is found again. A room's
erasure is then entered as unfinished, until some hub has seen its old bytes leave the files.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked, MoothallError, Refusal
from moothall.hub.privacy import copy_removal, untraced_copies
from moothall.hub.rooms.live_room import LiveRoom, now_ms
from moothall.memory.erasure import ErasureSync
from moothall.protocol.link.notices import Forget
from moothall.rules import commands
from moothall.rules.views.attribution import verdict_summaries
from moothall.rules.views.readers import OVERSEER
from moothall.store.engine import Engine
from moothall.store.tables.indexes import DAY

if TYPE_CHECKING:
    from moothall.hub.hub import Hub

log = logging.getLogger("moothall")

READER_WAIT_SECONDS = 10
"""Seconds that a request waits for a reader of the store to leave."""
_LOOK_SECONDS = 0.5
_SWEEP_SECONDS = 60
_EXPIRED_AT_ONCE = 200


class Eraser:
    def __init__(self, hub: "Hub", engine: Engine, settings: Settings) -> None:
        self.listeners: set[Callable[[Forget], None]] = set()
        """They are told of each erasure, whichever process made it."""
        self._hub, self._engine, self._erasures = hub, engine, hub.logs.erasures
        self._settings = settings
        self._data_folder = ErasureSync(settings, engine.signer.public_key, self._erased_after)
        self._announced = ""
        self._erasing, self._finishing = asyncio.Lock(), asyncio.Lock()

    async def erase(self, room: LiveRoom, by: str) -> tuple[str, ...]:
        """Give the follow-ups that went with it. Raises HeldUp if it has yet to finish."""
        async with self._erasing:
            await untraced_copies.trace_copies(self._hub.logs)
            follow_ups = await self._follow_ups(room)
            if _is_open(room):
                raise Refusal("stale", f"The room is {room.state.status}. Cancel it first.")
            if going := next(filter(_is_open, follow_ups), None):
                why = f"Room {going.id} follows up on it, and would be erased with it"
                raise Refusal("stale", f"{why}, but is {going.state.status}. Cancel it first.")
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
        self._announced = await self._erasures.newest_digest()
        await self._sweep()
        with suppress(MoothallError):
            await self._finish()

    async def run(self) -> NoReturn:
        swept = time.monotonic()
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if time.monotonic() > swept + _SWEEP_SECONDS:
                await self._sweep()
                swept = time.monotonic()
            with suppress(MoothallError):  # whoever asks for an erasure is told of it
                await self._finish()

    async def _follow_ups(self, room: LiveRoom) -> list[LiveRoom]:
        """Those of its follow-ups and of its child rooms too. Each comes after its earlier room."""
        found = {room.id: room}
        waiting = [room]
        while waiting:
            for member in await self._with_children(waiting.pop(0)):
                for name in await self._erasures.follow_ups(member.id):
                    if name not in found:
                        found[name] = await self._read(name)
                        waiting.append(found[name])
        return list(found.values())[1:]

    async def _with_children(self, room: LiveRoom) -> list[LiveRoom]:
        """Each child room comes before its parent."""
        below = []
        for name in room.state.children:
            child = await self._read(name)
            is_erased = child.head.seq and child.state.erased  # it no longer names its parent
            if is_erased or await self._hub.child_rooms.load_child(room, name):
                below += await self._with_children(child)
        return [*below, room]

    async def _destroy(self, tops: Iterable[LiveRoom], by: str | None) -> None:
        rooms = []
        for top in tops:
            await self._hub.child_rooms.sync(top)
            rooms += await self._with_children(top)
        if rooms:
            await copy_removal.remove_copies(self._hub, {room.id for room in rooms})
        for room in rooms:
            events = await room.events(OVERSEER)
            await untraced_copies.trace_data_folder(self._hub.logs, self._settings, events)
            verdicts = verdict_summaries([event.fact for event in events])
            if not await room.submit(commands.Erase(by, verdicts)):
                await self._erasures.add(room.id, room.head.seq)

    async def _finish(self) -> None:
        async with self._finishing:
            unfinished = await self._erasures.unfinished()
            await self._announce()
            if unfinished:
                try:
                    await self._data_folder.catch_up()
                finally:  # neither is to wait for the other's reader
                    await self._engine.scrub()
                await self._erasures.finish(unfinished)

    async def _announce(self) -> None:
        """Tell the links, and drop what this process has in memory."""
        while news := await self._erasures.list_after(self._announced):
            for room in news.values():
                for address in await self._erasures.agents_with_experience(room):
                    self._hub.directory.on_card_change(address.rpartition("/")[2])
                for copy in await self._erasures.copies_of(room):
                    if holder := self._hub.in_memory(copy.room):
                        await holder.reload()
            for listener in self.listeners:
                listener(Forget(digests=tuple(news)))
            self._announced = list(news)[-1]

    async def _erased_after(self, digest: str) -> list[str]:
        return list(await self._erasures.list_after(digest))

    async def _sweep(self) -> None:
        async with self._erasing:
            for step in (self._expire, self._take_out_late_copies):
                with suppress(MoothallError):  # the next request will report it
                    await step()

    async def _expire(self) -> None:
        hub = self._hub
        await hub.directory.catch_up()
        days = hub.directory.oversight.policy.retention_days
        due = await hub.logs.indexes.ended_before(now_ms() - days * DAY) if days else []
        for start in range(0, len(due), _EXPIRED_AT_ONCE):
            await untraced_copies.trace_copies(hub.logs)
            ready = []
            for room in map(hub.room, due[start : start + _EXPIRED_AT_ONCE]):
                try:
                    await room.catch_up()
                    if await self._disinherit_follow_ups(room):
                        ready.append(room)
                except MoothallError as error:
                    log.warning("Room %s has not expired: %s", room.id, error)
            try:
                await self._destroy(ready, None)
            except MoothallError as error:
                log.warning("Some rooms have not expired: %s", error)

    async def _disinherit_follow_ups(self, room: LiveRoom) -> bool:
        """Their own time is not up. False if one is still open, and so needs what it was given."""
        follow_ups = await self._follow_ups(room)
        if any(map(_is_open, (room, *follow_ups))):
            return False
        if follow_ups:
            family = await self._with_children(room)
            events = [event for member in family for event in await member.events(OVERSEER)]
            for follow_up in follow_ups:
                for heir in await self._with_children(follow_up):
                    await copy_removal.remove_inherited(self._hub, heir.id, events)
        return True

    async def _take_out_late_copies(self) -> None:
        """Those that were on their way while their room was being erased."""
        for name in await self._erasures.still_copied():
            unsettled = {c.room for c in await self._erasures.copies_of(name) if not c.settled}
            late = []
            for follow_up in unsettled.intersection(await self._erasures.follow_ups(name)):
                room = await self._read(follow_up)
                late += [room, *await self._follow_ups(room)]
            if not any(map(_is_open, late)):
                await self._destroy([*reversed(late), await self._read(name)], None)

    async def _read(self, name: str) -> LiveRoom:
        room = self._hub.room(name)
        await room.catch_up()
        return room


def _is_open(room: LiveRoom) -> bool:
    return room.state.status in ("running", "waiting")
