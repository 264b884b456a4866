"""`Team`: define a team in Python or load its file, then run it on a goal."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self, Unpack, cast

from pydantic import ValidationInfo

from moothall.client.address import HubAddress
from moothall.client.room import EventListener, QuestionHandler, RoomCallbacks
from moothall.config.paths import base_folder
from moothall.config.problems import as_setup_error
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.models.spec import ModelChoice
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.team.charter import Origin
from moothall.protocol.views.results import Result
from moothall.rules.flow.diagram import to_mermaid
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.sandbox.isolation import Sandbox
from moothall.teams.catalogue import find_team_file, is_template, reference_to
from moothall.teams.run.branch import branch_room
from moothall.teams.run.nested import perform_as_member, run_child_room
from moothall.teams.run.options import RunOptions
from moothall.teams.run.resume import resume_room
from moothall.teams.run.start import run_team
from moothall.teams.run.stream import Stream
from moothall.teams.spec.loaded import LoadedTeam, parse_models
from moothall.teams.spec.members import SubTeam
from moothall.teams.spec.team_spec import TeamSpec
from moothall.threads import run_blocking, run_on_loop


class Team:
    """Agents, a flow and the checks that an answer must pass.

    The options are the keys of a team file, where `members` is called `agents`. With `checks` left
    out, a judge compares drafts with the goal. Only `checks=[]` delivers an answer unchecked.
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
        min_score: float = 0,
        budget: Mapping[str, float] | None = None,
        patience: float = 300,
        reply_seconds: float = 7 * 86400,
        stall: int = 4,
        sandbox: Sandbox = "auto",
        redact: bool | Sequence[object] = (),
    ) -> None:
        # TeamSpec validates and documents each of these. None stands for its default there.
        options = {key: value for key, value in locals().items() if value is not None}
        del options["self"]
        options["agents"] = options.pop("members", None)
        with as_setup_error():
            self.loaded = team_from_options(options)

    @classmethod
    def from_loaded(cls, loaded: LoadedTeam) -> Self:
        team = cls.__new__(cls)
        team.loaded = loaded
        return team

    @classmethod
    def load(cls, team: str | Path, *, model: ModelChoice | None = None) -> Self:
        """Load a team file, or a template by name. `model` replaces every model that it names."""
        return cls.from_loaded(load_team_file(team, model))

    @property
    def name(self) -> str:
        """The team's name, from which its handle on a hub is made."""
        return self.loaded.spec.name

    def mermaid(self) -> str:
        """Return the team's flow as a Mermaid flowchart."""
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
        """Open a room for the goal, and return its result once it ends or waits for a person.

        `on_event` gets each event as it happens. `on_question` gets each question to you, and
        returns the reply, or None to leave the room waiting. With `parent`, the room is a child
        room, which spends from that work's budget and ends with it.
        """
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"run() got an unexpected keyword argument '{min(unknown)}'")
        if parent:
            child = run_child_room(self.loaded, goal, options, parent)
            return cast(Result, await run_on_loop(parent.context.loop, child))
        address = HubAddress.find(options.get("hub"), options.get("token"))
        callbacks = RoomCallbacks(on_event, on_question)
        return await run_team(self.loaded, goal, options, address, callbacks)

    def run_sync(
        self,
        goal: str = "",
        *,
        on_event: EventListener | None = None,
        on_question: QuestionHandler | None = None,
        parent: Work | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Do what `run` does, and block until it returns."""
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
        """Run the team as a stream of events. `deltas` adds drafts' text as it is written."""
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
        """Resume a room from its log, and return its result. No recorded model call is repeated.

        `reply` answers the room's oldest question. `budget` sets new totals. `force` resumes it
        although the team has changed. A room that has ended for good only gives its result.
        """
        result = await resume_room(
            lambda _: self.loaded,
            room,
            HubAddress.find(hub, token),
            RoomCallbacks(on_event, on_question),
            reply=reply,
            limits=budget,
            force=force,
        )
        return self.loaded.with_typed_data(result)

    async def branch(
        self,
        room: str,
        *,
        at: int | None = None,
        guidance: str = "",
        model: ModelChoice | None = None,
        budget: Mapping[str, float] | None = None,
        force: bool = False,
        hub: str | None = None,
        token: str | None = None,
        on_event: EventListener | None = None,
        on_question: QuestionHandler | None = None,
    ) -> Result:
        """Run a new room that goes on from event number `at` of this one, and return its result.

        By default it starts just before the last draft. No model call or use of a tool up
        to there is repeated. `model` replaces every model that the team names.
        """
        override = parse_models(model) or self.loaded.model_override
        team = replace(self.loaded, model_override=override)
        result = await branch_room(
            lambda _: team,
            room,
            HubAddress.find(hub, token),
            RoomCallbacks(on_event, on_question),
            at=at,
            guidance=guidance,
            hub_model=model if isinstance(model, str) else "",
            limits=budget,
            force=force,
        )
        return team.with_typed_data(result)

    # These make a team an agent, so that it can be a member of another or join a hub.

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

    async def prepare(self, resources: RunResources) -> None:
        """Do nothing: the members are prepared when the team's own room opens."""

    async def perform(self, work: Work) -> object:
        return await perform_as_member(self.loaded, work)


def team_from_options(options: Mapping[str, Any]) -> LoadedTeam:
    """Return the team with a team file's keys. Raise a ValidationError if it is none."""
    spec = TeamSpec.model_validate(options, context={"parse_sub_team": _parse_sub_team})
    return LoadedTeam(spec, run_as_member=perform_as_member)


def load_team_file(
    team: str | Path, model: ModelChoice | None, within: tuple[Path, ...] = ()
) -> LoadedTeam:
    """Load a team file or a template. `within` are the files that have this team as a member."""
    path = find_team_file(team)
    if path.resolve() in within:
        raise SetupError(f"{path} has itself as a member. Remove the `team:` that leads back.")
    file = YamlFile(path)
    assert isinstance(file.data, dict)
    file.data.setdefault("name", path.stem)
    within = (*within, path.resolve())
    return LoadedTeam(
        spec=file.validate_as(TeamSpec, within=within, parse_sub_team=_parse_sub_team),
        file_text=None if is_template(path) else file.text,
        origin=Origin(team=reference_to(path), model=model if isinstance(model, str) else None),
        model_override=parse_models(model),
        run_as_member=perform_as_member,
    )


def _parse_sub_team(name: str, entry: Mapping[str, Any], info: ValidationInfo) -> Team:
    """Build a member that is a team: written out in place, or named by its file or template."""
    if "agents" in entry:
        spec = TeamSpec.model_validate({"name": name, **entry}, context=info.context)
        return Team.from_loaded(LoadedTeam(spec, run_as_member=perform_as_member))
    reference = str(SubTeam.model_validate(entry).team)
    beside = base_folder(info) / reference
    within = (info.context or {}).get("within", ())
    return Team.from_loaded(load_team_file(beside if beside.exists() else reference, None, within))
