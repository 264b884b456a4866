"""Work out what new events add to the store's indexes: room lists, spending, trust and experience.

The indexes only make things quick to find. The log alone would give all of them again.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.team.charter import OUTPUT_CHECK
from moothall.protocol.team.owners import responsible_owner
from moothall.protocol.team.trust import MarkOutcome, TrustMark
from moothall.protocol.views.results import Experience, IndexUpdate, SpendingChange, Summary
from moothall.rules.gate.checks import question_for
from moothall.rules.governance.trust import verdict_strength
from moothall.rules.state.room import Room
from moothall.rules.state.task import TaskState

_UNINDEXED = frozenset(
    {facts.Offered, facts.Leased, facts.Said, facts.Moved, facts.Thought, facts.Acted}
    | {facts.Observed, facts.Stored, facts.Drafted, facts.Examined, facts.Rejected}
)
"""The frequent facts, which add to no index."""
_NOT_IN_SUMMARY = _UNINDEXED | {facts.Judged, facts.Passed}


def index_update(
    room_id: str, before: Room | None, steps: Sequence[tuple[Entry, Room]]
) -> IndexUpdate | None:
    """Return what one decision adds to the indexes. Each entry comes with the state after it."""
    kinds = {type(entry.fact) for entry, _ in steps}
    if kinds <= _UNINDEXED:
        return None
    _, last = steps[-1]
    if facts.Branched in kinds:  # what it has copied has been counted for its original
        return IndexUpdate(summary=_summary(room_id, last))
    experience: list[Experience] = []
    marks: list[TrustMark] = []
    spent: list[SpendingChange] = []
    for entry, after in steps:
        if before:
            experience += _experience(before, entry.fact)
            marks += _trust_marks(before, entry.fact, last.time)
            spent += _spending_changes(before, entry.fact, last.time)
        before = after
    return IndexUpdate(
        summary=None if kinds <= _NOT_IN_SUMMARY else _summary(room_id, last),
        experience=tuple(experience),
        marks=tuple(marks),
        spent=tuple(spent),
    )


def _summary(room_id: str, room: Room) -> Summary:
    members = room.charter.members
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
        branch_of=room.branch.room if room.branch else None,
        until=room.until,
        awaits=_awaited(room),
        agents={handle: member.agent for handle, member in members.items() if member.agent},
        erased=room.erased is not None,
    )


def _awaited(room: Room) -> Literal["reply", "approval", "resume"] | None:
    if room.pause:
        return "resume"
    if not (room.is_open and room.open_questions):
        return None
    return "approval" if any(asked.approvers for asked in room.open_questions) else "reply"


def _spending_changes(room: Room, fact: facts.Fact, time: int) -> Iterator[SpendingChange]:
    """Yield a call's cost in place of its earlier figure, for the day that the call was sent."""
    if not isinstance(fact, facts.Calling | facts.Called):
        return
    if earlier := room.in_flight.get((fact.work, fact.call.id)):
        time = earlier.sent
        estimate = earlier.fact.call.usage.paid
        yield SpendingChange(room.askers[0], time, -estimate.tokens, -estimate.usd)
    paid = fact.call.usage.paid
    yield SpendingChange(room.askers[0], time, paid.tokens, paid.usd)


def _experience(room: Room, fact: facts.Fact) -> Iterator[Experience]:
    """Yield the task, if the fact is that a registered agent got one past a real check."""
    if not isinstance(fact, facts.Passed) or fact.is_message:
        return
    task = room.tasks[fact.task]
    agent = room.charter.members[fact.author].address
    was_checked = any(verdict.check != OUTPUT_CHECK for verdict in task.verdicts)
    if agent and was_checked and room.step_of(task).kind == "task":
        setter = _task_setter(room, task, fact.author)
        yield Experience(agent, setter, question_for(room, task)[:1000])


def _trust_marks(room: Room, fact: facts.Fact, time: int) -> Iterator[TrustMark]:
    """Yield what a verdict, or a draft that passes, adds to registered agents' records."""
    if not isinstance(fact, facts.Judged | facts.Passed):
        return
    task = room.tasks[fact.task if isinstance(fact, facts.Passed) else room.jobs[fact.work].task]
    draft = task.pending_draft
    assert draft is not None

    def mark(handle: str, outcome: MarkOutcome, verdict: facts.Judged) -> Iterator[TrustMark]:
        member = room.charter.members[handle]
        if member.address:
            own = verdict.independence == "same_owner" or member.owner in room.askers
            setter = _task_setter(room, task, handle)
            yield TrustMark(member.address, outcome, verdict.kind, setter, own, time)

    passes = [
        each for each in task.verdicts if each.outcome == "pass" and each.check != OUTPUT_CHECK
    ]
    # A result that someone else puts forward was counted when it was first drafted.
    counts_for_author = draft.adopts is None and draft.message is None
    if isinstance(fact, facts.Passed):
        if counts_for_author and passes:
            yield from mark(fact.author, "passed", max(passes, key=verdict_strength))
    elif fact.outcome == "pass":
        yield from mark(fact.validator, "vouched", fact)
    elif fact.outcome == "reject":
        if counts_for_author:
            yield from mark(draft.author, "rejected", fact)
        for earlier in passes:
            if earlier.validator != fact.validator:
                yield from mark(earlier.validator, "overturned", fact)


def _task_setter(room: Room, task: TaskState, handle: str) -> str:
    """Return the owner who set this member the task, and so chose its checks."""
    members = room.charter.members
    above = [room.charter.team_owner, members[task.assigner].owner if task.assigner else ""]
    others = (owner for owner in above if owner not in ("", members[handle].owner))
    return responsible_owner([*room.askers, *others])
