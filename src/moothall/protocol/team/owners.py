"""The owners that no issued token can be named after."""

from collections.abc import Sequence

LOCAL_OWNER = "local"
"""Whoever uses the store directly, without a hub between."""
STOCK_OWNER_PREFIX = "serve:"
"""Begins the names of the agents that `serve` starts."""


def responsible_owner(owners: Sequence[str]) -> str:
    """The last in a chain of owners, each of whom set the next going. The hub's own only obey."""
    return next(
        (name for name in reversed(owners) if not name.startswith(STOCK_OWNER_PREFIX)), owners[0]
    )
