"""Handle what an agent does while it holds a lease. The rules refuse anyone but the holder."""

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import PARTICIPANTS, handles
from moothall.hub.logs import billing
from moothall.hub.policy import enforcement, invitations
from moothall.hub.rooms.live_room import LiveRoom
from moothall.hub.rooms.team_state import team_log_name
from moothall.protocol import requests
from moothall.protocol.link.notices import Delta, Released
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.facts import Scouted, Stored, Thought
from moothall.protocol.values import Json
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.moves import Invite, artifacts_of
from moothall.protocol.work.tool_uses import Observation
from moothall.rules import commands
from moothall.rules.flow import floor


@handles(requests.Heartbeat, PARTICIPANTS)
async def heartbeat(caller: Caller, request: requests.Heartbeat) -> None:
    hub = caller.hub
    timeouts = hub.dispatcher.timeouts
    for lease in timeouts.renew(caller.worker.holder, request.leases):
        if not await hub.cluster.owns(lease.room):  # every replica gets the heartbeat
            continue
        await hub.follower.look_up_lease(lease)
        has_ended = bool(timeouts.renew(caller.worker.holder, [lease]))
        if has_ended and await hub.cluster.owns(lease.room):
            caller.worker.send(Released(lease=lease))


@handles(requests.Complete, PARTICIPANTS)
async def complete(caller: Caller, request: requests.Complete) -> None:
    hub = caller.hub
    move = request.move
    room, claim = await caller.leased_room(request.lease)
    caller.attach_contents(artifacts_of(move), request.blobs)
    await hub.child_rooms.charge_for(room, claim.work)
    invited = {}
    if isinstance(move, Invite):
        await hub.directory.catch_up()
        job = claim.require_held(room)
        invited = invitations.members_to_invite(room.state, job, move.agents, hub.directory)
    command = commands.CompleteWork(*claim, move, invited, request.authorship)
    await room.submit(command, request.blobs)


@handles(requests.Drop, PARTICIPANTS)
async def drop(caller: Caller, request: requests.Drop) -> None:
    room, claim = await caller.leased_room(request.lease)
    await caller.hub.child_rooms.charge_for(room, claim.work)
    await room.submit(commands.DropWork(*claim, request.cause, request.reason))


@handles(requests.Announce, PARTICIPANTS)
async def announce_call(caller: Caller, request: requests.Announce) -> None:
    child_rooms = caller.hub.child_rooms
    room, claim = await caller.leased_room(request.lease)
    claim.require_held(room)
    is_withdrawal = not request.call.usage.calls
    reason = None if is_withdrawal else await _daily_limit_reason(caller, room, request)
    if reason:
        root = await child_rooms.root_of(room)
        await root.submit(commands.Exhaust("daily", reason))
        await child_rooms.sync(root)
        raise Refusal("stale", reason)
    await room.submit(commands.AnnounceCall(*claim, request.call))
    await child_rooms.sync(room)  # the rooms above count the call before it is sent
    claim.require_held(room)  # and their budgets may have ended the lease


@handles(requests.Report, PARTICIPANTS)
async def report_call(caller: Caller, request: requests.Report) -> None:
    child_rooms = caller.hub.child_rooms
    room, claim = await caller.leased_room(request.lease)
    # Asked first: as with a room's own budget, the call that crosses the limit may finish its work.
    reason = await _daily_limit_reason(caller, room, request)
    await room.submit(commands.ReportCall(*claim, request.call))
    await child_rooms.sync(room)
    if reason:
        root = await child_rooms.root_of(room)
        await root.submit(commands.Exhaust("daily", reason))


async def _daily_limit_reason(
    caller: Caller, room: LiveRoom, request: requests.Announce | requests.Report
) -> str | None:
    """Return why the asker may spend no more today, unless this call was let through already."""
    if (request.lease.work, request.call.id) in room.state.in_flight:
        return None
    hub = caller.hub
    asker = room.state.askers[0]
    return await enforcement.daily_limit_reason(asker, hub.directory, hub.logs.indexes)


