"""Fold a room's log into its state, one event at a time.

This is the only interpreter of the log: deciding, resuming, results and the console all use it.
It never refuses an entry, since `rules/decide.py` has already done that. Stored logs are replayed
by it, so what it makes of an existing kind of fact must not change.
"""

from collections.abc import Sequence

from moothall.errors import Refusal
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Entry, Event
from moothall.rules.reducers import (
    branches,
    drafts,
    interventions,
    lifecycle,
    spending,
    tasks,
    work,
)
from moothall.rules.state.room import Room, replace


def replay(events: Sequence[Event], room: Room | None = None) -> Room:
    """Return the state after these events, which begin the log or follow on from `room`."""
    for event in replayable(events):
        if event.fact is None and event.body is not None:
            raise Refusal(
                "conflict", f"A newer Moothall wrote to room {event.room}. Upgrade it here."
            )
        if event.fact is None:
            raise Refusal("forbidden", f"Only the asker of room {event.room} can carry it on.")
        room = apply(room, Entry(event.actor, event.fact, event.audience), event.time)
    assert room is not None
    return room


def replayable(events: Sequence[Event]) -> Sequence[Event]:
    """Return the events to fold. Of an erased room that is the last: the others have no bodies."""
    return events[-1:] if events and events[-1].kind == "erased" else events


def apply(room: Room | None, entry: Entry, time: int) -> Room:
    """Return the state after one entry. `room` is None before the first."""
    fact = entry.fact
    if isinstance(fact, oversight.Erased):
        return lifecycle.erased(fact, time)
    if room is None:
        if not isinstance(fact, facts.Opened):
            raise ValueError("a log begins with an opened event")
        return lifecycle.opened(fact, entry.actor, time)
    if time != room.time:
        room = _advance_clock(room, fact, time)
    after = _reduce(room, entry)
    return after if after.status == room.status else replace(after, since=time)


def _advance_clock(room: Room, fact: facts.Fact, time: int) -> Room:
    if isinstance(fact, facts.Called) and fact.call.cut_off:
        # Whatever cut the call off comes next, and tells whether the room ran until then.
        return room
    was_running = room.status == "running" and not _may_follow_downtime(fact)
    elapsed = room.elapsed + (time - room.time) if was_running else room.elapsed
    return replace(room, time=time, elapsed=elapsed)


def _may_follow_downtime(fact: facts.Fact) -> bool:
    """Whether this can reach a room whose process has died. The time before it is not counted."""
    if isinstance(fact, facts.Ended):
        return fact.status != "exhausted"
    return isinstance(
        fact, facts.Resumed | facts.Hosted | facts.Replied | oversight.Paused | oversight.Ruled
    )


def _reduce(room: Room, entry: Entry) -> Room:
    actor, fact, audience = entry
    # The frequent facts come first, since each case that does not match costs time.
    match fact:
        case facts.Offered():
            return tasks.offered(room, fact)
        case facts.Leased():
            return work.leased(room, fact)
        case facts.Said():
            return tasks.said(room, fact)
        case facts.Calling():
            return spending.calling(room, fact)
        case facts.Called():
            return spending.called(room, fact)

        case facts.Drafted():
            return drafts.drafted(room, fact)
        case facts.Judged(outcome="inconclusive", abstained=False):
            return work.came_back_undone(room, fact.work, "error", fact.reason)
        case facts.Judged():
            return drafts.judged(room, fact)
        case facts.Examined():
            return drafts.examined(room, fact)
        case facts.Passed():
            return drafts.passed(room, fact)
        case facts.Rejected():
            return drafts.rejected(room, fact, audience or ())

        case facts.Thought():
            return work.thought(room, fact)
        case facts.Acted():
            return work.acted(room, fact)
        case facts.Observed():
            return work.observed(room, fact)
        case facts.Disclosed():
            return drafts.add_authorship(room, room.jobs[fact.work], fact.authorship)
        case facts.Stored():
            return work.stored(room, fact)
        case facts.Dropped():
            return work.came_back_undone(room, fact.work, fact.cause, fact.reason)
        case facts.Questioned():
            return work.questioned(room, fact)
        case facts.Spawned():
            return spending.spawned(room, fact)
        case facts.Charged():
            return spending.charged(room, fact)

        case facts.Moved():
            return tasks.moved(room, fact)
        case facts.Assigned():
            return tasks.assigned(room, fact, actor)
        case facts.Closed():
            return tasks.closed(room, fact)
        case facts.Polled():
            return tasks.polled(room, fact)
        case facts.Voted():
            return tasks.voted(room, fact)
        case facts.Decided():
            return tasks.decided(room, fact)

        case facts.Given():
            return lifecycle.given(room, fact)
        case facts.Snapshotted():
            return lifecycle.snapshotted(room, fact)
        case facts.Uploaded():
            return lifecycle.uploaded(room, fact)
        case facts.Asked():
            return lifecycle.asked(room, fact)
        case facts.Waiting():
            return lifecycle.waiting(room, fact)
        case facts.Ended():
            return lifecycle.ended(room, fact)
        case facts.Resumed():
            return lifecycle.resumed(room, fact)
        case facts.Hosted():
            return lifecycle.hosted(room, fact)
        case facts.Branched():
            return branches.branched(room, fact, actor)

        case facts.Replied():
            return interventions.replied(room, fact)
        case oversight.Ruled():
            return interventions.ruled(room, fact, actor)
        case oversight.Paused():
            return interventions.paused(room, fact, actor)
        case oversight.Guided():
            return interventions.guided(room, fact)
        case oversight.Dismissed():
            return interventions.dismissed(room, fact)
        case oversight.Replaced():
            return interventions.replaced(room, fact)
    return room  # the others, such as `recalled` and `scouted`, are only history
