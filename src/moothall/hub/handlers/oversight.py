"""Handle requests that step in: to one room, to one agent, or to the whole hub."""

from contextlib import suppress

from moothall.errors import Refusal, StoreError
from moothall.hub.handlers import rooms
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import submit_and_drive
from moothall.hub.handlers.registry import ADMINS, ANYONE, OVERSEERS, PARTICIPANTS, Route, handles
from moothall.hub.logs import billing
from moothall.hub.policy import admission, enforcement
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.protocol.team.policy import AlertResponse, Policy, refusal_message
from moothall.rules import commands


@handles(
    requests.Pause,
    PARTICIPANTS,
    Route("POST", "/rooms/{room}/pause", body=("reason",), returns_room=True),
)
async def pause_room(caller: Caller, request: requests.Pause) -> None:
    room = await _steerable_room(caller, request.room)
    root = await caller.hub.child_rooms.root_of(room)
    await _steerable_room(caller, root.id)  # a child room's asker need not be the root's
    await _intervene(caller, root, oversight.Paused(reason=request.reason))


@handles(
    requests.Guide,
    PARTICIPANTS,
    Route("POST", "/rooms/{room}/guide", body=("text", "to"), returns_room=True),
)
async def guide_room(caller: Caller, request: requests.Guide) -> None:
    room = await _steerable_room(caller, request.room)
    await _intervene(caller, room, oversight.Guided(text=request.text, to=request.to or None))


@handles(
    requests.Dismiss,
    PARTICIPANTS,
    Route("DELETE", "/rooms/{room}/members/{member}", returns_room=True),
)
async def remove_member(caller: Caller, request: requests.Dismiss) -> None:
    room = await _steerable_room(caller, request.room)
    charter = room.state.charter
    if caller.principal.role != "admin":
        if any(c.is_from_policy and c.validator == request.member for c in charter.checks):
            raise Refusal("forbidden", refusal_message("checks", f"needs {request.member}"))
        if charter.is_registered_team:
            raise Refusal("forbidden", "This team is its owner's. Only an admin can change it.")
    if request.successor is None or request.member not in charter.members:
        await _intervene(caller, room, oversight.Dismissed(member=request.member))
    else:
        await _replace_member(caller, room, request.member, request.successor)


async def _replace_member(caller: Caller, room: LiveRoom, member: str, successor: str) -> None:
    charter = room.state.charter
    directory = caller.hub.directory
    await directory.catch_up()
    agent = admission.find_agent(directory.agents, successor, room.state.asker)
    speaks = charter.members[member].speaks
    if objection := directory.oversight.objection_to_joining(agent, speaks=speaks):
        raise Refusal("forbidden", objection)
    reason = charter.parent.reason_to_bar(agent.address, speaks=speaks) if charter.parent else None
    if reason:
        raise Refusal("forbidden", f"{successor} {reason}.")
    if speaks and agent.card.kind == "validator":
        raise Refusal("invalid", f"{successor} only checks drafts. Name an agent.")
    for check in charter.checks:
        if check.validator == member:
            admission.require_matching_validator(agent.card, has_terms=check.terms is not None)
    replaced = oversight.Replaced(
        member=member,
        successor=admission.as_member(agent).model_copy(update={"speaks": speaks}),
        evidence_kind=agent.card.evidence_kind,
    )
    await _intervene(caller, room, replaced)


@handles(
    requests.Approve,
    ANYONE,
    Route(
        "POST", "/rooms/{room}/approve", body=("question", "approves", "text"), returns_room=True
    ),
)
async def approve(caller: Caller, request: requests.Approve) -> None:
    by = caller.principal
    room = await caller.visible_room(request.room)
    await caller.hub.directory.catch_up()
    caller.hub.directory.oversight.require_not_stopped()
    if by.name.startswith(STOCK_OWNER_PREFIX):
        raise Refusal("forbidden", "An approval is a person's.")
    command = commands.Approve(by.name, by.role, request.question, request.approves, request.text)
    await submit_and_drive(caller, room, command)


@handles(
    requests.Quarantine,
    ADMINS,
    Route("PUT", "/agents/{handle}/quarantine", body=("reason",)),
    Route("DELETE", "/agents/{handle}/quarantine", fixed={"lift": True}, name="lift_quarantine"),
)
async def quarantine(caller: Caller, request: requests.Quarantine) -> None:
    await caller.hub.directory.catch_up()
    agent = caller.hub.directory.agents.get(request.handle)
    if agent is None:
        raise Refusal("unknown", f"No agent has the handle {request.handle:.64}.")
    await _record_quarantine(caller, agent, request.reason, lift=request.lift)


