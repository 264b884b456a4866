"""What the log says about a room, for whoever reads it."""

from collections.abc import Sequence

from moothall.protocol import facts
from moothall.protocol.charter import OUTPUT
from moothall.protocol.events import Event
from moothall.protocol.results import DraftRecord, Experience, Question, Result, Summary
from moothall.rules import board, gate
from moothall.rules.state import Room


def result_of(room: Room, events: Sequence[Event]) -> Result:
    """From the room's state, and those of its events' bodies that the reader may see."""
    known = [event.fact for event in events]
    ended = known[-1] if isinstance(known[-1], facts.Ended) else None
    outcome, receipt = room.goal.result, ended.receipt if ended else None
    answer = outcome.content if outcome and room.status == "delivered" else None
    questions = [
        Question(number=asked.question, member=room.jobs[asked.work].member, text=asked.text)
        for asked in room.open_questions
        if room.status in ("running", "waiting") and asked in known
    ]
    drafts, tally = _drafts(known), room.tally
    return Result(
        room=events[-1].room,
        status=room.status,
        reason=ended.reason if ended else "",
        limit=ended.limit if ended else None,
        answer=answer.text if answer else None,
        data=answer.data if answer else None,
        artifacts=list(answer.artifacts) if answer else [],
        assurance=sorted({verdict.kind for verdict in receipt.verdicts}) if receipt else [],
        attempts=sum(map(_is_attempt, events)),
        drafts=drafts,
        verdicts=[fact for fact in known if isinstance(fact, facts.Judged)],
        usage=tally.usage,
        usage_by=tally.usage_by,
        receipt=receipt,
        tasks={task.name: task for task in board.records(room, every=True)},
        questions=questions,
        children=list(room.children),
    )


def _is_attempt(event: Event) -> bool:
    """Not a message, and not a task's result that is only put forward."""
    fact = event.fact
    aside = isinstance(fact, facts.Drafted) and bool(fact.message or fact.adopts)
    return event.kind == "drafted" and not aside


def _drafts(known: Sequence[facts.Fact | None]) -> list[DraftRecord]:
    drafts: dict[int, DraftRecord] = {}
    for fact in known:
        match fact:
            case facts.Drafted():
                drafts[fact.draft] = DraftRecord(
                    number=fact.draft,
                    author=fact.author,
                    task=fact.task or None,
                    text=fact.content.text,
                    data=fact.content.data,
                    artifacts=list(fact.content.artifacts),
                )
            case facts.Rejected() if draft := drafts.get(fact.draft):
                marks = {"status": "rejected", "feedback": fact.feedback}
                drafts[fact.draft] = draft.model_copy(update=marks)
            case facts.Passed() if draft := drafts.get(fact.draft):
                drafts[fact.draft] = draft.model_copy(update={"status": "passed"})
    return list(drafts.values())


def summary_of(room_id: str, room: Room) -> Summary:
    return Summary(
        room=room_id,
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        goal=room.asked.goal[:200],
        opened=room.opened,
        since=room.since or room.opened,
        thread=room.asked.thread,
        usage=room.tally.usage,
        parent=room.charter.parent.room if room.charter.parent else None,
        until=room.until,
    )


def experience_in(room: Room, fact: facts.Fact) -> list[Experience]:
    """What the fact, about to be applied to the room, shows an agent to be good for."""
    if not isinstance(fact, facts.Passed) or fact.is_message:
        return []
    task, agent = room.tasks[fact.task], room.charter.members[fact.author].address
    checked = any(verdict.check != OUTPUT for verdict in task.verdicts)
    if agent and checked and room.step_of(task).kind == "task":
        return [Experience(agent, gate.question(room, task)[:1000])]
    return []
