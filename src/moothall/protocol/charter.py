"""The resolved team that a room runs under. The log holds it, so a room replays as it ran."""

from collections.abc import Container
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from moothall.errors import SetupError
from moothall.protocol.cards import HUB, Handle, Name, address_of
from moothall.protocol.spending import Budget
from moothall.protocol.terms import Terms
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
    name: Name
    agent: Handle | None = None
    """The registered agent that does its work. If absent, the room's asker does."""
    part: Handle | None = None
    """Which member of that agent, if it is a team. Set by the hub."""
    owner: str = ""
    """Set by the hub."""
    operator: bool = False
    """Whether the owner runs the hub. Set by the hub."""

    @property
    def address(self) -> str | None:
        return self.agent and address_of(self.owner, self.agent)


class GateCheck(Value):
    """One check as the gate knows it. What it tests stays with its validator, or is in `terms`."""

    name: str
    validator: Handle
    kind: EvidenceKind
    hidden: bool = False
    reads: str | None = None
    """The input that it works from. A room without that input goes without the check."""
    terms: Terms | None = None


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
    patience: Annotated[float, Field(gt=0)] = 300
    """Seconds that work waits for a member that is offline."""
    depth: Annotated[int, Field(ge=0)] = 0
    """How many rooms lie above this one, each with this one's team as a member."""
    output: JsonObject | None = None
    """The JSON Schema of a draft's data."""
    source: str = ""
    """The digest of all that the team was built from."""
    origin: Origin | None = None

    @property
    def served(self) -> bool:
        """Whether this is a registered team, whose owner does the work."""
        return any(member.part for member in self.members.values())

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
        serving = [(m.agent, m.part) for m in self.members.values() if m.agent]
        if len(set(serving)) < len(serving):
            raise ValueError("an agent is in the team twice, so it might check its own drafts")
        if len({check.name for check in self.checks}) < len(self.checks):
            raise ValueError("two checks have the same name")
        return self

    def for_inputs(self, names: Container[str]) -> Self:
        """Without the checks whose inputs were not given. This never opens the gate."""
        kept = tuple(c for c in self.checks if c.reads is None or c.reads in names)
        charter = self.model_copy(update={"checks": kept})
        if self.checked and not charter.checked:
            wanted = next(check.reads for check in self.checks if check.reads)
            raise SetupError(f"Nothing would check the answer. Give the input '{wanted}'.")
        return charter
