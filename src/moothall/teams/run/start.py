"""Open a room, or take one up again, and see it to its end."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import NamedTuple, TypedDict

from pydantic_core import to_jsonable_python

from moothall.checks.stock_validator import StockValidator
from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.follower import RoomFollower
from moothall.client.room_log import RoomLog
from moothall.config.inputs import InputFile, fill_goal, read_inputs, resolve_inputs
from moothall.errors import Refusal, SetupError
from moothall.formats.documents.extract import preload_documents
from moothall.privacy.detection.kinds import CUSTOM_PATTERNS
from moothall.privacy.vault import custom_patterns
from moothall.protocol import requests
from moothall.protocol.log.facts import FINAL_ENDINGS, Asked, Given, Recalled
from moothall.protocol.team.charter import Charter
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.views.brief import Lease
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Artifact
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import FALLBACK_VALIDATOR, Worker
from moothall.teams.run.connect import connect
from moothall.teams.spec.compiler import CompiledTeam
from moothall.teams.spec.loaded import LoadedTeam, override_budget
from moothall.telemetry import traces


class RunOptions(TypedDict, total=False):
    inputs: Mapping[str, InputFile]
    """By name. A string is text; a path or an Artifact is a file."""
    files: Iterable[InputFile]
    """Further files, images and folders, as paths or Artifacts."""
    instruction: str
    """How to answer, as distinct from what."""
    data: Json
    metadata: JsonObject
    """For agents' code, as `work.metadata`."""
    budget: Mapping[str, float]
    """Limits that replace the team's for this room."""
    after: str | None
    """A room to follow up on. Its conversation, inputs and delivered files carry over."""
    key: str
    """The same key gives the same room, which is carried on if it has not finished."""
    hub: str | None
    token: str | None


class ParentWork(NamedTuple):
    lease: Lease
    share: float


async def run_team(
    blueprint: LoadedTeam,
    goal: str,
    options: RunOptions,
    address: HubAddress | None,
    attendant: RoomFollower,
) -> Result:
    async with connect(address) as client:
        return await run_team_on(client, blueprint, goal, options, address, attendant)


async def run_team_on(
    client: Client,
    blueprint: LoadedTeam,
    goal: str,
    options: RunOptions,
    address: HubAddress | None,
    attendant: RoomFollower,
    parent: ParentWork | None = None,
    *,
    copy_of: str | None = None,
) -> Result:
    """A room that holds a `copy_of` another is erased with that one, as a follow-up is."""
    blueprint = blueprint.with_budget(options.get("budget"))
    spec, lease = blueprint.spec, parent.lease if parent else None
    async with blueprint.build_resources(address) as kit:
        recalled = Recalled(room=copy_of, messages=()) if copy_of else None
        inherited: list[Given] = []
        if after := options.get("after"):
            recalled, inherited = await (await RoomLog.read(client.hub, after)).recall(client.hub)
        inputs = resolve_inputs(spec.inputs, load_inputs(options), inherited)
        asked = _asked(goal or fill_goal(spec.goal, spec.inputs, inputs), options)
        if not asked.goal.strip():
            raise SetupError("The goal is missing. Say what you want done.")
        await _parse_documents(inputs)
        crew = await build_worker(lineup := blueprint.compile(inputs), kit)
        opening = await client.hub.request(
            requests.Open(
                key=options.get("key") or secrets.token_hex(16),
                charter=lineup.charter,
                asked=asked,
                inputs=tuple(inputs),
                recalled=recalled,
                parent=lease,
                share=parent.share if parent else 1,
                blobs=_blobs(inputs),
                traceparent=traces.traceparent(),
                patterns=custom_patterns(spec.redact),
            )
        )
        again = requests.Resume(
            room=opening.room, parent=lease, budget=spec.budget if lease else None
        )
        if opening.new or not options.get("key"):  # a broken link sends the request twice
            onward = again if parent else None
            result = await attendant.see_through(client, again.room, crew, 0, onward)
        else:
            past = await RoomLog.read(client.hub, opening.room)
            result = await attendant.carry_on(client, past, again, crew)
        return blueprint.with_typed_data(result)


async def run_hub_team(
    team: str, goal: str, options: RunOptions, address: HubAddress, attendant: RoomFollower
) -> Result:
    """Run a team that is registered on the hub. Its owner does the work."""
    inputs = tuple(load_inputs(options))
    request = requests.Start(
        key=secrets.token_hex(16),
        team=team,
        asked=_asked(goal, options),
        inputs=inputs,
        blobs=_blobs(inputs),
        traceparent=traces.traceparent(),
    )
    async with connect(address) as client:
        room = (await client.hub.request(request)).room
        return await attendant.see_through(client, room, None)


