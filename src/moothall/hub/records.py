"""Each agent's record as each asker sees it, kept up with its marks and with their fading."""

import asyncio
from collections import defaultdict

from moothall.hub.room import now
from moothall.protocol.trust import Record
from moothall.rules.trust import Dealings, record_of
from moothall.store.indexes import HOUR, Indexes


class Records:
    """Agents go by their addresses."""

    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._cursor = 0
        self._hour = 0
        self._reading = asyncio.Lock()
        self._dealings: defaultdict[str, defaultdict[str, Dealings]]
        self._dealings = defaultdict(lambda: defaultdict(Dealings))
        """By agent, then by asker."""
        self._seen: dict[str, dict[str | None, Record]] = {}
        """By agent, then by viewer, since that agent's last mark."""

    async def refresh(self) -> None:
        async with self._reading:  # or a mark could be added twice
            self._cursor, marks = await self._indexes.marks_since(self._cursor)
            for mark, times in marks:
                self._dealings[mark.agent][mark.asker].add(mark, times)
                self._seen.pop(mark.agent, None)
        if self._hour != now() // HOUR:
            self._hour = now() // HOUR
            self._seen.clear()

    def of(self, agent: str, asker: str) -> Record:
        by_asker = self._dealings.get(agent)
        if by_asker is None:
            return Record()
        viewer = asker if asker in by_asker else None
        seen = self._seen.setdefault(agent, {})
        if viewer not in seen:
            seen[viewer] = record_of(by_asker, now(), viewer)
        return seen[viewer]

    def all_for(self, asker: str) -> dict[str, Record]:
        """Of those agents that have any marks."""
        return {agent: self.of(agent, asker) for agent in self._dealings}
