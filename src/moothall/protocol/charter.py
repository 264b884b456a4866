"""The resolved team that a room runs under. The log holds it, so a room replays as it ran."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from moothall.protocol.cards import HUB, Handle
from moothall.protocol.spending import Budget
from moothall.protocol.values import JsonObject, Value
from moothall.protocol.verdicts import EvidenceKind

Signal = Literal["say", "pass", "reject"]
DELIVERED = "delivered"
OUTPUT = "output"
"""The name of the check that a team's `output` adds."""


class Step(Value):
    """One row of a flow: who has the floor, and which step each signal leads to."""

    speaker: Handle
    kind: Literal["task", "turn"]
    instruction: str = ""
    on: dict[Signal, str]


class Flow(Value):
    name: str
    start: str
    steps: dict[str, Step]

    @model_validator(mode="after")
    def _leads_out_only_through_the_gate(self) -> Self:
        if self.start not in self.steps or DELIVERED in self.steps:
            raise ValueError(f"a flow starts at one of its steps, and none is named {DELIVERED}")
        for name, step in self.steps.items():
            if not {"pass", "reject"} <= step.on.keys():
                raise ValueError(f"step {name} must say where 'pass' and 'reject' lead")
            for signal, target in step.on.items():
                if target not in self.steps and (signal, target) != ("pass", DELIVERED):
                    raise ValueError(f"'{signal}' cannot lead from step {name} to {target}")
        return self


class Member(Value):
    name: str
    owner: str = ""
    """Set by the hub."""


class GateCheck(Value):
    """One check as the gate knows it. What it tests stays with its validator."""

    name: str
    validator: Handle
    kind: EvidenceKind
    hidden: bool = False


class Origin(Value):
    """Where the asker's team came from, for the asker to resume with. The hub never reads it."""

    team: str
    model: str | None = None


class Charter(Value):
    team: str
    members: dict[Handle, Member]
    flow: Flow
    checks: tuple[GateCheck, ...]
    """In the order in which they run. Empty only if the user opened the gate."""
    attempts: PositiveInt = 4
    budget: Budget = Budget()
    output: JsonObject | None = None
    """The JSON Schema of a draft's data."""
    source: str = ""
    """The digest of all that the team was built from."""
    origin: Origin | None = None

    @property
    def checked(self) -> bool:
        """An answer's shape alone is nothing to give a receipt for."""
        return any(check.name != OUTPUT for check in self.checks)

    @model_validator(mode="after")
    def _keeps_authors_from_their_own_drafts(self) -> Self:
        authors = {step.speaker for step in self.flow.steps.values()}
        validators = {check.validator for check in self.checks}
        if HUB in self.members:
            raise ValueError(f"no member can have the handle '{HUB}'")
        if strangers := (authors | validators) - self.members.keys():
            raise ValueError(f"{min(strangers)} has a part to play but is not a member")
        if both := authors & validators:
            raise ValueError(f"{min(both)} would check its own drafts; name another validator")
        if len({check.name for check in self.checks}) < len(self.checks):
            raise ValueError("two checks have the same name")
        return self
