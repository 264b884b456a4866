"""Who answers for a room: who asked, contributed, checked and approved, and what each cost."""

from collections.abc import Sequence

from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.team.charter import Member
from moothall.protocol.views.results import Account, Contribution, OversightStep
from moothall.protocol.work.spending import Usage
from moothall.rules.state.room import Room


def build_account(room: Room, events: Sequence[Event]) -> Account:
    """From the room's state, and all its events with their bodies."""
    result = room.goal.result if room.status == "delivered" else None
    verdicts = verdict_summaries([*result.verdicts] if result else [event.fact for event in events])
    return Account(
        room=events[-1].room,
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        author=result.author if result else None,
        contributions=_contributions(room, events),
        verdicts=list(room.erased.verdicts if room.erased else verdicts),
        deeds=[
            OversightStep(
                by=event.actor.removeprefix("@"), what=what, seq=event.seq, time=event.time
            )
            for event in events
            if event.actor.startswith("@") and (what := _deed(event))
        ],
        usage=room.tally.usage,
    )


def verdict_summaries(known: Sequence[facts.Fact | None]) -> tuple[VerdictSummary, ...]:
    return tuple(fact.summary for fact in known if isinstance(fact, facts.Judged))


def _contributions(room: Room, events: Sequence[Event]) -> list[Contribution]:
    """A member that was replaced has one for each agent that played its part."""
    parts: list[tuple[str, Member, list[facts.Fact]]] = []
    current: dict[str, list[facts.Fact]] = {}
    for event in events:
        for handle, member in _entering(event.fact).items():
            if not any((h, m.address) == (handle, member.address) for h, m, _ in parts):
                current[handle] = []
                parts.append((handle, member, current[handle]))
        by = event.fact.author if isinstance(event.fact, facts.Passed) else event.actor
        if by in current and event.fact:
            current[by].append(event.fact)
    return [_contribution(room, *part) for part in parts if part[2]]


def _entering(fact: facts.Fact | None) -> dict[str, Member]:
    match fact:
        case facts.Opened() | facts.Resumed() if fact.charter:
            return fact.charter.members
        case facts.Polled():
            return fact.newcomers
        case oversight.Replaced():
            return {fact.member: fact.successor}
    return {}


def _contribution(room: Room, handle: str, member: Member, done: list[facts.Fact]) -> Contribution:
    calls = [fact.call for fact in done if isinstance(fact, facts.Called)]
    children = list(dict.fromkeys(fact.room for fact in done if isinstance(fact, facts.Spawned)))
    spent = [
        *(call.usage for call in calls),
        *(room.children[c].tally.with_in_flight().usage for c in children),
    ]
    drafts = [f.draft for f in done if isinstance(f, facts.Drafted) and not f.message]
    return Contribution(
        member=handle,
        agent=member.agent,
        owner=member.owner,
        messages=sum(isinstance(fact, facts.Said | facts.Assigned) for fact in done),
        drafts=drafts,
        passed=[f.draft for f in done if isinstance(f, facts.Passed) and f.draft in drafts],
        tools=list(dict.fromkeys(f.intent.tool for f in done if isinstance(f, facts.Acted))),
        models=list(dict.fromkeys(call.model for call in calls if not call.cut_off)),
        usage=sum(spent, Usage()),
        children=children,
    )


def _deed(event: Event) -> str | None:
    match fact := event.fact:
        case oversight.Ruled():
            return f"{'approved' if fact.approves else 'refused'} question {fact.question}"
        case facts.Replied():
            return f"replied to question {fact.question}"
        case oversight.Dismissed():
            return f"removed {fact.member}"
        case oversight.Replaced():
            return f"replaced {fact.member} with {fact.successor.agent}"
        case facts.Ended():
            return fact.status
    return None if event.kind in ("opened", "recalled", "given", "hosted") else event.kind
