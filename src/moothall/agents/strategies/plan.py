"""Break the work into steps, send each to the tool or member that suits it, and replan at need."""

from itertools import count, takewhile
from typing import Annotated, NamedTuple

from pydantic import Field

from moothall.agents.llm.mind import Mind
from moothall.config.options import Options
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.work.moves import ANYONE, Assign, Task

_SELF = "myself"


class _Step(NamedTuple):
    task: str
    by: str


class Plan(Options):
    """List steps, each for a tool, a member or itself. When one fails, plan the rest anew."""

    steps: Annotated[int, Field(ge=1, le=50)] = 6
    """At most, in one plan."""
    replans: Annotated[int, Field(ge=0, le=20)] = 2
    """How often it may plan anew."""

    async def __call__(self, mind: Mind) -> Assign | list[object]:
        """Members' steps become tasks on the board, which ends the turn. The next turn plans on
        from how they went, so a plan needs no state beyond the room's own."""
        notes: list[object] = []
        failed = sum(task.status == "failed" for task in mind.work.tasks.values())
        members = _members(mind) if failed <= self.replans else {}
        for _ in range(self.replans + 1):
            steps = await self._plan(mind, members, notes)
            for place, step in enumerate(steps):
                if step.by in members:
                    theirs = takewhile(lambda later: later.by in members, steps[place:])
                    return _assign(mind, list(theirs), notes)
                if not await _carry_out(mind, step, notes):
                    notes.append(f"The step '{step.task}' failed, so the plan will not do.")
                    break
            else:
                break
        return notes

    async def _plan(self, mind: Mind, members: dict[str, str], notes: list[object]) -> list[_Step]:
        doers = {**mind.tools, **members, _SELF: "I work it out in my head."}
        request = (
            f"Do not answer yet. Plan what is left to do, in at most {self.steps} steps, or in "
            "none if you can answer now. Repeat nothing that is done or has failed. Say `by` which "
            "of these each step is done:"
        )
        listed = "\n".join([request, *(f"{name}: {about}" for name, about in doers.items())])
        step = object_schema(task=STRING_SCHEMA, by=enum_schema(doers))
        shape = object_schema(steps=array_schema(step, self.steps if mind.is_small else None))
        planned = (await mind.decide(listed, shape, notes))["steps"]
        tried = [(t.to, t.text.partition("\n\n")[0]) for t in mind.work.tasks.values() if t.by]
        steps = [_Step(s["task"], s["by"]) for s in planned if (s["by"], s["task"]) not in tried]
        if steps := list(dict.fromkeys(steps) if mind.is_small else steps)[: self.steps]:
            lines = (f"{n}. {step.task} ({step.by})" for n, step in enumerate(steps, 1))
            await mind.note("\n".join(["The plan:", *lines]))
        return steps


def _members(mind: Mind) -> dict[str, str]:
    work = mind.work
    if "assign" not in work.moves or "wait" in work.moves:
        return {}
    taken = {work.brief.member, _SELF, *mind.tools}
    return {handle: about for handle, about in work.members.items() if handle not in taken}


async def _carry_out(mind: Mind, step: _Step, notes: list[object]) -> bool:
    if step.by == _SELF:
        result = await mind.think(f"Do this step, and no other: {step.task}", notes)
        notes.append(f"The step '{step.task}' gave:\n{result}")
        return True
    arguments = await mind.arguments(step.by, f"It is for this step: {step.task}", notes)
    notes.append(used := await mind.use(step.by, arguments))
    return not used.failed


def _assign(mind: Mind, steps: list[_Step], notes: list[object]) -> Assign:
    """Each task comes after the one before, and gets what the steps so far have given."""
    work, tasks = mind.work, dict[str, list[Task]]()
    known = "\n\n".join(["", "What the lead has found so far:", *map(str, notes)]) * bool(notes)
    free = (name for number in count(1) if (name := f"step-{number}") not in work.tasks)
    after = [task.name for task in work.tasks.values() if task.status == "done"]
    for step, name in zip(steps, free, strict=False):
        to = ANYONE if work.brief.floor and work.brief.floor.announces else step.by
        tasks.setdefault(to, []).append(Task(step.task + known, name=name, after=after))
        after = [*after, name]
    return Assign(tasks)
