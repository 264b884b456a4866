"""A team, and running it on a goal."""

import asyncio
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from moothall.agents.model import Agent
from moothall.client.client import Client, Listener
from moothall.client.crew import Crew
from moothall.client.kit import Kit
from moothall.errors import SetupError
from moothall.models.spec import Ladder, ModelChoice, ModelSpec
from moothall.protocol import link
from moothall.protocol.charter import Origin
from moothall.protocol.facts import Asked, Given
from moothall.protocol.results import Result
from moothall.protocol.spending import Budget
from moothall.protocol.values import Json
from moothall.reading.documents import Document
from moothall.reading.options import Options
from moothall.rules.decide import FINAL
from moothall.sandbox.choice import Sandbox
from moothall.settings import Settings
from moothall.teams.catalogue import locate, reference_to
from moothall.teams.connect import connect
from moothall.teams.inputs import File, fill_in, gather
from moothall.teams.lineup import line_up
from moothall.teams.past import Past
from moothall.teams.spec import Limits, TeamSpec
from moothall.teams.stream import Stream


class RunOptions(TypedDict, total=False):
    inputs: Mapping[str, File]
    """By name. A string is text; a path or an Artifact is a file."""
    files: Iterable[File]
    """Further files and images, as paths or Artifacts."""
    instruction: str
    """How to answer, as distinct from what."""
    data: Json
    budget: Mapping[str, float]
    """Limits that replace the team's for this room."""
    after: str | None
    """A room to follow up on. Its conversation, inputs and delivered files carry over."""


class _Overrides(Options):
    model: Ladder | None = None
    budget: Limits = Budget()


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
        goal: str = "",
        inputs: Mapping[str, Any] | None = None,
        model: ModelChoice | None = None,
        flow: str = "qav",
        checks: Sequence[Any] | None = None,
        output: Any = None,
        attempts: int = 4,
        budget: Mapping[str, float] | None = None,
        sandbox: Sandbox = "auto",
    ) -> None:
        optional = {"inputs": inputs, "checks": checks, "budget": budget}
        self._spec = TeamSpec.checked(
            name=name,
            agents=members,
            description=description,
            goal=goal,
            model=model,
            flow=flow,
            output=output,
            attempts=attempts,
            sandbox=sandbox,
            **{key: value for key, value in optional.items() if value is not None},
        )
        self._text = ""
        self._override: tuple[ModelSpec, ...] | None = None
        self._origin: Origin | None = None

    @classmethod
    def load(cls, team: str | Path, *, model: ModelChoice | None = None) -> Self:
        """The team of a team file or a template. `model` replaces every model that it names."""
        path = locate(team)
        document = Document(path)
        document.data.setdefault("name", path.stem)
        spec = document.read_as(TeamSpec)
        loaded = cls.__new__(cls)
        loaded._spec = spec
        loaded._override = _ladder(model)
        loaded._text = document.text
        loaded._origin = Origin(
            team=reference_to(path),
            model=model if isinstance(model, str) else None,
        )
        return loaded

    @property
    def name(self) -> str:
        return self._spec.name

    async def run(
        self, goal: str = "", *, on_event: Listener | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Open a room for the goal and see it to its end."""
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"run() got an unexpected keyword argument '{min(unknown)}'")
        spec = self._spec.model_copy(
            update={"budget": _raised(self._spec.budget, options.get("budget"))}
        )
        async with connect() as client, self._kit(spec.budget) as kit:
            recalled, inherited = None, list[Given]()
            if after := options.get("after"):
                recalled, inherited = await (await Past.read(client.hub, after)).recall(client.hub)
            inputs = gather(
                spec.inputs, options.get("inputs", {}), options.get("files", ()), inherited
            )
            goal = goal or fill_in(spec.goal, spec.inputs, inputs)
            if not goal.strip():
                raise SetupError("The goal is missing. Say what you want done.")
            lineup = line_up(spec, inputs, self._text, self._origin)
            crew = Crew(lineup.performers, kit)
            await crew.prepare()
            opening = link.Open(
                room=secrets.token_hex(6),
                charter=lineup.charter,
                asked=Asked(
                    goal=goal,
                    instruction=options.get("instruction", ""),
                    data=to_jsonable_python(options.get("data")),
                ),
                inputs=tuple(inputs),
                recalled=recalled,
                blobs=tuple(given.artifact.content for given in inputs if given.artifact),
            )
            await client.hub.request(opening)
            await client.attend(opening.room, crew, listener=on_event)
            return await self._result(client, opening.room)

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
        on_event: Listener | None = None,
    ) -> Result:
        """Carry a room on, repeating no recorded model call. A finished one just gives its result.

        `budget` sets new totals. `force` goes on although the team has changed.
        """
        async with connect() as client:
            past = await Past.read(client.hub, room)
            if past.state.status not in FINAL:
                lineup = line_up(self._spec, past.inputs, self._text, self._origin)
                limits = _raised((lineup.charter if force else past.state.charter).budget, budget)
                async with self._kit(_raised(self._spec.budget, budget)) as kit:
                    crew = Crew(lineup.performers, kit)
                    await crew.prepare()
                    await client.hub.request(
                        link.Resume(room=room, charter=lineup.charter, budget=limits, force=force)
                    )
                    await client.attend(room, crew, len(past.events), on_event)
            return await self._result(client, room)

    def _kit(self, budget: Budget) -> Kit:
        spec = self._spec
        own = (agent.models for agent in spec.agents.values() if isinstance(agent, Agent))
        named = spec.model or _ladder(Settings().model) or next(filter(None, own), None)
        # The default dollar limit counts what it can. One that the user set must hold.
        strict = "usd" in budget.model_fields_set
        return Kit(
            named or (ModelSpec(name="local"),),
            spec.sandbox,
            override=self._override,
            need_prices=strict,
        )

    async def _result(self, client: Client, room: str) -> Result:
        result, output = await client.result(room), self._spec.output
        if result.status != "delivered" or output is None or isinstance(output, dict):
            return result
        typed = TypeAdapter(output).validate_json(json.dumps(result.data))
        return result.model_copy(update={"data": typed})


def _ladder(model: ModelChoice | None) -> tuple[ModelSpec, ...] | None:
    return _Overrides.checked(model=model).model


def _raised(budget: Budget, limits: Mapping[str, float] | None) -> Budget:
    changes = _Overrides.checked(budget=limits).budget
    return budget.model_copy(update=changes.model_dump(exclude_unset=True))
