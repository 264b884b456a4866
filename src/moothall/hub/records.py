"""Each agent's record, kept up with its marks and with their fading."""

from moothall.hub.room import now
from moothall.protocol.trust import Record
from moothall.rules.trust import record_of
from moothall.store.indexes import Indexes

_HOUR = 3_600_000


class Records:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes, self._cursor, self._hour = indexes, 0, 0
        self.known: dict[str, Record] = {}
        """By address."""

    async def refresh(self) -> None:
        if self._hour != (hour := now() // _HOUR):
            self._hour, self._cursor = hour, 0
        self._cursor, agents = await self._indexes.marked_since(self._cursor)
        for address in agents:
            self.known[address] = record_of(await self._indexes.marks_of(address), now())

    def of(self, address: str) -> Record:
        return self.known.get(address) or Record()
