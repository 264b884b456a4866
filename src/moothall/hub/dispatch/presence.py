"""Which of the processes that askers run their own members in are still alive."""

from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.dispatch.dispatcher import Dispatcher, WorkerLink
from moothall.hub.rooms.live_room import now_ms
from moothall.rules.deciders import hosting
from moothall.rules.state.room import Room
from moothall.store.engine import Engine

_NEWS_TRAVELS = 3000
"""Milliseconds within which replicas hear of each other's links."""


class Presence:
    """A served hub knows by its links and heartbeats. One inside a process goes when that does,
    so it holds a lock in the store, which other processes can try."""

    def __init__(self, engine: Engine, dispatcher: Dispatcher) -> None:
        self._engine, self._dispatcher = engine, dispatcher
        self._locked: set[str] = set()

    async def enter(self, seat: WorkerLink) -> None:
        """Before the seat's process is written into any log."""
        self._dispatcher.serve(seat, _address(seat.holder), 1)
        if self._dispatcher.lease_seconds is None and seat.holder not in self._locked:
            await self._engine.locks.hold(seat.holder)
            self._locked.add(seat.holder)

    async def dead_processes(self, room: Room) -> frozenset[str]:
        processes = hosting.asker_processes(room)
        return frozenset([each for each in processes if not await self._is_alive(each, room)])

    async def is_hosted(self, room: Room) -> bool:
        """Return whether a live process does the work of the asker's own members."""
        return bool(hosting.asker_processes(room) - await self.dead_processes(room))

    async def _is_alive(self, process: str, room: Room) -> bool:
        if self._dispatcher.is_online(_address(process)):
            return True
        if self._dispatcher.lease_seconds is None or room.asker == LOCAL_ADMIN.name:
            return process not in self._locked and await self._engine.locks.is_held(process)
        # Its link may only have broken, so work in hand stays its own until the lease runs out.
        if process in hosting.lease_holders(room):
            return True
        return self._engine.is_shared and now_ms() < room.host_since + _NEWS_TRAVELS


def _address(process: str) -> str:
    return f"process:{process}"
