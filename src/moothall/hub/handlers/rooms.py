"""Handle what an asker does with an open room: host its own members, reply, resume and cancel."""

from moothall.errors import Refusal
from moothall.hub.dispatch.work import room_address
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import require_may_run, reserve_budget, submit_and_drive
from moothall.hub.handlers.registry import PARTICIPANTS, Route, handles
from moothall.hub.policy import admission, enforcement
from moothall.hub.privacy.redaction import with_redactions
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.protocol.work.spending import Budget
from moothall.rules import commands
from moothall.rules.governance import apply_policy
from moothall.rules.state.room import Room

_HOST_CAPACITY = 10_000
"""In effect no limit: an asker's process takes all of its own members' work."""


@handles(requests.Host, PARTICIPANTS)
async def host(caller: Caller, request: requests.Host) -> None:
    room = await _own_room(caller, request.room)
    hub = caller.hub
    await hub.presence.enter(caller.worker)
    await hub.follower.drive_if_own(room)
    if hub.dispatcher.is_driving(room.id):
        capacity = 0 if request.stop else _HOST_CAPACITY
        hub.dispatcher.serve(caller.worker, room_address(room.id), capacity)


@handles(requests.Claim, PARTICIPANTS)
async def claim(caller: Caller, request: requests.Claim) -> bool:
    room = await _own_room(caller, request.room)
    await caller.hub.presence.enter(caller.worker)
    dead = await caller.hub.presence.dead_processes(room.state)
    await room.submit(commands.ClaimHosting(caller.principal.name, caller.worker.holder, dead))
    return room.state.host == caller.worker.holder


@handles(requests.IsHosted, PARTICIPANTS)
async def is_hosted(caller: Caller, request: requests.IsHosted) -> bool:
    room = await _own_room(caller, request.room)
    return await caller.hub.presence.is_hosted(room.state)


@handles(requests.Upload, PARTICIPANTS)
async def upload(caller: Caller, request: requests.Upload) -> None:
    room = await _own_room(caller, request.room)
    [part] = caller.attach_contents([request.part], request.blobs)
    await room.submit(commands.Upload(caller.principal.name, part), request.blobs)


@handles(requests.Reply, PARTICIPANTS)
async def reply(caller: Caller, request: requests.Reply) -> None:
    room = await caller.visible_room(request.room)
    if not caller.principal.acts_for(room.state.asker):
        _require_asker(caller, room)
    await require_may_run(caller, room.state.askers[0])
    by = caller.principal.name
    command = commands.Reply(by, request.question, request.text, request.metadata)
    await submit_and_drive(caller, room, command)


@handles(requests.Cancel, PARTICIPANTS, Route("POST", "/rooms/{room}/cancel", returns_room=True))
async def cancel_room(caller: Caller, request: requests.Cancel) -> None:
    room = await caller.visible_room(request.room)
    if caller.principal.role != "admin":
        _require_asker(caller, room)
    await room.submit(commands.Cancel(caller.principal.name))
    await caller.hub.child_rooms.sync(room)


@handles(requests.Resume, PARTICIPANTS)
async def resume(caller: Caller, request: requests.Resume) -> None:
    room = await caller.visible_room(request.room)
    state = room.state
    is_admin = caller.principal.role == "admin"
    _require_may_resume(caller, request, room)
    await require_may_run(caller, state.askers[0])

    is_new_budget = request.budget != state.charter.budget
    if request.budget and is_new_budget and not (request.force or request.parent):
        enforcement.require_within_ceiling(request.budget, caller.hub.directory)
    charter = _admit_replacement(caller, request.charter, state) if request.charter else None
    under_new_policy = _under_new_policy(caller, state)
    budget = await _budget_to_resume_with(caller, request, room, state)
    # A child room goes with the work above it, whose earlier holder has been fenced out.
    dead = None if state.charter.parent else await caller.hub.presence.dead_processes(state)
    command = commands.Resume(
        caller.principal.name,
        charter,
        budget,
        request.force,
        under_new_policy,
        is_admin,
        dead,
        request.since,
        request.version,
    )
    await submit_and_drive(caller, room, command)


def _require_may_resume(caller: Caller, request: requests.Resume, room: LiveRoom) -> None:
    """Resuming is for the asker. An admin may lift a pause, and whoever pays sets the budget."""
    by = caller.principal
    owner = room.state.charter.team_owner
    if owner and request.charter:
        raise Refusal("forbidden", "Only its owner can change this team.")
    if owner and request.budget:
        if by.role != "admin" and by.name != owner:
            who = "an admin" if owner.startswith(STOCK_OWNER_PREFIX) else f"{owner} or an admin"
            raise Refusal("forbidden", f"This team's budget is its owner's. Ask {who} to raise it.")
        return
    only_lifts_pause = by.role == "admin" and room.state.pause and not request.budget
    if request.charter or not (only_lifts_pause or by.acts_for(room.state.asker)):
        _require_asker(caller, room)


def _admit_replacement(caller: Caller, charter: Charter, state: Room) -> Charter:
    """Admit the charter that the asker resumes with, in the room's place under its parent."""
    directory = caller.hub.directory
    charter = admission.admit_charter(charter, caller.principal, directory.agents)
    charter = charter.model_copy(update={"parent": state.charter.parent})
    charter = with_redactions(charter, state.charter.redact if charter.parent else ())
    return enforcement.enforce_policy(charter, caller.principal.name, directory)


def _under_new_policy(caller: Caller, state: Room) -> Charter | None:
    """Return the room's charter under the policy, if that has changed since the room last ran."""
    directory = caller.hub.directory
    current = apply_policy.policy_digest(directory.oversight.policy)
    if state.erased or state.charter.permits.digest == current:
        return None
    enforcement.require_allowed_members(state.charter, directory)
    return enforcement.add_policy(state.charter, state.asker, directory)


async def _budget_to_resume_with(
    caller: Caller, request: requests.Resume, room: LiveRoom, state: Room
) -> Budget | None:
    """Return the budget, cut to the policy's ceiling; or None if a changed team brings its own."""
    budget = request.budget or state.charter.budget
    if parent := state.charter.parent:
        lease = request.parent
        if lease is None or (lease.room, lease.work) != (parent.room, parent.work):
            raise Refusal("forbidden", f"This is a child room. Resume its parent, {parent.room}.")
        budget = await reserve_budget(caller, room, lease, budget)
    elif not request.budget and request.charter and request.charter.source != state.charter.source:
        return None
    ceiling = caller.hub.directory.oversight.policy.budget
    return budget.model_copy(update=ceiling.exceeded_by(budget))


async def _own_room(caller: Caller, room_id: str) -> LiveRoom:
    room = await caller.visible_room(room_id)
    _require_asker(caller, room)
    return room


def _require_asker(caller: Caller, room: LiveRoom) -> None:
    asker = room.state.asker
    if asker != caller.principal.name:
        raise Refusal("forbidden", f"Only {asker}, who asked for this room, may do that.")
