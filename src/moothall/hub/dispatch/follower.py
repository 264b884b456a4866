"""Follow what other processes write to the store, and drive the running rooms that are ours."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Protocol

from moothall.errors import Refusal, StoreError
from moothall.hub.clock import TICK_SECONDS
from moothall.hub.directory.directory import Directory
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.team.owners import LOCAL_OWNER
from moothall.protocol.views.brief import Lease
from moothall.store.engine import Engine
from moothall.store.tables.logs import LogStore

log = logging.getLogger("moothall")


class _Owner(Protocol):
    async def owns(self, room: str, is_top: bool = False) -> bool: ...


class StoreFollower:
    """Keeps the directory and the rooms in memory up to date with the store.

    A served hub also drives every running room that it owns, unless that was opened without a hub.
    """

    def __init__(
        self,
        engine: Engine,
        logs: LogStore,
        rooms: RoomCache,
        directory: Directory,
        dispatcher: Dispatcher,
        cluster: Callable[[], _Owner],
    ) -> None:
        self.is_serving = False
        self.can_read = True
        """Whether the last read of the store succeeded."""
        self._engine = engine
        self._logs = logs
        self._rooms = rooms
        self._directory = directory
        self._dispatcher = dispatcher
        self._cluster = cluster

    async def run(self) -> NoReturn:
        while True:
            try:
                if self.can_read:
                    await self._engine.wait_for_writes()
                await self._directory.catch_up()
                await self._catch_up_rooms()
                await self.drive_own_rooms()
                self.can_read = True
            except StoreError:  # the next write will report it to someone who can act
                self.can_read = False
                await asyncio.sleep(TICK_SECONDS)

    async def drive_own_rooms(self, log_level: int = logging.DEBUG) -> None:
        """Give up the rooms that are no longer ours, and take on those that are.

        That also finds a room that nobody drives, as when its opening was cut short. A room that
        cannot be read is logged.
        """
        if not self.is_serving:
            return
        for room in self._dispatcher.driven_rooms:
            if not await self._cluster().owns(room.id):
                self._dispatcher.give_up(room)
        for room_id, parent in await self._logs.indexes.running(but_for=LOCAL_OWNER):
            if self._dispatcher.is_driving(room_id):
                continue
            if not await self._cluster().owns(parent or room_id, is_top=parent is None):
                continue
            try:
                await self.drive_if_own(await self._rooms.load(room_id))
            except StoreError as failure:
                log.log(log_level, "%s", failure)

    async def drive_if_own(self, room: LiveRoom) -> None:
        if await self._cluster().owns(room.id):
            self._dispatcher.drive(room)

    async def look_up_lease(self, lease: Lease) -> None:
        """Catch up on the room of an unknown lease, which its last owner may have granted."""
        if self.is_serving and not self._dispatcher.is_in_force(lease):
            with suppress(Refusal):  # there is no such room
                room = await self._rooms.load(lease.room)
                if room.state.asker != LOCAL_OWNER:
                    await self.drive_if_own(room)

    async def _catch_up_rooms(self) -> None:
        for room_id, last in await self._logs.last_events(self._rooms.ids_in_memory):
            if room := self._rooms.in_memory(room_id):
                try:
                    await room.catch_up_to(last)
                except StoreError as failure:
                    room.report_failure(failure)
