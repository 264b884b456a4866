"""Keep a room's board of tasks: assign them, split into them, wait for them and list them."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Literal

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS, Assigned, Moved
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import GateCheck
from moothall.protocol.values import unique_name
from moothall.protocol.work.board import GOAL, TaskRecord
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import ANYONE, Assign, Task, Wait
from moothall.protocol.work.terms import RuleTerms
from moothall.protocol.work.workspace import PATCH_NAME, is_patch
from moothall.rules.flow import floor
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.state.room import Room
from moothall.rules.state.task import TaskState

MAX_OPEN_TASKS = 100
_CLOSED_TASKS_SHOWN = 20

ClosedStatus = Literal["done", "failed", "cancelled"]
ENDING_VERBS = {"failed": "failed", "cancelled": "was cancelled"}


def assign(room: Room, task: TaskState, member: str, move: Assign) -> list[Entry]:
    """Put the move's tasks on the board. Raise IllegalMove if any of them cannot be assigned."""
    pairs = [(_resolve_assignee(room, to), wanted) for to, wanted in move.pairs]
    if not pairs or not all(wanted.text.strip() for _, wanted in pairs):
        raise IllegalMove("Assign at least one task, and say in each what is to be done.")
    if len(room.tasks) + len(pairs) > MAX_OPEN_TASKS:
        raise IllegalMove(
            f"At most {MAX_OPEN_TASKS} tasks can be open. Assign fewer, or wait for some."
        )

    assignees = dict(zip(_name_tasks(room, pairs), (to for to, _ in pairs), strict=True))
    step = room.step_of(task).on["assign"]
    new: dict[str, Assigned] = {}
    for name, (to, wanted) in zip(assignees, pairs, strict=True):
        takes_bids = to is None or room.charter.flow.steps[step].bids
        candidates = (to,) if to else room.speakers
        siblings = {other: assignee for other, assignee in assignees.items() if other != name}
        new[name] = Assigned(
            task=name,
            parent=task.name,
            step=step,
            text=wanted.text,
            to=None if takes_bids else to,
            bidders=candidates if takes_bids else (),
            after=_resolve_tasks(room, task, wanted.after, siblings),
            checks=_resolve_checks(room, wanted.checks),
        )
    try:
        TopologicalSorter({name: fact.after for name, fact in new.items()}).prepare()
    except CycleError as error:
        circle = " after ".join(reversed(error.args[1]))
        raise IllegalMove(
            f"These tasks would wait for each other: {circle}. Reorder them."
        ) from None
    waiting = _wait_for(room, task, member, move.to, tuple(new) if move.wait else ())
    return [*(Entry(member, fact) for fact in new.values()), waiting]


def wait(room: Room, task: TaskState, member: str, move: Wait) -> list[Entry]:
    """Make the task wait for the named tasks, or for all that it has open."""
    # Those that ended while the speaker made up its mind count too: the wait is then over at once.
    names = _resolve_tasks(room, task, move.tasks, {}) if move.tasks else _open_subtasks(room, task)
    return [_wait_for(room, task, member, move.to, names)]


def split(room: Room, task: TaskState) -> list[Entry]:
    """Open a task for each branch of the step, and make this task wait for them."""
    step = room.step_of(task)
    taken = {*room.tasks, *room.closed_tasks}
    branches = []
    for branch in step.branches:
        name = unique_name(branch, taken)
        taken.add(name)
        start = room.charter.flow.steps[branch]
        branches.append(
            Assigned(
                task=name,
                parent=task.name,
                step=branch,
                text=start.instruction or task.prompt.text,
                to=start.speakers[0],
                private=task.private or step.pick != "all",
            )
        )
    awaiting = tuple(branch.task for branch in branches)
    waiting = Moved(task=task.name, signal="wait", step=task.step, awaiting=awaiting)
    # A branch's text may be what a private task was working on.
    audience = () if task.private else None
    return [*(Entry(HUB, branch, audience) for branch in branches), Entry(HUB, waiting)]


def results_of(room: Room, names: Iterable[str]) -> dict[str, Completion]:
    """Return the results of those of these tasks that are done, by name."""
    closed = (room.closed_tasks[name] for name in names if name in room.closed_tasks)
    return {
        task.name: task.result.content for task in closed if task.status == "done" and task.result
    }


def merge_results(room: Room, results: dict[str, Completion]) -> Completion:
    """Return several results as one prompt, whose data holds each result by its task's name.

    Of two files with one name the later stands, but every change to a workspace is kept.
    """
    files = {}
    for number, result in enumerate(results.values(), 1):
        for file in result.artifacts:
            name = f"{number}/{PATCH_NAME}" if room.workspace and is_patch(file) else file.name
            files[name] = file.model_copy(update={"name": name})
    return Completion(
        "\n\n".join(result.text for result in results.values()),
        {name: each.text if each.data is None else each.data for name, each in results.items()},
        tuple(files.values()),
    )


