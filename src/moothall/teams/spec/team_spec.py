"""A team's options. A team file and `Team(...)` are both validated by this one class."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PydanticUserError,
    TypeAdapter,
    field_validator,
    model_validator,
)

from moothall import checks as stock
from moothall.checks.check import Check
from moothall.checks.registry import Checks
from moothall.config.options import Options, written_as
from moothall.config.paths import ExistingPath
from moothall.config.problems import NestedProblem, require_known_keys
from moothall.errors import SetupError, suggest_name
from moothall.models.spec import ModelLadder
from moothall.parsing.json_schema import validate_schema
from moothall.privacy.detection.kinds import RedactionKinds
from moothall.protocol.log.directory import Input
from moothall.protocol.team.cards import Examples
from moothall.protocol.team.flow import Flow
from moothall.protocol.work.spending import Budget
from moothall.rules.flow.presets import FLOWS, FlowOptions
from moothall.sandbox.isolation import Sandbox
from moothall.teams.spec import graph
from moothall.teams.spec.members import HubMember, LocalMember, Members, as_member

_FLOWS = (*FLOWS, "graph")
_OWN_OPTIONS = {"steps": "graph", "pick": "competitive", "quorum": "distributed"}


def _parse_budget(given: Any) -> Any:
    require_known_keys(given, Budget.model_fields)
    return given or {}


def _parse_input(given: Any) -> Any:
    require_known_keys(given, Input.model_fields)
    if isinstance(given, dict) and isinstance(given.get("default"), int | float):
        return {**given, "default": str(given["default"])}
    return {"description": given} if isinstance(given, str) else given or {}


BudgetOption = Annotated[Budget, BeforeValidator(_parse_budget)]


def _sub_teams(members: list[LocalMember | HubMember]) -> list["TeamSpec"]:
    return [member.loaded.spec for member in members if hasattr(member, "loaded")]


class Sample(Options):
    """A goal and files to try the team on."""

    goal: str = ""
    """As for `run`."""
    inputs: dict[str, ExistingPath] = {}
    """A file for each, by name."""
    files: tuple[ExistingPath, ...] = ()
    """Further files."""


class TeamSpec(Options):
    """Agents, a flow and the checks that an answer must pass."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    """By default, the file's name."""
    description: str = ""
    """What it does. Search and the other members go by this."""
    skills: tuple[str, ...] = ()
    """Short names for what it can do."""
    examples: Examples = ()
    """Up to 50 tasks that it is good for. Search learns from them."""
    goal: str = ""
    """Used when a run names no goal. `{name}` stands for that input."""
    inputs: dict[str, Annotated[Input, BeforeValidator(_parse_input, str | Input)]] = {}
    """What it takes besides the goal, by name. A team that declares none takes any."""
    sample: Sample | None = None
    """What `run --sample` tries the team on."""
    model: ModelLadder | None = None
    """For agents and judges that name none. By default MOOTHALL_MODEL, else the first agent's, else
    `local`."""
    agents: Members
    """The members, by display name, in any script. The first one opens."""
    reserves: Members = {}
    """Agents that join only if a member invites them."""
    recruits: Annotated[int, Field(ge=0, le=100)] = 0
    """How many of the hub's agents the members may invite."""
    flow: Annotated[str, Field(json_schema_extra={"enum": [*_FLOWS]})] = "qav"
    """Who may do what next."""
    steps: Annotated[dict[str, graph.StepSpec], Field(min_length=1, max_length=200)] = {}
    """Those of a `graph`, by name. The first one begins."""
    pick: str = "first"
    """The winner in `competitive`: `first`, `vote`, or the name of a member who chooses."""
    quorum: Annotated[
        PositiveInt | Literal["majority"], written_as("`quorum: majority`, or a number")
    ] = "majority"
    """How many must back a conclusion in `distributed`, counting its maker."""
    checks: Checks = Field(default_factory=lambda: (stock.Judge(),))
    """By default, a judge. Only `[]` delivers unchecked, and then with no receipt."""
    output: Any = None
    """A JSON Schema that the answer's data must fit, even with `checks: []`. In Python, also a
    pydantic model or any other type."""
    attempts: PositiveInt = 4
    """Drafts for each task or step."""
    budget: BudgetOption = Budget()
    """For each room."""
    patience: PositiveFloat = 300
    """Seconds that work waits for a member that is offline."""
    reply_seconds: Annotated[float, Field(gt=0, le=1e9)] = 7 * 86400
    """How long a room waits for a person. By default, a week."""
    stall: NonNegativeInt = 4
    """How many idle messages end the talk, or 0 for never."""
    sandbox: Sandbox = "auto"
    """The isolation under which drafts and scripts run."""
    redact: RedactionKinds = ()
    """What to replace with placeholders before any model or log sees it."""

    @property
    def all_checks(self) -> list[tuple[str | None, Check]]:
        """Each with its step, if it is not the whole team's."""
        steps = ((name, check) for name, step in self.steps.items() for check in step.checks)
        return [*((None, check) for check in self.checks), *steps]

    @property
    def speakers(self) -> list[str]:
        validators = {self.validator_of(check) for _, check in self.all_checks}
        return [name for name in self.agents if name not in validators]

    @property
    def authors(self) -> list[LocalMember | HubMember]:
        """All who may write a draft, in sub-teams too."""
        own = [*(self.agents[name] for name in self.speakers), *self.reserves.values()]
        return [*own, *(agent for team in _sub_teams(own) for agent in team.authors)]

    @property
    def checkers(self) -> list[LocalMember | HubMember]:
        """All who have a hand in a verdict."""
        named = (c.validator for _, c in self.all_checks if isinstance(c, stock.Agent))
        own = [self.agents[v] if isinstance(v, str) else as_member(v) for v in named]
        return [*own, *(a for team in _sub_teams(own) for a in (*team.authors, *team.checkers))]

    def validator_of(self, check: Check) -> str | None:
        """The name of an `agent` check's validator."""
        if not isinstance(check, stock.Agent):
            return None
        if isinstance(check.validator, str):
            return check.validator
        agent = as_member(check.validator)
        own = (name for name, member in self.agents.items() if member in (agent, check.validator))
        return next(own, agent.card.name)

    def build_flow(self, handles: Mapping[str, str], checks: Mapping[str, list[str]]) -> Flow:
        """`checks` holds the names of each step's own."""
        if self.steps:
            return graph.build_flow(self.steps, handles, checks)
        speakers = [handles[name] for name in self.speakers]
        if not speakers:
            raise SetupError("Every agent is a validator. No agent can check its own drafts.")
        ranker = None if self.pick in ("first", "vote") else handles[self.pick]
        return FLOWS[self.flow](FlowOptions(speakers, ranker or self.pick, self.quorum))

    @model_validator(mode="before")
    @classmethod
    def _steps_are_a_graph(cls, given: Any) -> Any:
        return {"flow": "graph", **given} if isinstance(given, dict) and "steps" in given else given

    @field_validator("flow")
    @classmethod
    def _is_known(cls, flow: str) -> str:
        if flow not in _FLOWS:
            raise ValueError(f"Unknown flow '{flow}'. {suggest_name(flow, _FLOWS)}")
        return flow

    @field_validator("output")
    @classmethod
    def _is_a_shape(cls, output: Any) -> Any:
        if isinstance(output, dict | str | list):
            return validate_schema(output)
        try:
            TypeAdapter(output).json_schema()
        except PydanticUserError:
            raise ValueError(f"{output!r} has no JSON Schema. Use a pydantic model.") from None
        return output

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for position, check in enumerate(self.checks):
            if problem := self._check_problem(check):
                raise NestedProblem(["checks", position], problem)
        for name, step in self.steps.items():
            for position, check in enumerate(step.checks):
                scoped = check.scope != "answers" and "A step's check takes no `scope`. Remove it."
                if problem := scoped or self._check_problem(check):
                    raise NestedProblem(["steps", name, "checks", position], problem)
        if self.checks and all(check.scope == "tasks" for check in self.checks):
            raise NestedProblem(["checks"], "Nothing would check the answer. Add a check for it.")
        for name, wanted in self.inputs.items():
            fits = wanted.holds_back in self.inputs and wanted.hidden and not wanted.required
            if wanted.holds_back and not fits:
                remedy = "Name a declared input, and set `hidden: true` and `required: false`."
                raise NestedProblem(
                    ["inputs", name], f"This input cannot hold tests back. {remedy}"
                )
        self._require_fitting_options()
        if both := [agent for agent in self.authors if agent in self.checkers]:
            why = f"{both[0].card.name} would check its own drafts."
            raise NestedProblem(["agents"], f"{why} Name another validator.")
        try:
            if self.steps:
                graph.validate_steps(self.steps, self.speakers)
            flow = self.build_flow({name: f"agent-{n}" for n, name in enumerate(self.agents)}, {})
        except NestedProblem as error:
            raise NestedProblem(["steps", *error.where], str(error)) from None
        except SetupError as error:
            raise NestedProblem(["agents"], str(error)) from None
        talks = any("say" in step.on and not step.speakers for step in flow.steps.values())
        assigns = any("assign" in step.on for step in flow.steps.values())
        if (self.reserves or self.recruits) and not (talks or assigns):
            key = "reserves" if self.reserves else "recruits"
            raise NestedProblem(
                [key], f"The {self.flow} flow has no part for newcomers. Remove `{key}`."
            )
        return self

    def _require_fitting_options(self) -> None:
        for option, flow in _OWN_OPTIONS.items():
            if option in self.model_fields_set and self.flow != flow:
                raise NestedProblem([option], f"`{option}` is for `flow: {flow}`. Change either.")
        if self.flow == "graph" and not self.steps:
            raise NestedProblem(["flow"], "A graph needs `steps`. Add them.")
        if self.pick not in (known := ["first", "vote", *self.speakers]):
            raise NestedProblem(
                ["pick"], f"Cannot pick by '{self.pick}'. {suggest_name(self.pick, known)}"
            )
        most = len(self.speakers) + len(self.reserves) + self.recruits
        if isinstance(self.quorum, int) and self.quorum > most:
            raise NestedProblem(["quorum"], f"Only {most} could back a conclusion. Lower `quorum`.")
        if twice := self.agents.keys() & self.reserves.keys():
            raise NestedProblem(
                ["reserves", min(twice)], f"{min(twice)} is a member. Name it once."
            )

    def _check_problem(self, check: Check) -> str | None:
        if check.by:
            try:
                HubMember(hub=check.by)
                check.terms()
            except SetupError as error:
                return str(error)
        if isinstance(check, stock.Agent) and isinstance(name := check.validator, str):
            if name not in self.agents:
                return f"No agent is named '{name}'. {suggest_name(name, self.agents)}"
        elif check.reads is not None:
            if (wanted := self.inputs.get(check.reads)) is None:
                return f"The input '{check.reads}' is not declared. Add it under `inputs`."
            if wanted.type != "text":
                return f"The input '{check.reads}' must have `type: text` for this check."
            if wanted.hidden != check.hidden:
                return f"Set `hidden: true` on both this check and '{check.reads}', or on neither."
        return None
