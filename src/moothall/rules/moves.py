"""What a member's move records, or why it is illegal."""

from collections.abc import Mapping

from moothall.protocol.charter import Member
from moothall.protocol.content import Completion
from moothall.protocol.events import Audience, Entry
from moothall.protocol.facts import Drafted, Dropped, Passed, Questioned, Said
from moothall.protocol.moves import (
    AnyMove,
    Ask,
    Assign,
    Conclude,
    Decline,
    Invite,
    Say,
    Utterance,
    Wait,
)
from moothall.rules import board, floor, gate, polls
from moothall.rules.floor import Illegal
from moothall.rules.state import Job, Outcome, Room, TaskState

WITHHELD = "Its reason is withheld, as it has not passed the room's checks."
TRIES = 3
"""How often one piece of work may come back undone, or one check inconclusive."""


def make(room: Room, job: Job, move: AnyMove, found: Mapping[str, Member]) -> list[Entry]:
    task, legal = room.tasks[job.task], floor.legal_moves(room, job)
    if isinstance(move, Decline) and not (job.is_authors and move.reason.strip()):
        return _utter(room, task, job, move)
    if not (isinstance(move, Ask) and "ask" in legal):
        if job.duty == "check":
            return [gate.record(room, job, gate.read_verdict(move))]
        if job.duty == "poll":
            return [polls.cast(room, job, move)]
    # The last task may have ended while the speaker was choosing to wait for it.
    if move.type not in legal and not (isinstance(move, Wait) and "assign" in legal):
        allowed = " or ".join(name for name in legal if name not in ("ask", "decline"))
        raise Illegal(f"The move {move.type} is not allowed here. Return a move of: {allowed}.")
    match move:
        case Wait():
            return board.wait(room, task, job.member, move)
        case Invite():
            return polls.invite(room, task, job.member, move, found)
        case Say() | Assign() | Ask() | Decline():
            entries = _utter(room, task, job, move)  # an illegal move is not worth checking
            held = job.is_authors and gate.checks_for(room, task, job.member, move)
            return [gate.admit(room, task, job, move)] if held else entries
        case Conclude() if move.completion.blank:
            return [gate.admit(room, task, job, _earlier_result(room, task, move.task))]
        case Conclude():
            return [gate.admit(room, task, job, move.completion)]
        case Completion(blank=False):
            return [gate.admit(room, task, job, move)]
    raise Illegal("Its reply was empty.")


def release(room: Room, held: Drafted, ruling: Entry) -> list[Entry]:
    """The gate's ruling; and for a message that has passed, the move that was held back."""
    message = held.message
    if not isinstance(ruling.fact, Passed):
        message = Decline(WITHHELD) if isinstance(message, Decline) else None
    if not (message and held.work):
        return [ruling]
    task = room.tasks[held.task]
    try:
        return [ruling, *_utter(room, task, room.jobs[held.work], message)]
    except Illegal as why:  # the room has changed in the meantime
        return [gate.reject(room, task, str(why))]


def overhearing(room: Room, job: Job) -> Audience:
    """Who sees this work's questions and their replies.

    A validator's question quotes the draft, and a person's is only the prompt for their turn.
    """
    alone = room.tasks[job.task].private or room.charter.members[job.member].person
    return None if job.is_authors and not alone else (job.member,)


def _utter(room: Room, task: TaskState, job: Job, move: Utterance) -> list[Entry]:
    if isinstance(move, Assign):
        return board.assign(room, task, job.member, move)
    if isinstance(move, Decline):
        dropped = Dropped(work=job.work, cause="declined", reason=move.reason)
        return [Entry(job.member, dropped, (job.member,))]
    if not move.text.strip():
        raise Illegal("Its reply was empty.")
    if isinstance(move, Say):
        return [_say(room, task, job, move)]
    asked = Questioned(
        work=job.work, question=room.questions + 1, text=move.text, key=move.key or move.text
    )
    return [Entry(job.member, asked, overhearing(room, job))]


def _say(room: Room, task: TaskState, job: Job, move: Say) -> Entry:
    places = floor.listeners(room, task, job.member)
    place, instead_of = next(iter(places.values())), None
    try:
        place = place if move.to is None else floor.place_for(room, places, move.to)
    except Illegal:
        if job.failures < TRIES - 1:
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


def _earlier_result(room: Room, task: TaskState, name: str | None) -> Outcome:
    done = board.results(room, [name] if name else [])
    if name and not (name in done and not room.closed[name].private):
        raise Illegal(f"No task named {name:.64} is done. Conclude with an answer, or wait for it.")
    if (result := room.closed[name].result if name else task.result) is None:
        raise Illegal("No answer has passed yet. Have one worked out, or conclude with your own.")
    return result
