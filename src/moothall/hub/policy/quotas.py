"""How fast, and over how many connections, each owner may use the hub."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from moothall.protocol.limits import HubLimits

_BURST_SECONDS = 5


class RateLimiter:
    """Each request books a slice of time, and the bookings may run only so far ahead."""

    def __init__(self, per_second: float) -> None:
        self._slice = 1 / per_second
        self._busy_until = 0.0

    def allows_another(self) -> bool:
        now = time.monotonic()
        booked = max(self._busy_until, now)
        if booked > now + _BURST_SECONDS:
            return False
        self._busy_until = booked + self._slice
        return True


class Quotas:
    def __init__(self, limits: HubLimits) -> None:
        self._limits = limits
        self._paces: defaultdict[str, RateLimiter] = defaultdict(lambda: RateLimiter(limits.rate))
        self._connections: Counter[str] = Counter()

    def count_request(self, name: str) -> None:
        if not self._paces[name].allows_another():
            raise self._limits.refusal("rate", "Slow down, and send it again.")

    @contextmanager
    def connection(self, name: str) -> Iterator[None]:
        if self._connections[name] >= self._limits.connections:
            raise self._limits.refusal("connections", "Close some, or put more agents on one link.")
        self._connections[name] += 1
        try:
            yield
        finally:
            self._connections[name] -= 1