def task_record(room: Room, task: TaskState) -> TaskRecord:
    """Return the task as members and askers see it. A private task shows no text and no result."""
    shows_result = task.status == "done" and not task.private
    result = task.result.content if task.result and shows_result else None
    is_abandoned = room.status in FINAL_ENDINGS and task.name in room.tasks
    return TaskRecord(
        name=task.name,
        text="" if task.private else task.text,
        by=task.assigner,
        to=task.speaker,
        after=task.after,
        status="cancelled" if is_abandoned else task.status,
        reason="The room ended." if is_abandoned else task.reason,
        answer=result.text if result else None,
        data=result.data if result else None,
        artifacts=result.artifacts if result else (),
    )


def task_records(room: Room, max_closed: int | None = _CLOSED_TASKS_SHOWN) -> list[TaskRecord]:
    """Return the board: the latest tasks to end, in that order, and then the open ones."""
    newest_first = list(islice(reversed(room.closed_tasks.values()), max_closed))
    tasks = (*reversed(newest_first), *room.tasks.values())
    return [task_record(room, task) for task in tasks if task.name != GOAL]


def _wait_for(
    room: Room, task: TaskState, member: str, to: str | None, names: tuple[str, ...]
) -> Entry:
    """Return the entry that makes the task wait for these tasks, and says who speaks after them."""
    eligible = floor.eligible_speakers(room, task, room.step_of(task))
    speaker = member if to is None else floor.resolve_name(room, to, eligible)
    if speaker is None:
        raise IllegalMove(f"{to:.64} cannot speak next. Name one of: {', '.join(eligible)}.")
    # A lead that is named speaks at its own step, as after a message, and so can conclude.
    named = floor.destinations(room, task, member).get(speaker) if to else None
    step = named.step if named else task.step
    moved = Moved(task=task.name, signal="wait", step=step, to=speaker, awaiting=names)
    return Entry(member, moved)


def _resolve_assignee(room: Room, to: str) -> str | None:
    """Return the member that is meant, or None if the task is open to anyone."""
    member = floor.resolve_name(room, to, room.speakers)
    if member or to == ANYONE:
        return member
    speakers = ", ".join(room.speakers)
    raise IllegalMove(f"{to:.64} takes no tasks here. Name one of: {speakers}, {ANYONE}.")


def _name_tasks(room: Room, pairs: Sequence[tuple[str | None, Task]]) -> list[str]:
    """Return a name for each new task: the one it was given, or one made from its assignee's."""
    taken = {*room.tasks, *room.closed_tasks}
    for _, wanted in pairs:
        if wanted.name and wanted.name in taken:
            raise IllegalMove(f"There is a task named {wanted.name} already. Give this a new name.")
        taken.add(wanted.name)
    names = []
    for to, wanted in pairs:
        name = wanted.name or unique_name(to or "task", taken)
        taken.add(name)
        names.append(name)
    return names


def _open_subtasks(room: Room, task: TaskState) -> tuple[str, ...]:
    others = (other for other in room.tasks.values() if other is not task)
    return tuple(other.name for other in others if other.parent == task.name)


def _resolve_tasks(
    room: Room, task: TaskState, given: Iterable[str], new: dict[str, str | None]
) -> tuple[str, ...]:
    """Return the tasks that these names mean. A member's handle means its unfinished tasks.

    `new` holds the assignees of the tasks that are being assigned in the same move. Only a task's
    own subtasks can be meant, so nothing ever waits for what waits for it.
    """
    unfinished = {name: room.tasks[name].speaker for name in _open_subtasks(room, task)} | new
    finished = [
        other.name
        for other in room.closed_tasks.values()
        if other.parent == task.name and not other.private
    ]
    names: list[str] = []
    for name in given:
        member = floor.resolve_name(room, name, room.speakers)
        members_tasks = [each for each, assignee in unfinished.items() if assignee == member]
        if member and members_tasks:
            names += members_tasks
        elif name in unfinished or name in finished:
            names.append(name)
        else:
            known = ", ".join([*finished[-_CLOSED_TASKS_SHOWN:], *unfinished]) or "none"
            raise IllegalMove(f"There is no other task named {name:.64}. The tasks are: {known}.")
    return tuple(dict.fromkeys(names))


def _resolve_checks(room: Room, wanted: Iterable[str | RuleTerms]) -> tuple[GateCheck, ...]:
    """Return a new task's checks, each given as the name of one of the team's or as a rule."""
    team_checks = {check.name: check for check in room.charter.checks}
    validator = room.charter.task_validator
    checks: dict[str, GateCheck] = {}
    for check in wanted:
        if isinstance(check, str) and check in team_checks:
            # The terms may be hidden, and every member reads the assignment.
            checks[check] = team_checks[check].model_copy(update={"terms": None})
        elif not isinstance(check, str) and validator:
            # It needs a name of its own, or its verdict could stand in for one of the team's.
            name = unique_name(f"task {check.check}", team_checks.keys() | checks.keys())
            checks[name] = GateCheck(
                name=name, validator=validator, kind=check.kind, scope="tasks", terms=check
            )
        else:
            known = ", ".join(team_checks) or "none"
            raise IllegalMove(f"The team has no check {check!s:.64}. Its checks are: {known}.")
    return tuple(checks.values())
