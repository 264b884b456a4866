"""Each agent's record as each asker sees it, kept up with its marks and with their fading."""

import asyncio
from collections import defaultdict

from moothall.hub.rooms.live_room import now_ms
from moothall.protocol.team.trust import TrustRecord
from moothall.rules.governance.trust import MarkTotals, build_record
from moothall.store.tables.indexes import HOUR, Indexes


class Records:
    """Agents go by their addresses."""

    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._cursor = 0
        self._hour = 0
        self._reading = asyncio.Lock()
        self._dealings: defaultdict[str, defaultdict[str, MarkTotals]]
        self._dealings = defaultdict(lambda: defaultdict(MarkTotals))
        """By agent, then by asker."""
        self._seen: dict[str, dict[str | None, TrustRecord]] = {}
        """By agent, then by viewer, since that agent's last mark."""

    async def refresh(self) -> None:
        async with self._reading:  # or a mark could be added twice
            self._cursor, marks = await self._indexes.marks_since(self._cursor)
            for mark, times in marks:
                self._dealings[mark.agent][mark.asker].add(mark, times)
                self._seen.pop(mark.agent, None)
        if self._hour != now_ms() // HOUR:
            self._hour = now_ms() // HOUR
            self._seen.clear()

    def record_for(self, agent: str, asker: str) -> TrustRecord:
        by_asker = self._dealings.get(agent)
        if by_asker is None:
            return TrustRecord()
        viewer = asker if asker in by_asker else None
        seen = self._seen.setdefault(agent, {})
        if viewer not in seen:
            seen[viewer] = build_record(by_asker, now_ms(), viewer)
        return seen[viewer]

    def all_for(self, asker: str) -> dict[str, TrustRecord]:
        """Of those agents that have any marks."""
        return {agent: self.record_for(agent, asker) for agent in self._dealings}
