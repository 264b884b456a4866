"""What an asker does: open rooms, serve its own members, reply, resume and cancel."""

import json
from typing import Any

from moothall.config.inputs import fill_goal, resolve_inputs
from moothall.errors import Refusal
from moothall.hub.dispatch.dispatcher import room_address
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import require_may_run, submit_and_drive
from moothall.hub.policy import admission, enforcement, offers
from moothall.hub.privacy.redaction import with_redactions
from moothall.hub.rooms import child_rooms
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked, Given
from moothall.protocol.team.charter import Charter
from moothall.protocol.values import sha256
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.spending import Budget
from moothall.rules import commands
from moothall.rules.decide import require_seated_lease
from moothall.rules.governance import apply_policy

_UNLIMITED = 10_000
_PASSING = ("id", "blobs", "parent", "share", "traceparent", "redacted", "patterns")
"""What does not make a request another one."""


async def open_room(caller: Caller, request: requests.Open) -> requests.Opening:
    room, digest = await _room_for(caller, request)
    if room.head.seq:
        return requests.Opening(room=room.id, new=False)
    await require_may_run(caller, caller.principal.name)
    parent = (await caller.leased(request.parent))[0] if request.parent else None
    async with caller.hub.redaction.opening(request, caller.principal, room, parent) as request:
        charter = admission.admit_charter(
            request.charter, caller.principal, caller.hub.directory.agents
        )
        inputs = tuple(_inputs(caller, request))
        if request.parent:
            charter = await _as_child(caller, room, charter, request, request.parent)
        return await _open(caller, room, request, digest, charter, request.asked, inputs)


async def start(caller: Caller, request: requests.Start) -> requests.Opening:
    room, digest = await _room_for(caller, request)
    if room.head.seq:
        return requests.Opening(room=room.id, new=False)
    await require_may_run(caller, caller.principal.name)
    team = offers.find_addressee(request, caller.principal, caller.hub)
    async with caller.hub.redaction.opening(request, caller.principal, room, team) as request:
        offer = offers.offer_for(request, team, caller.principal, caller.hub)
        # Which inputs are hidden is for the team to say.
        given = [i.model_copy(update={"hidden": False}) for i in _inputs(caller, request)]
        inputs = tuple(resolve_inputs(offer.inputs, given))
        charter = offer.charter.for_inputs({given.name for given in inputs})
        defaults = {name for name, wanted in offer.inputs.items() if wanted.default is not None}
        own = {each.name for each in given} | ({each.name for each in inputs} - defaults)
        charter = charter.with_supplier(caller.principal.name, own)
        goal = request.asked.goal or fill_goal(offer.goal, offer.inputs, inputs)
        asked = request.asked.model_copy(update={"goal": goal})
        return await _open(caller, room, request, digest, charter, asked, inputs)


async def _open(
    caller: Caller,
    room: LiveRoom,
    request: requests.Open | requests.Start,
    digest: str,
    charter: Charter,
    asked: Asked,
    inputs: tuple[Given, ...],
) -> requests.Opening:
    by, room.traceparent = caller.principal.name, request.traceparent
    charter = enforcement.enforce_policy(charter, by, caller.hub.directory)
    host = None
    if isinstance(request, requests.Open) and not request.parent:
        await caller.hub.presence.enter(caller.worker)
        host = caller.worker.holder
    opening = commands.Open(by, digest, charter, asked, inputs, request.recalled, host)
    return requests.Opening(
        room=room.id, new=await submit_and_drive(caller, room, opening, request.blobs)
    )


async def resume(caller: Caller, request: requests.Resume) -> None:
    room, _ = await caller.visit(request.room)
    state, directory, by = room.state, caller.hub.directory, caller.principal
    overrules = by.role == "admin"
    if not (overrules and state.pause) or request.charter or request.budget:
        _require_asker(caller, room)
    if state.charter.is_registered_team and (request.charter or request.budget):
        raise Refusal("forbidden", "Only its owner can change this team or its budget.")
    await require_may_run(caller, state.askers[0])

    charter, limits, amended = request.charter, request.budget, None
    if limits and not (request.force or request.parent) and limits != state.charter.budget:
        enforcement.require_within_ceiling(limits, directory)
    if charter:
        charter = admission.admit_charter(charter, by, directory.agents)
        charter = charter.model_copy(update={"parent": state.charter.parent})
        charter = with_redactions(charter, state.charter.redact if charter.parent else ())
        charter = enforcement.enforce_policy(charter, by.name, directory)
    if (
        state.charter.permits.digest != apply_policy.policy_digest(directory.oversight.policy)
        and not state.erased
    ):
        enforcement.require_allowed_members(state.charter, directory)
        amended = enforcement.add_policy(state.charter, state.asker, directory)
    if lineage := state.charter.parent:
        under = request.parent
        if under is None or (under.room, under.work) != (lineage.room, lineage.work):
            raise Refusal("forbidden", f"This is a child room. Resume its parent, {lineage.room}.")
        limits = await _reserve(caller, room, under, limits or state.charter.budget)
    if limits or not (charter and charter.source != state.charter.source):
        limits = limits or state.charter.budget
        limits = limits.model_copy(update=directory.oversight.policy.budget.exceeded_by(limits))
    # A child room goes with the work above it, whose earlier holder has been fenced out.
    gone = None if lineage else await caller.hub.presence.dead_processes(state)
    command = commands.Resume(
        by.name, charter, limits, request.force, amended, overrules, gone, request.since
    )
    await submit_and_drive(caller, room, command)


