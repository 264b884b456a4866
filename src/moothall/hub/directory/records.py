"""Keep each agent's trust record up to date, as each asker sees it."""

import asyncio
from collections import defaultdict

from moothall.hub.clock import now_ms
from moothall.protocol.team.trust import TrustRecord
from moothall.rules.governance.trust import MarkTotals, build_record
from moothall.store.tables.indexes import HOUR, Indexes


class Records:
    """Sums up the marks that verdicts have given to agents, which it knows by address."""

    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._cursor = 0
        self._hour = 0
        self._lock = asyncio.Lock()
        self._totals: defaultdict[str, defaultdict[str, MarkTotals]] = defaultdict(
            lambda: defaultdict(MarkTotals)
        )
        """By agent, then by asker."""
        self._cache: dict[str, dict[str | None, TrustRecord]] = {}
        """By agent, then by viewer. A new mark or a new hour makes a record stale."""

    async def refresh(self) -> None:
        """Read the new marks. Marks fade, so each hour also makes every record stale."""
        async with self._lock:  # or a mark could be added twice
            self._cursor, marks = await self._indexes.marks_since(self._cursor)
            for mark, times in marks:
                self._totals[mark.agent][mark.asker].add(mark, times)
                self._cache.pop(mark.agent, None)
        if self._hour != now_ms() // HOUR:
            self._hour = now_ms() // HOUR
            self._cache.clear()

    def record_for(self, agent: str, asker: str) -> TrustRecord:
        by_asker = self._totals.get(agent)
        if by_asker is None:
            return TrustRecord()
        # All who have never dealt with the agent see the same, public record.
        viewer = asker if asker in by_asker else None
        cached = self._cache.setdefault(agent, {})
        if viewer not in cached:
            cached[viewer] = build_record(by_asker, now_ms(), viewer)
        return cached[viewer]

    def all_for(self, asker: str) -> dict[str, TrustRecord]:
        """Return, by address, the record of each agent that has any marks."""
        return {agent: self.record_for(agent, asker) for agent in self._totals}