async def resume_room(
    blueprint_for: Callable[[Charter], LoadedTeam],
    room: str,
    limits: Mapping[str, float] | None,
    force: bool,
    reply: str | None,
    address: HubAddress | None,
    attendant: RoomFollower,
) -> Result:
    """A reply is recorded first, so it is kept even if the room cannot be carried on from here."""
    async with connect(address) as client:
        past = await RoomLog.read(client.hub, room)
        state, charter = past.state, past.state.charter
        is_ours = state.asker == client.welcome.name
        if state.erased:
            raise SetupError(f"Room {room} has been erased. Start a new one.")
        # Checked here as well as at the hub: a stranger's charter must not choose a file to load.
        if not (is_ours or (state.pause and reply is None)):
            raise Refusal("forbidden", f"Only {state.asker}, who asked for it, can resume it.")
        if charter.parent and state.status not in FINAL_ENDINGS:
            raise SetupError(f"This is a child room. Go to its parent, {charter.parent.room}.")

        charter = await client.hub.restorer_for(room).restore(charter)
        if reply and CUSTOM_PATTERNS in charter.redact and not charter.is_registered_team:
            await client.hub.remember_patterns(room, blueprint_for(charter).spec.redact)
        if reply is not None:
            await _reply(client, past, reply)

        budget = override_budget(charter.budget, limits) if limits else None
        as_it_is = requests.Resume(room=room, budget=budget)
        # The team is not even loaded while its own process is there to do the work.
        if is_ours and not force and await client.hub.request(requests.IsHosted(room=room)):
            if result := await attendant.follow(client, past, as_it_is):
                return result
            past = await RoomLog.read(client.hub, room)
            state = past.state
            if state.status != "running":  # another follower was quicker
                return await client.result(room)

        blueprint = None
        if is_ours and not (state.status in FINAL_ENDINGS or charter.is_registered_team):
            try:
                blueprint = blueprint_for(charter)
            except SetupError:
                if not state.pause:  # a pause can be lifted without the team
                    raise
        if blueprint is None:
            return await attendant.carry_on(client, past, as_it_is, None)
        async with (blueprint := blueprint.with_budget(limits)).build_resources(address) as kit:
            inputs = await past.fetch_inputs(client.hub)
            await _parse_documents(inputs)
            crew = await build_worker(lineup := blueprint.compile(inputs), kit)
            budget = override_budget((lineup.charter if force else charter).budget, limits)
            request = requests.Resume(
                room=room,
                charter=lineup.charter,
                budget=budget,
                force=force,
                patterns=custom_patterns(kit.redact),
            )
            return await attendant.carry_on(client, past, request, crew)


async def _reply(client: Client, past: RoomLog, text: str) -> None:
    room, state = past.events[0].room, past.state
    if state.status in FINAL_ENDINGS or not state.open_questions:
        raise SetupError(f"Room {room} is {state.status}, and has no question to reply to.")
    number = state.open_questions[0].question
    await client.hub.request(requests.Reply(room=room, question=number, text=text))


async def build_worker(lineup: CompiledTeam, kit: RunResources) -> Worker:
    for member in lineup.charter.members.values():
        if member.agent and kit.address is None:
            raise SetupError(
                f"{member.agent} is an agent on a hub. Name the hub with --hub or MOOTHALL_HUB."
            )
    crew = Worker({**lineup.executors, FALLBACK_VALIDATOR: StockValidator()}, kit)
    await crew.prepare()
    return crew


def list_files(options: RunOptions) -> list[InputFile]:
    files = options.get("files", ())
    return [files] if isinstance(files, str | PathLike | Artifact) else list(files)


def load_inputs(options: RunOptions) -> list[Given]:
    return read_inputs(options.get("inputs", {}), list_files(options))


async def _parse_documents(inputs: Sequence[Given]) -> None:
    """Parse documents in a thread, or compiling the team would parse them on the event loop."""
    await preload_documents(given.artifact for given in inputs if given.artifact and given.as_text)


def _asked(goal: str, options: RunOptions) -> Asked:
    data, metadata = to_jsonable_python([options.get("data"), options.get("metadata", {})])
    return Asked(
        goal=goal, instruction=options.get("instruction", ""), data=data, metadata=metadata
    )


def _blobs(inputs: Sequence[Given]) -> tuple[bytes, ...]:
    return tuple(given.artifact.content for given in inputs if given.artifact)
