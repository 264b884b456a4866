"""A team, and running it on a goal."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self, Unpack, cast

from moothall.client.address import HubAddress
from moothall.client.client import EventListener
from moothall.client.follower import QuestionHandler, RoomFollower
from moothall.errors import SetupError
from moothall.models.spec import ModelChoice
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.views.results import Result
from moothall.rules.flow.diagram import to_mermaid
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.sandbox.isolation import Sandbox
from moothall.teams.run import nested, start
from moothall.teams.run.start import RunOptions
from moothall.teams.run.stream import Stream
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.spec.team_spec import TeamSpec
from moothall.threads import run_blocking, run_on_loop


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
        examples: Sequence[str] = (),
        goal: str = "",
        inputs: Mapping[str, Any] | None = None,
        model: ModelChoice | None = None,
        reserves: Sequence[Any] | Mapping[str, Any] = (),
        recruits: int = 0,
        flow: str | None = None,
        steps: Mapping[str, Mapping[str, Any]] | None = None,
        pick: str | None = None,
        quorum: int | Literal["majority"] | None = None,
        checks: Sequence[Any] | None = None,
        output: Any = None,
        attempts: int = 4,
        budget: Mapping[str, float] | None = None,
        patience: float = 300,
        reply_seconds: float = 7 * 86400,
        stall: int = 4,
        sandbox: Sandbox = "auto",
        redact: bool | Sequence[object] = (),
    ) -> None:
        optional: dict[str, object] = {"inputs": inputs, "checks": checks, "budget": budget}
        optional |= {"flow": flow, "steps": steps, "pick": pick, "quorum": quorum}
        spec = TeamSpec(
            name=name,
            agents=members,
            description=description,
            skills=skills,
            examples=examples,
            goal=goal,
            model=model,
            reserves=reserves,
            recruits=recruits,
            output=output,
            attempts=attempts,
            patience=patience,
            reply_seconds=reply_seconds,
            stall=stall,
            sandbox=sandbox,
            redact=redact,
            **{key: value for key, value in optional.items() if value is not None},
        )
        self.loaded = LoadedTeam(spec)

    @classmethod
    def from_loaded(cls, blueprint: LoadedTeam) -> Self:
        team = cls.__new__(cls)
        team.loaded = blueprint
        return team

    @classmethod
    def load(cls, team: str | Path, *, model: ModelChoice | None = None) -> Self:
        """The team of a team file or a template. `model` replaces every model that it names."""
        return cls.from_loaded(LoadedTeam.read(team, model))

    @property
    def name(self) -> str:
        return self.loaded.spec.name

    def mermaid(self) -> str:
        """Its flow as a Mermaid flowchart."""
        return to_mermaid(self.loaded.compile(None).charter)

    async def run(
        self,
        goal: str = "",
        *,
        on_event: EventListener | None = None,
        on_question: QuestionHandler | None = None,
        parent: Work | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Open a room for the goal and see it to its end, or until it waits for a reply.

        With `parent`, it is a child room: it spends from that work's budget and ends with it.
        """
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"run() got an unexpected keyword argument '{min(unknown)}'")
        if parent:
            child = nested.run_child_room(self.loaded, goal, options, parent)
            return cast(Result, await run_on_loop(parent.context.loop, child))
        address = HubAddress.find(options.get("hub"), options.get("token"))
        attendant = RoomFollower(on_event, on_question)
        return await start.run_team(self.loaded, goal, options, address, attendant)

    def run_sync(
        self,
        goal: str = "",
        *,
        on_event: EventListener | None = None,
        on_question: QuestionHandler | None = None,
        parent: Work | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """`run`, for code that is not async."""
        with suppress(RuntimeError):  # no loop is running here
            if parent and asyncio.get_running_loop() is parent.context.loop:
                raise SetupError(
                    "In an async function, open a child room with `await team.run(…)`."
                )
        return run_blocking(
            self.run(goal, on_event=on_event, on_question=on_question, parent=parent, **options)
        )

    def stream(
        self, goal: str = "", *, deltas: bool = False, **options: Unpack[RunOptions]
    ) -> Stream:
        """`run`, yielding each event; with `deltas`, also drafts' text as it is written."""
        return Stream(lambda listener: self.run(goal, on_event=listener, **options), deltas)

    async def resume(
        self,
        room: str,
        *,
        reply: str | None = None,
        budget: Mapping[str, float] | None = None,
        force: bool = False,
        hub: str | None = None,
        token: str | None = None,
        on_event: EventListener | None = None,
        on_question: QuestionHandler | None = None,
    ) -> Result:
        """Carry a room on, repeating no recorded model call. A finished one just gives its result.

        `reply` answers its oldest question. `budget` sets new totals. `force` goes on although the
        team has changed.
        """
        address, attendant = HubAddress.find(hub, token), RoomFollower(on_event, on_question)
        own = self.loaded
        result = await start.resume_room(
            lambda _: own, room, budget, force, reply, address, attendant
        )
        return own.with_typed_data(result)

    # A team is also an agent.

    @property
    def card(self) -> Card:
        spec = self.loaded.spec
        return Card(
            handle=handle_for(spec.name),
            name=spec.name,
            description=spec.description,
            skills=spec.skills,
            examples=spec.examples,
            kind="team",
        )

    def fingerprint(self) -> object:
        return self.loaded.compile(None).charter.source

    async def prepare(self, kit: RunResources) -> None:
        """Its own room prepares its members."""

    async def perform(self, work: Work) -> object:
        return await nested.perform_as_member(self.loaded, work)
