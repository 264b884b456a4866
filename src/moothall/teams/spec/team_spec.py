"""`TeamSpec`: a team's options, validated alike for a team file and for `Team(...)`."""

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
from moothall.checks.entries import Checks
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
_FLOW_OF_OPTION = {"steps": "graph", "pick": "competitive", "quorum": "distributed"}
"""The options that only one flow takes."""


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
    """The goal, as for `run`."""
    inputs: dict[str, ExistingPath] = {}
    """A file for each input, by name."""
    files: tuple[ExistingPath, ...] = ()
    """Further files."""
    workspace: ExistingPath | None = None
    """A folder to work on."""


class TeamSpec(Options):
    """Agents, a flow and the checks that an answer must pass."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    """The team's name. By default, the file's name."""
    description: str = ""
    """What the team does. Search and the members of other teams rely on this."""
    skills: tuple[str, ...] = ()
    """Short names for what the team can do."""
    examples: Examples = ()
    """Up to 50 tasks that the team is good for. Search learns from them."""
    goal: str = ""
    """The goal of a run that names none. `{name}` stands for the input of that name."""
    inputs: dict[str, Annotated[Input, BeforeValidator(_parse_input, str | Input)]] = {}
    """What the team takes besides the goal, by name. A team that declares none takes any."""
    sample: Sample | None = None
    """What `run --sample` tries the team on."""
    model: ModelLadder | None = None
    """For agents and judges that name none. By default MOOTHALL_MODEL, else the first agent's, else
    `local`."""
    agents: Members
    """The members, by display name, in any script. The first one speaks first."""
    reserves: Members = {}
    """Agents that join only if a member invites them."""
    recruits: Annotated[int, Field(ge=0, le=100)] = 0
    """How many of the hub's agents the members may invite."""
    flow: Annotated[str, Field(json_schema_extra={"enum": [*_FLOWS]})] = "qav"
    """How the members work together: who may do what next."""
    steps: Annotated[dict[str, graph.StepSpec], Field(min_length=1, max_length=200)] = {}
    """The steps of a `graph` flow, by name. The first one begins."""
    pick: str = "first"
    """The winner in `competitive`: `first`, `vote`, or the name of a member who chooses."""
    quorum: Annotated[
        PositiveInt | Literal["majority"], written_as("`quorum: majority`, or a number")
    ] = "majority"
    """How many members must back a conclusion in `distributed`, counting its author."""
    checks: Checks = Field(default_factory=lambda: (stock.Judge(),))
    """What a draft must pass. By default, a judge. `[]` delivers unchecked, with no receipt."""
    output: Any = None
    """A JSON Schema that the answer's data must fit, even with `checks: []`. In Python, also a
    pydantic model or any other type."""
    attempts: PositiveInt = 4
    """How many drafts each task or step may take."""
    min_score: Annotated[float, Field(ge=0, le=1)] = 0
    """An answer that passes its checks with a lower score, or with none, is withheld."""
    budget: BudgetOption = Budget()
    """The most that each room may spend."""
    patience: PositiveFloat = 300
    """Seconds that work waits for a member that is offline."""
    reply_seconds: Annotated[float, Field(gt=0, le=1e9)] = 7 * 86400
    """How long a room waits for a person. By default, a week."""
    stall: NonNegativeInt = 4
    """How many messages in a row may add nothing before the talk is ended, or 0 for no limit."""
    sandbox: Sandbox = "auto"
    """The isolation under which drafts and scripts run."""
    redact: RedactionKinds = ()
    """What to replace with placeholders before any model or log sees it."""

    @property
    def all_checks(self) -> list[tuple[str | None, Check]]:
        """Every check, with the name of its step, or None for a check of the whole team."""
        of_steps = [(name, check) for name, step in self.steps.items() for check in step.checks]
        return [*((None, check) for check in self.checks), *of_steps]

    @property
    def speakers(self) -> list[str]:
        """The names of the members that are not validators."""
        validators = {self.validator_of(check) for _, check in self.all_checks}
        return [name for name in self.agents if name not in validators]

    @property
    def authors(self) -> list[LocalMember | HubMember]:
        """The agents that may write a draft, including those of sub-teams."""
        authors = [*(self.agents[name] for name in self.speakers), *self.reserves.values()]
        for team in _sub_teams(authors):
            authors += team.authors
        return authors

    @property
    def checkers(self) -> list[LocalMember | HubMember]:
        """The validators that are agents. If one is a team, all of its agents count too."""
        named = [check.validator for _, check in self.all_checks if isinstance(check, stock.Agent)]
        checkers = [self.agents[v] if isinstance(v, str) else as_member(v) for v in named]
        for team in _sub_teams(checkers):
            checkers += team.authors + team.checkers
        return checkers

    def validator_of(self, check: Check) -> str | None:
        """Return the name of an `agent` check's validator, or None for any other check."""
        if not isinstance(check, stock.Agent):
            return None
        if isinstance(check.validator, str):
            return check.validator
        agent = as_member(check.validator)
        names = (name for name, member in self.agents.items() if member in (agent, check.validator))
        return next(names, agent.card.name)

    def build_flow(self, handles: Mapping[str, str], checks: Mapping[str, list[str]]) -> Flow:
        """Return the flow's table, given members' handles and the names of steps' checks."""
        if self.steps:
            return graph.build_flow(self.steps, handles, checks)
        speakers = [handles[name] for name in self.speakers]
        if not speakers:
            raise SetupError("Every agent is a validator. No agent can check its own drafts.")
        pick = self.pick if self.pick in ("first", "vote") else handles[self.pick]
        return FLOWS[self.flow](FlowOptions(speakers, pick, self.quorum))

    @model_validator(mode="before")
    @classmethod
    def _default_to_graph_if_steps(cls, given: Any) -> Any:
        return {"flow": "graph", **given} if isinstance(given, dict) and "steps" in given else given

    @field_validator("flow")
    @classmethod
    def _validate_flow_name(cls, flow: str) -> str:
        if flow not in _FLOWS:
            raise ValueError(f"Unknown flow '{flow}'. {suggest_name(flow, _FLOWS)}")
        return flow

    @field_validator("output")
    @classmethod
    def _validate_output(cls, output: Any) -> Any:
        if isinstance(output, dict | str | list):
            return validate_schema(output)
        try:
            TypeAdapter(output).json_schema()
        except PydanticUserError:
            raise ValueError(f"{output!r} has no JSON Schema. Use a pydantic model.") from None
        return output

    @model_validator(mode="after")
    def _validate_together(self) -> Self:
        """Check how the options fit each other. Each step relies on those before it."""
        self._validate_checks()
        self._validate_inputs()
        self._validate_flow_options()
        self._validate_independence()
        self._validate_flow()
        return self

    def _validate_checks(self) -> None:
        for position, check in enumerate(self.checks):
            if problem := self._problem_with(check):
                raise NestedProblem(["checks", position], problem)
        for name, step in self.steps.items():
            for position, check in enumerate(step.checks):
                where: list[str | int] = ["steps", name, "checks", position]
                if check.scope != "answers":
                    raise NestedProblem(where, "A step's check takes no `scope`. Remove it.")
                if problem := self._problem_with(check):
                    raise NestedProblem(where, problem)
        if self.checks and all(check.scope == "tasks" for check in self.checks):
            raise NestedProblem(["checks"], "Nothing would check the answer. Add a check for it.")

    def _problem_with(self, check: Check) -> str | None:
        """Return what is wrong with the validator or the input that a check names."""
        if check.by:
            try:
                HubMember(hub=check.by)
                check.terms()
            except SetupError as error:
                return str(error)
        if isinstance(check, stock.Agent) and isinstance(check.validator, str):
            name = check.validator
            if name not in self.agents:
                return f"No agent is named '{name}'. {suggest_name(name, self.agents)}"
        elif check.reads is not None:
            declared = self.inputs.get(check.reads)
            if declared is None:
                return f"The input '{check.reads}' is not declared. Add it under `inputs`."
            if declared.type != "text":
                return f"The input '{check.reads}' must have `type: text` for this check."
            if declared.hidden != check.hidden:
                return f"Set `hidden: true` on both this check and '{check.reads}', or on neither."
        return None

    def _validate_inputs(self) -> None:
        for name, declared in self.inputs.items():
            can_hold_back = declared.holds_back in self.inputs and declared.hidden
            if declared.holds_back and (declared.required or not can_hold_back):
                raise NestedProblem(
                    ["inputs", name],
                    "This input cannot hold tests back. Name a declared input, and set "
                    "`hidden: true` and `required: false`.",
                )

    def _validate_flow_options(self) -> None:
        for option, flow in _FLOW_OF_OPTION.items():
            if option in self.model_fields_set and self.flow != flow:
                raise NestedProblem([option], f"`{option}` is for `flow: {flow}`. Change either.")
        if self.flow == "graph" and not self.steps:
            raise NestedProblem(["flow"], "A graph needs `steps`. Add them.")
        picks = ["first", "vote", *self.speakers]
        if self.pick not in picks:
            remedy = suggest_name(self.pick, picks)
            raise NestedProblem(["pick"], f"Cannot pick by '{self.pick}'. {remedy}")
        voters = len(self.speakers) + len(self.reserves) + self.recruits
        if isinstance(self.quorum, int) and self.quorum > voters:
            cause = f"Only {voters} could back a conclusion."
            raise NestedProblem(["quorum"], f"{cause} Lower `quorum`.")
        if named_twice := self.agents.keys() & self.reserves.keys():
            name = min(named_twice)
            raise NestedProblem(["reserves", name], f"{name} is a member. Name it once.")

    def _validate_independence(self) -> None:
        checkers = self.checkers
        for author in self.authors:
            if author in checkers:
                cause = f"{author.card.name} would check its own drafts."
                raise NestedProblem(["agents"], f"{cause} Name another validator.")

    def _validate_flow(self) -> None:
        """Build the flow once, so that its faults are reported with their place in the file."""
        handles = {name: f"agent-{number}" for number, name in enumerate(self.agents)}
        try:
            if self.steps:
                graph.validate_steps(self.steps, self.speakers)
            steps = self.build_flow(handles, {}).steps.values()
        except NestedProblem as error:
            raise NestedProblem(["steps", *error.where], str(error)) from None
        except SetupError as error:
            raise NestedProblem(["agents"], str(error)) from None

        anyone_may_speak = any("say" in step.on and not step.speakers for step in steps)
        assigns_tasks = any("assign" in step.on for step in steps)
        if (self.reserves or self.recruits) and not (anyone_may_speak or assigns_tasks):
            key = "reserves" if self.reserves else "recruits"
            cause = f"The {self.flow} flow has no part for newcomers."
            raise NestedProblem([key], f"{cause} Remove `{key}`.")
