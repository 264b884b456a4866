"""Open a branch of a room, and list the rooms that go on from one."""

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import require_may_run
from moothall.hub.handlers.opening import digest_of_request, find_team, require_same_request
from moothall.hub.handlers.registry import ANYONE, PARTICIPANTS, Route, handles
from moothall.hub.policy import admission, enforcement
from moothall.protocol import requests
from moothall.protocol.log.facts import artifacts_in
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.owners import UNLISTED_TEAMS
from moothall.protocol.views.results import Offshoots, Summary
from moothall.rules import commands
from moothall.rules.deciders.branches import branch_point
from moothall.rules.fold import replay
from moothall.rules.state.room import Room
from moothall.rules.views.readers import OVERSEER
from moothall.threads import run_in_thread


@handles(requests.Branch, PARTICIPANTS)
async def open_branch(caller: Caller, request: requests.Branch) -> requests.Opening:
    hub = caller.hub
    original = await caller.visible_room(request.room)
    _require_branchable(caller, original.state)
    digest = digest_of_request(request)
    branch = await hub.rooms.load(requests.room_id_for(caller.principal.name, request.key))
    if branch.exists:
        require_same_request(branch, digest)
        return requests.Opening(room=branch.id, new=False)
    await require_may_run(caller, original.state.asker)

    events = await original.events(OVERSEER)
    events = events[: await run_in_thread(branch_point, events, request.at)]
    then = await run_in_thread(replay, events)
    if then.erased or then.missing_parts:
        raise Refusal("stale", "The room's workspace is erased or incomplete. Start a new room.")
    model = request.model or (then.branch.model if then.branch else "")
    await _require_same_agents(caller, then, model)

    digests = {file.digest for event in events for file in artifacts_in(event.fact)}
    blobs = [await original.artifact(OVERSEER, digest) for digest in digests]
    await hub.logs.erasures.record_reading(branch.id, await hub.logs.erasures.read_by(original.id))
    async with hub.redaction.copy_originals(original, branch, caller.principal):
        command = commands.Branch(caller.principal.name, digest, events, model)
        is_new = await branch.submit(command, blobs)
    return requests.Opening(room=branch.id, new=is_new)


@handles(requests.ListBranchModels, ANYONE, Route("GET", "/rooms/{room}/models"))
async def list_branch_models(caller: Caller, request: requests.ListBranchModels) -> list[str]:
    charter = (await caller.visible_room(request.room)).state.charter
    team = caller.hub.directory.agents.get(charter.team_handle)
    return list(team.models) if team else []


@handles(requests.ListOffshoots, ANYONE, Route("GET", "/rooms/{room}/offshoots"))
async def list_offshoots(caller: Caller, request: requests.ListOffshoots) -> Offshoots:
    logs = caller.hub.logs
    room = await caller.visible_room(request.room)
    by = caller.principal
    found: list[Summary] = []
    for summary in await logs.indexes.summaries_of(
        await logs.erasures.follow_ups(room.id, cases=False)
    ):
        if not summary.erased and (by.is_overseer or summary.asker == by.name):
            found.append(summary)
    return Offshoots(
        follow_ups=[each for each in found if each.branch_of is None],
        branches=[each for each in found if each.branch_of == room.id],
    )


def _require_branchable(caller: Caller, room: Room) -> None:
    by = caller.principal
    if not by.acts_for(room.asker):
        raise Refusal("forbidden", f"Only {room.asker}, who asked for this room, may branch it.")
    if room.erased:
        raise Refusal("stale", "The room has been erased. Start a new one.")
    if parent := room.charter.parent:
        raise Refusal("invalid", f"This is a child room. Branch its parent, {parent.room}.")
    if room.charter.permits.probe:
        raise Refusal("forbidden", "This room is a probe of an assessment. It cannot be branched.")
    if room.pause and not room.may_lift_pause(by.name, overrules=by.role == "admin"):
        raise Refusal("forbidden", f"{room.pause.by} has paused the room. Ask an admin first.")


async def _require_same_agents(caller: Caller, room: Room, model: str) -> None:
    """Refuse a branch whose agents could not be brought into a new room as they are."""
    directory = caller.hub.directory
    charter = room.charter
    enforcement.require_allowed_members(charter, directory)
    of_policy = {check.validator for check in charter.checks if check.is_from_policy}
    for handle, member in charter.members.items():
        if member.agent and not member.part and handle not in {*of_policy, *room.recruited}:
            user = charter.team_owner or room.asker
            admission.find_agent(directory.agents, member.agent, user)
    models = await _require_same_team(caller, charter) if charter.team_handle else ()
    if model and model not in models:
        choice = f"Choose {' or '.join(models)}" if models else "Leave the model out"
        raise Refusal("invalid", f"{charter.team} does not offer {model:.100}. {choice}.")


async def _require_same_team(caller: Caller, charter: Charter) -> tuple[str, ...]:
    """Return the models that the hub's team offers. Refuse it if it has left or changed."""
    is_unlisted = charter.team_handle == UNLISTED_TEAMS
    name = charter.source if is_unlisted else charter.team_handle
    team = await find_team(caller, name)
    is_unchanged = team.offer and team.offer.charter.source == charter.source
    if team.owner != charter.team_owner or not is_unchanged:
        raise Refusal("conflict", f"The team {charter.team} has changed since. Start a new room.")
    return team.models
