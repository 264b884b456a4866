"""What the log says about a room, for whoever reads it."""

from collections.abc import Sequence

from moothall.protocol import facts
from moothall.protocol.events import Event
from moothall.protocol.results import DraftRecord, Experience, Result, Summary
from moothall.protocol.spending import Usage
from moothall.rules.state import Room


def result_of(events: Sequence[Event]) -> Result:
    """Bodies that were withheld from the reader count for nothing."""
    drafts: dict[int, DraftRecord] = {}
    verdicts: list[facts.Judged] = []
    usage, passed = Usage(), None

    def mark(number: int, **changes: str) -> None:
        if number in drafts:
            drafts[number] = drafts[number].model_copy(update=changes)

    for event in events:
        match fact := event.fact:
            case facts.Called():
                usage += fact.call.usage
            case facts.Drafted():
                drafts[fact.draft] = DraftRecord(
                    number=fact.draft,
                    author=fact.author,
                    text=fact.content.text,
                    data=fact.content.data,
                    artifacts=list(fact.content.artifacts),
                )
            case facts.Judged():
                verdicts.append(fact)
            case facts.Rejected():
                mark(fact.draft, status="rejected", feedback=fact.feedback)
            case facts.Passed():
                mark(fact.draft, status="passed")
                passed = fact.content

    last = events[-1]
    ended = last.fact if isinstance(last.fact, facts.Ended) else None
    answer = passed if ended and ended.status == "delivered" else None
    receipt = ended.receipt if ended else None
    return Result(
        room=last.room,
        status=ended.status if ended else "running",
        reason=ended.reason if ended else "",
        answer=answer.text if answer else None,
        data=answer.data if answer else None,
        artifacts=list(answer.artifacts) if answer else [],
        assurance=sorted({verdict.kind for verdict in receipt.verdicts}) if receipt else [],
        attempts=sum(event.kind == "drafted" for event in events),
        drafts=list(drafts.values()),
        verdicts=verdicts,
        usage=usage,
        receipt=receipt,
    )


def summary_of(room_id: str, room: Room) -> Summary:
    return Summary(
        room=room_id,
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        goal=room.asked.goal[:200],
        opened=room.opened,
        usage=room.usage,
    )


def experience_in(room: Room, fact: facts.Fact) -> list[Experience]:
    """What the fact, about to be applied to the room, shows an agent to be good for."""
    if not (isinstance(fact, facts.Passed) and room.charter.checked and room.floor.kind == "task"):
        return []
    agent = room.charter.members[fact.author].address
    return [Experience(agent, room.prompt.text[:1000])] if agent else []
