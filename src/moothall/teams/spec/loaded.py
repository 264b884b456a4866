"""`LoadedTeam`: a validated team, from which each run gets its charter and its resources."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

from pydantic import TypeAdapter

from moothall.agents.lead import Lead
from moothall.agents.model_agent import Agent
from moothall.client.address import HubAddress
from moothall.config.environment import Settings
from moothall.config.options import Options
from moothall.models.spec import ModelChoice, ModelLadder, ModelSpec
from moothall.protocol.log.facts import Given
from moothall.protocol.team.charter import Origin
from moothall.protocol.views.results import Result
from moothall.protocol.work.spending import Budget
from moothall.runtime.executor import Executor
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.teams.spec.compiler import CompiledTeam, compile_team
from moothall.teams.spec.team_spec import BudgetOption, TeamSpec

if TYPE_CHECKING:
    from moothall.models.replay import Replayer

_WORKSPACE_BUDGET = {"tokens": 5_000_000, "seconds": 3600}
"""A model reads its whole conversation in each round of tools, and test suites take minutes."""


@dataclass(frozen=True)
class LoadedTeam:
    """A team's validated options, with where they came from and what overrides them."""

    spec: TeamSpec
    file_text: str | None = ""
    """The team file's text. Empty without a file, and None for a template, known by its name."""
    origin: Origin | None = None
    """How `moothall resume` finds the team again."""
    model_override: tuple[ModelSpec, ...] | None = None
    """Replaces every model that the team names, as `--model` does."""
    replayer: "Replayer | None" = None
    """In an eval, records the team's model calls and replays earlier ones."""
    version_under_test: str = ""
    """While it is being certified. Its rooms then have this version, and so no certificate."""
    run_as_member: "Callable[[LoadedTeam, Work], Awaitable[object]] | None" = None
    """Runs a team in a child room, for a lead's sub-teams. That code is built on this package."""

    def with_budget(self, limits: Mapping[str, float] | None) -> Self:
        """Return a copy in which these limits replace the team's own."""
        budget = override_budget(self.spec.budget, limits)
        return replace(self, spec=self.spec.model_copy(update={"budget": budget}))

    def with_workspace_budget(self) -> Self:
        """Return a copy whose unset limits suit work on a repository. Dollars stay as they are."""
        given = self.spec.budget.model_fields_set
        return self.with_budget({k: v for k, v in _WORKSPACE_BUDGET.items() if k not in given})

    def as_child_of(self, parent: RunResources) -> Self:
        """Return a copy for a child room, which inherits its parent's models and redaction."""
        inherited = {
            "model": parent.models_for_child_team(self.spec.model),
            "redact": tuple(dict.fromkeys([*self.spec.redact, *parent.redact])),
        }
        return replace(
            self,
            spec=self.spec.model_copy(update=inherited),
            origin=None,
            model_override=parent.override or self.model_override,
            replayer=parent.replayer,
        )

    def compile(self, inputs: Sequence[Given] | None) -> CompiledTeam:
        """Compile it for these inputs or, given None, with every check that any room may need."""
        compiled = compile_team(self.spec, inputs, self.file_text, self.origin)
        executors = {handle: self._equip(each) for handle, each in compiled.executors.items()}
        return replace(compiled, executors=executors)

    def _equip(self, executor: Executor) -> Executor:
        """Let a lead form sub-teams. Like any task's result, theirs has only the task's checks."""
        if not (isinstance(executor, Lead) and self.run_as_member):
            return executor
        spec = self.spec.model_copy(update={"checks": (), "output": None})
        return executor.with_sub_teams(partial(self.run_as_member, replace(self, spec=spec)))

    def build_resources(self, address: HubAddress | None) -> RunResources:
        """Return the models, sandbox and caches that the members share during one run."""
        spec = self.spec
        agents = (agent for agent in spec.agents.values() if isinstance(agent, Agent))
        ladders = [agent.models for agent in agents if agent.models]
        return RunResources(
            spec.model or parse_models(Settings().model) or next(iter(ladders), None),
            spec.sandbox,
            override=self.model_override,
            agents_models=tuple(model for ladder in ladders for model in reversed(ladder)),
            # The default dollar limit counts what it can. One that the user set must hold.
            need_prices="usd" in spec.budget.model_fields_set,
            address=address,
            redact=spec.redact,
            replayer=self.replayer,
        )

    @property
    def models(self) -> list[ModelSpec]:
        """The team's models, and then those that each of its authors uses."""
        resources = self.build_resources(None)
        models = list(resources.model_specs())
        for author in self.spec.authors:
            if isinstance(author, Agent):
                models += resources.model_specs(author.models)
        return models

    @property
    def local_model_slots(self) -> int | None:
        """How many calls the local model takes at once, or None if the team cannot be using it."""
        has_model_author = any(isinstance(author, Agent) for author in self.spec.authors)
        has_model_check = any(check.kind != "rule" for _, check in self.spec.all_checks)
        if not (has_model_author or has_model_check):
            return None
        return min((model.slots for model in self.models if model.is_local), default=None)

    def with_typed_data(self, result: Result) -> Result:
        """Return the result with its `data` as an instance of the team's `output` type."""
        output = self.spec.output
        if result.status != "delivered" or output is None or isinstance(output, dict):
            return result
        data = TypeAdapter(output).validate_json(json.dumps(result.data))
        return result.model_copy(update={"data": data})


class _Overrides(Options):
    model: ModelLadder | None = None
    budget: BudgetOption = Budget()


def parse_models(model: ModelChoice | None) -> tuple[ModelSpec, ...] | None:
    """Validate a model, or a ladder of them, as the user named it."""
    return _Overrides(model=model).model


def override_budget(budget: Budget, limits: Mapping[str, float] | None) -> Budget:
    """Return the budget with these limits changed, and the others as they are."""
    changes = _Overrides(budget=limits).budget
    return budget.model_copy(update=changes.model_dump(exclude_unset=True))
