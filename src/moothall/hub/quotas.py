"""How fast, and over how many connections, each owner may use the hub."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from moothall.protocol.limits import HubLimits

_BURST_SECONDS = 5


class Quotas:
    def __init__(self, limits: HubLimits) -> None:
        self._limits = limits
        self._busy_until: dict[str, float] = {}
        self._connections: Counter[str] = Counter()

    def count_request(self, name: str) -> None:
        """Each request books a slice of time, and the bookings may run only so far ahead."""
        now = time.monotonic()
        booked = max(self._busy_until.get(name, now), now)
        if booked > now + _BURST_SECONDS:
            raise self._limits.refusal("rate", "Slow down, and send it again.")
        self._busy_until[name] = booked + 1 / self._limits.rate

    @contextmanager
    def connection(self, name: str) -> Iterator[None]:
        if self._connections[name] >= self._limits.connections:
            raise self._limits.refusal("connections", "Close some, or put more agents on one link.")
        self._connections[name] += 1
        try:
            yield
        finally:
            self._connections[name] -= 1
