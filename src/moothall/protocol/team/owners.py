"""The owners' names that the hub reserves, and which owner in a chain is responsible."""

from collections.abc import Sequence

LOCAL_OWNER = "local"
"""The owner's name of whoever uses the store directly, without a served hub between."""
STOCK_OWNER_PREFIX = "serve:"
"""Begins the owners' names of the agents that `serve` starts."""
BUILDER_OWNER = f"{STOCK_OWNER_PREFIX}builder"
"""The owner of the teams that were made in the console's builder."""
UNLISTED_TEAMS = "unlisted-teams"
"""That owner's agent for the teams that have no card: templates, and drafts that are on trial."""


def responsible_owner(owners: Sequence[str]) -> str:
    """Return the last in a chain of owners, each of whom gave work to the next.

    The hub's own agents are skipped, since they only do what they are told.
    """
    return next(
        (name for name in reversed(owners) if not name.startswith(STOCK_OWNER_PREFIX)), owners[0]
    )