@handles(
    requests.Stop,
    ADMINS,
    Route("PUT", "/stop", body=("reason",)),
    Route("DELETE", "/stop", fixed={"lift": True}, name="lift_stop"),
)
async def stop_everything(caller: Caller, request: requests.Stop) -> dict[str, str]:
    hub = caller.hub

    def decide() -> oversight.Stopped | None:
        is_stopped = hub.directory.oversight.stop is not None
        if request.lift != is_stopped:
            return None
        return oversight.Stopped(reason=request.reason, lifted=request.lift)

    await hub.directory.record(caller.principal, decide)
    unchanged = {}
    indexes = hub.logs.indexes
    for room_id in await (indexes.paused() if request.lift else indexes.unpaused()):
        try:
            room = await hub.rooms.load(room_id)
            if request.lift:
                if room.state.pause and room.state.pause.fact.everything:
                    await rooms.resume(caller, requests.Resume(room=room_id))
            elif not room.state.charter.parent:
                pause = oversight.Paused(reason=request.reason, everything=True)
                await _intervene(caller, room, pause)
        except (Refusal, StoreError) as error:  # one room's trouble must not spare the others
            unchanged[room_id] = str(error)
    return unchanged


@handles(requests.Enact, ADMINS, Route("PUT", "/policy", body=("policy",), body_schema="NewPolicy"))
async def enact_policy(caller: Caller, request: requests.Enact) -> None:
    directory = caller.hub.directory

    def decide() -> oversight.Enacted | None:
        enforcement.require_runnable_checks(request.policy, directory)
        if request.policy == directory.oversight.policy:
            return None
        return oversight.Enacted(policy=request.policy)

    await directory.record(caller.principal, decide)


@handles(requests.ReadPolicy, OVERSEERS, Route("GET", "/policy"))
async def read_policy(caller: Caller, _: requests.ReadPolicy) -> Policy:
    await caller.hub.directory.catch_up()
    return caller.hub.directory.oversight.policy


@handles(requests.Alert, OVERSEERS)
async def alert(caller: Caller, request: requests.Alert) -> None:
    directory = caller.hub.directory
    room = await caller.visible_room(request.room)
    await directory.catch_up()

    def is_recorded() -> bool:
        return (room.id, request.seq, request.rule) in directory.oversight.recorded_keys

    if is_recorded():
        return
    if room.state.erased:  # a regulator that was behind may still quote it
        raise Refusal("stale", "The room has been erased, so it takes no alert.")
    member = room.state.charter.members.get(request.member or "")
    handle = member.agent if member else None
    alerted = oversight.Alerted(
        **request.model_dump(include={"room", "seq", "rule", "text", "member"}),
        agent=handle,
        response=await _respond_to_alert(caller, room, request, directory.agents.get(handle or "")),
    )
    # The hub's own regulator has no quota, and an asker must not silence it by filling theirs.
    is_stock = caller.principal.name.startswith(STOCK_OWNER_PREFIX)
    bill = billing.for_room(room.id, room.state.askers[0], None) if is_stock else None
    await directory.record(caller.principal, lambda: None if is_recorded() else alerted, bill)


async def _respond_to_alert(
    caller: Caller, room: LiveRoom, alert: requests.Alert, agent: Registered | None
) -> AlertResponse:
    """Do as the policy says, or the nearest thing that can be done, and return which it was."""
    responses = caller.hub.directory.oversight.policy.regulator or {}
    response = responses.get(alert.rule, "warn")
    # Any asker could trip a rule through the hub's own agents, and so take them from everyone.
    if response == "quarantine" and agent and not agent.owner.startswith(STOCK_OWNER_PREFIX):
        reason = f"The rule `{alert.rule}` was tripped in room {room.id}."
        await _record_quarantine(caller, agent, reason, lift=False)
        return response
    if response != "warn":
        pause = oversight.Paused(reason=f"The rule `{alert.rule}` was tripped. {alert.text}")
        with suppress(Refusal):  # the room has ended
            await _intervene(caller, await caller.hub.child_rooms.root_of(room), pause)
            return "pause"
    return "warn"


async def _record_quarantine(caller: Caller, agent: Registered, reason: str, *, lift: bool) -> None:
    directory = caller.hub.directory

    def decide() -> oversight.Quarantined | None:
        is_quarantined = agent.address in directory.oversight.quarantined
        if lift != is_quarantined:
            return None
        return oversight.Quarantined(
            handle=agent.card.handle, owner=agent.owner, reason=reason, lifted=lift
        )

    await directory.record(caller.principal, decide)
    caller.hub.dispatcher.tick()  # which takes the agent's work away


async def _steerable_room(caller: Caller, room_id: str) -> LiveRoom:
    """Return the room. Raise Refusal unless the caller is its asker or an admin."""
    room = await caller.visible_room(room_id)
    if caller.principal.role != "admin" and caller.principal.name != room.state.asker:
        raise Refusal("forbidden", f"Only {room.state.asker} or an admin may step into this room.")
    return room


async def _intervene(caller: Caller, room: LiveRoom, fact: commands.Intervention) -> None:
    command = commands.Intervene(caller.principal.name, fact)
    if isinstance(fact, oversight.Paused | oversight.Guided):  # these never set a room running
        await room.submit(command)
    else:
        await submit_and_drive(caller, room, command)
    await caller.hub.child_rooms.sync(room)
