"""A team, and running it on a goal."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, Unpack

from moothall.client.address import Address
from moothall.client.client import Listener
from moothall.client.kit import Kit
from moothall.client.work import Work
from moothall.models.spec import ModelChoice
from moothall.protocol.cards import Card, handle_for
from moothall.protocol.results import Result
from moothall.sandbox.choice import Sandbox
from moothall.teams import nesting, runs
from moothall.teams.blueprint import Blueprint
from moothall.teams.runs import RunOptions
from moothall.teams.spec import TeamSpec
from moothall.teams.stream import Stream


class Team:
    """Agents, a flow and the checks that an answer must pass.

    With `checks` left out, a judge compares drafts with the goal. Only `checks=[]` opens the gate.
    """

    def __init__(
        self,
        name: str = "team",
        members: Sequence[Any] | Mapping[str, Any] = (),
        *,
        description: str = "",
        skills: Sequence[str] = (),
        goal: str = "",
        inputs: Mapping[str, Any] | None = None,
        model: ModelChoice | None = None,
        flow: str = "qav",
        checks: Sequence[Any] | None = None,
        output: Any = None,
        attempts: int = 4,
        budget: Mapping[str, float] | None = None,
        patience: float = 300,
        sandbox: Sandbox = "auto",
    ) -> None:
        optional = {"inputs": inputs, "checks": checks, "budget": budget}
        spec = TeamSpec.checked(
            name=name,
            agents=members,
            description=description,
            goal=goal,
            model=model,
            flow=flow,
            output=output,
            attempts=attempts,
            skills=skills,
            patience=patience,
            sandbox=sandbox,
            **{key: value for key, value in optional.items() if value is not None},
        )
        self.blueprint = Blueprint(spec)

    @classmethod
    def load(cls, team: str | Path, *, model: ModelChoice | None = None) -> Self:
        """The team of a team file or a template. `model` replaces every model that it names."""
        loaded = cls.__new__(cls)
        loaded.blueprint = Blueprint.read(team, model)
        return loaded

    @property
    def name(self) -> str:
        return self.blueprint.spec.name

    async def run(
        self, goal: str = "", *, on_event: Listener | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Open a room for the goal and see it to its end."""
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"run() got an unexpected keyword argument '{min(unknown)}'")
        address = Address.find(options.get("hub"), options.get("token"))
        return await runs.run(self.blueprint, goal, options, address, on_event)

    def run_sync(
        self, goal: str = "", *, on_event: Listener | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        """`run`, for code that is not async."""
        running = self.run(goal, on_event=on_event, **options)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # as in a notebook
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(asyncio.run, running).result()
        return asyncio.run(running)

    def stream(
        self, goal: str = "", *, deltas: bool = False, **options: Unpack[RunOptions]
    ) -> Stream:
        """`run`, yielding each event; with `deltas`, also drafts' text as it is written."""
        return Stream(lambda listener: self.run(goal, on_event=listener, **options), deltas)

    async def resume(
        self,
        room: str,
        *,
        budget: Mapping[str, float] | None = None,
        force: bool = False,
        hub: str | None = None,
        token: str | None = None,
        on_event: Listener | None = None,
    ) -> Result:
        """Carry a room on, repeating no recorded model call. A finished one just gives its result.

        `budget` sets new totals. `force` goes on although the team has changed.
        """
        address = Address.find(hub, token)
        result = await runs.resume(lambda _: self.blueprint, room, budget, force, address, on_event)
        return self.blueprint.typed(result)

    # A team is also an agent.

    @property
    def card(self) -> Card:
        spec = self.blueprint.spec
        return Card(
            handle=handle_for(spec.name),
            name=spec.name,
            description=spec.description,
            skills=spec.skills,
            kind="team",
        )

    def fingerprint(self) -> object:
        return self.blueprint.line_up(None).charter.source

    async def prepare(self, kit: Kit) -> None:
        """Its own room prepares its members."""

    async def perform(self, work: Work) -> object:
        return await nesting.answer(self.blueprint, work)
