"""A team's options, together with where they came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import TypeAdapter

from moothall.agents.model import Agent
from moothall.client.address import Address
from moothall.client.kit import Kit
from moothall.errors import SetupError
from moothall.models.spec import Ladder, ModelChoice, ModelSpec
from moothall.protocol.charter import Origin
from moothall.protocol.facts import Given
from moothall.protocol.results import Result
from moothall.protocol.spending import Budget
from moothall.reading.documents import Document
from moothall.reading.options import Options
from moothall.settings import Settings
from moothall.teams.catalogue import is_template, locate, reference_to
from moothall.teams.lineup import Lineup, line_up
from moothall.teams.spec import Limits, TeamSpec

if TYPE_CHECKING:
    from moothall.models.replay import Replayer


@dataclass(frozen=True)
class Blueprint:
    spec: TeamSpec
    text: str | None = ""
    """The team file's, if there is one. None for a template, which goes by its name."""
    origin: Origin | None = None
    override: tuple[ModelSpec, ...] | None = None
    replayer: "Replayer | None" = None

    @classmethod
    def read(
        cls, team: str | Path, model: ModelChoice | None, within: tuple[Path, ...] = ()
    ) -> Self:
        """`within` are the files that name this one as a member."""
        if (path := locate(team)).resolve() in within:
            raise SetupError(f"{path} has itself as a member. Remove the `team:` that leads back.")
        document = Document(path)
        document.data.setdefault("name", path.stem)
        origin = Origin(team=reference_to(path), model=model if isinstance(model, str) else None)
        spec = document.read_as(TeamSpec, within=(*within, path.resolve()))
        return cls(spec, None if is_template(path) else document.text, origin, ladder(model))

    def with_budget(self, limits: Mapping[str, float] | None) -> Self:
        budget = changed(self.spec.budget, limits)
        return replace(self, spec=self.spec.model_copy(update={"budget": budget}))

    def under(self, kit: Kit) -> Self:
        """For a child room: with its parent's `--model` and `redact`, and its model by default."""
        redact = tuple(dict.fromkeys([*self.spec.redact, *kit.redact]))
        spec = self.spec.model_copy(
            update={"model": kit.handed_down(self.spec.model), "redact": redact}
        )
        override = kit.override or self.override
        return replace(self, spec=spec, origin=None, override=override, replayer=kit.replayer)

    def line_up(self, inputs: Sequence[Given] | None) -> Lineup:
        return line_up(self.spec, inputs, self.text, self.origin)

    def kit(self, address: Address | None) -> Kit:
        spec = self.spec
        own = [a.models for a in spec.agents.values() if isinstance(a, Agent) and a.models]
        return Kit(
            spec.model or ladder(Settings().model) or next(iter(own), None),
            spec.sandbox,
            override=self.override,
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
        kit, agents = self.kit(None), (a for a in self.spec.authors if isinstance(a, Agent))
        return [*kit.models(), *(model for agent in agents for model in kit.models(agent.models))]

    @property
    def slots(self) -> int | None:
        """How many calls it can make at once, if an author or a check may use the local model."""
        checks = (check for _, check in self.spec.every_check if check.kind != "rule")
        has_models = any(isinstance(agent, Agent) for agent in self.spec.authors) or any(checks)
        return min((m.slots for m in self.models if m.is_local and has_models), default=None)

    def typed(self, result: Result) -> Result:
        output = self.spec.output
        if result.status != "delivered" or output is None or isinstance(output, dict):
            return result
        data = TypeAdapter(output).validate_json(json.dumps(result.data))
        return result.model_copy(update={"data": data})


class _Overrides(Options):
    model: Ladder | None = None
    budget: Limits = Budget()


def ladder(model: ModelChoice | None) -> tuple[ModelSpec, ...] | None:
    return _Overrides(model=model).model


def changed(budget: Budget, limits: Mapping[str, float] | None) -> Budget:
    changes = _Overrides(budget=limits).budget
    return budget.model_copy(update=changes.model_dump(exclude_unset=True))
