"""A flow: the table of steps that says who may do what next in a room.

Every table is validated for two invariants. Only a `pass` edge leads to `done`, so no answer avoids
the gate. And no circle can turn without a member's work in it, so the rules always come to rest.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Handle
from moothall.protocol.values import Value

Signal = Literal["say", "assign", "pass", "reject", "error", "stall"]

DONE = "done"
"""Where a task ends well. Only `pass` leads there, and for the goal that delivers the answer."""
FAILED = "failed"

_EXITS = {DONE: ("pass",), FAILED: ("reject", "error")}


class Requirements(Value):
    """What must have been done before a step's draft is even checked."""

    artifacts: tuple[str, ...] = ()
    """Files that must come with the draft."""
    keys: tuple[str, ...] = ()
    """Keys of the room's state that must have been set during the step."""


class Step(Value):
    """One row of a flow's table. The signals in `on` also decide which moves are legal."""

    kind: Literal["task", "turn", "split"]
    """At a `task` a member drafts, at a `turn` it moves, and a `split` opens parallel tasks."""
    speakers: tuple[Handle, ...] = ()
    """Who may have the floor, or at a split who votes. If empty, every member who speaks."""
    instruction: str = ""
    on: dict[Signal, Identifier]
    """The next step for each signal. `assign` names where new tasks begin, and moves nobody."""
    choices: tuple[Identifier, ...] = ()
    """Other steps to which a speaker may pass the floor."""
    in_turn: bool = False
    """The speakers follow each other in order, and cannot choose who is next."""
    max_visits: PositiveInt | None = None
    """How often one task may be given work here."""

    checks: tuple[Identifier, ...] = ()
    """The names of further checks that drafts here must pass."""
    gated: bool = False
    """Drafts here face the answer's checks, although they deliver nothing yet."""
    requires: Requirements = Requirements()
    quorum: PositiveInt | Literal["majority"] | None = None
    """How many speakers, counting the one who concludes, must back a conclusion."""
    bids: bool = False
    """A task that begins here goes only to a member who bids for it."""

    branches: Annotated[tuple[Identifier, ...], Field(max_length=50)] = ()
    """At a split: the steps that begin at once, each as a task."""
    pick: Literal["all", "first", "vote"] = "all"
    """At a split: go on with `all` branches' results, or with the `first` to pass, or by `vote`."""


class Flow(Value):
    """The table that says who may do what next. The goal begins at the step `start`."""

    name: Identifier
    start: Identifier
    steps: Annotated[dict[Identifier, Step], Field(max_length=200)]

    @model_validator(mode="after")
    def _validate_edges(self) -> Self:
        if self.start not in self.steps or not self.steps.keys().isdisjoint(_EXITS):
            raise ValueError("a flow starts at one of its steps, and none is named done or failed")
        for name, step in self.steps.items():
            needed = {"reject", "say" if step.kind == "turn" and "say" in step.on else "pass"}
            if missing := needed - step.on.keys():
                raise ValueError(f"step {name} must say where '{min(missing)}' leads")
            choices = (("say", choice) for choice in step.choices)
            for signal, target in [*step.on.items(), *choices]:
                if target not in self.steps and signal not in _EXITS.get(target, ()):
                    raise ValueError(f"'{signal}' cannot lead from step {name} to {target}")
            if problem := self._find_flaw(step):
                raise ValueError(f"step {name} {problem}")
        return self

    def _find_flaw(self, step: Step) -> str | None:
        """Return what is wrong with the step, such as letting the rules loop without work."""
        if step.kind != "turn" and (step.choices or step.on.keys() & {"say", "assign", "stall"}):
            return "is no turn, so it cannot talk, assign or stall"
        if "stall" in step.on and "stall" in self.steps[step.on["stall"]].on:
            return "stalls into a step that can stall again"
        if "assign" in step.on and self.steps[step.on["assign"]].kind != "task":
            return "assigns work to a step that is no task"
        if (step.kind == "split") != bool(step.branches):
            return "must have branches if it is a split, and none otherwise"
        for branch in map(self.steps.get, step.branches):
            if branch is None or branch.kind == "split" or not branch.speakers:
                return "has a branch that does not begin with an agent's step"
        if step.branches and step.pick == "all" and step.on["pass"] == DONE:
            return "must lead to a step that merges its branches"
        return None
