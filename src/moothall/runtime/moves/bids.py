"""Answer an invitation or an announced task: by the user's `bids` function, or by word overlap."""

from collections.abc import Callable
from typing import Any

from moothall.protocol.work.moves import Bid, Decline
from moothall.runtime.moves.return_values import is_bool
from moothall.runtime.work import Work
from moothall.threads import call_user_function

Bidder = Callable[[Work], Any]
"""Returns a confidence from 0 (no) to 1 (a claim), a bool, a Bid or a Decline."""


async def make_bid(bidder: Bidder | None, work: Work) -> Bid | Decline:
    """Return the bidder's answer as a move. An agent without a bidder always bids."""
    value = await call_user_function(bidder, work) if bidder else _default_confidence(work)
    if isinstance(value, Bid | Decline):
        return value
    if not value:
        return Decline()
    return Bid() if is_bool(value) else Bid(value)


def _default_confidence(work: Work) -> float:
    """Return 0.1 to 0.9, by how much of the agent's description the task repeats."""
    from moothall.search.words import search_terms

    brief = work.context.brief
    own_terms = set(search_terms(f"{brief.member} {brief.description}"))
    shared_terms = own_terms.intersection(search_terms(work.prompt))
    return 0.1 + 0.8 * len(shared_terms) / max(len(own_terms), 1)
