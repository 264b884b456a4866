"""Follow what other processes write to the store, and drive the rooms that they set running."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from moothall.errors import Refusal, StoreError
from moothall.hub.clock import TICK_SECONDS
from moothall.hub.directory.directory import Directory
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.owners import LOCAL_OWNER
from moothall.protocol.views.brief import Lease
from moothall.store.engine import Engine
from moothall.store.tables.logs import EventRow, LogStore

log = logging.getLogger("moothall")

_ROWS_PER_READ = 1000
_STARTING_KINDS = frozenset({"opened", "resumed", "replied"})


class StoreFollower:
    """Keeps the directory and the rooms in memory up to date with the store.

    A served hub also drives every running room, except those that were opened without a hub.
    """

    def __init__(
        self,
        engine: Engine,
        logs: LogStore,
        rooms: RoomCache,
        directory: Directory,
        dispatcher: Dispatcher,
    ) -> None:
        self.drives_all_rooms = False
        self.can_read = True
        """Whether the last read of the store succeeded."""
        self._engine = engine
        self._logs = logs
        self._rooms = rooms
        self._directory = directory
        self._dispatcher = dispatcher

    async def run(self, cursor: int) -> NoReturn:
        """Apply each event, of any log, whose number in the store is after `cursor`."""
        is_behind = False
        while True:
            try:
                if not is_behind:
                    cursor = max(cursor, await self._engine.wait_for_writes())
                is_behind = True  # until the rows have been applied
                rows = await self._logs.rows_since(cursor, _ROWS_PER_READ)
                self.can_read = True
                await self._apply(rows)
                if rows:
                    cursor, *_ = rows[-1]
                is_behind = len(rows) == _ROWS_PER_READ
                await asyncio.sleep(0)
            except StoreError:  # the next write will report it to someone who can act
                self.can_read = False
                await asyncio.sleep(TICK_SECONDS)

    async def drive_running_rooms(self, log_level: int = logging.DEBUG) -> None:
        """Drive each room that the store lists as running, and log those that cannot be read."""
        for room in map(self._rooms.get, await self._logs.indexes.running(but_for=LOCAL_OWNER)):
            try:
                if not self._dispatcher.is_driving(room):
                    await room.catch_up()
                    self._dispatcher.drive(room)
            except StoreError as failure:
                log.log(log_level, "%s", failure)

    async def look_up_lease(self, lease: Lease) -> None:
        """Catch up on the room of an unknown lease, which another replica may just have granted."""
        if self.drives_all_rooms and not self._dispatcher.is_in_force(lease):
            with suppress(Refusal):  # there is no such room
                self._drive(await self._rooms.load(lease.room))

    async def _apply(self, rows: Sequence[EventRow]) -> None:
        rows_by_log: dict[str, list[EventRow]] = {}
        started = set()
        for row in rows:
            _number, name, _seq, _time, _actor, kind, *_ = row
            rows_by_log.setdefault(name, []).append(row)
            if self.drives_all_rooms and kind in _STARTING_KINDS:
                started.add(name)

        if HUB in rows_by_log:
            await self._directory.catch_up()
        for name, own_rows in rows_by_log.items():
            room = self._rooms.get(name) if name in started else self._rooms.in_memory(name)
            if room is None:
                continue
            try:
                await room.apply_rows(own_rows)
            except StoreError as failure:
                room.report_failure(failure)
                continue
            if name in started:
                self._drive(room)

    def _drive(self, room: LiveRoom) -> None:
        if room.state.asker != LOCAL_OWNER:
            self._dispatcher.drive(room)
