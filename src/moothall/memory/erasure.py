"""Forget a hub's erased rooms on this machine: in memories, recorded calls and the redaction map.

The data folder notes the last erasure of each hub that it has dealt with, and moves that note on
only once the old bytes have left the files. So whatever is interrupted is done again.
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
    def __init__(
        self, settings: Settings, hub: str, erased_after: Callable[[str], Awaitable[list[str]]]
    ) -> None:
        """`hub` is its public key."""
        self._settings, self._home, self._erased_after = settings, settings.home, erased_after
        self._note = self._home / "erased" / sha256(hub.encode())[:16]

    @classmethod
    def for_client(cls, client: Client, settings: Settings) -> "ErasureSync":
        return cls(
            settings,
            client.welcome.public_key,
            lambda digest: client.hub.request(ListErased(after=digest)),
        )

    async def catch_up(self) -> None:
        """Raises HeldUp while a reader keeps old bytes in a file. Nothing is recalled from them."""
        if not any((self._home / name).exists() for name in _FILES):
            return
        erased = page = await self._erased_after(self._last_dealt_with())
        while len(page) == ERASURES_PER_PAGE:
            page = await self._erased_after(erased[-1])
            erased = erased + page
        if erased:
            await run_in_thread(_forget, self._settings, set(erased))
            self._write_note(erased[-1])

    def _last_dealt_with(self) -> str:
        try:
            return self._note.read_text("ascii")[:64]
        except (OSError, ValueError):
            return ""

    def _write_note(self, digest: str) -> None:
        with suppress(OSError):  # without it, the same rooms are only looked for again
            self._note.parent.mkdir(mode=0o700, exist_ok=True)
            draft = self._note.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_text(digest, "ascii", "replace")
            draft.replace(self._note)


@asynccontextmanager
async def follow_erasures(client: Client, settings: Settings) -> AsyncIterator[None]:
    """Catch up now, and whenever the hub tells of an erasure or the link has been broken."""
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


def _forget(settings: Settings, digests: Collection[str]) -> None:
    """One file's trouble does not spare the others."""
    from moothall.memory.store import MemoryStore  # it brings numpy

    def erased(rooms: Collection[str]) -> set[str]:
        return {room for room in rooms if erasure_digest(room) in digests}

    def from_memories(path: Path) -> None:
        memories = MemoryStore(path)
        memories.forget_rooms(erased(memories.rooms()))

    def from_recording(path: Path) -> None:
        with recording.Recording(path) as recorded:
            recorded.forget(erased(recorded.rooms()))

    def from_originals(_: Path) -> None:
        kept = originals.LocalOriginals(settings)
        kept.forget(erased(kept.rooms()))

    troubles = []
    for name, forget in zip(_FILES, (from_memories, from_recording, from_originals), strict=True):
        try:
            if (path := settings.home / name).exists():
                forget(path)
        except MoothallError as trouble:
            troubles.append(trouble)
    if troubles:
        raise troubles[0]
