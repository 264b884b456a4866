"""Erase a hub's erased rooms on this machine too: in memories, recordings and the redaction map.

The data folder holds a cursor for each hub: the last erasure that was applied. It advances only
once the old bytes have left the files, so whatever is interrupted is done again.
"""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from moothall.client.client import Client
from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked, MoothallError
from moothall.protocol.requests import ERASURES_PER_PAGE, ListErased, erasure_digest
from moothall.protocol.values import sha256
from moothall.store.local import originals, recording
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

_FILES = ("memory.db", recording.FILE, originals.FILE)
_RETRY_SECONDS = 1


class ErasureSync:
    """Applies one hub's erasures to this machine's data folder."""

    def __init__(
        self, settings: Settings, hub: str, erased_after: Callable[[str], Awaitable[list[str]]]
    ) -> None:
        """`hub` is the hub's public key. `erased_after` lists the erasures after a cursor."""
        self._settings = settings
        self._erased_after = erased_after
        self._cursor_file = settings.home / "erased" / sha256(hub.encode())[:16]

    @classmethod
    def for_client(cls, client: Client, settings: Settings) -> "ErasureSync":
        return cls(
            settings,
            client.welcome.public_key,
            lambda digest: client.hub.request(ListErased(after=digest)),
        )

    async def catch_up(self) -> None:
        """Apply the new erasures.

        Raise ErasureBlocked while a reader keeps old bytes in a file. Those are never recalled.
        """
        if not any((self._settings.home / name).exists() for name in _FILES):
            return
        page = await self._erased_after(self._read_cursor())
        erased = list(page)
        while len(page) == ERASURES_PER_PAGE:
            page = await self._erased_after(erased[-1])
            erased += page
        if erased:
            await run_in_thread(_erase_rooms, self._settings, set(erased))
            self._write_cursor(erased[-1])

    def _read_cursor(self) -> str:
        try:
            return self._cursor_file.read_text("ascii")[:64]
        except (OSError, ValueError):
            return ""

    def _write_cursor(self, digest: str) -> None:
        with suppress(OSError):  # at worst, the same rooms are looked for again
            self._cursor_file.parent.mkdir(mode=0o700, exist_ok=True)
            temporary = self._cursor_file.with_suffix(f".{secrets.token_hex(4)}")
            temporary.write_text(digest, "ascii", "replace")
            temporary.replace(self._cursor_file)


@asynccontextmanager
async def follow_erasures(client: Client, settings: Settings) -> AsyncIterator[None]:
    """Apply erasures at once, and again whenever the hub reports one or the link is restored."""
    unfinished = asyncio.Event()

    async def catch_up() -> None:
        try:
            await ErasureSync.for_client(client, settings).catch_up()
        except ErasureBlocked:
            unfinished.set()
        except MoothallError as error:
            log.warning("This machine may still hold something of erased rooms. %s", error)

    async def retry() -> None:
        while await unfinished.wait():
            await asyncio.sleep(_RETRY_SECONDS)
            unfinished.clear()
            await catch_up()

    client.on_erasure = catch_up
    await catch_up()
    retrying = asyncio.create_task(retry())
    try:
        yield
    finally:
        retrying.cancel()


def _erase_rooms(settings: Settings, digests: Collection[str]) -> None:
    """Erase the rooms from each file. An error in one is raised only after trying the others."""
    from moothall.memory.store import MemoryStore  # imported late, since it loads numpy

    def erased(rooms: Collection[str]) -> set[str]:
        return {room for room in rooms if erasure_digest(room) in digests}

    def from_memories(path: Path) -> None:
        memories = MemoryStore(path)
        memories.forget_rooms(erased(memories.rooms()))

    def from_recording(path: Path) -> None:
        with recording.Recording(path) as recorded:
            recorded.forget(erased(recorded.rooms()))

    def from_originals(_: Path) -> None:
        stored = originals.LocalOriginals(settings)
        stored.forget(erased(stored.rooms()))

    errors = []
    for name, forget in zip(_FILES, (from_memories, from_recording, from_originals), strict=True):
        path = settings.home / name
        try:
            if path.exists():
                forget(path)
        except MoothallError as error:
            errors.append(error)
    if errors:
        raise errors[0]
