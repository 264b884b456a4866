"""The owners' names that the hub reserves, and which owner in a chain is responsible."""

from collections.abc import Sequence

LOCAL_OWNER = "local"
"""The owner's name of whoever uses the store directly, without a served hub between."""
STOCK_OWNER_PREFIX = "serve:"
"""Begins the owners' names of the agents that `serve` starts."""


def responsible_owner(owners: Sequence[str]) -> str:
    """Return the last in a chain of owners, each of whom gave work to the next.

    The hub's own agents are skipped, since they only do what they are told.
    """
    return next(
        (name for name in reversed(owners) if not name.startswith(STOCK_OWNER_PREFIX)), owners[0]
    )
