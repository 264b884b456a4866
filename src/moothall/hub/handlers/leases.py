"""What the holder of a lease does. The rules refuse anyone else."""

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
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
from moothall.rules.decide import require_lease, require_seated_lease
from moothall.rules.flow import floor


async def heartbeat(caller: Caller, request: requests.Heartbeat) -> None:
    dispatcher = caller.hub.dispatcher
    for lease in dispatcher.renew(caller.worker, request.leases):
        await caller.hub.look_up_lease(lease)
        if dispatcher.renew(caller.worker, [lease]):
            caller.worker.send(Released(lease=lease))


async def complete(caller: Caller, request: requests.Complete) -> None:
    room, lease = await caller.leased(request.lease)
    caller.attach_contents(artifacts_of(move := request.move), request.blobs)
    await caller.hub.child_rooms.charge_for(room, request.lease.work)
    found = {}
    if isinstance(move, Invite):
        await caller.hub.directory.catch_up()
        job = require_lease(room.state, commands.LeaseCommand(*lease))
        found = invitations.members_to_invite(room.state, job, move.agents, caller.hub.directory)
    await room.submit(commands.CompleteWork(*lease, move, found, request.authorship), request.blobs)


async def drop(caller: Caller, request: requests.Drop) -> None:
    room, lease = await caller.leased(request.lease)
    await caller.hub.child_rooms.charge_for(room, request.lease.work)
    await room.submit(commands.DropWork(*lease, request.cause, request.reason))


async def announce(caller: Caller, request: requests.Announce) -> None:
    room, lease = await caller.leased(request.lease)
    family = caller.hub.child_rooms
    require_lease(room.state, commands.LeaseCommand(*lease))
    if spent := await _starts_over_daily(caller, room, request):
        await (top := await family.root_of(room)).submit(commands.Exhaust("daily", spent))
        await family.sync(top)
        raise Refusal("stale", spent)
    await room.submit(commands.AnnounceCall(*lease, request.call))
    await family.sync(room)  # the rooms above count it before it is sent
    require_lease(room.state, commands.LeaseCommand(*lease))


async def report(caller: Caller, request: requests.Report) -> None:
    room, lease = await caller.leased(request.lease)
    hub = caller.hub
    spent = await _starts_over_daily(caller, room, request)
    await room.submit(commands.ReportCall(*lease, request.call))
    await hub.child_rooms.sync(room)
    if spent:  # as with a room's own budget, the call that crosses the limit may finish its work
        await (await hub.child_rooms.root_of(room)).submit(commands.Exhaust("daily", spent))


async def _starts_over_daily(
    caller: Caller, room: LiveRoom, request: requests.Announce | requests.Report
) -> str | None:
    """Why the asker may spend no more today, unless this call has been let through already."""
    if not request.call.usage.calls and isinstance(request, requests.Announce):
        return None
    if (request.lease.work, request.call.id) in room.state.in_flight:
        return None
    hub = caller.hub
    return await enforcement.daily_limit_reason(
        room.state.askers[0], hub.directory, hub.logs.indexes
    )


async def think(caller: Caller, request: requests.Think) -> None:
    room, lease = await caller.leased(request.lease)
    thought = Thought(
        work=request.lease.work, key=request.key, text=request.text, recalls=request.recalls
    )
    await room.submit(commands.RecordStep(*lease, thought))


async def act(caller: Caller, request: requests.Act) -> Observation | None:
    room, lease = await caller.leased(request.lease)
    await room.submit(commands.RecordStep(*lease, request.intent))
    return (
        require_lease(room.state, commands.LeaseCommand(*lease))
        .uses[request.intent.key]
        .observation
    )


async def observe(caller: Caller, request: requests.Observe) -> None:
    room, lease = await caller.leased(request.lease)
    caller.attach_contents(request.observation.artifacts, request.blobs)
    await room.submit(commands.RecordStep(*lease, request.observation), request.blobs)


async def stream(caller: Caller, request: requests.Stream) -> None:
    room, lease = await caller.leased(request.lease)
    job = require_lease(room.state, commands.LeaseCommand(*lease))
    if not room.state.charter.checks_messages:
        caller.hub.stream(Delta(room=room.id, actor=job.member, text=request.text))


async def scout(caller: Caller, request: requests.Scout) -> list[Candidate]:
    room, lease = await caller.leased(request.lease)
    await caller.hub.directory.catch_up()
    state, online = room.state, caller.hub.dispatcher.is_online
    job, open_to_the_hub = (
        require_seated_lease(state, commands.LeaseCommand(*lease)),
        floor.vacancies(state) > 0,
    )

    def eligible(agent: Registered) -> bool:
        within_reach = open_to_the_hub and online(agent.address)
        return within_reach and invitations.may_invite(
            state, job, agent, caller.hub.directory.oversight
        )

    reserves = {handle: state.charter.members[handle] for handle in floor.reserves(state)}
    found = await caller.hub.discovery.candidates(
        request.query, state.askers[0], reserves, eligible
    )
    search = Scouted(work=job.work, query=request.query, found=tuple(found))
    await room.submit(commands.RecordSearch(*lease, search))
    return found


async def read_state(caller: Caller, request: requests.ReadState) -> dict[str, Json]:
    room, lease = await caller.leased(request.lease)
    await room.catch_up()  # the last write may have gone through another replica
    require_seated_lease(room.state, commands.LeaseCommand(*lease))
    if request.scope == "team":
        return await caller.hub.team_state(team_log_name(room.state)).read(room, request.key)
    values = room.state.shared.values
    if request.key is None:
        return dict(values)
    return {request.key: values[request.key]} if request.key in values else {}


async def write_state(caller: Caller, request: requests.WriteState) -> bool:
    room, lease = await caller.leased(request.lease)
    job = require_seated_lease(room.state, commands.LeaseCommand(*lease))
    expected = (request.expected,) if request.compare else None
    write = Stored(
        room=room.id, work=job.work, nonce=request.nonce, key=request.key, value=request.value
    )
    try:
        if request.scope == "room":
            await room.submit(commands.WriteState(*lease, write, expected))
        else:
            writer = billing.billed_writer(room.state, caller.principal.name)
            bill = billing.for_room(room.id, room.state.askers[0], writer)
            state = room.state
            write = write.model_copy(update={"askers": state.askers if request.private else ()})
            team_state = caller.hub.team_state(team_log_name(state))
            await team_state.write(state.askers, job.member, write, expected, bill)
    except Refusal as refusal:
        if refusal.code != "conflict":
            raise
        return False
    return True
