"""What events add to the store's indexes. The log alone would give all of it again."""

from collections.abc import Iterator, Sequence
from typing import Literal

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.team.charter import OUTPUT_CHECK
from moothall.protocol.team.owners import responsible_owner
from moothall.protocol.team.trust import MarkOutcome, TrustMark
from moothall.protocol.views.results import Experience, IndexUpdate, SpendingChange, Summary
from moothall.rules.gate import rulings
from moothall.rules.governance import trust
from moothall.rules.state.room import Room, TaskState

_PLAIN = frozenset(
    {facts.Offered, facts.Leased, facts.Said, facts.Moved, facts.Thought, facts.Acted}
    | {facts.Observed, facts.Stored, facts.Drafted, facts.Rejected}
)
"""The frequent facts, which add to no index."""


def index_update(
    room_id: str, before: Room | None, steps: Sequence[tuple[Entry, Room]]
) -> IndexUpdate | None:
    """Each entry comes with the state that it leads to."""
    if _PLAIN.issuperset(type(entry.fact) for entry, _ in steps):
        return None
    known, states = [entry.fact for entry, _ in steps], [before, *(room for _, room in steps)]
    within = [(room, fact) for room, fact in zip(states, known, strict=False) if room]
    after = steps[-1][1]
    listed = not (_PLAIN | {facts.Judged, facts.Passed}).issuperset(map(type, known))
    return IndexUpdate(
        summary=_summary(room_id, after) if listed else None,
        experience=tuple(each for step in within for each in _experience(*step)),
        marks=tuple(each for step in within for each in _marks(*step, after.time)),
        spent=tuple(each for step in within for each in _spent(*step, after.time)),
    )


def _summary(room_id: str, room: Room) -> Summary:
    return Summary(
        room=room_id,
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        goal=room.asked.goal[:200],
        opened=room.opened,
        since=room.since or room.opened,
        thread=room.asked.thread,
        usage=room.tally.with_in_flight().usage,
        parent=room.charter.parent.room if room.charter.parent else None,
        until=room.until,
        awaits=_awaited(room),
        agents={handle: m.agent for handle, m in room.charter.members.items() if m.agent},
        erased=room.erased is not None,
    )


def _awaited(room: Room) -> Literal["reply", "approval", "resume"] | None:
    if room.pause:
        return "resume"
    if room.status not in ("running", "waiting") or not room.open_questions:
        return None
    return "approval" if any(asked.approvers for asked in room.open_questions) else "reply"


def _spent(room: Room, fact: facts.Fact, time: int) -> Iterator[SpendingChange]:
    """Each figure for a call replaces the one before, on the day when the call was sent."""
    if isinstance(fact, facts.Calling | facts.Called):
        if known := room.in_flight.get((fact.work, fact.call.id)):
            time, earlier = known.sent, known.fact.call.usage.paid
            yield SpendingChange(room.askers[0], time, -earlier.tokens, -earlier.usd)
        paid = fact.call.usage.paid
        yield SpendingChange(room.askers[0], time, paid.tokens, paid.usd)


def _experience(room: Room, fact: facts.Fact) -> Iterator[Experience]:
    """What the fact shows an agent to be good for."""
    if isinstance(fact, facts.Passed) and not fact.is_message:
        task, agent = room.tasks[fact.task], room.charter.members[fact.author].address
        checked = any(verdict.check != OUTPUT_CHECK for verdict in task.verdicts)
        if agent and checked and room.step_of(task).kind == "task":
            setter = _setter(room, task, fact.author)
            yield Experience(agent, setter, rulings.question_for(room, task)[:1000])


def _setter(room: Room, task: TaskState, member: str) -> str:
    """Whose say a verdict is: theirs who set this member the task, and so chose its checks."""
    members = room.charter.members
    above = [room.charter.team_owner, members[task.assigner].owner if task.assigner else ""]
    others = (owner for owner in above if owner not in ("", members[member].owner))
    return responsible_owner([*room.askers, *others])


def _marks(room: Room, fact: facts.Fact, time: int) -> Iterator[TrustMark]:
    members = room.charter.members

    def mark(member: str, what: MarkOutcome, verdict: facts.Judged) -> Iterator[TrustMark]:
        if agent := members[member].address:
            own = verdict.independence == "same_owner" or members[member].owner in room.askers
            yield TrustMark(agent, what, verdict.kind, _setter(room, task, member), own, time)

    if not isinstance(fact, facts.Judged | facts.Passed):
        return
    task = room.tasks[fact.task if isinstance(fact, facts.Passed) else room.jobs[fact.work].task]
    assert task.held is not None
    passes = [v for v in task.verdicts if v.outcome == "pass" and v.check != OUTPUT_CHECK]
    # A result that someone else puts forward was counted when it was drafted.
    fresh = task.held.adopts is None and task.held.message is None
    if isinstance(fact, facts.Passed):
        if fresh and passes:
            yield from mark(fact.author, "passed", max(passes, key=trust.verdict_strength))
    elif fact.outcome == "pass":
        yield from mark(fact.validator, "vouched", fact)
    elif fact.outcome == "reject":
        if fresh:
            yield from mark(task.held.author, "rejected", fact)
        for earlier in (verdict for verdict in passes if verdict.validator != fact.validator):
            yield from mark(earlier.validator, "overturned", fact)
