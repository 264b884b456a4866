"""Resume a room from its log, perhaps with a reply, a new budget or a changed team."""

from collections.abc import Callable, Mapping

from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.errors import Refusal, SetupError
from moothall.privacy.detection.kinds import CUSTOM_PATTERNS
from moothall.privacy.vault import custom_patterns
from moothall.protocol import requests
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Result
from moothall.protocol.work.spending import Budget
from moothall.rules.state.room import Room
from moothall.teams.run.certified import as_certified
from moothall.teams.run.connect import connect
from moothall.teams.run.start import prepare_team
from moothall.teams.run.workspace import finish_upload, own_project
from moothall.teams.spec.loaded import LoadedTeam, override_budget

TeamLoader = Callable[[Charter], LoadedTeam]
"""Returns the team behind a room's charter, or raises a SetupError."""


async def resume_room(
    load_team: TeamLoader,
    room_id: str,
    address: HubAddress | None,
    callbacks: RoomCallbacks,
    *,
    reply: str | None,
    limits: Mapping[str, float] | None,
    force: bool,
) -> Result:
    """Resume a room and follow it. The team is loaded only if this process has to do its work.

    A reply is recorded first, so that it is kept even if the room cannot be resumed from here.
    """
    async with connect(address) as client:
        room = RoomHandle(client, room_id, callbacks)
        log = await room.read_log()
        if limits and log.events[0].fact is None:  # a team's owner sees too little to fold the log
            return await _raise_budget(client, room, limits)
        is_asker = log.state.asker == client.welcome.name
        # Who may raise the budget of a team on the hub is for the hub to say.
        raises_hub_budget = bool(limits) and log.state.charter.is_registered_team
        may_resume = is_asker or raises_hub_budget
        _require_resumable(room_id, log.state, may_resume=may_resume, has_reply=reply is not None)

        if log.state.branch:  # which may have been opened in the console
            await client.hub.copy_originals(log.state.branch.room, room_id)
        charter = await client.hub.restorer_for(room_id).restore(log.state.charter)
        if reply and CUSTOM_PATTERNS in charter.redact and not charter.is_registered_team:
            await client.hub.remember_patterns(room_id, load_team(charter).spec.redact)
        if reply is not None:
            await room.reply(_oldest_question(room_id, log.state), reply)

        if is_asker and log.state.status not in FINAL_ENDINGS:
            await finish_upload(client.hub, room_id, log.state)

        budget = override_budget(charter.budget, limits) if limits else None
        without_team = requests.Resume(room=room_id, budget=budget)
        if is_asker and not force and await client.hub.request(requests.IsHosted(room=room_id)):
            callbacks.on_note(f"Another process is running room {room_id}. This one follows it.")
            await room.resume(log, without_team)
            result = await room.follow(until_vacant=True)
            if result.status != "running":
                return result
            log = await room.read_log()
            if log.state.status != "running":  # another follower took over, and was quick
                return await room.result()

        team = _load_if_needed(load_team, charter, log.state) if is_asker else None
        if team is None:
            await room.resume(log, without_team)
            return await room.follow()

        team = team.with_budget(limits)
        if log.state.workspace:
            team = team.with_workspace_budget()
        async with (
            as_certified(client.hub, team) as version,
            team.build_resources(address) as resources,
        ):
            resources.project = own_project(client, log.state)
            resources.has_workspace = log.state.workspace is not None
            inputs = await log.fetch_inputs(client.hub)
            new_charter, worker = await prepare_team(team, inputs, resources)
            with_team = requests.Resume(
                room=room_id,
                charter=new_charter,
                budget=override_budget(new_charter.budget if force else charter.budget, limits),
                force=force,
                version=version,
                patterns=custom_patterns(resources.redact),
            )
            await room.resume(log, with_team)
            return await room.follow(worker, through_pauses=True)


async def _raise_budget(client: Client, room: RoomHandle, limits: Mapping[str, float]) -> Result:
    view = (await client.hub.request(requests.ReadView(room=room.id))).view
    budget = override_budget(view.budget or Budget(), limits)
    await client.hub.request(requests.Resume(room=room.id, budget=budget))
    return await room.follow()


def _require_resumable(room_id: str, state: Room, *, may_resume: bool, has_reply: bool) -> None:
    if state.erased:
        raise SetupError(f"Room {room_id} has been erased. Start a new one.")
    # The hub checks this too, but by then a stranger's charter would have chosen a file to load.
    only_lifts_pause = state.pause and not has_reply
    if not (may_resume or only_lifts_pause):
        raise Refusal("forbidden", f"Only {state.asker}, who asked for it, can resume it.")
    parent = state.charter.parent
    if parent and state.status not in FINAL_ENDINGS:
        raise SetupError(f"This is a child room. Go to its parent, {parent.room}.")


def _oldest_question(room_id: str, state: Room) -> int:
    if state.status in FINAL_ENDINGS or not state.open_questions:
        raise SetupError(f"Room {room_id} is {state.status}, and has no question to reply to.")
    return state.open_questions[0].question


def _load_if_needed(load_team: TeamLoader, charter: Charter, state: Room) -> LoadedTeam | None:
    """Return the asker's team, or None if the room can be resumed without it."""
    if state.status in FINAL_ENDINGS or charter.is_registered_team:
        return None
    try:
        return load_team(charter)
    except SetupError:
        is_paused_for_team = state.pause and state.pause.by == HUB
        if state.pause and not is_paused_for_team:  # a pause can be lifted without the team
            return None
        raise
