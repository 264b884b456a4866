"""How much of its capacity each holder has in use at each address.

Work that waits for a child room gives up its place, or two agents that need each other would
deadlock. It still counts against its own lane. Otherwise one asker's whole backlog could start at
once, each piece in a child room, and everyone else would wait behind it at the agent's model.
"""

from collections import Counter

from moothall.hub.dispatch.queues import Lane


class CapacityInUse:
    def __init__(self) -> None:
        self._taken: Counter[tuple[str, str, Lane | None]] = Counter()

    def take(self, holder: str, address: str, only_in: Lane | None = None) -> None:
        self._taken[holder, address, only_in] += 1

    def release(self, holder: str, address: str, only_in: Lane | None = None) -> None:
        key = (holder, address, only_in)
        self._taken[key] -= 1
        if not self._taken[key]:
            del self._taken[key]

    def count(self, holder: str, address: str, lane: Lane | None = None) -> int:
        """Those that are closed to all work, and to this lane's."""
        closed_to_all = self._taken.get((holder, address, None), 0)
        return closed_to_all + (self._taken.get((holder, address, lane), 0) if lane else 0)
