"""What is left of a room's budget, and each piece of work's share of it."""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Ended, Limit
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import Step
from moothall.protocol.work.spending import Allowance, Budget, Tally
from moothall.rules.state.room import Job, Room

GATE_SHARE = 0.2
"""Of tokens and dollars, kept back from authors where a check may need a model."""
CLOSING_SHARE = 0.1
"""With less than this left of them, a conclusion is called for."""


def _left(room: Room, *, checking: bool) -> tuple[int, float]:
    """Tokens and dollars."""
    budget = room.charter.budget
    judged = any(check.kind == "judged" for check in room.charter.checks)
    share = 1 - GATE_SHARE if judged and not checking else 1
    return int(budget.tokens * share) - room.usage.tokens, round(
        budget.usd * share - room.usage.usd, 10
    )


def allowance_for(room: Room, job: Job) -> Allowance:
    """What no lease has reserved, in equal shares for all the work that waits for one."""
    (tokens, usd), shares = _left(room, checking=job.duty == "check"), 1
    for other in room.active_jobs:
        if other.work != job.work and other.holder:
            tokens, usd = tokens - max(other.grant.tokens, 0), usd - max(other.grant.usd, 0)
        shares += other.work != job.work and not other.holder
    return Allowance(tokens=tokens // shares, usd=round(usd / shares, 10))


def child_budget(room: Room, job: Job, name: str, wanted: Budget, share: float) -> Budget:
    """A child room's own limits, held to a share of what its work has not reserved for others."""
    tokens, usd = job.grant.tokens, job.grant.usd
    for other, sibling in room.children.items():
        if other != name and sibling.work == job.work and sibling.running:
            tokens -= max(sibling.budget.tokens - sibling.tally.usage.tokens, 0)
            usd -= max(sibling.budget.usd - sibling.tally.usage.usd, 0)
    spent = room.children[name].tally if name in room.children else Tally()
    return Budget(
        turns=min(wanted.turns, max(spent.turns + turns_left(room) - reserved_turns(room), 1)),
        tokens=min(wanted.tokens, max(spent.usage.tokens + int(tokens * share), 1)),
        usd=min(wanted.usd, max(spent.usage.usd + usd * share, 0)),
        seconds=wanted.seconds,
    )


def end_exhausted(limit: Limit, reason: str) -> Entry:
    return Entry(HUB, Ended(status="exhausted", reason=reason, limit=limit))


def end_if_overspent(room: Room, *, checking: bool) -> Entry | None:
    """The room's ending, if a limit on model calls has been reached."""
    (tokens, usd), budget, usage = _left(room, checking=checking), room.charter.budget, room.usage
    if tokens <= 0:
        why = f"The budget of {budget.tokens} tokens is spent ({usage.tokens} used)."
        return end_exhausted("tokens", why)
    # A limit of $0 still lets free models work.
    if usd <= 0 < usage.usd:
        return end_exhausted(
            "usd", f"The budget of ${budget.usd:g} is spent (${usage.usd:.4f} used)."
        )
    return None


def turns_left(room: Room) -> int:
    return room.charter.budget.turns - room.all_turns


def reserved_turns(room: Room) -> int:
    """Tasks leave the last turn for a conclusion."""
    step = room.charter.flow.steps.get(room.goal.step)
    return int(step is not None and "stall" in step.on)


def end_out_of_turns(room: Room) -> Entry:
    return end_exhausted("turns", f"The budget of {room.charter.budget.turns} turns is spent.")


def is_nearly_spent(room: Room, step: Step) -> bool:
    budget, (tokens, usd) = room.charter.budget, _left(room, checking=False)
    # A message that leads to a task would leave the last turn to that task.
    leads_away = "say" in step.on and "stall" not in room.charter.flow.steps[step.on["say"]].on
    return (
        turns_left(room) <= 1 + leads_away
        or tokens < CLOSING_SHARE * budget.tokens
        or usd < CLOSING_SHARE * budget.usd
    )


def deadline(room: Room) -> int:
    return room.time + int(room.charter.budget.seconds * 1000) - room.elapsed
