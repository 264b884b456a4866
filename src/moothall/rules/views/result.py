"""Build the `Result` of a room: its status, its answer, and the drafts and verdicts behind it."""

from collections.abc import Sequence

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.views.results import DraftRecord, Question, Result
from moothall.rules.flow import board
from moothall.rules.gate.authorship import room_authorship
from moothall.rules.gate.scores import lowest_score
from moothall.rules.state.room import Room
from moothall.rules.views.readers import OVERSEER, Reader

RESULT_KINDS = frozenset({"drafted", "judged", "passed", "rejected", "questioned", "ended"})
"""The only kinds of event that `build_result` needs."""


def build_result(
    room_id: str, room: Room, events: Sequence[Event], reader: Reader = OVERSEER
) -> Result:
    """Return the room's result, from its state and what the reader may see of its events."""
    events = [reader.filter_event(event) for event in events]
    readable = [event.fact for event in events]
    endings = (fact for fact in reversed(readable) if isinstance(fact, facts.Ended))
    ended = None if room.is_open else next(endings, None)
    receipt = ended.receipt if ended else None
    final_verdicts = receipt.passes if receipt else []
    answer = room.goal.result if room.status == "delivered" else None
    tally = room.tally.with_in_flight()
    tasks = board.task_records(room, max_closed=None)
    return Result(
        room=room_id,
        status=room.status,
        reason=_reason(room, ended),
        paused=room.pause is not None,
        limit=ended.limit if ended else None,
        answer=answer.content.text if answer else None,
        data=answer.content.data if answer else None,
        artifacts=list(answer.content.artifacts) if answer else [],
        assurance=sorted({verdict.kind for verdict in final_verdicts}),
        score=lowest_score(final_verdicts),
        certificate=receipt.certificate if receipt else None,
        models=list(answer.models) if answer else [],
        same_model=any(verdict.same_model for verdict in final_verdicts),
        unseen=receipt.all_unseen if receipt else list(room_authorship(room).unseen),
        attempts=sum(map(_is_attempt, events)),
        drafts=_draft_records(readable),
        verdicts=[fact for fact in readable if isinstance(fact, facts.Judged)],
        usage=tally.usage,
        usage_by=tally.usage_by,
        receipt=receipt,
        tasks={task.name: reader.filter_task(task) for task in tasks},
        questions=_open_questions(room, readable) if room.is_open else [],
        children=list(room.children),
        redacted=bool(room.charter.redact),
    )


def build_question(room: Room, asked: facts.Questioned) -> Question:
    """Return an open question as the people who can answer it see it."""
    job = room.jobs[asked.work]
    return Question(
        number=asked.question,
        member=job.member,
        text=asked.text,
        approvers=asked.approvers,
        approved_by=job.approved_by,
    )


def _open_questions(room: Room, readable: Sequence[facts.Fact | None]) -> list[Question]:
    # The text comes from the filtered events, because the state holds it unfiltered.
    by_number = {fact.question: fact for fact in readable if isinstance(fact, facts.Questioned)}
    numbers = (asked.question for asked in room.open_questions)
    return [build_question(room, by_number[number]) for number in numbers if number in by_number]


def _reason(room: Room, ended: facts.Ended | None) -> str:
    if room.erased:
        return "Its content has been erased."
    if room.pause:
        return f"Paused by {room.pause.by}. {room.pause.fact.reason}".strip()
    return ended.reason if ended else ""


def _is_attempt(event: Event) -> bool:
    """Whether it is a new draft: not a message, and not a task's result that is put forward."""
    fact = event.fact
    if isinstance(fact, facts.Drafted):
        return not (fact.message or fact.adopts)
    return event.kind == "drafted"  # its body is withheld


def _draft_records(readable: Sequence[facts.Fact | None]) -> list[DraftRecord]:
    drafts: dict[int, DraftRecord] = {}
    for fact in readable:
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
            case facts.Rejected() if fact.draft in drafts:
                outcome = {"status": "rejected", "feedback": fact.feedback}
                drafts[fact.draft] = drafts[fact.draft].model_copy(update=outcome)
            case facts.Passed() if fact.draft in drafts:
                drafts[fact.draft] = drafts[fact.draft].model_copy(update={"status": "passed"})
    return list(drafts.values())
