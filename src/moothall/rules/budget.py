"""What is left of a room's budget, and each piece of work's share of it."""

from moothall.protocol.spending import Allowance, Budget, Tally
from moothall.rules.state import Job, Room

GATE_SHARE = 0.2
"""Of tokens and dollars, kept back from authors where a check may need a model."""
CLOSING_SHARE = 0.1
"""With less than this left of them, a conclusion is called for."""


def allowance(room: Room, *, checking: bool) -> Allowance:
    budget = room.charter.budget
    judged = any(check.kind == "judged" for check in room.charter.checks)
    share = 1 - GATE_SHARE if judged and not checking else 1
    whole = Allowance(tokens=int(budget.tokens * share), usd=budget.usd * share)
    return whole.after(room.tally.usage)


def grant(room: Room, job: Job) -> Allowance:
    """What no lease has reserved, in equal shares for all the work that waits for one."""
    left = allowance(room, checking=job.duty == "check")
    tokens, usd, shares = left.tokens, left.usd, 1
    for other in room.active:
        if other.work != job.work and other.holder:
            tokens, usd = tokens - max(other.grant.tokens, 0), usd - max(other.grant.usd, 0)
        shares += other.work != job.work and not other.holder
    return Allowance(tokens=tokens // shares, usd=round(usd / shares, 10))


def for_child(room: Room, job: Job, wanted: Budget, spent: Tally) -> Budget:
    """A child room's own limits, held to what it has spent and what its parent's work has left."""
    return Budget(
        turns=min(wanted.turns, max(spent.turns + turns_left(room) - kept_turns(room), 1)),
        tokens=min(wanted.tokens, max(spent.usage.tokens + job.grant.tokens, 1)),
        usd=min(wanted.usd, max(spent.usage.usd + job.grant.usd, 0)),
        seconds=wanted.seconds,
    )


def overspent(room: Room, *, checking: bool) -> str | None:
    """Which limit on model calls has been reached, if any."""
    left, budget, usage = allowance(room, checking=checking), room.charter.budget, room.tally.usage
    if left.tokens <= 0:
        return f"The budget of {budget.tokens} tokens is spent ({usage.tokens} used)."
    # A limit of $0 still lets free models work.
    if left.usd <= 0 < usage.usd:
        return f"The budget of ${budget.usd:g} is spent (${usage.usd:.4f} used)."
    return None


def turns_left(room: Room) -> int:
    return room.charter.budget.turns - room.tally.turns


def kept_turns(room: Room) -> int:
    """Tasks leave the last turn for a conclusion."""
    step = room.charter.flow.steps.get(room.goal.step)
    return int(step is not None and "stall" in step.on)


def out_of_turns(room: Room) -> str:
    return f"The budget of {room.charter.budget.turns} turns is spent."


def nearly_spent(room: Room) -> bool:
    budget, left = room.charter.budget, allowance(room, checking=False)
    return (
        turns_left(room) <= 1
        or left.tokens < CLOSING_SHARE * budget.tokens
        or left.usd < CLOSING_SHARE * budget.usd
    )


def deadline(room: Room) -> int:
    return room.time + int(room.charter.budget.seconds * 1000) - room.elapsed
