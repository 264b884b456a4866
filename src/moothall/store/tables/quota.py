"""How many bytes each owner has in the store, and the quota on them.

An append carries its own charge, so the sums are exact whichever process wrote or crashed.
"""

import asyncio
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.limits import MB, HubLimits
from moothall.store.engine import Append, Engine, Rows, Statement

ENVELOPE_BYTES = 300
"""What an event takes besides its body, with its share of the indexes."""
_WRITERS_SHARE = 0.5
"""Of an owner's quota, the most that any one other owner can fill."""
_TOTAL = ""
"""In place of a room, in the rows that hold an owner's sums."""
# What other processes store is looked up this often, and after this share of the quota.
_FRESH_SECONDS = 1
_FRESH_SHARE = 0.01

_CHARGE = Statement(
    "room text, account text, owner text, writer text, bytes bigint",
    """INSERT INTO storage SELECT account, owner, writer, sum(bytes) FROM {new}
    GROUP BY account, owner, writer
    ON CONFLICT (room, owner, writer) DO UPDATE SET bytes = storage.bytes + excluded.bytes""",
)


class Bill(NamedTuple):
    """Who pays for an append."""

    owner: str
    writer: str
    room: str | None
    """The room whose erasing frees it."""
    allowance: float | None
    """How much of their quota the owner may fill with it. Without one, it is never refused."""


class OverQuota(Refusal):
    def __init__(self, limits: HubLimits, cause: str) -> None:
        remedy = (
            "Have an admin erase rooms with `moothall erase`, or raise the limit with "
            "`moothall serve --limit storage_mb=N`."
        )
        refusal = limits.refusal("storage_mb", f"{cause} {remedy}")
        super().__init__(refusal.code, str(refusal))


class _Account:
    """One owner's bytes, by their writer."""

    def __init__(self) -> None:
        self.stored: Counter[str] = Counter()
        """As the store last said."""
        self.added: Counter[str] = Counter()
        """By this process since then, with what is being committed."""
        self.committing: Counter[str] = Counter()
        self.fresh_until = 0.0
        self.reading = asyncio.Lock()


class StorageQuota:
    def __init__(self, engine: Engine, limits: HubLimits) -> None:
        self._engine, self._limits = engine, limits
        self._quota = limits.storage_mb * MB
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)

    async def append(self, append: Append, bill: Bill | None, size: int) -> bool:
        """As the engine does, with its charge. Raises OverQuota if it does not fit."""
        if bill is None:
            return await self._engine.append(append)
        await self.reserve(bill, size)
        append.rows[_CHARGE] = _entries(append.room, bill.room, bill.owner, bill.writer, size)
        try:
            return await self._engine.append(append)
        finally:
            self.release(bill, size)

    async def reserve(self, bill: Bill, size: int) -> None:
        """The bytes count from now, or a burst would pass the quota together. Raises OverQuota."""
        account = self._accounts[bill.owner]
        if self._is_in_doubt(account, bill, size):
            await self._require_space(account, bill, size)
        account.added[bill.writer] += size
        account.committing[bill.writer] += size

    def release(self, bill: Bill, size: int) -> None:
        """What was reserved has been charged by now, or never will be."""
        self._accounts[bill.owner].committing[bill.writer] -= size

    async def charge(self, bill: Bill, size: int) -> None:
        """For what belongs to no log. One row at a time cannot deadlock with a batch of appends."""
        for entry in _entries("", bill.room, bill.owner, bill.writer, size):
            await self._engine.execute(_CHARGE, [entry])

    async def refund(self, room: str) -> Rows:
        """The rows to append with the room's erasure."""
        sql = "SELECT owner, writer, -bytes FROM storage WHERE room = ?"
        charges = await self._engine.query(sql, room)
        entries = [entry for charge in charges for entry in _entries(room, room, *charge)]
        return {_CHARGE: entries} if entries else {}

    async def _require_space(self, account: _Account, bill: Bill, size: int) -> None:
        """A refusal always rests on a new reading, so erasing helps at once."""
        async with account.reading:
            if self._is_in_doubt(account, bill, size):
                settled = account.added - account.committing
                sql = "SELECT writer, bytes FROM storage WHERE room = ? AND owner = ?"
                account.stored = Counter(dict(await self._engine.query(sql, _TOTAL, bill.owner)))
                account.added -= settled
                account.fresh_until = time.monotonic() + _FRESH_SECONDS
        if cause := self._objection(account, bill, size):
            raise OverQuota(self._limits, cause)

    def _is_in_doubt(self, account: _Account, bill: Bill, size: int) -> bool:
        return (
            time.monotonic() > account.fresh_until
            or account.added.total() + size > self._quota * _FRESH_SHARE
            or self._objection(account, bill, size) is not None
        )

    def _objection(self, account: _Account, bill: Bill, size: int) -> str | None:
        if bill.allowance is None:
            return None
        if account.stored.total() + account.added.total() + size > self._quota * bill.allowance:
            return f"{bill.owner} has no storage left for it."
        written = account.stored[bill.writer] + account.added[bill.writer] + size
        if bill.writer != bill.owner and written > self._quota * _WRITERS_SHARE:
            return f"{bill.writer} may fill no more than half of {bill.owner}'s storage."
        return None


def _entries(
    log: str, room: str | None, owner: str, writer: str, size: int
) -> list[tuple[object, ...]]:
    accounts = (_TOTAL, room) if room else (_TOTAL,)
    return [(log, account, owner, writer, size) for account in accounts]
