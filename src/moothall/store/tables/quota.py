"""Count the bytes that each owner has in the store, and enforce the quota on them.

An append carries its own charge, so the sums are exact whichever process wrote or crashed. To spare
a query on each append, the quota is checked against a cached sum while an owner is far from it.
"""

import asyncio
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.limits import MB, HubLimits
from moothall.store.engine import Append, Engine, Rows, Statement, placeholders

ENVELOPE_BYTES = 300
"""The bytes that an event takes besides its body, with its share of the indexes."""
_WRITERS_SHARE = 0.5
"""The largest share of an owner's quota that any one other owner can fill."""
_TOTALS = ("", *(f":{number}" for number in range(1, 16)))
"""In place of a room, in the rows that add up to an owner's sums.

Each replica adds to a row of its own, or all commits for one owner would wait for each other.
"""
_SELECT_SUMS = f"""SELECT writer, CAST(sum(bytes) AS bigint) FROM storage
    WHERE room IN ({placeholders(len(_TOTALS))}) AND owner = ? GROUP BY writer"""
# The sums are read anew after this time, or once this process has added this share of the quota.
_FRESH_SECONDS = 1
_FRESH_SHARE = 0.01

_CHARGE = Statement(
    "room text, account text, owner text, writer text, bytes bigint",
    """INSERT INTO storage SELECT account, owner, writer, sum(bytes) FROM {new}
    GROUP BY account, owner, writer ORDER BY account, owner, writer
    ON CONFLICT (room, owner, writer) DO UPDATE SET bytes = storage.bytes + excluded.bytes""",
)


class Bill(NamedTuple):
    """Who pays for the bytes of an append."""

    owner: str
    writer: str
    """Who caused them, such as the owner of a member."""
    room: str | None
    """The room whose erasure frees them."""
    allowance: float | None
    """The share of the quota that the owner may fill with them. If None, nothing is refused."""


class OverQuota(Refusal):
    """The bytes do not fit into an owner's storage quota."""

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
        """The sums that were last read from the store."""
        self.added: Counter[str] = Counter()
        """What this process has added since then, including what it is still committing."""
        self.committing: Counter[str] = Counter()
        self.fresh_until = 0.0
        self.reading = asyncio.Lock()


class StorageQuota:
    """Charges appends to their owners, and refuses those that do not fit."""

    def __init__(self, engine: Engine, limits: HubLimits) -> None:
        self._engine = engine
        self._limits = limits
        self._quota = limits.storage_mb * MB
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)
        self._own_totals = _TOTALS[0]

    def use_own_totals(self, replica_number: int) -> None:
        self._own_totals = _TOTALS[replica_number % len(_TOTALS)]

    async def append(self, append: Append, bill: Bill | None, size: int) -> bool:
        """Append as the engine does, with the charge. Raise OverQuota if it does not fit."""
        if bill is None:
            return await self._engine.append(append)
        await self.reserve(bill, size)
        append.rows[_CHARGE] = self._charge_rows(
            append.room, bill.room, bill.owner, bill.writer, size
        )
        try:
            return await self._engine.append(append)
        finally:
            self.release(bill, size)

    async def reserve(self, bill: Bill, size: int) -> None:
        """Count the bytes at once, or a burst could pass the quota together. Raise OverQuota."""
        account = self._accounts[bill.owner]
        if self._needs_fresh_sums(account, bill, size):
            await self._require_space(account, bill, size)
        account.added[bill.writer] += size
        account.committing[bill.writer] += size

    def release(self, bill: Bill, size: int) -> None:
        """End a reservation, whether or not its bytes were charged."""
        self._accounts[bill.owner].committing[bill.writer] -= size

    async def charge(self, bill: Bill, size: int) -> None:
        """Charge bytes that belong to no log, row by row, so as not to deadlock with appends."""
        for row in self._charge_rows("", bill.room, bill.owner, bill.writer, size):
            await self._engine.execute(_CHARGE, [row])

    async def refund(self, room: str) -> Rows:
        """Return the rows that refund a room's bytes, to append with its erasure."""
        sql = "SELECT owner, writer, -bytes FROM storage WHERE room = ?"
        charges = await self._engine.query(sql, room)
        rows = [row for charge in charges for row in self._charge_rows(room, room, *charge)]
        return {_CHARGE: rows} if rows else {}

    async def _require_space(self, account: _Account, bill: Bill, size: int) -> None:
        """Raise OverQuota unless the bytes fit. It reads anew, so erasing helps at once."""
        async with account.reading:
            if self._needs_fresh_sums(account, bill, size):
                settled = account.added - account.committing
                sums = await self._engine.query(_SELECT_SUMS, *_TOTALS, bill.owner)
                account.stored = Counter(dict(sums))
                account.added -= settled
                account.fresh_until = time.monotonic() + _FRESH_SECONDS
        if cause := self._why_over_quota(account, bill, size):
            raise OverQuota(self._limits, cause)

    def _needs_fresh_sums(self, account: _Account, bill: Bill, size: int) -> bool:
        """Whether the cached sums are too old or too close to the quota to go by."""
        return (
            time.monotonic() > account.fresh_until
            or account.added.total() + size > self._quota * _FRESH_SHARE
            or self._why_over_quota(account, bill, size) is not None
        )

    def _why_over_quota(self, account: _Account, bill: Bill, size: int) -> str | None:
        """Return why the bytes do not fit, or None if they do."""
        if bill.allowance is None:
            return None
        if account.stored.total() + account.added.total() + size > self._quota * bill.allowance:
            return f"{bill.owner} has no storage left for it."
        written = account.stored[bill.writer] + account.added[bill.writer] + size
        if bill.writer != bill.owner and written > self._quota * _WRITERS_SHARE:
            return f"{bill.writer} may fill no more than half of {bill.owner}'s storage."
        return None

    def _charge_rows(
        self, log: str, room: str | None, owner: str, writer: str, size: int
    ) -> list[tuple[object, ...]]:
        accounts = (self._own_totals, room) if room else (self._own_totals,)
        return [(log, account, owner, writer, size) for account in accounts]
