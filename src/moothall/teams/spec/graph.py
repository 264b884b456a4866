"""The `graph` flow: validate the steps that a user wrote, and turn them into a flow's table."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import PositiveInt, model_validator

from moothall.checks.entries import Checks
from moothall.config.options import OneOrMore, Options, written_as
from moothall.config.problems import NestedProblem
from moothall.errors import suggest_name
from moothall.protocol.team.flow import DONE, FAILED, Flow, Requirements, Signal, Step

Names = OneOrMore[str]

Target = Annotated[str, written_as("one step. For several at once, lead to a step with `parallel`")]


class Requires(Options):
    """What a step must leave behind, or its draft is rejected."""

    artifact: Names = ()
    """Files that must come with the draft."""
    key: Names = ()
    """Keys of the room's state that the step must set."""


class StepSpec(Options):
    """One step. It gets the result or message before it as its prompt, with its files."""

    agent: str | None = None
    """The member that does the step's work."""
    instruction: str = ""
    """How the agent is to do it."""
    checks: Checks = ()
    """This step's own checks. A step that leads to `done` faces the team's too."""
    requires: Requires = Requires()
    """What the step must leave behind."""
    on_pass: Target | None = None
    """Where a draft that passes leads: a step, or `done`."""
    on_reject: Target | None = None
    """A step, which gets the reason as feedback, or `failed`. By default, the step itself."""
    on_error: Target = FAILED
    """A step for when the agent fails three times, declines or stays offline."""
    next: Names = ()
    """Makes the step a turn, whose agent says something and chooses among these steps, by default
    the first. With `on_pass`, it may also conclude."""
    parallel: Names = ()
    """In place of `agent`: steps that begin at once."""
    pick: Literal["all", "first", "vote"] = "all"
    """For `parallel`: `first` or `vote` makes the branches rivals, and the winner this step's
    draft."""
    max_visits: PositiveInt = 10
    """How often the step may be given work."""

    @property
    def kind(self) -> Literal["split", "turn", "task"]:
        if self.parallel:
            return "split"
        return "turn" if self.next else "task"

    @property
    def edges(self) -> list[tuple[str, str]]:
        """Each key that names a step to go on to, with that step."""
        single = ((key, getattr(self, key)) for key in ("on_pass", "on_reject", "on_error"))
        return [*(("next", step) for step in self.next), *((k, s) for k, s in single if s)]

    @model_validator(mode="after")
    def _require_fitting_keys(self) -> Self:
        if bool(self.agent) == bool(self.parallel):
            raise ValueError("A step has either an `agent` or `parallel` steps. Give it one.")
        misfits = {"instruction", "next"} if self.parallel else {"pick"}
        only_splits = self.parallel and self.pick == "all"
        only_talks = not self.parallel and self.next and not self.on_pass
        if only_splits or only_talks:  # such a step never puts a draft forward
            misfits |= {"checks", "requires"}
        if given := misfits & self.model_fields_set:
            raise NestedProblem(
                [min(given)], f"`{min(given)}` has no effect in this step. Remove it."
            )
        return self


Steps = Mapping[str, StepSpec]


def validate_steps(steps: Steps, agents: Iterable[str]) -> None:
    """Raise for unknown names, steps that nothing reaches, and steps with no way to the end."""
    _require_known_names(steps, list(agents))
    splits = _find_splits(steps)
    for name in steps:
        if name not in splits:
            raise NestedProblem([name], f"Nothing leads to the step {name}. Link it, or remove it.")
    for name, step in steps.items():
        if not (step.on_pass or step.next or splits[name]):
            raise NestedProblem(
                [name], f"The step {name} has no exit. Add `on_pass: {DONE}` or a step."
            )
        if step.parallel and step.pick == "all" and _after_pass(steps, splits, name) == DONE:
            raise NestedProblem(
                [name], f"`on_pass` of {name} must name a step to merge the branches."
            )
    for name in steps:
        if not _leads_to_done(steps, splits, name):
            raise NestedProblem(
                [name], f"No path leads from {name} to `{DONE}`. Give the loop an exit."
            )


