"""What a member's move records, or why it is illegal."""

from collections.abc import Mapping

from moothall.protocol.log.events import Audience, Entry
from moothall.protocol.log.facts import Drafted, Dropped, Passed, Questioned, Said
from moothall.protocol.team.charter import Member
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import (
    AnyMove,
    Ask,
    Assign,
    Conclude,
    Decline,
    Invite,
    MessageMove,
    Say,
    Wait,
)
from moothall.rules.flow import board, floor, polls
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.gate import rulings
from moothall.rules.state.room import Job, PassedDraft, Room, TaskState

WITHHELD_REASON = "Its reason is withheld, as it has not passed the room's checks."
MAX_TRIES = 3
"""How often one piece of work may come back undone, or one check inconclusive."""


def decide_move(room: Room, job: Job, move: AnyMove, found: Mapping[str, Member]) -> list[Entry]:
    task, legal = room.tasks[job.task], floor.legal_moves(room, job)
    if isinstance(move, Decline) and not (job.is_authoring and move.reason.strip()):
        return _utter(room, task, job, move)
    if not (isinstance(move, Ask) and "ask" in legal):
        if job.duty == "check":
            return [rulings.record_verdict(room, job, rulings.parse_verdict(move))]
        if job.duty == "poll":
            return [polls.cast_vote(room, job, move)]
    # The last task may have ended while the speaker was choosing to wait for it.
    if move.type not in legal and not (isinstance(move, Wait) and "assign" in legal):
        allowed = " or ".join(name for name in legal if name not in ("ask", "decline"))
        raise IllegalMove(f"The move {move.type} is not allowed here. Return a move of: {allowed}.")
    match move:
        case Wait():
            return board.wait(room, task, job.member, move)
        case Invite():
            return polls.invite(room, task, job.member, move, found)
        case Say() | Assign() | Ask() | Decline():
            entries = _utter(room, task, job, move)  # an illegal move is not worth checking
            held = job.is_authoring and rulings.checks_for(room, task, job.member, move)
            return [rulings.hold_draft(room, task, job, move)] if held else entries
        case Conclude() if move.completion.is_blank:
            return [rulings.hold_draft(room, task, job, _earlier_result(room, task, move.task))]
        case Conclude():
            return [rulings.hold_draft(room, task, job, move.completion)]
        case Completion(is_blank=False):
            return [rulings.hold_draft(room, task, job, move)]
    raise IllegalMove("Its reply was empty.")


def release(room: Room, held: Drafted, ruling: Entry) -> list[Entry]:
    """The gate's ruling; and for a message that has passed, the move that was held back."""
    message = held.message
    if not isinstance(ruling.fact, Passed):
        message = Decline(WITHHELD_REASON) if isinstance(message, Decline) else None
    if not (message and held.work):
        return [ruling]
    task = room.tasks[held.task]
    try:
        return [ruling, *_utter(room, task, room.jobs[held.work], message)]
    except IllegalMove as why:  # the room has changed in the meantime
        return [rulings.reject(room, task, str(why))]


def question_audience(room: Room, job: Job) -> Audience:
    """Who sees this work's questions and their replies.

    A validator's question quotes the draft, and a person's is only the prompt for their turn.
    """
    alone = room.tasks[job.task].private or room.charter.members[job.member].person
    return None if job.is_authoring and not alone else (job.member,)


def _utter(room: Room, task: TaskState, job: Job, move: MessageMove) -> list[Entry]:
    if isinstance(move, Assign):
        return board.assign(room, task, job.member, move)
    if isinstance(move, Decline):
        dropped = Dropped(work=job.work, cause="declined", reason=move.reason)
        return [Entry(job.member, dropped, (job.member,))]
    if not move.text.strip():
        raise IllegalMove("Its reply was empty.")
    if isinstance(move, Say):
        return [_say(room, task, job, move)]
    asked = Questioned(
        work=job.work, question=room.question_count + 1, text=move.text, key=move.key or move.text
    )
    return [Entry(job.member, asked, question_audience(room, job))]


def _say(room: Room, task: TaskState, job: Job, move: Say) -> Entry:
    places = floor.destinations(room, task, job.member)
    place, instead_of = next(iter(places.values())), None
    try:
        place = place if move.to is None else floor.find_destination(room, places, move.to)
    except IllegalMove:
        if job.failures < MAX_TRIES - 1:
            raise
        instead_of = move.to
    said = Said(
        work=job.work,
        text=move.text,
        instruction=move.instruction,
        step=place.step,
        to=place.speaker,
        instead_of=instead_of,
    )
    return Entry(job.member, said, (job.member,) if task.private else None)


def _earlier_result(room: Room, task: TaskState, name: str | None) -> PassedDraft:
    done = board.results_of(room, [name] if name else [])
    if name and not (name in done and not room.closed_tasks[name].private):
        raise IllegalMove(
            f"No task named {name:.64} is done. Conclude with an answer, or wait for it."
        )
    if (result := room.closed_tasks[name].result if name else task.result) is None:
        raise IllegalMove(
            "No answer has passed yet. Have one worked out, or conclude with your own."
        )
    return result
