"""Branch a room, and run the branch with other guidance, another model or another budget."""

import secrets
from collections.abc import Mapping

from moothall.client.address import HubAddress
from moothall.client.room import RoomCallbacks
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal, SetupError
from moothall.protocol import requests
from moothall.protocol.views.results import Result
from moothall.teams.run.connect import connect
from moothall.teams.run.resume import TeamLoader, resume_room
from moothall.teams.spec.loaded import override_budget


async def branch_room(
    load_team: TeamLoader,
    room: str,
    address: HubAddress | None,
    callbacks: RoomCallbacks,
    *,
    at: int | None,
    guidance: str,
    hub_model: str,
    limits: Mapping[str, float] | None,
    force: bool,
) -> Result:
    """Open the branch and follow it. `hub_model` is for a team on the hub, which is not loaded."""
    async with connect(address) as client:
        hub = client.hub
        charter = (await RoomLog.read(hub, room)).state.charter
        model = hub_model if charter.is_registered_team else ""
        override_budget(charter.budget, limits)  # these two raise before any branch is opened
        if not charter.is_registered_team:
            load_team(await hub.restorer_for(room).restore(charter))
        request = requests.Branch(key=secrets.token_hex(16), room=room, at=at, model=model)
        branch = (await hub.request(request)).room
        point = (await RoomLog.read(hub, branch)).state.branch
        assert point is not None
        callbacks.on_note(f"Room {branch} branches from room {room} after event {point.at}.")
        await hub.copy_originals(room, branch)
        if guidance:
            await hub.request(requests.Guide(room=branch, text=guidance))
    try:
        return await resume_room(
            load_team, branch, address, callbacks, reply=None, limits=limits, force=force
        )
    except (Refusal, SetupError):
        await _cancel_unless_begun(branch, address)
        raise


async def _cancel_unless_begun(branch: str, address: HubAddress | None) -> None:
    """A branch that waits for ever would hold up the erasure of its original."""
    async with connect(address) as client:
        if (await RoomLog.read(client.hub, branch)).events[-1].kind in ("branched", "guided"):
            await client.hub.request(requests.Cancel(room=branch))
