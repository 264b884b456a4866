"""Append to a hash-chained log that other processes may append to at the same time.

No process owns a log. An append is stored only if the log has not grown since the decision that it
rests on. A writer that loses the race reads the new events, and decides again.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from moothall.errors import Refusal
from moothall.protocol.log.events import Event, LogHead
from moothall.store.tables.logs import LogStore

Decision = TypeVar("Decision")


class ChainedLog(ABC):
    """A log as far as this process has read it. A subclass folds the events into its state."""

    def __init__(self, name: str, logs: LogStore, description: str) -> None:
        self.head = LogHead(name)
        self._logs = logs
        self._description = description
        self._lock = asyncio.Lock()

    async def catch_up(self) -> None:
        """Read and fold the events that other processes have appended."""
        async with self._lock:
            await self._read_new()

    @abstractmethod
    async def _fold_stored(self, events: Sequence[Event]) -> None:
        """Fold events that were read from the store, and advance the head past them."""

    async def _append_with_retry(
        self,
        decide: Callable[[], Decision | None],
        try_append: Callable[[Decision], Awaitable[bool]],
    ) -> bool:
        """Append what `decide` returns, and return False if it finds nothing to append.

        The caller holds the lock. `try_append` returns False if another writer was first. A
        refusal or an empty decision may rest on an old state, so it counts only at the log's end.
        """
        while True:
            try:
                decision = decide()
            except Refusal:
                if await self._read_new():
                    continue
                raise
            if decision is not None and await try_append(decision):
                return True
            if await self._read_new():
                continue
            if decision is None:
                return False
            # The store has an event in the place that we wanted, and cannot give it to us.
            raise await self._logs.damage_error(f"The end of {self._description}")

    async def _read_new(self) -> bool:
        """Fold the events after the head, and return whether there were any."""
        events = await self._logs.read(self.head.room, self.head.seq)
        if events:
            await self._fold_stored(events)
        return bool(events)

    def _advance_to(self, event: Event) -> None:
        self.head = LogHead(event.room, event.seq, event.hash)
