"""Limit how many requests a second, and how many connections, each owner may have."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from moothall.protocol.limits import HubLimits

_BURST_SECONDS = 5


class RateLimiter:
    """Allows a steady rate with bursts.

    Each request books a slice of time, and the bookings may run only a few seconds ahead.
    """

    def __init__(self, per_second: float) -> None:
        self._slice = 1 / per_second
        self._busy_until = 0.0

    def allows_another(self) -> bool:
        """Book a slice for one more request, or return False if the bookings are full."""
        now = time.monotonic()
        booked = max(self._busy_until, now)
        if booked > now + _BURST_SECONDS:
            return False
        self._busy_until = booked + self._slice
        return True


class Quotas:
    """Each owner's rate of requests and count of connections."""

    def __init__(self, limits: HubLimits) -> None:
        self._limits = limits
        self._rates: defaultdict[str, RateLimiter] = defaultdict(lambda: RateLimiter(limits.rate))
        self._connections: Counter[str] = Counter()

    def count_request(self, name: str) -> None:
        """Count a request. Raise Refusal if it is over the owner's rate."""
        if not self._rates[name].allows_another():
            raise self._limits.refusal("rate", "Slow down, and send it again.")

    @contextmanager
    def connection(self, name: str) -> Iterator[None]:
        """Count a connection for the length of the block. Raise Refusal if it is one too many."""
        if self._connections[name] >= self._limits.connections:
            raise self._limits.refusal("connections", "Close some, or put more agents on one link.")
        self._connections[name] += 1
        try:
            yield
        finally:
            self._connections[name] -= 1
