"""The time that the hub writes into events and compares with deadlines."""

import time

TICK_SECONDS = 0.1
"""How often the hub checks its deadlines."""


def now_ms() -> int:
    """Return the milliseconds since 1970, UTC."""
    return time.time_ns() // 1_000_000