async def reply(caller: Caller, request: requests.Reply) -> None:
    room = await _own_room(caller, request.room)
    await require_may_run(caller, room.state.askers[0])
    command = commands.Reply(
        caller.principal.name, request.question, request.text, request.metadata
    )
    await submit_and_drive(caller, room, command)


async def host(caller: Caller, request: requests.Host) -> None:
    room = await _own_room(caller, request.room)
    hub = caller.hub
    await hub.presence.enter(caller.worker)
    if room.state.status == "running":
        hub.dispatcher.drive(room)
        hub.dispatcher.serve(
            caller.worker, room_address(room.id), 0 if request.stop else _UNLIMITED
        )


async def claim(caller: Caller, request: requests.Claim) -> bool:
    room, presence = await _own_room(caller, request.room), caller.hub.presence
    await presence.enter(caller.worker)
    gone = await presence.dead_processes(room.state)
    await room.submit(commands.ClaimHosting(caller.principal.name, caller.worker.holder, gone))
    return room.state.host == caller.worker.holder


async def is_hosted(caller: Caller, request: requests.IsHosted) -> bool:
    state = (await _own_room(caller, request.room)).state
    return await caller.hub.presence.is_hosted(state)


async def cancel(caller: Caller, request: requests.Cancel) -> None:
    room, _ = await caller.visit(request.room)
    if caller.principal.role != "admin":
        _require_asker(caller, room)
    await room.submit(commands.Cancel(caller.principal.name))
    await caller.hub.child_rooms.sync(room)


async def _room_for(
    caller: Caller, request: requests.Open | requests.Start
) -> tuple[LiveRoom, str]:
    """The room that this owner's key names, and the digest of the request."""
    # Without defaults and the flow's stock wording, so that a key still holds after an upgrade.
    passing: dict[str, Any] = dict.fromkeys(_PASSING, True)
    asked = request.model_dump(exclude=passing | {"charter": {"flow"}}, exclude_defaults=True)
    digest = sha256(json.dumps(asked, sort_keys=True).encode())
    room = caller.hub.room(requests.room_id_for(caller.principal.name, request.key))
    await room.catch_up()
    if room.head.seq and room.state.erased:
        raise Refusal("conflict", "The room that this key opened has been erased. Use a new key.")
    if room.head.seq and room.state.request != digest:
        raise Refusal("conflict", "That key already opened a different room. Use a new key.")
    if request.recalled and request.recalled.room and not room.head.seq:
        await _require_earlier(caller, request.recalled.room)
    return room, digest


async def _require_earlier(caller: Caller, name: str) -> None:
    """An open follow-up holds up a room's erasure, so no stranger may claim to be one."""
    await caller.visit(name)
    if await caller.hub.logs.erasures.is_erased(name):
        raise Refusal("stale", f"Room {name} has been erased, so nothing can follow up on it.")


def _inputs(caller: Caller, request: requests.Open | requests.Start) -> list[Given]:
    named = (given.artifact for given in request.inputs if given.artifact)
    files = iter(caller.attach_contents(named, request.blobs))
    return [
        i.model_copy(update={"artifact": next(files)}) if i.artifact else i for i in request.inputs
    ]


async def _as_child(
    caller: Caller, room: LiveRoom, charter: Charter, request: requests.Open, under: Lease
) -> Charter:
    parent, lease = await caller.leased(under)
    job = require_seated_lease(parent.state, commands.LeaseCommand(*lease))
    child = charter.model_copy(update={"parent": child_rooms.lineage_for(parent, job)})
    child_rooms.require_no_cycle(child, request.asked, caller.hub.limits)
    limits = await _reserve(caller, room, under, charter.budget, request.share)
    return child.model_copy(update={"budget": limits})


async def _reserve(
    caller: Caller, child: LiveRoom, under: Lease, wanted: Budget, share: float = 1
) -> Budget:
    """Enter the child in its parent's log, with as much of the budget as that can spare."""
    parent, lease = await caller.leased(under)
    await caller.hub.child_rooms.charge_for(parent, under.work)
    await parent.submit(commands.SpawnChild(*lease, child.id, wanted, share))
    return parent.state.children[child.id].budget


async def _own_room(caller: Caller, room_id: str) -> LiveRoom:
    room, _ = await caller.visit(room_id)
    _require_asker(caller, room)
    return room


def _require_asker(caller: Caller, room: LiveRoom) -> None:
    if room.state.asker != caller.principal.name:
        raise Refusal(
            "forbidden", f"Only {room.state.asker}, who asked for this room, may do that."
        )
