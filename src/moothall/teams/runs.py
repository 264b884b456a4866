"""Open a room, or take one up again, and see it to its end."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict

from pydantic_core import to_jsonable_python

from moothall.client.address import Address
from moothall.client.client import Client, Listener
from moothall.client.crew import Crew
from moothall.client.kit import Kit
from moothall.errors import Refusal, SetupError
from moothall.protocol import link
from moothall.protocol.charter import Charter
from moothall.protocol.facts import Asked, Given
from moothall.protocol.results import Result
from moothall.protocol.values import Json
from moothall.reading.inputs import File, fill_in, gather, read_inputs
from moothall.rules.decide import FINAL
from moothall.teams.blueprint import Blueprint, changed
from moothall.teams.connect import connect
from moothall.teams.lineup import Lineup
from moothall.teams.past import Past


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
    key: str
    """The same key gives the same room, which is carried on if it has not finished."""
    hub: str | None
    token: str | None


async def run(
    blueprint: Blueprint,
    goal: str,
    options: RunOptions,
    address: Address | None,
    listener: Listener | None = None,
    depth: int = 0,
) -> Result:
    blueprint = blueprint.with_budget(options.get("budget"))
    spec = blueprint.spec
    async with connect(address) as client, blueprint.kit(address) as kit:
        recalled, inherited = None, list[Given]()
        if after := options.get("after"):
            recalled, inherited = await (await Past.read(client.hub, after)).recall(client.hub)
        inputs = gather(spec.inputs, _inputs(options), inherited)
        asked = _asked(goal or fill_in(spec.goal, spec.inputs, inputs), options)
        if not asked.goal.strip():
            raise SetupError("The goal is missing. Say what you want done.")
        crew = await _muster(lineup := blueprint.line_up(inputs), kit)
        opening = await client.hub.request(
            link.Open(
                key=options.get("key") or secrets.token_hex(16),
                charter=lineup.charter.model_copy(update={"depth": depth}),
                asked=asked,
                inputs=tuple(inputs),
                recalled=recalled,
                blobs=_blobs(inputs),
            )
        )
        if opening.new:
            await client.attend(opening.room, crew, listener=listener)
        else:
            past = await Past.read(client.hub, opening.room)
            await _carry_on(client, past, link.Resume(room=opening.room), crew, listener)
        return blueprint.typed(await client.result(opening.room))


async def start(
    team: str, goal: str, options: RunOptions, address: Address, listener: Listener | None
) -> Result:
    """Run a team that is registered on the hub. Its owner does the work."""
    inputs = tuple(_inputs(options))
    request = link.Start(
        key=secrets.token_hex(16),
        team=team,
        asked=_asked(goal, options),
        inputs=inputs,
        blobs=_blobs(inputs),
    )
    async with connect(address) as client:
        room = (await client.hub.request(request)).room
        await client.attend(room, None, listener=listener)
        return await client.result(room)


async def resume(
    blueprint_for: Callable[[Charter], Blueprint],
    room: str,
    limits: Mapping[str, float] | None,
    force: bool,
    address: Address | None,
    listener: Listener | None,
) -> Result:
    async with connect(address) as client:
        past = await Past.read(client.hub, room)
        charter = past.state.charter
        # Checked here as well as at the hub: a stranger's charter must not choose a file to load.
        if past.state.asker != client.welcome.name:
            raise Refusal("forbidden", f"Only {past.state.asker}, who asked for it, can resume it.")
        if past.state.status in FINAL or charter.served:
            budget = changed(charter.budget, limits) if limits else None
            await _carry_on(client, past, link.Resume(room=room, budget=budget), None, listener)
            return await client.result(room)

        blueprint = blueprint_for(charter).with_budget(limits)
        async with blueprint.kit(address) as kit:
            crew = await _muster(lineup := blueprint.line_up(past.inputs), kit)
            budget = changed((lineup.charter if force else charter).budget, limits)
            request = link.Resume(room=room, charter=lineup.charter, budget=budget, force=force)
            await _carry_on(client, past, request, crew, listener)
        return await client.result(room)


async def _carry_on(
    client: Client, past: Past, request: link.Resume, crew: Crew | None, listener: Listener | None
) -> None:
    if past.state.status not in FINAL:
        await client.hub.request(request)
        await client.attend(request.room, crew, len(past.events), listener)


async def _muster(lineup: Lineup, kit: Kit) -> Crew:
    for member in lineup.charter.members.values():
        if member.agent and kit.address is None:
            raise SetupError(
                f"{member.agent} is an agent on a hub. Name the hub with --hub or MOOTHALL_HUB."
            )
    crew = Crew(lineup.performers, kit)
    await crew.prepare()
    return crew


def _inputs(options: RunOptions) -> list[Given]:
    return read_inputs(options.get("inputs", {}), options.get("files", ()))


def _asked(goal: str, options: RunOptions) -> Asked:
    data = to_jsonable_python(options.get("data"))
    return Asked(goal=goal, instruction=options.get("instruction", ""), data=data)


def _blobs(inputs: Sequence[Given]) -> tuple[bytes, ...]:
    return tuple(given.artifact.content for given in inputs if given.artifact)
