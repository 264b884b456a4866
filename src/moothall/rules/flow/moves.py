"""Turn a member's move into entries for the log, or raise `IllegalMove`."""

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
from moothall.rules.gate import checks, rulings, verdicts
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import PassedDraft, TaskState

WITHHELD_REASON = "Its reason is withheld, as it has not passed the room's checks."
MAX_TRIES = 3
"""How often one job may come back undone, or one check be inconclusive."""


def decide_move(room: Room, job: Job, move: AnyMove, found: Mapping[str, Member]) -> list[Entry]:
    """Return the entries for the move that completes a job. `found` is for an `Invite`."""
    task = room.tasks[job.task]
    legal = floor.legal_moves(room, job)
    if isinstance(move, Decline) and not (job.is_authoring and move.reason.strip()):
        return _send_message(room, task, job, move)  # only an author's reason can be checked
    if not (isinstance(move, Ask) and "ask" in legal):
        if job.duty == "check":
            return [verdicts.record_verdict(room, job, verdicts.parse_verdict(move))]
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
            entries = _send_message(room, task, job, move)  # first, to refuse an illegal one early
            if job.is_authoring and checks.checks_for(room, task, job.member, move):
                return [rulings.hold_draft(room, task, job, move)]
            return entries
        case Conclude() if move.completion.is_blank:
            return [rulings.hold_draft(room, task, job, _earlier_result(room, task, move.task))]
        case Conclude():
            return [rulings.hold_draft(room, task, job, move.completion)]
        case Completion() if not move.is_blank:
            return [rulings.hold_draft(room, task, job, move)]
    raise IllegalMove("Its reply was empty.")


def release_message(room: Room, draft: Drafted, ruling: Entry) -> list[Entry]:
    """Return the gate's ruling, followed by the held move if the draft is a message that passed.

    A member that declines does so even if its reason is rejected.
    """
    message = draft.message
    if not isinstance(ruling.fact, Passed):
        message = Decline(WITHHELD_REASON) if isinstance(message, Decline) else None
    if not (message and draft.work):
        return [ruling]
    task = room.tasks[draft.task]
    try:
        return [ruling, *_send_message(room, task, room.jobs[draft.work], message)]
    except IllegalMove as error:  # the room has changed in the meantime
        return [rulings.reject(room, task, str(error))]


def question_audience(room: Room, job: Job) -> Audience:
    """Return who sees this job's questions and their replies.

    A validator's question quotes the draft, and a person's is only the prompt for their turn, so
    neither is for the other members.
    """
    is_private = room.tasks[job.task].private or room.charter.members[job.member].person
    return None if job.is_authoring and not is_private else (job.member,)


def _send_message(room: Room, task: TaskState, job: Job, move: MessageMove) -> list[Entry]:
    if isinstance(move, Assign):
        return board.assign(room, task, job.member, move)
    if isinstance(move, Decline):
        dropped = Dropped(work=job.number, cause="declined", reason=move.reason)
        return [Entry(job.member, dropped, (job.member,))]
    if not move.text.strip():
        raise IllegalMove("Its reply was empty.")
    if isinstance(move, Say):
        return [_say(room, task, job, move)]
    asked = Questioned(
        work=job.number,
        question=room.question_count + 1,
        text=move.text,
        key=move.key or move.text,
        once=move.once,
    )
    return [Entry(job.member, asked, question_audience(room, job))]


def _say(room: Room, task: TaskState, job: Job, move: Say) -> Entry:
    options = floor.destinations(room, task, job.member)
    destination = next(iter(options.values()))
    instead_of = None
    if move.to is not None:
        try:
            destination = floor.find_destination(room, options, move.to)
        except IllegalMove:
            if job.failures < MAX_TRIES - 1:
                raise
            instead_of = move.to  # on the last try, the floor goes to the default
    said = Said(
        work=job.number,
        text=move.text,
        instruction=move.instruction,
        step=destination.step,
        to=destination.speaker,
        instead_of=instead_of,
    )
    return Entry(job.member, said, (job.member,) if task.private else None)


def _earlier_result(room: Room, task: TaskState, name: str | None) -> PassedDraft:
    """Return what an empty conclusion puts forward: the named task's result, or the last one."""
    if name:
        source = room.closed_tasks.get(name)
        if source and source.status == "done" and source.result and not source.private:
            return source.result
        raise IllegalMove(
            f"No task named {name:.64} is done. Conclude with an answer, or wait for it."
        )
    if task.result is None:
        raise IllegalMove(
            "No answer has passed yet. Have one worked out, or conclude with your own."
        )
    return task.result
