"""Open a room for a goal, do the team's work in it, and return its result."""

import secrets
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from moothall.checks.stock_validator import StockValidator
from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.follow_up import as_follow_up
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.client.room_log import RoomLog
from moothall.config.inputs import fill_goal, resolve_inputs
from moothall.errors import SetupError
from moothall.formats.documents.extract import preload_documents
from moothall.privacy.vault import custom_patterns
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked, Given, Recalled
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Result
from moothall.runtime.context import WorkContext
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import FALLBACK_VALIDATOR, Worker
from moothall.teams.run.certified import as_certified
from moothall.teams.run.connect import connect
from moothall.teams.run.options import RunOptions, load_inputs
from moothall.teams.run.workspace import open_workspace
from moothall.teams.spec.loaded import LoadedTeam
from moothall.telemetry import traces
from moothall.threads import gather_or_cancel, run_in_thread


class ParentWork(NamedTuple):
    """The work that opens a child room."""

    context: WorkContext
    share: float
    """How much of that work's remaining budget the child room may reserve."""


async def run_team(
    team: LoadedTeam,
    goal: str,
    options: RunOptions,
    address: HubAddress | None,
    callbacks: RoomCallbacks,
) -> Result:
    """Run a team on the hub at `address`, or else on a hub in this process."""
    async with connect(address) as client:
        return await run_team_on(client, team, goal, options, address, callbacks)


async def run_team_on(
    client: Client,
    team: LoadedTeam,
    goal: str,
    options: RunOptions,
    address: HubAddress | None,
    callbacks: RoomCallbacks,
    parent: ParentWork | None = None,
    *,
    recalled: Recalled | None = None,
) -> Result:
    """Run a team over a client that is already connected to `address`.

    `recalled` is the conversation so far, unless the options name a room to follow up on. If it
    names a room, erasing that one erases this one too.
    """
    team = team.with_budget(options.get("budget"))
    spec = team.spec
    async with AsyncExitStack() as stack:
        version = "" if parent else await stack.enter_async_context(as_certified(client.hub, team))
        earlier = None
        inherited: list[Given] = []
        if earlier_room := options.get("after"):
            earlier = await RoomLog.read(client.hub, earlier_room)
            recalled, inherited = await earlier.recall(client.hub)
        inputs = resolve_inputs(spec.inputs, load_inputs(options), inherited)
        asked = _build_asked(goal or fill_goal(spec.goal, spec.inputs, inputs), options)
        if not asked.goal.strip():
            raise SetupError("The goal is missing. Say what you want done.")

        opening = open_workspace(client, options, earlier, parent.context if parent else None)
        workspace = await stack.enter_async_context(opening)
        resources = await stack.enter_async_context(team.build_resources(address))
        resources.project = workspace.project
        resources.has_workspace = workspace.snapshot is not None
        if workspace.snapshot:
            team = team.with_workspace_budget()
        charter, worker = await prepare_team(team, inputs, resources)
        request = requests.Open(
            key=options.get("key") or secrets.token_hex(16),
            charter=charter.model_copy(update={"version": version}),
            asked=asked,
            inputs=tuple(inputs),
            recalled=recalled,
            workspace=workspace.snapshot,
            project=None if spec.redact else workspace.project_name,
            parent=parent.context.lease if parent else None,
            share=parent.share if parent else 1,
            blobs=_file_contents(inputs),
            traceparent=traces.traceparent(),
            patterns=custom_patterns(spec.redact),
        )
        room = await RoomHandle.open(client, request, callbacks)
        if workspace.repository:
            resources.snapshots.add(room.id, workspace.repository)
            first_copy = run_in_thread(workspace.repository.prepare_copy)
            await gather_or_cancel([first_copy, workspace.upload(client.hub, room.id)])
        # Under a random key, a room is "not new" only because a broken link sent the request twice.
        if options.get("key") and not room.is_new:
            await room.resume(await room.read_log(), requests.Resume(room=room.id, version=version))
        return team.with_typed_data(await room.follow(worker, through_pauses=True))


async def run_hub_team(
    handle: str, goal: str, options: RunOptions, address: HubAddress, callbacks: RoomCallbacks
) -> Result:
    """Run a team that is registered on the hub. Its owner's process does the work."""
    inputs = load_inputs(options)
    async with connect(address) as client, AsyncExitStack() as stack:
        after = options.get("after")
        earlier = await RoomLog.read(client.hub, after) if after else None
        workspace = await stack.enter_async_context(open_workspace(client, options, earlier))
        request = requests.Start(
            key=secrets.token_hex(16),
            team=handle,
            asked=_build_asked(goal, options),
            inputs=tuple(inputs),
            workspace=workspace.snapshot,
            project=workspace.project_name if workspace.snapshot else None,
            blobs=_file_contents(inputs),
            traceparent=traces.traceparent(),
        )
        if earlier:
            request = await as_follow_up(client.hub, request, earlier)
        room = await RoomHandle.open(client, request, callbacks)
        await workspace.upload(client.hub, room.id)
        return await room.follow()


async def prepare_team(
    team: LoadedTeam, inputs: Sequence[Given], resources: RunResources
) -> tuple[Charter, Worker]:
    """Return the charter for the hub, and a worker that is ready to do the members' work here.

    Raise a SetupError if a member or a check could not run.
    """
    # Compiling reads the inputs' text, and would otherwise parse documents on the event loop.
    await preload_documents(given.artifact for given in inputs if given.artifact and given.as_text)
    compiled = team.compile(inputs)
    for member in compiled.charter.members.values():
        if member.agent and resources.address is None:
            raise SetupError(
                f"{member.agent} is an agent on a hub. Name the hub with --hub or MOOTHALL_HUB."
            )
    worker = Worker({**compiled.executors, FALLBACK_VALIDATOR: StockValidator()}, resources)
    await worker.prepare()
    return compiled.charter, worker


def _build_asked(goal: str, options: RunOptions) -> Asked:
    return Asked(
        goal=goal,
        instruction=options.get("instruction", ""),
        data=to_jsonable_python(options.get("data")),
        metadata=to_jsonable_python(options.get("metadata", {})),
    )


def _file_contents(inputs: Sequence[Given]) -> tuple[bytes, ...]:
    return tuple(given.artifact.content for given in inputs if given.artifact)
