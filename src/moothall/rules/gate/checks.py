"""Work out which checks a draft faces, in which order, and what they are shown."""

from itertools import takewhile

from moothall.protocol.team.charter import OUTPUT_CHECK, GateCheck
from moothall.protocol.team.flow import DONE
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.moves import Ask, Decline, MessageMove
from moothall.rules.gate import visibility
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import TaskState


def delivers(room: Room, task: TaskState) -> bool:
    """Whether a draft that passes at this task's step is the room's answer."""
    return task.name == GOAL and room.step_of(task).on.get("pass") == DONE


def checks_for(
    room: Room, task: TaskState, author: str, message: MessageMove | None = None
) -> list[GateCheck]:
    """Return, in order, the checks that a draft or a message faces at this task's step."""
    step = room.step_of(task)
    members = room.charter.members
    by_person = members[author].person
    is_answer = delivers(room, task)
    named = {*step.checks, *(check.name for check in task.checks)}
    must_pass_policy = visibility.must_pass_policy(room, author)
    reaches_asker = must_pass_policy and (
        isinstance(message, Ask) or visibility.asker_takes_part(room)
    )

    def applies(check: GateCheck) -> bool:
        if check.scope == "messages" and not by_person:
            return True
        if isinstance(message, Decline):  # the asker is told its reason in place of an answer
            return check.enforces_policy and not by_person
        if reaches_asker and check.enforces_policy and not check.is_for_answers_only:
            return True
        is_approval = check.kind == "approved"
        if is_approval and by_person and members[check.validator].owner == members[author].owner:
            return False  # the asker would approve their own words
        if message:
            return False
        # A person is asked about the answer, and not about each draft on the way to it.
        faces_answer_checks = is_answer or (step.gated and not is_approval)
        return check.name in named or (faces_answer_checks and check.scope != "tasks")

    team_checks = {check.name for check in room.charter.checks}
    due = [] if message else [check for check in task.checks if check.name not in team_checks]
    due += filter(applies, room.charter.checks)
    if must_pass_policy:
        # The policy goes first, since the asker's validators may only read what it has passed.
        due.sort(key=lambda check: not check.enforces_policy)
    return due


def next_check(room: Room, task: TaskState) -> GateCheck | None:
    """Return the first check that has not passed the pending draft, or None if all have."""
    passed = _passed_checks(task)
    return next((check for check in _pending_checks(room, task) if check.name not in passed), None)


def checks_to_run_at_once(room: Room, task: TaskState) -> list[GateCheck]:
    """Return the next check, and those right after it that are of the same rank.

    Whatever the order in which they end, their verdicts count in this one.
    """
    passed = _passed_checks(task)
    first, *later = (check for check in _pending_checks(room, task) if check.name not in passed)
    if first.name == OUTPUT_CHECK:  # the others may rely on the draft's shape
        return [first]

    def needs_no_person(check: GateCheck) -> bool:
        return check.kind != "approved" and not room.charter.members[check.validator].person

    def may_start_early(check: GateCheck) -> bool:
        # The policy must pass a draft before others see it. Each run of a hidden check leaks a bit.
        same_rank = (check.kind, check.enforces_policy) == (first.kind, first.enforces_policy)
        return same_rank and needs_no_person(first) and needs_no_person(check) and not check.hidden

    return [first, *takewhile(may_start_early, later)]


def first_check_job(room: Room, task: TaskState) -> Job | None:
    """Return the job of the check whose verdict counts next, if it has been offered."""
    return next((job for job in room.jobs_of(task) if job.duty == "check"), None)


def check_named(room: Room, task: TaskState, name: str | None) -> GateCheck:
    """Return the check of this name among those that the pending draft faces."""
    return next(check for check in _pending_checks(room, task) if check.name == name)


def is_cleared(room: Room, task: TaskState) -> bool:
    """Whether the policy lets the asker read the pending draft."""
    assert task.pending_draft is not None
    if not visibility.must_pass_policy(room, task.pending_draft.author):
        return True
    policy_checks = {check.name for check in _pending_checks(room, task) if check.enforces_policy}
    return bool(policy_checks) and policy_checks <= _passed_checks(task)


def needs_quorum(room: Room, task: TaskState) -> bool:
    """Whether the pending draft must still be backed by other speakers."""
    assert task.pending_draft is not None
    return bool(room.step_of(task).quorum) and not (task.has_quorum or task.pending_draft.message)


def question_for(room: Room, task: TaskState, *, message: bool = False) -> str:
    """Return the request that a draft, or a message, at this task's step answers."""
    step = room.step_of(task)
    if delivers(room, task) and not message:
        return room.asked.goal
    return step.instruction if step.kind == "task" and step.instruction else task.prompt.text


def tool_audience(room: Room, job: Job) -> tuple[str, ...]:
    """Return who sees this job's tool calls. To judge a draft, a check needs all its author saw."""
    checks = room.charter.checks if job.is_authoring else ()
    validators = (check.validator for check in checks if check.kind in ("grounded", "judged"))
    return tuple(dict.fromkeys([job.member, *validators]))


def _pending_checks(room: Room, task: TaskState) -> list[GateCheck]:
    draft = task.pending_draft
    assert draft is not None
    return checks_for(room, task, draft.author, draft.message)


def _passed_checks(task: TaskState) -> set[str]:
    return {each.check for each in task.verdicts if each.outcome == "pass" or each.abstained}