def build_flow(steps: Steps, handles: Mapping[str, str], checks: Mapping[str, list[str]]) -> Flow:
    """Return the flow of validated steps. `checks` holds the names of each step's own."""
    splits = _find_splits(steps)
    rows = {}
    for name, step in steps.items():
        on: dict[Signal, str | None] = {
            "say": step.next[0] if step.next else None,
            "pass": _after_pass(steps, splits, name),
            "reject": step.on_reject or name,
            "error": None if step.on_error == FAILED else step.on_error,
        }
        rows[name] = Step(
            kind=step.kind,
            speakers=(handles[step.agent],) if step.agent else (),
            instruction=step.instruction,
            on={signal: target for signal, target in on.items() if target},
            choices=step.next[1:],
            max_visits=step.max_visits,
            checks=tuple(checks.get(name, ())),
            requires=Requirements(artifacts=step.requires.artifact, keys=step.requires.key),
            branches=step.parallel,
            pick=step.pick,
        )
    return Flow(name="graph", start=next(iter(steps)), steps=rows)


def _require_known_names(steps: Steps, agents: list[str]) -> None:
    for name, step in steps.items():
        if name in (DONE, FAILED):
            raise NestedProblem(
                [name], f"`{name}` is where a flow ends. Give the step another name."
            )
        if step.agent and step.agent not in agents:
            why = (
                f"No agent that speaks is named '{step.agent}'. {suggest_name(step.agent, agents)}"
            )
            raise NestedProblem([name, "agent"], why)
        for key, target in [*step.edges, *(("parallel", branch) for branch in step.parallel)]:
            end = {"on_pass": [DONE], "on_reject": [FAILED], "on_error": [FAILED]}.get(key, [])
            if target == DONE and key != "on_pass":
                raise NestedProblem([name, key], f"Only `on_pass` can lead to `{DONE}`. Use that.")
            known = [*steps, *end]
            if target not in known:
                raise NestedProblem(
                    [name, key], f"No step is named '{target}'. {suggest_name(target, known)}"
                )
            if key == "parallel" and steps[target].parallel:
                raise NestedProblem(
                    [name, key], f"A branch begins with an agent, and {target} has none."
                )


def _find_splits(steps: Steps) -> dict[str, str | None]:
    """Map each step that can be reached to the parallel step whose branch it is in, or None."""
    splits: dict[str, str | None] = {}
    waiting: list[tuple[str, str | None]] = [(next(iter(steps)), None)]
    while waiting:
        name, split = waiting.pop(0)
        if name in splits and splits[name] != split:
            raise NestedProblem(
                [name],
                f"The step {name} is reached both within the branches of {split or splits[name]} "
                "and outside them. A branch can only end, by `on_pass`, where the branches join.",
            )
        if name in steps and name not in splits:
            step = steps[name]
            splits[name] = split
            join = ("on_pass", steps[split].on_pass) if split else None
            waiting += [(edge[1], split) for edge in step.edges if edge != join]
            waiting += [(branch, name) for branch in step.parallel]
    return splits


def _after_pass(steps: Steps, splits: Mapping[str, str | None], name: str) -> str | None:
    """Return where a pass leads. A branch is done where it names the join, or nothing."""
    step = steps[name]
    split = splits[name]
    if split and step.on_pass in (steps[split].on_pass, None) and (step.on_pass or not step.next):
        return DONE
    return step.on_pass


def _leads_to_done(steps: Steps, splits: Mapping[str, str | None], start: str) -> bool:
    reached = [start]
    for name in reached:  # the list grows as it is read
        onward = {target for _, target in steps[name].edges}
        if DONE in onward or _after_pass(steps, splits, name) == DONE:
            return True
        reached += [target for target in onward if target in steps and target not in reached]
    return False
