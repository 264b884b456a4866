"""A log for facts that outlive rooms: the hub's own, a team's shared state, and studies."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Sequence

from moothall.hub.clock import now_ms
from moothall.hub.logs import billing
from moothall.hub.logs.chained_log import ChainedLog
from moothall.protocol.log.events import Entry, Event, chain_entry
from moothall.protocol.log.facts import Fact
from moothall.protocol.log.oversight import Expunged
from moothall.protocol.team.cards import HUB
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill
from moothall.threads import shielded

_SHARED_READ_SECONDS = 0.02


class Journal(ChainedLog):
    """Calls `apply` with each fact once, in order, whichever process recorded it.

    `upgrade` completes a fact that is read back, if an earlier release left something out of it.
    """

    def __init__(
        self,
        name: str,
        logs: LogStore,
        apply: Callable[[Fact], None] = lambda fact: None,
        upgrade: Callable[[Fact], Awaitable[Fact]] | None = None,
    ) -> None:
        super().__init__(name, logs, f"the log {name}")
        self._apply = apply
        self._upgrade = upgrade
        self._shared_read: asyncio.Task[None] | None = None

    async def catch_up_shared(self) -> None:
        """Catch up in one read with all who call within a moment. It is for unmetered callers."""

        async def read_soon() -> None:
            await asyncio.sleep(_SHARED_READ_SECONDS)
            self._shared_read = None  # a later caller needs a later read
            await self.catch_up()

        self._shared_read = self._shared_read or asyncio.create_task(read_soon())
        await shielded(self._shared_read)

    async def record(
        self, actor: str, decide: Callable[[], Fact | None], bill: Bill | None = None
    ) -> None:
        """Record the fact that `decide` returns for the latest state, if it returns one."""

        async def try_append(fact: Fact) -> bool:
            event = chain_entry(Entry(actor, fact, ()), self.head, now_ms(), secrets.token_hex(16))
            stored = await self._logs.append([event], bill=bill or billing.for_fact(actor, fact))
            if stored:
                self._advance_to(event)
                self._apply(fact)
            return stored

        async with self._lock:
            await self._read_new()
            await self._append_with_retry(decide, try_append)

    async def record_erasure(self, rooms: Collection[str]) -> None:
        """Tell every process that folds this journal to drop what came from the erased rooms."""
        await self.record(HUB, lambda: Expunged(rooms=tuple(sorted(rooms))))

    async def _fold_stored(self, events: Sequence[Event]) -> None:
        for event in events:
            assert event.fact is not None
            fact = await self._upgrade(event.fact) if self._upgrade else event.fact
            self._advance_to(event)
            self._apply(fact)
