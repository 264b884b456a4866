"""What the log says about a room, for whoever reads it."""

from collections.abc import Sequence

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.views.results import DraftRecord, Question, Result
from moothall.rules.flow import board
from moothall.rules.gate import authorship
from moothall.rules.state.room import Room
from moothall.rules.views.readers import OVERSEER, Reader

RESULT_KINDS = frozenset({"drafted", "judged", "passed", "rejected", "questioned", "ended"})
"""Of the events that a result is made from."""


def build_result(
    room_id: str, room: Room, events: Sequence[Event], reader: Reader = OVERSEER
) -> Result:
    """From the room's state, and what the reader may see of its events."""
    events = [reader.filter_event(event) for event in events]
    known = [event.fact for event in events]
    endings = (fact for fact in reversed(known) if isinstance(fact, facts.Ended))
    ended = None if room.status in ("running", "waiting") else next(endings, None)
    outcome, receipt = room.goal.result, ended.receipt if ended else None
    answer = outcome.content if outcome and room.status == "delivered" else None
    verdicts = receipt.verdicts if receipt else ()
    readable = {fact.question: fact for fact in known if isinstance(fact, facts.Questioned)}
    questions = [
        build_question(room, readable[asked.question])
        for asked in room.open_questions
        if room.status in ("running", "waiting") and asked.question in readable
    ]
    drafts, tally = _drafts(known), room.tally.with_in_flight()
    return Result(
        room=room_id,
        status=room.status,
        reason=_reason(room, ended),
        paused=room.pause is not None,
        limit=ended.limit if ended else None,
        answer=answer.text if answer else None,
        data=answer.data if answer else None,
        artifacts=list(answer.artifacts) if answer else [],
        assurance=sorted({verdict.kind for verdict in receipt.verdicts}) if receipt else [],
        models=list(outcome.models) if outcome and answer else [],
        same_model=any(verdict.same_model for verdict in verdicts),
        unseen=receipt.all_unseen if receipt else list(authorship.room_authorship(room).unseen),
        attempts=sum(map(_is_attempt, events)),
        drafts=drafts,
        verdicts=[fact for fact in known if isinstance(fact, facts.Judged)],
        usage=tally.usage,
        usage_by=tally.usage_by,
        receipt=receipt,
        tasks={
            task.name: reader.filter_task(task) for task in board.task_records(room, every=True)
        },
        questions=questions,
        children=list(room.children),
        redacted=bool(room.charter.redact),
    )


def _reason(room: Room, ended: facts.Ended | None) -> str:
    if room.erased:
        return "Its content has been erased."
    if room.pause:
        return f"Paused by {room.pause.by}. {room.pause.fact.reason}".strip()
    return ended.reason if ended else ""


def build_question(room: Room, asked: facts.Questioned) -> Question:
    job = room.jobs[asked.work]
    return Question(
        number=asked.question,
        member=job.member,
        text=asked.text,
        approvers=asked.approvers,
        approved_by=job.approved_by,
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
