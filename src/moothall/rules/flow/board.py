"""Tasks: putting them on the board, waiting for them, and showing them."""

from collections.abc import Container, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count, islice
from typing import Literal

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS, Assigned, Moved
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import GateCheck
from moothall.protocol.work.board import GOAL, TaskRecord
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import ANYONE, Assign, Task, Wait
from moothall.protocol.work.terms import RuleTerms
from moothall.rules.flow import floor
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.state.room import Room, TaskState

MAX_OPEN_TASKS = 100
_SHOWN_CLOSED = 20

ClosedStatus = Literal["done", "failed", "cancelled"]
ENDING_VERBS = {"failed": "failed", "cancelled": "was cancelled"}


def assign(room: Room, task: TaskState, member: str, move: Assign) -> list[Entry]:
    pairs = [(_assignee(room, to), wanted) for to, wanted in move.pairs]
    if not pairs or not all(wanted.text.strip() for _, wanted in pairs):
        raise IllegalMove("Assign at least one task, and say in each what is to be done.")
    if len(room.tasks) + len(pairs) > MAX_OPEN_TASKS:
        raise IllegalMove(
            f"At most {MAX_OPEN_TASKS} tasks can be open. Assign fewer, or wait for some."
        )
    owners = dict(zip(_names(room, pairs), (to for to, _ in pairs), strict=True))
    step, new = room.step_of(task).on["assign"], dict[str, Assigned]()
    for name, (to, wanted) in zip(owners, pairs, strict=True):
        announced = to is None or room.charter.flow.steps[step].bids
        others = {other: owner for other, owner in owners.items() if other != name}
        new[name] = Assigned(
            task=name,
            parent=task.name,
            step=step,
            text=wanted.text,
            to=None if announced else to,
            bidders=((to,) if to else room.speakers) if announced else (),
            after=_meant(room, task, wanted.after, others),
            checks=_checks(room, wanted.checks),
        )
    try:
        TopologicalSorter({name: fact.after for name, fact in new.items()}).prepare()
    except CycleError as cycle:
        circle = " after ".join(reversed(cycle.args[1]))
        raise IllegalMove(
            f"These tasks would wait for each other: {circle}. Reorder them."
        ) from None
    rest = _rest(room, task, member, move.to, tuple(new) if move.wait else ())
    return [*(Entry(member, fact) for fact in new.values()), rest]


def wait(room: Room, task: TaskState, member: str, move: Wait) -> list[Entry]:
    # Those that ended while the speaker made up its mind count too: the wait is then over at once.
    names = _meant(room, task, move.tasks, {}) if move.tasks else _open_tasks(room, task)
    return [_rest(room, task, member, move.to, names)]


def split(room: Room, task: TaskState) -> list[Entry]:
    step, taken = room.step_of(task), {*room.tasks, *room.closed_tasks}
    branches = []
    for branch in step.branches:
        taken.add(name := _unused(branch, taken))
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
    rest = Moved(task=task.name, signal="wait", step=task.step, awaiting=awaiting)
    # A branch's text may be what a private task was working on.
    audience = () if task.private else None
    return [*(Entry(HUB, branch, audience) for branch in branches), Entry(HUB, rest)]


def results_of(room: Room, names: Iterable[str]) -> dict[str, Completion]:
    tasks = (room.closed_tasks[name] for name in names if name in room.closed_tasks)
    return {t.name: t.result.content for t in tasks if t.status == "done" and t.result}


def merge_results(contents: dict[str, Completion]) -> Completion:
    """Several results as one prompt. Its data holds each of them by its task's name."""
    files = {file.name: file for content in contents.values() for file in content.artifacts}
    return Completion(
        "\n\n".join(content.text for content in contents.values()),
        {name: c.text if c.data is None else c.data for name, c in contents.items()},
        tuple(files.values()),
    )


