"""A team's options, together with where they came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from moothall.agents.model import Agent
from moothall.client.address import Address
from moothall.client.kit import Kit
from moothall.models.spec import Ladder, ModelChoice, ModelSpec
from moothall.protocol.charter import Origin
from moothall.protocol.facts import Given
from moothall.protocol.results import Result
from moothall.protocol.spending import Allowance, Budget
from moothall.reading.documents import Document
from moothall.reading.options import Options
from moothall.settings import Settings
from moothall.teams.catalogue import locate, reference_to
from moothall.teams.lineup import Lineup, line_up
from moothall.teams.spec import Limits, TeamSpec


@dataclass(frozen=True)
class Blueprint:
    spec: TeamSpec
    text: str = ""
    """The team file's, if there is one."""
    origin: Origin | None = None
    override: tuple[ModelSpec, ...] | None = None

    @classmethod
    def read(cls, team: str | Path, model: ModelChoice | None) -> Self:
        document = Document(path := locate(team))
        document.data.setdefault("name", path.stem)
        origin = Origin(team=reference_to(path), model=model if isinstance(model, str) else None)
        return cls(document.read_as(TeamSpec), document.text, origin, ladder(model))

    def with_budget(self, limits: Mapping[str, float] | None) -> Self:
        budget = changed(self.spec.budget, limits)
        return replace(self, spec=self.spec.model_copy(update={"budget": budget}))

    def within(self, left: Allowance) -> Self:
        """Held to what another room has left. That does not count as the user setting a limit."""
        own = self.spec.budget
        caps = {"tokens": min(own.tokens, left.tokens), "usd": min(own.usd, max(left.usd, 0.0))}
        values: dict[str, Any] = dict(own) | caps
        budget = Budget.model_construct(own.model_fields_set, **values)
        return replace(self, spec=self.spec.model_copy(update={"budget": budget}))

    def line_up(self, inputs: Sequence[Given] | None) -> Lineup:
        return line_up(self.spec, inputs, self.text, self.origin)

    def kit(self, address: Address | None) -> Kit:
        spec = self.spec
        own = (agent.models for agent in spec.agents.values() if isinstance(agent, Agent))
        return Kit(
            spec.model or ladder(Settings().model) or next(filter(None, own), None),
            spec.sandbox,
            override=self.override,
            # The default dollar limit counts what it can. One that the user set must hold.
            need_prices="usd" in spec.budget.model_fields_set,
            address=address,
        )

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
    return _Overrides.checked(model=model).model


def changed(budget: Budget, limits: Mapping[str, float] | None) -> Budget:
    changes = _Overrides.checked(budget=limits).budget
    return budget.model_copy(update=changes.model_dump(exclude_unset=True))
