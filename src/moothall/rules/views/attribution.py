"""Build a room's `Account`: who asked, contributed, checked and approved, and what each cost."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.team.charter import Member
from moothall.protocol.views.results import Account, Contribution, OversightStep
from moothall.protocol.work.spending import Usage
from moothall.rules.state.room import Room

F = TypeVar("F", bound=facts.Fact)


class _Contributor(NamedTuple):
    """One agent in one member's seat. A member that was replaced has had several."""

    handle: str
    member: Member
    did: list[facts.Fact]

    def facts_of(self, kind: type[F]) -> list[F]:
        return [fact for fact in self.did if isinstance(fact, kind)]


def build_account(room: Room, events: Sequence[Event]) -> Account:
    """Return the account, from the room's state and all its events, unfiltered."""
    answer = room.goal.result if room.status == "delivered" else None
    verdicts = verdict_summaries(answer.verdicts if answer else [event.fact for event in events])
    steps = []
    for event in events:
        what = _describe_step(event) if event.actor.startswith("@") else None
        if what:
            person = event.actor.removeprefix("@")
            steps.append(OversightStep(by=person, what=what, seq=event.seq, time=event.time))
    return Account(
        room=events[-1].room,
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        author=answer.author if answer else None,
        contributions=[_contribution(room, each) for each in _contributors(events) if each.did],
        verdicts=list(room.erased.verdicts if room.erased else verdicts),
        deeds=steps,
        usage=room.tally.usage,
    )


def verdict_summaries(known: Sequence[facts.Fact | None]) -> tuple[VerdictSummary, ...]:
    """Return the verdicts among these facts, without their words."""
    return tuple(fact.summary for fact in known if isinstance(fact, facts.Judged))


def _contributors(events: Sequence[Event]) -> list[_Contributor]:
    by_seat_and_agent: dict[tuple[str, str | None], _Contributor] = {}
    current: dict[str, _Contributor] = {}
    for event in events:
        for handle, member in _members_entering(event.fact).items():
            if (handle, member.address) not in by_seat_and_agent:
                current[handle] = _Contributor(handle, member, [])
                by_seat_and_agent[handle, member.address] = current[handle]
        handle = event.fact.author if isinstance(event.fact, facts.Passed) else event.actor
        if handle in current and event.fact:
            current[handle].did.append(event.fact)
    return list(by_seat_and_agent.values())


def _members_entering(fact: facts.Fact | None) -> dict[str, Member]:
    match fact:
        case facts.Opened() | facts.Resumed() if fact.charter:
            return fact.charter.members
        case facts.Polled():
            return fact.newcomers
        case oversight.Replaced():
            return {fact.member: fact.successor}
    return {}


def _contribution(room: Room, who: _Contributor) -> Contribution:
    calls = [fact.call for fact in who.facts_of(facts.Called)]
    children = list(dict.fromkeys(fact.room for fact in who.facts_of(facts.Spawned)))
    spent = [call.usage for call in calls]
    spent += [room.children[child].tally.with_in_flight().usage for child in children]
    drafts = [fact.draft for fact in who.facts_of(facts.Drafted) if not fact.message]
    return Contribution(
        member=who.handle,
        agent=who.member.agent,
        owner=who.member.owner,
        messages=len(who.facts_of(facts.Said)) + len(who.facts_of(facts.Assigned)),
        drafts=drafts,
        passed=[fact.draft for fact in who.facts_of(facts.Passed) if fact.draft in drafts],
        tools=list(dict.fromkeys(fact.intent.tool for fact in who.facts_of(facts.Acted))),
        models=list(dict.fromkeys(call.model for call in calls if not call.cut_off)),
        usage=sum(spent, Usage()),
        children=children,
    )


def _describe_step(event: Event) -> str | None:
    """Return what a person did by this event, or None if it only sets the room up."""
    fact = event.fact
    match fact:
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
