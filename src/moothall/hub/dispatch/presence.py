"""Find out whether the processes that host askers' own members are still alive."""

import time

from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.work import WorkerLink
from moothall.protocol.team.owners import LOCAL_OWNER
from moothall.rules.deciders import hosting
from moothall.rules.state.room import Room
from moothall.store.engine import Engine

_MOVE_SECONDS = 3
"""A room's new owner hears of its asker's links within this time."""


class Presence:
    """Tells live processes from dead ones.

    A served hub goes by its links and heartbeats. A hub inside a process dies with that process,
    so it holds a lock in the store, which other processes can test.
    """

    def __init__(self, engine: Engine, dispatcher: Dispatcher) -> None:
        self._engine = engine
        self._dispatcher = dispatcher
        self._locks_held: set[str] = set()
        self._unsure_until = 0.0

    def allow_for_moves(self) -> None:
        """Take no process for dead for a moment, since rooms are moving between replicas."""
        self._unsure_until = time.monotonic() + _MOVE_SECONDS

    def note_link(self, link: WorkerLink) -> None:
        self._dispatcher.serve(link, _process_address(link.holder), 1)

    async def enter(self, link: WorkerLink) -> None:
        """Mark the link's process as alive. Call it before the process is named in any log."""
        self.note_link(link)
        if self._dispatcher.lease_seconds is None and link.holder not in self._locks_held:
            await self._engine.locks.hold(link.holder)
            self._locks_held.add(link.holder)

    async def dead_processes(self, room: Room) -> frozenset[str]:
        """Return those of the asker's processes in the room that are gone."""
        processes = hosting.asker_processes(room)
        return frozenset([each for each in processes if not await self._is_alive(each, room)])

    async def is_hosted(self, room: Room) -> bool:
        """Return whether a live process does the work of the asker's own members."""
        return bool(hosting.asker_processes(room) - await self.dead_processes(room))

    async def _is_alive(self, process: str, room: Room) -> bool:
        if self._dispatcher.workers.is_online(_process_address(process)):
            return True
        if self._dispatcher.lease_seconds is None or room.asker == LOCAL_OWNER:
            return process not in self._locks_held and await self._engine.locks.is_held(process)
        # Its link may only have broken, so work in hand stays its own until the lease runs out.
        return process in hosting.lease_holders(room) or time.monotonic() < self._unsure_until


def _process_address(process: str) -> str:
    return f"process:{process}"