@handles(requests.Think, PARTICIPANTS)
async def think(caller: Caller, request: requests.Think) -> None:
    room, claim = await caller.leased_room(request.lease)
    thought = Thought(work=claim.work, key=request.key, text=request.text, recalls=request.recalls)
    await room.submit(commands.RecordStep(*claim, thought))


@handles(requests.Act, PARTICIPANTS)
async def act(caller: Caller, request: requests.Act) -> Observation | None:
    room, claim = await caller.leased_room(request.lease)
    await room.submit(commands.RecordStep(*claim, request.intent))
    return claim.require_held(room).uses[request.intent.key].observation


@handles(requests.Observe, PARTICIPANTS)
async def observe(caller: Caller, request: requests.Observe) -> None:
    room, claim = await caller.leased_room(request.lease)
    caller.attach_contents(request.observation.artifacts, request.blobs)
    await room.submit(commands.RecordStep(*claim, request.observation), request.blobs)


@handles(requests.Stream, PARTICIPANTS)
async def stream(caller: Caller, request: requests.Stream) -> None:
    room, claim = await caller.leased_room(request.lease)
    job = claim.require_held(room)
    if not room.state.charter.checks_messages:  # or streamed text would get round those checks
        caller.hub.rooms.send_delta(Delta(room=room.id, actor=job.member, text=request.text))


@handles(requests.Scout, PARTICIPANTS)
async def scout(caller: Caller, request: requests.Scout) -> list[Candidate]:
    hub = caller.hub
    room, claim = await caller.leased_room(request.lease)
    await hub.directory.catch_up()
    state = room.state
    job = claim.require_seated(room)
    has_vacancy = floor.vacancies(state) > 0

    def is_eligible(agent: Registered) -> bool:
        return (
            has_vacancy
            and hub.dispatcher.workers.is_online(agent.address)
            and invitations.may_invite(state, job, agent, hub.directory)
        )

    reserves = {handle: state.charter.members[handle] for handle in floor.reserves(state)}
    found = await hub.discovery.candidates(request.query, state.askers[0], reserves, is_eligible)
    search = Scouted(work=job.number, query=request.query, found=tuple(found))
    await room.submit(commands.RecordSearch(*claim, search))
    return found


@handles(requests.ReadState, PARTICIPANTS)
async def read_state(caller: Caller, request: requests.ReadState) -> dict[str, Json]:
    room, claim = await caller.leased_room(request.lease)
    await room.catch_up()  # the last write may have gone through the room's last owner
    claim.require_seated(room)
    if request.scope == "team":
        return await caller.hub.rooms.team_state(team_log_name(room.state)).read(room, request.key)
    values = room.state.shared.values
    if request.key is None:
        return dict(values)
    return {request.key: values[request.key]} if request.key in values else {}


@handles(requests.WriteState, PARTICIPANTS)
async def write_state(caller: Caller, request: requests.WriteState) -> bool:
    room, claim = await caller.leased_room(request.lease)
    state = room.state
    job = claim.require_seated(room)
    expected = (request.expected,) if request.compare else None
    write = Stored(
        room=room.id, work=job.number, nonce=request.nonce, key=request.key, value=request.value
    )
    try:
        if request.scope == "room":
            await room.submit(commands.WriteState(*claim, write, expected))
        else:
            writer = billing.billed_writer(state, caller.principal.name)
            bill = billing.for_room(room.id, state.askers[0], writer)
            write = write.model_copy(update={"askers": state.askers if request.private else ()})
            team_state = caller.hub.rooms.team_state(team_log_name(state))
            await team_state.write(state.askers, job.member, write, expected, bill)
    except Refusal as refusal:
        if refusal.code != "conflict":
            raise
        return False
    return True
