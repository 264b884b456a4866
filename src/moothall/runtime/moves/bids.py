"""How an agent answers an invitation or an announced task. It costs no model call."""

from collections.abc import Callable
from typing import Any

from moothall.protocol.work.moves import Bid, Decline
from moothall.runtime.moves.return_values import is_bool
from moothall.runtime.work import Work
from moothall.threads import call_user_function

Bidder = Callable[[Work], Any]
"""Returns a confidence from 0 (no) to 1 (a claim), a bool, a Bid or a Decline."""


async def make_bid(bidder: Bidder | None, work: Work) -> Bid | Decline:
    value = await call_user_function(bidder, work) if bidder else _by_description(work)
    if isinstance(value, Bid | Decline):
        return value
    if not value:
        return Decline()
    return Bid() if is_bool(value) else Bid(value)


def _by_description(work: Work) -> float:
    """Always willing, and the more so the more of its description the task echoes."""
    from moothall.search.words import search_terms

    own = set(search_terms(f"{work.brief.member} {work.brief.description}"))
    return 0.1 + 0.8 * len(own.intersection(search_terms(work.prompt))) / max(len(own), 1)