def task_record(room: Room, task: TaskState) -> TaskRecord:
    shown = task.result.content if task.result and task.status == "done" else None
    shown = None if task.private else shown
    abandoned = room.status in FINAL_ENDINGS and task.name in room.tasks
    return TaskRecord(
        name=task.name,
        text="" if task.private else task.text,
        by=task.assigner,
        to=task.speaker,
        after=task.after,
        status="cancelled" if abandoned else task.status,
        reason="The room ended." if abandoned else task.reason,
        answer=shown.text if shown else None,
        data=shown.data if shown else None,
        artifacts=shown.artifacts if shown else (),
    )


def task_records(room: Room, *, every: bool = False) -> list[TaskRecord]:
    """Those that have ended, in that order, and then the others."""
    closed = list(islice(reversed(room.closed_tasks.values()), None if every else _SHOWN_CLOSED))
    return [task_record(room, t) for t in (*closed[::-1], *room.tasks.values()) if t.name != GOAL]


def _rest(room: Room, task: TaskState, by: str, to: str | None, names: tuple[str, ...]) -> Entry:
    able = floor.eligible_speakers(room, task, room.step_of(task))
    listener = by if to is None else floor.resolve_name(room, to, able)
    if listener is None:
        raise IllegalMove(f"{to:.64} cannot speak next. Name one of: {', '.join(able)}.")
    rest = Moved(task=task.name, signal="wait", step=task.step, to=listener, awaiting=names)
    return Entry(by, rest)


def _assignee(room: Room, to: str) -> str | None:
    speakers = list(room.speakers)
    if (member := floor.resolve_name(room, to, speakers)) or to == ANYONE:
        return member
    raise IllegalMove(
        f"{to:.64} takes no tasks here. Name one of: {', '.join(speakers)}, {ANYONE}."
    )


def _names(room: Room, pairs: Sequence[tuple[str | None, Task]]) -> list[str]:
    taken = {*room.tasks, *room.closed_tasks}
    for _, wanted in pairs:
        if wanted.name and wanted.name in taken:
            raise IllegalMove(f"There is a task named {wanted.name} already. Give this a new name.")
        taken.add(wanted.name)
    names = []
    for to, wanted in pairs:
        names.append(wanted.name or _unused(to or "task", taken))
        taken.add(names[-1])
    return names


def _unused(stem: str, taken: Container[str]) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _open_tasks(room: Room, task: TaskState) -> tuple[str, ...]:
    return tuple(t.name for t in room.tasks.values() if t.parent == task.name and t is not task)


def _meant(
    room: Room, task: TaskState, given: Iterable[str], new: dict[str, str | None]
) -> tuple[str, ...]:
    """The tasks that these names mean. A member's handle means its unfinished ones, if it has any.

    Only a task's own tasks can be meant, so nothing ever waits for what waits for it.
    """
    unfinished = {name: room.tasks[name].speaker for name in _open_tasks(room, task)} | new
    finished = [
        t.name for t in room.closed_tasks.values() if t.parent == task.name and not t.private
    ]
    names: list[str] = []
    for name in given:
        member = floor.resolve_name(room, name, list(room.speakers))
        if theirs := [other for other, owner in unfinished.items() if member and owner == member]:
            names += theirs
        elif name in unfinished or name in finished:
            names.append(name)
        else:
            known = ", ".join([*finished[-_SHOWN_CLOSED:], *unfinished]) or "none"
            raise IllegalMove(f"There is no other task named {name:.64}. The tasks are: {known}.")
    return tuple(dict.fromkeys(names))


def _checks(room: Room, wanted: Iterable[str | RuleTerms]) -> tuple[GateCheck, ...]:
    teams, checks = {check.name: check for check in room.charter.checks}, dict[str, GateCheck]()
    for check in wanted:
        if isinstance(check, str) and check in teams:
            checks[check] = teams[check].model_copy(update={"terms": None})  # they may be hidden
        elif not isinstance(check, str) and (validator := room.charter.task_validator):
            # Under a name of its own, or its verdict could stand in for one of the team's.
            name = _unused(f"task {check.check}", teams.keys() | checks.keys())
            checks[name] = GateCheck(
                name=name, validator=validator, kind=check.kind, scope="tasks", terms=check
            )
        else:
            known = ", ".join(teams) or "none"
            raise IllegalMove(f"The team has no check {check!s:.64}. Its checks are: {known}.")
    return tuple(checks.values())
