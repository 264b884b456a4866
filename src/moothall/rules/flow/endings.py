"""End tasks and rooms, and decide how far a failure reaches.

A job that keeps failing fails its step. The step's `error` edge, a task's assigner or a split's
other branches may absorb that. If nothing does, the room ends as it is, so that it can be resumed.
"""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Closed, Ended, Ending, Moved
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import FAILED
from moothall.protocol.work.board import GOAL
from moothall.rules import budget
from moothall.rules.flow import board, floor, moves, polls
from moothall.rules.gate import visibility
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import TaskState


def is_out_of_attempts(room: Room, task: TaskState) -> bool:
    """Whether the gate has rejected as many of the task's drafts as the team allows."""
    return len(task.failed_attempts) >= room.charter.attempts


def is_out_of_tries(job: Job) -> bool:
    """Whether the job has failed too often, or in a way that another try would not mend."""
    is_permanent = job.cause in ("tokens", "usd", "absent", "declined", "setup")
    return is_permanent or job.failures >= moves.MAX_TRIES


def give_up(room: Room, task: TaskState, job: Job) -> list[Entry]:
    """Return what follows when a job will not be offered again."""
    if job.cause == "tokens" or job.cause == "usd":
        return [budget.end_exhausted(job.cause, job.error)]
    has_child_room = any(child.work == job.number for child in room.children.values())
    if has_child_room and budget.turns_left(room) <= 0:
        return [budget.end_out_of_turns(room)]  # its child room has had the last of them

    error = _reason_to_pass_on(room, task, job)
    if job.duty == "poll":
        return [polls.vote_no(room, job, error)]
    if job.check:
        why = "It is hidden, so its verdicts say why." if job.check.hidden else error
        return end_room("inconclusive", f"The check {job.check.name} reached no verdict. {why}")
    if job.cause != "declined":
        return follow_error_edge(room, task, f"{job.member} failed. {error}")
    # If a lead declines because no draft of its last task would pass, that counts as a rejection.
    last = next(reversed(room.closed_tasks.values()), None)
    was_rejected = last and last.assigner == job.member and is_out_of_attempts(room, last)
    reason = f"{job.member} declined. {error}".strip()
    return follow_error_edge(room, task, reason, "rejected" if was_rejected else "failed")


def follow_error_edge(
    room: Room, task: TaskState, reason: str, status: Ending = "failed"
) -> list[Entry]:
    """Take the step's `error` edge. Fail the task if that edge leads to no other member."""
    step = room.step_of(task)
    target = step.on.get("error", FAILED)
    if target == FAILED:
        return fail_task(room, task, status, reason)
    speaker = None
    if target == task.step and step.kind == "turn" and len(step.speakers) != 1:
        others = floor.speakers_after(room, task, step, task.speaker or "")
        speaker = others[0] if others else task.speaker
        if speaker == task.speaker:
            return fail_task(room, task, "failed", reason)
    moved = Moved(task=task.name, signal="error", step=target, to=speaker, reason=reason)
    return [Entry(HUB, moved)]


def fail_task(room: Room, task: TaskState, status: Ending, reason: str) -> list[Entry]:
    """Close the task as failed, or end the room with this status if it cannot do without it."""
    if ends_room_on_failure(room, task):
        return end_room(status, reason)
    return close_task(task, "failed", reason)


def ends_room_on_failure(room: Room, task: TaskState) -> bool:
    """Whether nothing would absorb this task's failure."""
    if task.name == GOAL:
        return True
    if task.assigner:
        return False
    parent = room.tasks[task.parent]
    split = room.step_of(parent)
    if split.on.get("error", FAILED) != FAILED:
        return False
    is_last_branch = sum(name in room.tasks for name in parent.awaiting) == 1
    is_needed = split.pick == "all" or (is_last_branch and not polls.rival_results(room, parent))
    return is_needed and ends_room_on_failure(room, parent)


def close_task(task: TaskState, status: board.ClosedStatus, reason: str = "") -> list[Entry]:
    return [Entry(HUB, Closed(task=task.name, status=status, reason=reason.strip()))]


def end_room(status: Ending, reason: str = "") -> list[Entry]:
    return [Entry(HUB, Ended(status=status, reason=reason))]


def _reason_to_pass_on(room: Room, task: TaskState, job: Job) -> str:
    """Return why the job came back undone, unless that would carry unchecked words past the gate.

    An author's reason for declining has been through the gate. Nobody else's can go through it,
    since the gate may be holding a draft of the same task.
    """
    charter = room.charter
    if job.cause == "declined":
        # A vote against a conclusion is a review of it, like a verdict.
        is_review = task.poll is not None and not task.poll.poll.takes_bids
        needs_checking = charter.checks_messages or (charter.has_policy_checks and not is_review)
        is_unchecked = not job.is_authoring
    else:
        needs_checking = charter.checks_messages or visibility.must_pass_policy(room, job.member)
        is_unchecked = job.cause in ("error", "refused")
    return moves.WITHHELD_REASON if needs_checking and is_unchecked and job.error else job.error
