"""Open a room: under the asker's own charter (`open`), or for a registered team (`start`).

The room's id follows from the asker and the request's key. So a request that is sent again finds
its room, and is told from another request with the same key by its digest.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from moothall.config.inputs import fill_goal, resolve_inputs
from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import require_may_run, reserve_budget, submit_and_drive
from moothall.hub.handlers.registry import PARTICIPANTS, handles
from moothall.hub.policy import admission, certified, enforcement, offers
from moothall.hub.rooms import child_rooms
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.facts import Given
from moothall.protocol.values import sha256
from moothall.rules import commands

_NOT_IN_DIGEST: dict[str, Any] = {
    # A repeat of a request may differ in these.
    **dict.fromkeys(
        ("id", "blobs", "parent", "share", "traceparent", "redacted", "patterns"), True
    ),
    "project": True,
    # Left out, as defaults are, so that a key still holds after an upgrade rewords a stock flow.
    "charter": {"flow", "version"},
}


@handles(requests.Open, PARTICIPANTS)
@handles(requests.Start, PARTICIPANTS)
async def open_room(caller: Caller, request: requests.Open | requests.Start) -> requests.Opening:
    hub = caller.hub
    asker = caller.principal
    digest = digest_of_request(request)
    room = await hub.rooms.load(requests.room_id_for(asker.name, request.key))
    if room.exists:
        require_same_request(room, digest)
        return requests.Opening(room=room.id, new=False)
    if request.recalled and request.recalled.room:
        await _require_may_follow_up(caller, request.recalled.room)
    await require_may_run(caller, asker.name)

    parent: LiveRoom | None = None
    team: Registered | None = None
    if isinstance(request, requests.Start):
        only_faces_checks = request.own_draft and not request.team
        team = None if only_faces_checks else await find_team(caller, request.team)
    elif request.parent:
        parent, _ = await caller.leased_room(request.parent)

    async with hub.redaction.redact_opening(request, asker, room, parent or team) as request:
        if isinstance(request, requests.Start):
            command = _for_registered_team(caller, request, digest, team)
        else:
            command = await _for_own_team(caller, request, digest, room)
        charter = enforcement.enforce_policy(command.charter, asker.name, hub.directory)
        if command.host:
            await hub.presence.enter(caller.worker)
        room.traceparent = request.traceparent
        command = replace(
            command, charter=charter, workspace=request.workspace, project=request.project
        )
        charter = await certified.certified_charter(room.id, command, asker, hub.directory)
        command = replace(command, charter=charter)
        is_new = await submit_and_drive(caller, room, command, request.blobs)
    return requests.Opening(room=room.id, new=is_new)


def digest_of_request(request: requests.Request[requests.Opening]) -> str:
    fields = request.model_dump(exclude=_NOT_IN_DIGEST, exclude_defaults=True)
    return sha256(json.dumps(fields, sort_keys=True).encode())


def require_same_request(room: LiveRoom, digest: str) -> None:
    if room.state.erased:
        raise Refusal("conflict", "The room that this key opened has been erased. Use a new key.")
    if room.state.request != digest:
        why = "That key already opened a different room, with another goal, team or files."
        raise Refusal("conflict", f"{why} Use a new key.")


async def find_team(caller: Caller, name: str | None) -> Registered:
    """Return the team or agent that the caller may ask by this name, or else the hub's lead."""
    hub = caller.hub
    if name and ":" in name and hub.find_unlisted_team:
        return await hub.find_unlisted_team(name, caller.principal)
    agents = hub.directory.agents
    asker = caller.principal.name
    team = admission.find_agent(agents, name, asker) if name else admission.find_lead(agents)
    if hub.directory.is_locked_out(team.owner):
        cause = f"{team.card.handle} cannot work, since {team.owner} has no valid token"
        raise Refusal("forbidden", f"{cause}. An admin can issue one.")
    return team


async def _require_may_follow_up(caller: Caller, earlier: str) -> None:
    # An open follow-up holds up a room's erasure, so no stranger may claim to be one.
    await caller.visible_room(earlier)
    if await caller.hub.logs.erasures.is_erased(earlier):
        raise Refusal("stale", f"Room {earlier} has been erased, so nothing can follow up on it.")


async def _for_own_team(
    caller: Caller, request: requests.Open, digest: str, room: LiveRoom
) -> commands.Open:
    """Return the command that opens the room, and enter a child room in its parent's log."""
    asker = caller.principal
    charter = admission.admit_charter(request.charter, asker, caller.hub.directory.agents)
    inputs = tuple(_with_contents(caller, request.inputs, request.blobs))
    if request.parent:
        parent, claim = await caller.leased_room(request.parent)
        lineage = child_rooms.lineage_for(parent, claim.require_seated(parent))
        charter = charter.model_copy(update={"parent": lineage})
        child_rooms.require_no_cycle(charter, request.asked, caller.hub.limits)
        budget = await reserve_budget(caller, room, request.parent, charter.budget, request.share)
        charter = charter.model_copy(update={"budget": budget})
    # A child room needs no host: it goes with the work above it.
    host = None if request.parent else caller.worker.holder
    return commands.Open(asker.name, digest, charter, request.asked, inputs, request.recalled, host)


def _for_registered_team(
    caller: Caller, request: requests.Start, digest: str, team: Registered | None
) -> commands.Open:
    """Return the command that opens the room, with the team's defaults for inputs and goal."""
    hub = caller.hub
    asker = caller.principal
    offer = offers.offer_for(request, team, asker, hub.directory.agents, hub.default_checks)
    # Which inputs are hidden is for the team to say.
    own = _with_contents(caller, request.inputs, request.blobs)
    given = [each.model_copy(update={"hidden": False}) for each in own]
    secrets = {name for name, wanted in offer.inputs.items() if wanted.hidden}
    earlier = _with_contents(caller, request.inherited, request.blobs)
    inherited = [each for each in earlier if each.name in secrets or not each.hidden]
    inputs = tuple(resolve_inputs(offer.inputs, given, inherited))

    names = {each.name for each in inputs}
    with_defaults = {name for name, wanted in offer.inputs.items() if wanted.default is not None}
    from_asker = {each.name for each in (*given, *inherited)} | (names - with_defaults)
    charter = offer.charter.for_inputs(names).with_supplier(asker.name, from_asker)
    goal = request.asked.goal or fill_goal(offer.goal, offer.inputs, inputs)
    asked = request.asked.model_copy(update={"goal": goal})
    return commands.Open(asker.name, digest, charter, asked, inputs, request.recalled, None)


def _with_contents(caller: Caller, inputs: Sequence[Given], blobs: Sequence[bytes]) -> list[Given]:
    named = (given.artifact for given in inputs if given.artifact)
    files = iter(caller.attach_contents(named, blobs))
    return [
        given.model_copy(update={"artifact": next(files)}) if given.artifact else given
        for given in inputs
    ]
