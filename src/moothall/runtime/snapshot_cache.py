"""Keep the snapshots that this process works on, so that each is downloaded once."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from moothall.client.snapshots import download_snapshot
from moothall.protocol.link import Link
from moothall.protocol.requests import erasure_digest
from moothall.protocol.work.workspace import Snapshot
from moothall.threads import run_in_thread, spawn_task
from moothall.workspace.repository import Repository

_IDLE_SECONDS = 600
"""After that long without work, a room's files are removed from this machine."""
_MAX_IDLE = 4


@dataclass
class _Entry:
    repository: Repository | None = None
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    expiry: asyncio.TimerHandle | None = None


class SnapshotCache:
    """The repositories of rooms, by room. No two rooms share one, nor what is cached in it."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._removals: set[asyncio.Task[None]] = set()

    def add(self, room: str, repository: Repository) -> None:
        """Take over the repository from which this process has made a room's snapshot."""
        self._entries[room] = _Entry(repository)

    @asynccontextmanager
    async def use(self, hub: Link, room: str, snapshot: Snapshot) -> AsyncIterator[Repository]:
        """Yield the room's repository, which is downloaded if this process lacks it."""
        entry = self._entries.setdefault(room, _Entry())
        entry.users += 1
        if entry.expiry:
            entry.expiry.cancel()
        try:
            async with entry.loading:
                entry.repository = entry.repository or await download_snapshot(hub, room, snapshot)
            yield entry.repository
        finally:
            entry.users -= 1
            if not entry.users:
                entry.expiry = asyncio.get_running_loop().call_later(
                    _IDLE_SECONDS, self._remove, room
                )
            idle = [name for name, each in self._entries.items() if not each.users]
            for oldest in idle[:-_MAX_IDLE]:
                self._remove(oldest)

    def forget_rooms(self, digests: Collection[str]) -> None:
        """Remove the files of erased rooms."""
        for room in list(self._entries):
            if erasure_digest(room) in digests:
                self._remove(room)

    async def close(self) -> None:
        for room in list(self._entries):
            self._remove(room)
        await asyncio.gather(*self._removals)

    def _remove(self, room: str) -> None:
        entry = self._entries.pop(room, _Entry())
        if entry.expiry:
            entry.expiry.cancel()
        if entry.repository:
            spawn_task(self._removals, run_in_thread(entry.repository.close))
