"""Work out what is left of a room's budget, and each job's and child room's share of it.

A lease reserves a share of the tokens and dollars, so jobs that run at once cannot overspend
together. Turns and seconds are only counted.
"""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Ended, Limit
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import Step
from moothall.protocol.work.spending import Allowance, Budget, Tally
from moothall.protocol.work.verdicts import MODEL_EVIDENCE
from moothall.rules.state.room import Job, Room

GATE_SHARE = 0.2
"""The share of tokens and dollars that authors cannot spend, if a check may need a model."""
CLOSING_SHARE = 0.1
"""With less than this share of the tokens or dollars left, the room calls for a conclusion."""


def allowance_for(room: Room, job: Job) -> Allowance:
    """Return the job's share: what no lease has reserved, split among the jobs without a lease."""
    tokens, usd = _tokens_and_usd_left(room, checking=job.duty == "check")
    shares = 1
    for other in room.active_jobs:
        if other.number == job.number:
            continue
        if other.holder:
            tokens -= max(other.allowance.tokens, 0)
            usd -= max(other.allowance.usd, 0)
        else:
            shares += 1
    return Allowance(tokens=tokens // shares, usd=round(usd / shares, 10))


def child_budget(room: Room, job: Job, child: str, wanted: Budget, share: float) -> Budget:
    """Return a child room's limits: those it wants, capped at a share of its job's allowance.

    What the job's other running children may still spend is taken off first.
    """
    tokens = job.allowance.tokens
    usd = job.allowance.usd
    for name, sibling in room.children.items():
        if name != child and sibling.work == job.number and sibling.running:
            tokens -= max(sibling.budget.tokens - sibling.tally.usage.tokens, 0)
            usd -= max(sibling.budget.usd - sibling.tally.usage.usd, 0)
    spent = room.children[child].tally if child in room.children else Tally()
    return Budget(
        turns=min(wanted.turns, max(spent.turns + turns_left(room) - reserved_turns(room), 1)),
        tokens=min(wanted.tokens, max(spent.usage.tokens + int(tokens * share), 1)),
        usd=min(wanted.usd, max(spent.usage.usd + usd * share, 0)),
        seconds=wanted.seconds,
    )


def turns_left(room: Room) -> int:
    return room.charter.budget.turns - room.all_turns


def reserved_turns(room: Room) -> int:
    """Return how many turns the other tasks must leave for the goal's conclusion: 1 or 0."""
    step = room.charter.flow.steps.get(room.goal.step)
    return int(step is not None and "stall" in step.on)


def is_nearly_spent(room: Room, step: Step) -> bool:
    """Whether the speaker at this step should conclude instead of talking on."""
    budget = room.charter.budget
    tokens, usd = _tokens_and_usd_left(room, checking=False)
    # A message that leads to a task would leave the last turn to that task.
    leads_to_a_task = "say" in step.on and "stall" not in room.charter.flow.steps[step.on["say"]].on
    return (
        turns_left(room) <= (2 if leads_to_a_task else 1)
        or tokens < CLOSING_SHARE * budget.tokens
        or usd < CLOSING_SHARE * budget.usd
    )


def deadline(room: Room) -> int:
    """Return the time at which the room's seconds run out, if it keeps running."""
    return room.time + int(room.charter.budget.seconds * 1000) - room.elapsed


def end_exhausted(limit: Limit, reason: str) -> Entry:
    """Return the entry that ends a room at this limit."""
    return Entry(HUB, Ended(status="exhausted", reason=reason, limit=limit))


def end_out_of_turns(room: Room) -> Entry:
    return end_exhausted("turns", f"The budget of {room.charter.budget.turns} turns is spent.")


def end_if_overspent(room: Room, *, checking: bool) -> Entry | None:
    """Return the entry that ends the room, if its tokens or dollars are spent."""
    tokens, usd = _tokens_and_usd_left(room, checking=checking)
    budget = room.charter.budget
    if tokens <= 0:
        why = f"The budget of {budget.tokens} tokens is spent ({room.usage.tokens} used)."
        return end_exhausted("tokens", why)
    if usd <= 0 < room.usage.usd:  # a limit of $0 still lets free models work
        why = f"The budget of ${budget.usd:g} is spent (${room.usage.usd:.4f} used)."
        return end_exhausted("usd", why)
    return None


def _tokens_and_usd_left(room: Room, *, checking: bool) -> tuple[int, float]:
    """Return what is left to spend. Only a check may spend the gate's share."""
    budget = room.charter.budget
    has_judge = any(check.kind in MODEL_EVIDENCE for check in room.charter.checks)
    share = 1 - GATE_SHARE if has_judge and not checking else 1
    tokens = int(budget.tokens * share) - room.usage.tokens
    return tokens, round(budget.usd * share - room.usage.usd, 10)
