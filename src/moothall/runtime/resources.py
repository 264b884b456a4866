"""What all the agents and checks of one run share: models, the sandbox and caches."""

import asyncio
from contextlib import AsyncExitStack
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from weakref import WeakValueDictionary

from moothall.client.address import HubAddress
from moothall.errors import SetupError
from moothall.models.spec import ModelSpec
from moothall.privacy.detection.kinds import RedactionKind
from moothall.runtime.snapshot_cache import SnapshotCache
from moothall.sandbox.isolation import Isolation, Sandbox, choose_isolation

if TYPE_CHECKING:
    from moothall.models.model import Model
    from moothall.models.replay import Replayer


class HistorySummary(NamedTuple):
    """A summary of the first `message_count` messages of a room's history."""

    message_count: int = 0
    text: str = ""


class RunResources(AsyncExitStack):
    """Opens each model once, and closes the models and tools' connections when the run ends."""

    def __init__(
        self,
        models: tuple[ModelSpec, ...] | None,
        sandbox: Sandbox = "auto",
        *,
        override: tuple[ModelSpec, ...] | None = None,
        agents_models: tuple[ModelSpec, ...] = (),
        need_prices: bool = False,
        address: HubAddress | None = None,
        redact: tuple[RedactionKind, ...] = (),
        replayer: "Replayer | None" = None,
    ) -> None:
        super().__init__()
        self.override = override
        """The models of `--model`, which replace all others."""
        self.choices: dict[str, ModelSpec] = {}
        """The models that a branch may choose in place of the team's own, by name."""
        self.need_prices = need_prices
        """Whether the budget is in dollars, so that every model must have a price."""
        self.address = address
        """The hub that the work comes from, unless that is in this process."""
        self.redact = redact
        self.replayer = replayer
        self.summaries: dict[tuple[str, str], HistorySummary] = {}
        """The summaries of long conversations, by room and model."""
        self.summary_locks = WeakValueDictionary[tuple[str, str], asyncio.Lock]()
        self.cache: dict[str, Any] = {}
        """What tools and checks keep from one piece of work to the next."""
        self.project: Path | None = None
        """In the asker's own process: the folder that the work is about, which is only read."""
        self.has_workspace: bool | None = None
        """Whether the run's one room has a workspace. None in a process that serves any room."""
        self.snapshots = SnapshotCache()
        self.push_async_callback(self.snapshots.close)
        self._team_models = models or (ModelSpec(name="local"),)
        self._agents_models = agents_models
        self._sandbox = sandbox
        self._open_models: list[tuple[ModelSpec, Model]] = []

    @property
    def isolation(self) -> Isolation:
        return choose_isolation(self._sandbox)

    def with_choice(self, name: str) -> Self:
        """Return the same resources, but with this one of the `choices` for every model."""
        chosen = copy(self)
        chosen.override = (self.choices[name],)
        return chosen

    def model_specs(self, own: tuple[ModelSpec, ...] | None = None) -> tuple[ModelSpec, ...]:
        """Return the models, weakest first, for an agent or check that may name its `own`."""
        return self.override or own or self._team_models

    def strongest_model(self, own: tuple[ModelSpec, ...] | None = None) -> ModelSpec:
        return self.model_specs(own)[-1]

    @property
    def all_model_specs(self) -> tuple[ModelSpec, ...]:
        """The team's models, strongest first, and then those that its agents name."""
        others = () if self.override else self._agents_models
        return (*reversed(self.model_specs()), *others)

    def models_for_child_team(self, own: tuple[ModelSpec, ...] | None) -> tuple[ModelSpec, ...]:
        """Return the models for a team in a child room, which may name its `own`."""
        return own or self._team_models

    async def open_model(self, spec: ModelSpec) -> "Model":
        """Return the model, which is loaded on first use."""
        from moothall.models.model import open_model

        for known, model in self._open_models:
            if known.backend is spec.backend and known == spec:
                return model
        model = await self.enter_async_context(open_model(spec))
        if self.need_prices and not model.is_priced:
            raise SetupError(
                f"The price of {spec.name} is unknown, so a budget in usd cannot be kept. Give the "
                "model `price: {input: …, output: …}` in dollars for a million tokens."
            )
        self._open_models.append((spec, model))
        return model
