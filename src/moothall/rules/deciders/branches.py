"""Decide where a room can be branched, and what the branch's log begins with.

A branch begins with a copy of its original's events up to that point, so it folds to the same
state. It then waits, as a paused room does, for its asker to guide and resume it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry, Event
from moothall.protocol.team.charter import Charter
from moothall.protocol.work.spending import Usage
from moothall.rules import commands
from moothall.rules.deciders.lifecycle import require_same_opening
from moothall.rules.fold import replay
from moothall.rules.state.room import Room

_AFTER_WHICH_A_MEMBER_WORKS = frozenset({"thought", "called", "observed"})
_SET_UP = frozenset({"opened", "recalled", "snapshotted", "given", "asked", "uploaded"})
_NOT_COPIED = frozenset({"calling", "hosted"})


class _Point(NamedTuple):
    seq: int
    precedes_author: bool


def branch_point(events: Sequence[Event], wanted: int | None) -> int:
    """Return the number of the last event to copy: the end of the step that `wanted` is in.

    Nothing could follow a room's final step. For that, and by default, it is the last point from
    which an author went on: after its last use of a tool, or else at the start of its work.
    """
    if wanted is not None and not 1 <= wanted <= len(events):
        raise Refusal("invalid", f"The room has no event {wanted}. Name one up to {len(events)}.")
    points = list(_points_between_steps(events))
    if not points:
        raise Refusal("invalid", "The room ended before any work began. Start a new one.")
    if wanted:
        # Work that has only been leased has done nothing yet.
        earliest = wanted - 1 if events[wanted - 1].kind == "leased" else wanted
        if onward := [point.seq for point in points if point.seq >= earliest]:
            return onward[0]
    return ([point for point in points if point.precedes_author] or points)[-1].seq


def open_branch(room: Room | None, command: commands.Branch) -> list[Entry]:
    """Copy the original's events, and mark their end. `room` exists only if the key is reused."""
    if room is not None:
        require_same_opening(room, room.asker, command.request)
        return []
    first, *rest = (event for event in command.events if event.kind not in _NOT_COPIED)
    assert isinstance(first.fact, facts.Opened)
    changes = {
        "charter": _uncertified(first.fact.charter),
        "request": command.request,
        "host": None,
        "copied": 1 + len(rest),
    }
    branched = facts.Branched(room=first.room, at=command.events[-1].seq, model=command.model)
    return [
        Entry(first.actor, first.fact.model_copy(update=changes), first.audience),
        *(Entry(event.actor, _as_copy(event.fact), event.audience) for event in rest),
        Entry(f"@{command.by}", branched),
    ]


def _points_between_steps(events: Sequence[Event]) -> Iterator[_Point]:
    room = None
    for event, following in zip(events, [*events[1:], None], strict=True):
        room = replay([event], room)
        # A child room cannot be taken along half done, and would do all of its work again.
        awaits_child = any(child.work in room.jobs for child in room.children.values())
        if _ends_a_step(event, following) and not awaits_child:
            yield _Point(event.seq, _precedes_author(room, event, following))


def _precedes_author(room: Room, event: Event, following: Event | None) -> bool:
    match event.fact, following and following.fact:
        case (facts.Observed(work=work), _) | (_, facts.Leased(work=work)):
            return room.jobs[work].is_authoring
    return False


def _ends_a_step(event: Event, following: Event | None) -> bool:
    """Whether the rules could go on from here. They cannot from the middle of one decision."""
    if following is None:
        is_final = isinstance(event.fact, facts.Ended) and event.fact.status in facts.FINAL_ENDINGS
        return not is_final
    by_a_person = following.actor.startswith("@") and following.kind not in _SET_UP
    return by_a_person or following.kind == "leased" or event.kind in _AFTER_WHICH_A_MEMBER_WORKS


def _as_copy(fact: facts.Fact | None) -> facts.Fact:
    """Return the fact as the branch holds it. What the original has paid for is not paid again."""
    assert fact is not None
    match fact:
        case facts.Called(call=call):
            call = call.model_copy(update={"usage": _replayed(call.usage)})
            return fact.model_copy(update={"call": call})
        case facts.Charged():
            spent = fact.tally.with_in_flight()
            usage_by = {purpose: _replayed(usage) for purpose, usage in spent.usage_by.items()}
            tally = spent.model_copy(update={"usage_by": usage_by})
            return fact.model_copy(update={"tally": tally})
        case facts.Resumed(charter=Charter() as charter):
            return fact.model_copy(update={"charter": _uncertified(charter)})
    return fact


def _replayed(usage: Usage) -> Usage:
    return usage.model_copy(update={"replayed": usage.cost})


def _uncertified(charter: Charter) -> Charter:
    """A branch is a second chance, which no tested case had. Nor can it be such a case."""
    return charter.model_copy(update={"certificate": None, "version": ""})
