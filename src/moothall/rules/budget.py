"""What is left of a room's budget."""

from moothall.protocol.spending import Allowance
from moothall.rules.state import Room

GATE_SHARE = 0.2
"""Of tokens and dollars, kept back from authors where a check may need a model."""


def allowance(room: Room, *, checking: bool) -> Allowance:
    budget = room.charter.budget
    judged = any(check.kind == "judged" for check in room.charter.checks)
    share = 1 - GATE_SHARE if judged and not checking else 1
    whole = Allowance(tokens=int(budget.tokens * share), usd=budget.usd * share)
    return whole.after(room.usage)


def overspent(room: Room, *, checking: bool) -> str | None:
    """Which limit on model calls has been reached, if any."""
    left, budget, usage = allowance(room, checking=checking), room.charter.budget, room.usage
    if left.tokens <= 0:
        return f"The budget of {budget.tokens} tokens is spent ({usage.tokens} used)."
    # A limit of $0 still lets free models work.
    if left.usd <= 0 < usage.usd:
        return f"The budget of ${budget.usd:g} is spent (${usage.usd:.4f} used)."
    return None


def out_of_turns(room: Room) -> str | None:
    limit = room.charter.budget.turns
    return f"The budget of {limit} turns is spent." if room.turns >= limit else None


def deadline(room: Room) -> int:
    return room.time + int(room.charter.budget.seconds * 1000) - room.elapsed
