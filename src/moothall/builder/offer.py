"""`BuilderOffer`: who may build teams in the console, and what those teams may use."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import PrivateAttr, TypeAdapter, field_validator

from moothall.config.environment import Settings
from moothall.config.options import OneOrMore, Options, written_as
from moothall.config.paths import ExistingPath
from moothall.config.problems import NestedProblem, as_setup_error
from moothall.config.yaml_file import YamlFile
from moothall.errors import suggest_name
from moothall.models.spec import ModelLadder, ModelSpec
from moothall.protocol.team.cards import Handle
from moothall.protocol.work.spending import Budget
from moothall.sandbox.isolation import Sandbox
from moothall.teams.catalogue import list_templates
from moothall.teams.spec.loaded import parse_models
from moothall.teams.spec.team_spec import BudgetOption
from moothall.tools.core.tool import Tool
from moothall.tools.entries import TOOLS, ToolEntry

_TOOLS_WITHOUT_NETWORK = ("ask", "calculator", "knowledge", "python", "sql", "state")


class BuilderOffer(Options):
    """The operator's file for `serve --builder`."""

    roles: OneOrMore[Literal["admin", "asker", "agent"]] = ("admin",)
    """Whose tokens may build, try, save and offer teams."""
    models: ModelLadder = ()
    """A team names them by their names. The first is for a team that names none."""
    tools: dict[str, Any] = dict.fromkeys(_TOOLS_WITHOUT_NETWORK)
    """By the name that a team writes: a tool's entry, or nothing for the stock tool."""
    folders: dict[str, ExistingPath] = {}
    """By the name that a team writes, for the tools that read folders."""
    agents: OneOrMore[Handle] = ()
    """The hub's agents that a team may have as members or validators."""
    budget: BudgetOption = Budget(seconds=3600)
    """The most that a team's budget may be."""
    sandbox: Sandbox = "auto"
    templates: Annotated[bool, written_as("true or false")] = False
    """Whether everyone may give the templates a goal."""
    _folder: Path = PrivateAttr(Path())

    @classmethod
    def load(cls, path: Path | None, model: str | None) -> Self:
        """Read the file, or make the offer of plain `moothall console`. `model` is the hub's."""
        if path:
            offer = YamlFile(path).validate_as(cls)
        else:
            tools = dict.fromkeys([*_TOOLS_WITHOUT_NETWORK, "wikipedia"])
            offer = cls(tools=tools, templates=True)
        models = offer.models or parse_models(model or Settings().model or "local")
        offer = offer.model_copy(update={"models": models})
        offer._folder = path.absolute().parent if path else Path()
        return offer

    @property
    def models_by_name(self) -> dict[str, ModelSpec]:
        return {model.name: model for model in self.models}

    @property
    def template_names(self) -> list[str]:
        return list_templates() if self.templates else []

    def build_own_tools(self) -> dict[str, Tool]:
        """Build the tools that have entries. This imports the operator's code, unlike the hub."""
        adapter = TypeAdapter[Tool](ToolEntry)
        with as_setup_error():
            return {
                name: adapter.validate_python(entry, context={"folder": self._folder})
                for name, entry in self.tools.items()
                if entry is not None
            }

    @field_validator("tools", mode="before")
    @classmethod
    def _validate_tools(cls, given: Any) -> Any:
        tools = dict.fromkeys(map(str, given)) if isinstance(given, list) else given
        for name, entry in tools.items() if isinstance(tools, dict) else ():
            if entry is None and name not in TOOLS:
                remedy = suggest_name(str(name), TOOLS)
                raise NestedProblem([name], f"No stock tool is named '{name}'. {remedy}")
        return tools

    @field_validator("sandbox")
    @classmethod
    def _require_isolation(cls, sandbox: Sandbox) -> Sandbox:
        if sandbox == "none":
            raise ValueError("Code from a browser runs only in a sandbox. Name one, or `auto`.")
        return sandbox
