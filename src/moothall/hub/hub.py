"""A hub over one store."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from moothall.errors import StoreError
from moothall.hub.dispatch import Dispatcher
from moothall.hub.room import LiveRoom
from moothall.protocol.signing import Signer
from moothall.store.database import Database
from moothall.store.keys import load_signer
from moothall.store.logs import Logs

PULSE = 0.1
"""Seconds between looks at the clock, and at what other processes have written."""


class Hub:
    def __init__(self, logs: Logs, signer: Signer) -> None:
        self.logs, self.signer = logs, signer
        self.dispatcher = Dispatcher()
        # A room stays in memory only while something serves or follows it.
        self._rooms: WeakValueDictionary[str, LiveRoom] = WeakValueDictionary()

    def room(self, room_id: str) -> LiveRoom:
        """The room as far as this process has read it, which may be not at all."""
        room = self._rooms.get(room_id)
        if room is None:
            room = self._rooms[room_id] = LiveRoom(room_id, self.logs, self.signer)
        return room

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(PULSE)
            with suppress(StoreError):  # the next write will report it to someone who can act
                if await self.logs.changed():
                    await self._catch_up()
            self.dispatcher.tick()

    async def _catch_up(self) -> None:
        for room in list(self._rooms.values()):
            try:
                await room.catch_up()
            except StoreError as trouble:
                room.stall(trouble)


@asynccontextmanager
async def open_hub(home: Path) -> AsyncIterator[Hub]:
    with closing(Database(home / "moothall.db")) as database:
        hub = Hub(Logs(database), load_signer(home))
        clock = asyncio.create_task(hub.keep_time())
        try:
            yield hub
        finally:
            clock.cancel()
            await hub.dispatcher.close()
