"""How tasks and rooms end, and how far a failure reaches."""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Closed, Ended, Ending, Moved
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import FAILED
from moothall.protocol.work.board import GOAL
from moothall.rules import budget
from moothall.rules.flow import board, floor, moves, polls
from moothall.rules.gate import visibility
from moothall.rules.state.room import Job, Room, TaskState


def is_out_of_attempts(room: Room, task: TaskState) -> bool:
    return len(task.strikes) >= room.charter.attempts


def is_out_of_tries(job: Job) -> bool:
    at_once = job.cause in ("tokens", "usd", "absent", "declined", "setup")
    return at_once or job.failures >= moves.MAX_TRIES


def give_up(room: Room, task: TaskState, job: Job) -> list[Entry]:
    if job.cause == "tokens" or job.cause == "usd":
        return [budget.end_exhausted(job.cause, job.error)]
    if budget.turns_left(room) <= 0 and any(c.work == job.work for c in room.children.values()):
        return [budget.end_out_of_turns(room)]  # its child room has had the last of them
    error = _reason_to_pass_on(room, task, job)
    if job.duty == "poll":
        return [polls.vote_no(room, job, error)]
    if job.check:
        why = "It is hidden, so its verdicts say why." if job.check.hidden else error
        return end_room("inconclusive", f"The check {job.check.name} reached no verdict. {why}")
    if job.cause != "declined":
        return follow_error_edge(room, task, f"{job.member} failed. {error}")
    # A lead that gives up because no draft of its task would pass has met the gate, not a fault.
    last = next(reversed(room.closed_tasks.values()), None)
    beaten = last and last.assigner == job.member and is_out_of_attempts(room, last)
    reason = f"{job.member} declined. {error}".strip()
    return follow_error_edge(room, task, reason, "rejected" if beaten else "failed")


def _reason_to_pass_on(room: Room, task: TaskState, job: Job) -> str:
    """Why the work came back undone, unless that would carry a member's words round the gate.

    An author's reason for declining has been through the gate. Nobody else's can be, since the gate
    may be holding a draft of the same task.
    """
    if job.cause == "declined":
        # A vote against a conclusion is a review of it, like a verdict.
        is_review = task.poll is not None and not task.poll.poll.takes_bids
        guarded = room.charter.checks_messages or (room.charter.has_policy_checks and not is_review)
        unchecked = guarded and not job.is_authoring
    else:
        guarded = room.charter.checks_messages or visibility.must_pass_policy(room, job.member)
        unchecked = guarded and job.cause in ("error", "refused")
    return moves.WITHHELD_REASON if unchecked and job.error else job.error


def follow_error_edge(
    room: Room, task: TaskState, reason: str, status: Ending = "failed"
) -> list[Entry]:
    """Take the step's `error` edge, if it has one that leads to somebody."""
    step = room.step_of(task)
    if (target := step.on.get("error", FAILED)) == FAILED:
        return fail_task(room, task, status, reason)
    to = None
    if target == task.step and step.kind == "turn" and len(step.speakers) != 1:
        others = floor.speakers_after(room, task, step, task.speaker or "")
        if (to := next(iter(others), task.speaker)) == task.speaker:
            return fail_task(room, task, "failed", reason)
    return [Entry(HUB, Moved(task=task.name, signal="error", step=target, to=to, reason=reason))]


def fail_task(room: Room, task: TaskState, status: Ending, reason: str) -> list[Entry]:
    """A failure that nothing would handle ends the room as it is, for `resume` to take up."""
    return (
        end_room(status, reason)
        if ends_room_on_failure(room, task)
        else close_task(task, "failed", reason)
    )


def ends_room_on_failure(room: Room, task: TaskState) -> bool:
    if task.name == GOAL:
        return True
    parent = room.tasks[task.parent]
    if task.assigner or (split := room.step_of(parent)).on.get("error", FAILED) != FAILED:
        return False
    last = sum(name in room.tasks for name in parent.awaiting) == 1
    needed = split.pick == "all" or (last and not polls.rival_results(room, parent))
    return needed and ends_room_on_failure(room, parent)


def close_task(task: TaskState, status: board.ClosedStatus, reason: str = "") -> list[Entry]:
    return [Entry(HUB, Closed(task=task.name, status=status, reason=reason.strip()))]


def end_room(status: Ending, reason: str = "") -> list[Entry]:
    return [Entry(HUB, Ended(status=status, reason=reason))]
