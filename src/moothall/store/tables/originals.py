"""Store the original values behind the placeholders that the hub has redacted.

They are encrypted with the redaction key, which is kept outside the store.
"""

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
from moothall.store.engine import Engine, Statement, placeholders, where_clause
from moothall.store.key_files import load_redaction_key
from moothall.store.tables.erasures import DROP_ORIGINALS
from moothall.store.tables.quota import Bill, StorageQuota
from moothall.threads import run_in_thread

_INSERT = Statement.insert(
    "originals", "asker text, code text, room text, team_owner text, original bytea", "DO NOTHING"
)
_BATCH_SIZE = 2000
"""Rows in one statement, during which SQLite holds up the hub."""
_ROW_BYTES = 150
"""What a row takes besides its original."""


@dataclass
class _Charge:
    """The bytes that one request has reserved of a quota, and how many of them are due."""

    bill: Bill
    reserved: int = 0
    due: int = 0


_current_charge: ContextVar[_Charge | None] = ContextVar("charge", default=None)
"""The charge of the current request. It cannot live in the vault, which a room's writers share."""


class HubOriginals:
    """Reads and writes the table `originals`."""

    def __init__(self, engine: Engine, settings: Settings, quota: StorageQuota) -> None:
        self._engine = engine
        self._settings = settings
        self._quota = quota

    @cached_property
    def key(self) -> bytes:
        return load_redaction_key(self._settings)

    def vault(self, asker: str, room: str, team_owner: str = "") -> "HubVault":
        """Return the part of the table that belongs to one room."""
        return HubVault(self, asker, room, team_owner)

    @asynccontextmanager
    async def charged_to(self, bill: Bill | None) -> AsyncIterator[None]:
        """Charge a storage quota for what the block saves and does not forget again."""
        charge = _Charge(bill) if bill else None
        token = _current_charge.set(charge)
        try:
            yield
        finally:
            _current_charge.reset(token)
            if charge and charge.reserved:
                await self._settle(charge)

    async def save(self, vault: "HubVault", originals: Mapping[str, Original]) -> None:
        pairs = list(originals.items())
        encrypt = self._cipher.encrypt

        def encrypt_rows(batch: Sequence[tuple[str, Original]]) -> list[tuple[Any, ...]]:
            place = (vault.room, vault.team_owner)
            return [(vault.asker, code, *place, encrypt(json.dumps(each))) for code, each in batch]

        for start in range(0, len(pairs), _BATCH_SIZE):
            rows = await run_in_thread(encrypt_rows, pairs[start : start + _BATCH_SIZE])
            if charge := _current_charge.get():
                size = await self._size_of_new(vault, rows)
                if size:
                    await self._quota.reserve(charge.bill, size)
                charge.reserved += size
                charge.due += size
            await self._engine.execute(_INSERT, rows)

    async def load(self, room: str) -> dict[str, Original]:
        return await self._read("room = ?", room)

    async def find(
        self, asker: str, codes: Sequence[str], team_owner: str | None = None
    ) -> dict[str, Original]:
        """Return the asker's originals for these codes, or only those of one owner's teams."""
        scope, values = where_clause({"asker = ?": asker, "team_owner = ?": team_owner or None})
        found: dict[str, Original] = {}
        for start in range(0, len(codes), _BATCH_SIZE):
            batch = codes[start : start + _BATCH_SIZE]
            condition = f"{scope} AND code IN ({placeholders(len(batch))})"
            found |= await self._read(condition, *values, *batch)
        return found

    async def forget(self, room: str) -> None:
        await self._engine.execute(DROP_ORIGINALS, [(room,)])
        if charge := _current_charge.get():
            charge.due = 0

    async def _size_of_new(self, vault: "HubVault", rows: Sequence[tuple[Any, ...]]) -> int:
        sizes = {code: _ROW_BYTES + len(encrypted) for _, code, *_, encrypted in rows}
        condition = f"asker = ? AND room = ? AND code IN ({placeholders(len(sizes))})"
        sql = f"SELECT code FROM originals WHERE {condition}"
        existing = await self._engine.query(sql, vault.asker, vault.room, *sizes)
        return sum(sizes.values()) - sum(sizes[code] for [code] in existing)

    async def _settle(self, charge: _Charge) -> None:
        try:
            if charge.due:
                await self._quota.charge(charge.bill, charge.due)
        finally:
            self._quota.release(charge.bill, charge.reserved)

    @cached_property
    def _cipher(self) -> Cipher:
        return Cipher(box=Aead(self.key))

    async def _read(self, condition: str, *values: object) -> dict[str, Original]:
        sql = f"SELECT code, original FROM originals WHERE {condition}"
        rows = await self._engine.query(sql, *values)
        return await run_in_thread(self._decrypt_rows, rows) if rows else {}

    def _decrypt_rows(self, rows: Sequence[tuple[str, bytes]]) -> dict[str, Original]:
        try:
            return {code: Original(*json.loads(self._cipher.decrypt(each))) for code, each in rows}
        except ValueError:
            raise StoreError(
                "This room was redacted with another key than the hub's. Restore its "
                "MOOTHALL_REDACTION_KEY_FILE, and give every replica the same one."
            ) from None


@dataclass(frozen=True)
class HubVault:
    """The `Vault` of one room in the hub's store."""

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
