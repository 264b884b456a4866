"""What the agents and checks of one run share: its models and its sandbox."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from moothall.client.address import HubAddress
from moothall.errors import SetupError
from moothall.models.spec import ModelSpec
from moothall.privacy.detection.kinds import RedactionKind
from moothall.sandbox.isolation import Isolation, Sandbox, choose_isolation

if TYPE_CHECKING:
    from moothall.models.model import Model
    from moothall.models.replay import Replayer
    from moothall.runtime.work import HistorySummary


class RunResources(AsyncExitStack):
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
        self.redact, self.replayer = redact, replayer
        self.address = address
        """The hub that the work comes from, unless that is in this process."""
        self._models, self.override = models or (ModelSpec(name="local"),), override
        self._agents_models = agents_models
        self._sandbox, self.need_prices = sandbox, need_prices
        self.summaries: dict[tuple[str, str], HistorySummary] = {}
        """Of long conversations, by room and model."""
        self.cache: dict[str, Any] = {}
        """What tools hold open from one piece of work to the next."""
        self._open: list[tuple[ModelSpec, Model]] = []

    def models_for_child_team(self, models: tuple[ModelSpec, ...] | None) -> tuple[ModelSpec, ...]:
        """For a team that works in a child room, and names these models or none."""
        return models or self._models

    @property
    def isolation(self) -> Isolation:
        return choose_isolation(self._sandbox)

    def model_specs(self, own: tuple[ModelSpec, ...] | None = None) -> tuple[ModelSpec, ...]:
        """The models for an agent or a check that names these, or none."""
        return self.override or own or self._models

    @property
    def all_model_specs(self) -> tuple[ModelSpec, ...]:
        """The team's, strongest first, and then those that its agents name."""
        others = () if self.override else self._agents_models
        return (*reversed(self.model_specs()), *others)

    async def open_model(self, spec: ModelSpec) -> "Model":
        from moothall.models.model import open_model

        for known, model in self._open:
            if known.backend is spec.backend and known == spec:
                return model
        model = await self.enter_async_context(open_model(spec))
        if self.need_prices and not model.is_priced:
            raise SetupError(
                f"The price of {spec.name} is unknown, so a budget in usd cannot be kept. Give the "
                "model `price: {input: …, output: …}` in dollars for a million tokens."
            )
        self._open.append((spec, model))
        return model
