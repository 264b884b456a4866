"""A team's options. A team file and `Team(...)` are both validated by this one class."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    PydanticUserError,
    TypeAdapter,
    field_validator,
    model_validator,
)

from moothall import checks as stock
from moothall.checks.check import Check
from moothall.checks.registry import read_check
from moothall.errors import SetupError, choices
from moothall.models.spec import Ladder
from moothall.protocol.directory import Input
from moothall.protocol.spending import Budget
from moothall.reading.options import Options
from moothall.reading.problems import Misplaced, refuse_unknown_keys
from moothall.reading.replies import require_schema
from moothall.rules.flows import FLOWS
from moothall.sandbox.choice import Sandbox
from moothall.teams.members import OnHub, Teammate, as_member, read_members


def _limits(given: Any) -> Any:
    refuse_unknown_keys(given, Budget.model_fields)
    return given or {}


def _input(given: Any) -> Any:
    refuse_unknown_keys(given, Input.model_fields)
    if isinstance(given, dict) and isinstance(given.get("default"), int | float):
        return {**given, "default": str(given["default"])}
    return {"description": given} if isinstance(given, str) else given or {}


Limits = Annotated[Budget, BeforeValidator(_limits)]


class TeamSpec(Options):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    description: str = ""
    skills: tuple[str, ...] = ()
    goal: str = ""
    """Used when a run names no goal. `{name}` stands for that input."""
    inputs: dict[str, Annotated[Input, BeforeValidator(_input)]] = {}
    model: Ladder | None = None
    agents: Annotated[dict[str, Teammate | OnHub], BeforeValidator(read_members)]
    flow: str = "qav"
    checks: tuple[Annotated[Check, BeforeValidator(read_check)], ...] = Field(
        default_factory=lambda: (stock.Judge(),)
    )
    output: Any = None
    """A JSON Schema for the answer's data; in Python, also a pydantic model or any other type."""
    attempts: PositiveInt = 4
    budget: Limits = Budget()
    patience: PositiveFloat = 300
    """Seconds that work waits for a member that is offline."""
    sandbox: Sandbox = "auto"

    @property
    def validators(self) -> dict[int, str]:
        """For the position of each `agent` check, the name of its validator."""
        return {
            position: check.validator
            if isinstance(check.validator, str)
            else self._name_of(as_member(check.validator))
            for position, check in enumerate(self.checks)
            if isinstance(check, stock.Agent)
        }

    @property
    def speakers(self) -> list[str]:
        return [name for name in self.agents if name not in self.validators.values()]

    def _name_of(self, agent: Teammate | OnHub) -> str:
        return next(
            (name for name, member in self.agents.items() if member is agent), agent.card.name
        )

    @field_validator("checks", mode="before")
    @classmethod
    def _is_a_list(cls, checks: Any) -> Any:
        if not isinstance(checks, list | tuple):
            raise ValueError("checks is a list, each item after a dash. `checks: []` means none.")
        return checks

    @field_validator("flow")
    @classmethod
    def _is_known(cls, flow: str) -> str:
        if flow not in FLOWS:
            raise ValueError(f"Unknown flow '{flow}'. {choices(flow, FLOWS)}")
        return flow

    @field_validator("output")
    @classmethod
    def _is_a_shape(cls, output: Any) -> Any:
        if isinstance(output, dict | str | list):
            return require_schema(output)
        try:
            TypeAdapter(output).json_schema()
        except PydanticUserError:
            raise ValueError(f"{output!r} has no JSON Schema. Use a pydantic model.") from None
        return output

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for position, check in enumerate(self.checks):
            if problem := self._misfit(check):
                raise Misplaced(["checks", position], problem)
        try:
            FLOWS[self.flow]([f"agent-{number}" for number, _ in enumerate(self.speakers)])
        except ValueError as error:
            raise Misplaced(["agents"], str(error)) from None
        return self

    def _misfit(self, check: Check) -> str | None:
        if check.by:
            try:
                OnHub.checked(hub=check.by)
                check.terms()
            except SetupError as error:
                return str(error)
        if isinstance(check, stock.Agent) and isinstance(name := check.validator, str):
            if name not in self.agents:
                return f"No agent is named '{name}'. {choices(name, self.agents)}"
        elif check.reads is not None:
            if (wanted := self.inputs.get(check.reads)) is None:
                return f"The input '{check.reads}' is not declared. Add it under `inputs`."
            if wanted.type != "text":
                return f"The input '{check.reads}' must have `type: text` for this check."
            if wanted.hidden != check.hidden:
                return f"Set `hidden: true` on both this check and '{check.reads}', or on neither."
        return None
