"""What the hub's own placeholders stand for. They are sealed with a key that the store lacks."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nacl.secret import Aead

from moothall.config.environment import Settings
from moothall.errors import StoreError
from moothall.privacy.placeholders import Original, placeholder_code
from moothall.store.encryption import Cipher
from moothall.store.engine import Engine, Statement
from moothall.store.local.originals import load_redaction_key
from moothall.store.tables.erasures import DROP_ORIGINALS
from moothall.store.tables.quota import Bill, StorageQuota
from moothall.threads import run_in_thread

_KEEP = Statement.insert(
    "originals", "asker text, code text, room text, team_owner text, original bytea", "DO NOTHING"
)
_AT_ONCE = 2000
"""Rows in one statement, during which SQLite holds up the hub."""
_ROW_BYTES = 150
"""What a row takes besides its original."""


@dataclass
class _Charge:
    bill: Bill
    reserved: int = 0
    owed: int = 0


_charge: ContextVar[_Charge | None] = ContextVar("charge", default=None)
"""That of the request in hand. A room's vault is shared by all who write in it."""


class HubOriginals:
    def __init__(self, engine: Engine, settings: Settings, ledger: StorageQuota) -> None:
        self._engine, self._settings, self._ledger = engine, settings, ledger

    @cached_property
    def key(self) -> bytes:
        return load_redaction_key(self._settings)

    def vault(self, asker: str, room: str, team_owner: str = "") -> "HubVault":
        return HubVault(self, asker, room, team_owner)

    @asynccontextmanager
    async def charged_to(self, bill: Bill | None) -> AsyncIterator[None]:
        """What the block keeps, and does not forget again, counts against a storage quota."""
        charge = _Charge(bill) if bill else None
        token = _charge.set(charge)
        try:
            yield
        finally:
            _charge.reset(token)
            if charge and charge.reserved:
                await self._settle(charge)

    async def save(self, vault: "HubVault", originals: Mapping[str, Original]) -> None:
        pairs, cipher = list(originals.items()), self._cipher

        def sealed(some: Sequence[tuple[str, Original]]) -> list[tuple[Any, ...]]:
            place = (vault.room, vault.team_owner)
            return [(vault.asker, code, *place, cipher.seal(json.dumps(o))) for code, o in some]

        for start in range(0, len(pairs), _AT_ONCE):
            rows = await run_in_thread(sealed, pairs[start : start + _AT_ONCE])
            if charge := _charge.get():
                size = await self._size_of_new(vault, rows)
                if size:
                    await self._ledger.reserve(charge.bill, size)
                charge.reserved += size
                charge.owed += size
            await self._engine.execute(_KEEP, rows)

    async def load(self, room: str) -> dict[str, Original]:
        return await self._read("room = ?", room)

    async def find(
        self, asker: str, codes: Sequence[str], team_owner: str | None = None
    ) -> dict[str, Original]:
        """With a `team_owner`, only what was found in rooms of that owner's teams."""
        shared, owners = (" AND team_owner = ?", [team_owner]) if team_owner else ("", [])
        found: dict[str, Original] = {}
        for start in range(0, len(codes), _AT_ONCE):
            some = codes[start : start + _AT_ONCE]
            wanted = f"asker = ?{shared} AND code IN ({', '.join('?' * len(some))})"
            found |= await self._read(wanted, asker, *owners, *some)
        return found

    async def forget(self, room: str) -> None:
        await self._engine.execute(DROP_ORIGINALS, [(room,)])
        if charge := _charge.get():
            charge.owed = 0

    async def _size_of_new(self, vault: "HubVault", rows: Sequence[tuple[Any, ...]]) -> int:
        sizes = {code: _ROW_BYTES + len(sealed) for _, code, *_, sealed in rows}
        wanted = f"asker = ? AND room = ? AND code IN ({', '.join('?' * len(sizes))})"
        sql = f"SELECT code FROM originals WHERE {wanted}"
        kept = await self._engine.query(sql, vault.asker, vault.room, *sizes)
        return sum(sizes.values()) - sum(sizes[code] for [code] in kept)

    async def _settle(self, charge: _Charge) -> None:
        try:
            if charge.owed:
                await self._ledger.charge(charge.bill, charge.owed)
        finally:
            self._ledger.release(charge.bill, charge.reserved)

    @cached_property
    def _cipher(self) -> Cipher:
        return Cipher(box=Aead(self.key))

    async def _read(self, wanted: str, *values: str) -> dict[str, Original]:
        sql = f"SELECT code, original FROM originals WHERE {wanted}"
        rows = await self._engine.query(sql, *values)
        return await run_in_thread(self._opened, rows) if rows else {}

    def _opened(self, rows: Sequence[tuple[str, bytes]]) -> dict[str, Original]:
        try:
            return {code: Original(*json.loads(self._cipher.unseal(each))) for code, each in rows}
        except ValueError:
            raise StoreError(
                "This room was redacted with another key than the hub's. Restore its "
                "MOOTHALL_REDACTION_KEY_FILE, and give every replica the same one."
            ) from None


@dataclass(frozen=True)
class HubVault:
    store: HubOriginals
    asker: str
    room: str
    team_owner: str
    """Who serves the room's team, whose tools and checks need the originals."""

    def code_of(self, original: Original) -> str:
        return placeholder_code(original, self.store.key, f"hub/{self.asker}")

    async def save(self, originals: Mapping[str, Original]) -> None:
        await self.store.save(self, originals)

    async def load(self) -> dict[str, Original]:
        return await self.store.load(self.room)

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        return await self.store.find(self.asker, codes)
