"""The `plan` strategy: list steps, send each to a tool or a member, and replan if one fails.

Members' steps become tasks on the board, which ends the turn. The next turn plans on from how those
went, so a plan needs no state beyond the room's own.
"""

from itertools import count, takewhile
from typing import Annotated, NamedTuple

from pydantic import Field

from moothall.agents.llm.mind import Mind
from moothall.agents.members import other_members
from moothall.config.options import Options
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.work.moves import ANYONE, Assign, Task
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.work import Work

_MYSELF = "myself"


class _Step(NamedTuple):
    task: str
    by: str
    """A tool's name, a member's handle or `_MYSELF`."""


class Plan(Options):
    """List steps, each for a tool, a member or itself. When one fails, plan the rest anew."""

    steps: Annotated[int, Field(ge=1, le=50)] = 6
    """The most steps in one plan."""
    replans: Annotated[int, Field(ge=0, le=20)] = 2
    """How often it may plan anew."""

    async def __call__(self, mind: Mind) -> Assign | list[object]:
        notes: list[object] = []
        failed_tasks = sum(task.status == "failed" for task in mind.work.tasks.values())
        members = _assignable_members(mind) if failed_tasks <= self.replans else {}
        for _ in range(self.replans + 1):
            steps = await self._make_plan(mind, members, notes)
            for index, step in enumerate(steps):
                if step.by in members:
                    delegated = takewhile(lambda later: later.by in members, steps[index:])
                    return _assign(mind.work, list(delegated), notes)
                succeeded = await _carry_out(mind, step, notes)
                if not succeeded:
                    notes.append(f"The step '{step.task}' failed, so the plan will not do.")
                    break
            else:
                return notes
        return notes

    async def _make_plan(
        self, mind: Mind, members: dict[str, str], notes: list[object]
    ) -> list[_Step]:
        """Ask the model for steps, and leave out those that a member has been given before."""
        tuning = tuning_for(mind.model)
        doers = {**mind.tools, **members, _MYSELF: "I work it out in my head."}
        question = (
            f"Do not answer yet. Plan what is left to do, in at most {self.steps} steps, or in "
            "none if you can answer now. Repeat nothing that is done or has failed. Say `by` which "
            "of these each step is done:"
        )
        request = "\n".join([question, *(f"{name}: {about}" for name, about in doers.items())])
        step_schema = object_schema(task=STRING_SCHEMA, by=enum_schema(doers))
        schema = object_schema(steps=array_schema(step_schema, tuning.list_limit(self.steps)))
        choice = await mind.decide(request, schema, notes)

        assigned = [task for task in mind.work.tasks.values() if task.by]
        tried = {(task.text.partition("\n\n")[0], task.to) for task in assigned}
        steps = [_Step(step["task"], step["by"]) for step in choice["steps"]]
        steps = [step for step in steps if step not in tried]
        if tuning.drops_repeated_steps:
            steps = list(dict.fromkeys(steps))
        steps = steps[: self.steps]
        if steps:
            lines = (f"{number}. {step.task} ({step.by})" for number, step in enumerate(steps, 1))
            await mind.note("\n".join(["The plan:", *lines]))
        return steps


def _assignable_members(mind: Mind) -> dict[str, str]:
    """Return the descriptions of the members who can be given a step now, by handle."""
    work = mind.work
    if "assign" not in work.moves or "wait" in work.moves:
        return {}
    reserved = {_MYSELF, *mind.tools}
    return {
        handle: work.members[handle] for handle in other_members(work) if handle not in reserved
    }


async def _carry_out(mind: Mind, step: _Step, notes: list[object]) -> bool:
    """Do a step by thought or by a tool, add its result to `notes`, and return if it succeeded."""
    if step.by == _MYSELF:
        result = await mind.think(f"Do this step, and no other: {step.task}", notes)
        notes.append(f"The step '{step.task}' gave:\n{result}")
        return True
    arguments = await mind.arguments(step.by, f"It is for this step: {step.task}", notes)
    outcome = await mind.use(step.by, arguments)
    notes.append(outcome)
    return not outcome.failed


def _assign(work: Work, steps: list[_Step], notes: list[object]) -> Assign:
    """Turn steps into tasks that run in order, each with the results of the steps so far."""
    findings = ""
    if notes:
        findings = "\n\n".join(["", "What the lead has found so far:", *map(str, notes)])
    floor = work.context.brief.floor
    names = (f"step-{number}" for number in count(1))
    unused_names = (name for name in names if name not in work.tasks)
    after = [task.name for task in work.tasks.values() if task.status == "done"]
    tasks: dict[str, list[Task]] = {}
    for step, name in zip(steps, unused_names, strict=False):
        to = ANYONE if floor and floor.announces else step.by
        tasks.setdefault(to, []).append(Task(step.task + findings, name=name, after=after))
        after = [*after, name]
    return Assign(tasks)
