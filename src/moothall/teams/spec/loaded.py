"""A team's options, together with where they came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import TypeAdapter

from moothall.agents.model_agent import Agent
from moothall.client.address import HubAddress
from moothall.config.environment import Settings
from moothall.config.options import Options
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.models.spec import ModelChoice, ModelLadder, ModelSpec
from moothall.protocol.log.facts import Given
from moothall.protocol.team.charter import Origin
from moothall.protocol.views.results import Result
from moothall.protocol.work.spending import Budget
from moothall.runtime.resources import RunResources
from moothall.teams.catalogue import find_team_file, is_template, reference_to
from moothall.teams.spec.compiler import CompiledTeam, compile_team
from moothall.teams.spec.team_spec import BudgetOption, TeamSpec

if TYPE_CHECKING:
    from moothall.models.replay import Replayer


@dataclass(frozen=True)
class LoadedTeam:
    spec: TeamSpec
    file_text: str | None = ""
    """The team file's, if there is one. None for a template, which goes by its name."""
    origin: Origin | None = None
    model_override: tuple[ModelSpec, ...] | None = None
    replayer: "Replayer | None" = None

    @classmethod
    def read(
        cls, team: str | Path, model: ModelChoice | None, within: tuple[Path, ...] = ()
    ) -> Self:
        """`within` are the files that name this one as a member."""
        if (path := find_team_file(team)).resolve() in within:
            raise SetupError(f"{path} has itself as a member. Remove the `team:` that leads back.")
        document = YamlFile(path)
        document.data.setdefault("name", path.stem)
        origin = Origin(team=reference_to(path), model=model if isinstance(model, str) else None)
        spec = document.validate_as(TeamSpec, within=(*within, path.resolve()))
        return cls(spec, None if is_template(path) else document.text, origin, parse_models(model))

    def with_budget(self, limits: Mapping[str, float] | None) -> Self:
        budget = override_budget(self.spec.budget, limits)
        return replace(self, spec=self.spec.model_copy(update={"budget": budget}))

    def as_child_of(self, kit: RunResources) -> Self:
        """For a child room: with its parent's `--model` and `redact`, and its model by default."""
        redact = tuple(dict.fromkeys([*self.spec.redact, *kit.redact]))
        spec = self.spec.model_copy(
            update={"model": kit.models_for_child_team(self.spec.model), "redact": redact}
        )
        override = kit.override or self.model_override
        return replace(self, spec=spec, origin=None, model_override=override, replayer=kit.replayer)

    def compile(self, inputs: Sequence[Given] | None) -> CompiledTeam:
        return compile_team(self.spec, inputs, self.file_text, self.origin)

    def build_resources(self, address: HubAddress | None) -> RunResources:
        spec = self.spec
        own = [a.models for a in spec.agents.values() if isinstance(a, Agent) and a.models]
        return RunResources(
            spec.model or parse_models(Settings().model) or next(iter(own), None),
            spec.sandbox,
            override=self.model_override,
            agents_models=tuple(model for models in own for model in reversed(models)),
            # The default dollar limit counts what it can. One that the user set must hold.
            need_prices="usd" in spec.budget.model_fields_set,
            address=address,
            redact=spec.redact,
            replayer=self.replayer,
        )

    @property
    def models(self) -> list[ModelSpec]:
        """The team's, and then those that its authors use."""
        kit, agents = (
            self.build_resources(None),
            (a for a in self.spec.authors if isinstance(a, Agent)),
        )
        return [
            *kit.model_specs(),
            *(model for agent in agents for model in kit.model_specs(agent.models)),
        ]

    @property
    def local_model_slots(self) -> int | None:
        """How many calls it can make at once, if an author or a check may use the local model."""
        checks = (check for _, check in self.spec.all_checks if check.kind != "rule")
        has_models = any(isinstance(agent, Agent) for agent in self.spec.authors) or any(checks)
        return min((m.slots for m in self.models if m.is_local and has_models), default=None)

    def with_typed_data(self, result: Result) -> Result:
        output = self.spec.output
        if result.status != "delivered" or output is None or isinstance(output, dict):
            return result
        data = TypeAdapter(output).validate_json(json.dumps(result.data))
        return result.model_copy(update={"data": data})


class _Overrides(Options):
    model: ModelLadder | None = None
    budget: BudgetOption = Budget()


def parse_models(model: ModelChoice | None) -> tuple[ModelSpec, ...] | None:
    return _Overrides(model=model).model


def override_budget(budget: Budget, limits: Mapping[str, float] | None) -> Budget:
    changes = _Overrides(budget=limits).budget
    return budget.model_copy(update=changes.model_dump(exclude_unset=True))
