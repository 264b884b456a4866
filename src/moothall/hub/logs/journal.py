"""A log for what outlives rooms. It is chained and appended to like a room's."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable

from moothall.hub.logs import billing
from moothall.hub.rooms.live_room import now_ms
from moothall.protocol.log.events import Entry, Event, LogHead, seal
from moothall.protocol.log.facts import Fact
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill
from moothall.threads import shielded

_SPARING_SECONDS = 0.02


class Journal:
    """`apply` is told of each fact once, in order, whichever process recorded it.

    `upgrade` first adds to a fact that is read back whatever an earlier release left out of it.
    """

    def __init__(
        self,
        name: str,
        logs: LogStore,
        apply: Callable[[Fact], None],
        upgrade: Callable[[Fact], Awaitable[Fact]] | None = None,
    ) -> None:
        self._logs, self._apply, self._upgrade = logs, apply, upgrade
        self._head, self._lock = LogHead(name), asyncio.Lock()
        self._next_read: asyncio.Task[None] | None = None

    async def catch_up(self) -> None:
        async with self._lock:
            await self._read_on()

    async def catch_up_sparingly(self) -> None:
        """For callers whom no quota binds. All who come within a moment share one read."""

        async def read_soon() -> None:
            await asyncio.sleep(_SPARING_SECONDS)
            self._next_read = None  # whoever comes from now on needs a later one
            await self.catch_up()

        self._next_read = self._next_read or asyncio.create_task(read_soon())
        await shielded(self._next_read)

    async def record(
        self, actor: str, decide: Callable[[], Fact | None], bill: Bill | None = None
    ) -> None:
        """Record what is decided on the latest state, deciding again if another writer is first."""
        async with self._lock:
            await self._read_on()
            while True:
                if (fact := decide()) is None:
                    return
                event = seal(Entry(actor, fact, ()), self._head, now_ms(), secrets.token_hex(16))
                if await self._logs.append([event], bill=bill or billing.for_fact(actor, fact)):
                    self._absorb(event, fact)
                    return
                if not await self._read_on():
                    raise await self._logs.damage_error(f"The end of the log {self._head.room}")

    async def _read_on(self) -> bool:
        for event in (events := await self._logs.read(self._head.room, self._head.seq)):
            assert event.fact is not None
            self._absorb(event, await self._upgrade(event.fact) if self._upgrade else event.fact)
        return bool(events)

    def _absorb(self, event: Event, fact: Fact) -> None:
        self._head = LogHead(event.room, event.seq, event.hash)
        self._apply(fact)
