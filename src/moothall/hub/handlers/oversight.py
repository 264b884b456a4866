"""Stepping in: to one room, to one agent, or to the whole hub."""

from contextlib import suppress

from moothall.errors import Refusal, StoreError
from moothall.hub.handlers import rooms
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import submit_and_drive
from moothall.hub.logs import billing
from moothall.hub.policy import admission, enforcement
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.protocol.team.policy import AlertResponse, Policy, refusal_message
from moothall.rules import commands


async def pause(caller: Caller, request: requests.Pause) -> None:
    room = await caller.hub.child_rooms.root_of(await _steered(caller, request.room))
    await _intervene(
        caller, await _steered(caller, room.id), oversight.Paused(reason=request.reason)
    )


async def guide(caller: Caller, request: requests.Guide) -> None:
    room = await _steered(caller, request.room)
    await _intervene(caller, room, oversight.Guided(text=request.text, to=request.to))


async def dismiss(caller: Caller, request: requests.Dismiss) -> None:
    room, by = await _steered(caller, request.room), caller.principal
    charter = room.state.charter
    own = [check for check in charter.checks if check.validator == request.member]
    mandated = any(check.is_from_policy for check in own)
    if by.role != "admin" and mandated:
        raise Refusal("forbidden", refusal_message("checks", f"needs {request.member}"))
    if by.role != "admin" and charter.is_registered_team:
        raise Refusal("forbidden", "This team is its owner's. Only an admin can change it.")
    if request.successor is None or request.member not in charter.members:
        await _intervene(caller, room, oversight.Dismissed(member=request.member))
        return

    await (directory := caller.hub.directory).catch_up()
    agent = admission.find_agent(directory.agents, request.successor, room.state.asker)
    speaks = charter.members[request.member].speaks
    barred = charter.parent and charter.parent.reason_to_bar(agent.address, speaks=speaks)
    if why := directory.oversight.objection_to_joining(agent, speaks=speaks) or barred:
        raise Refusal("forbidden", why if why != barred else f"{request.successor} {why}.")
    if speaks and agent.card.kind == "validator":
        raise Refusal("invalid", f"{request.successor} only checks drafts. Name an agent.")
    for check in own:
        admission.require_matching_validator(agent.card, wanted=check.terms is not None)
    successor = admission.as_member(agent).model_copy(update={"speaks": speaks})
    fact = oversight.Replaced(
        member=request.member, successor=successor, evidence_kind=agent.card.evidence_kind
    )
    await _intervene(caller, room, fact)


async def approve(caller: Caller, request: requests.Approve) -> None:
    (room, _), by = await caller.visit(request.room), caller.principal
    await caller.hub.directory.catch_up()
    caller.hub.directory.oversight.require_not_stopped()
    if by.name.startswith(STOCK_OWNER_PREFIX):
        raise Refusal("forbidden", "An approval is a person's.")
    command = commands.Approve(by.name, by.role, request.question, request.approves, request.text)
    await submit_and_drive(caller, room, command)


async def erase(caller: Caller, request: requests.Erase) -> requests.Erasure:
    room, _ = await caller.visit(request.room)
    if lineage := room.state.charter.parent:
        raise Refusal("invalid", f"This is a child room. Erase its parent, {lineage.room}.")
    return requests.Erasure(follow_ups=await caller.hub.eraser.erase(room, caller.principal.name))


async def list_erased(caller: Caller, request: requests.ListErased) -> list[str]:
    return list(await caller.hub.logs.erasures.list_after(request.after))


async def quarantine(caller: Caller, request: requests.Quarantine) -> None:
    await (directory := caller.hub.directory).catch_up()
    if (agent := directory.agents.get(request.handle)) is None:
        raise Refusal("unknown", f"No agent has the handle {request.handle:.64}.")
    await _quarantine(caller, agent, request.reason, lift=request.lift)


async def stop(caller: Caller, request: requests.Stop) -> dict[str, str]:
    hub, orders = caller.hub, caller.hub.directory.oversight
    fact = oversight.Stopped(reason=request.reason, lifted=request.lift)
    await hub.directory.record(
        caller.principal, lambda: fact if request.lift == bool(orders.stop) else None
    )
    indexes, stuck = hub.logs.indexes, {}
    for room in map(hub.room, await (indexes.paused() if request.lift else indexes.unpaused())):
        try:
            await room.catch_up()
            if not (request.lift or room.state.charter.parent):
                paused = oversight.Paused(reason=request.reason, everything=True)
                await _intervene(caller, room, paused)
            elif request.lift and room.state.pause and room.state.pause.fact.everything:
                await rooms.resume(caller, requests.Resume(room=room.id))
        except (Refusal, StoreError) as trouble:  # one room's must not spare the others
            stuck[room.id] = str(trouble)
    return stuck


async def enact(caller: Caller, request: requests.Enact) -> None:
    directory, policy = caller.hub.directory, request.policy

    def decide() -> oversight.Enacted | None:
        enforcement.require_runnable_checks(policy, directory)
        return None if policy == directory.oversight.policy else oversight.Enacted(policy=policy)

    await directory.record(caller.principal, decide)


async def policy(caller: Caller, _: requests.ReadPolicy) -> Policy:
    await caller.hub.directory.catch_up()
    return caller.hub.directory.oversight.policy


async def alert(caller: Caller, request: requests.Alert) -> None:
    (room, _), directory = await caller.visit(request.room), caller.hub.directory
    await directory.catch_up()
    if (key := (room.id, request.seq, request.rule)) in directory.oversight.recorded_keys:
        return
    if room.state.erased:  # a regulator that was behind may still quote it
        raise Refusal("stale", "The room has been erased, so it takes no alert.")
    member = room.state.charter.members.get(request.member or "")
    fact = oversight.Alerted(
        **request.model_dump(include={"room", "seq", "rule", "text", "member"}),
        agent=member.agent if member else None,
        response=await _respond(caller, room, request),
    )
    # The hub's own regulator has no quota, and an asker must not silence it by filling theirs.
    is_stock = caller.principal.name.startswith(STOCK_OWNER_PREFIX)
    bill = billing.for_room(room.id, room.state.askers[0], None) if is_stock else None
    await directory.record(
        caller.principal, lambda: None if key in directory.oversight.recorded_keys else fact, bill
    )


async def _respond(caller: Caller, room: LiveRoom, alert: requests.Alert) -> AlertResponse:
    """Do as the policy says, or the nearest thing that can be done, and say which."""
    directory, why = caller.hub.directory, f"The rule `{alert.rule}` was tripped. {alert.text}"
    response = (directory.oversight.policy.regulator or {}).get(alert.rule, "warn")
    member = room.state.charter.members.get(alert.member or "")
    agent = directory.agents.get(member.agent or "") if member else None
    # Any asker could trip a rule through the hub's own agents, and so take them from everyone.
    if response == "quarantine" and agent and not agent.owner.startswith(STOCK_OWNER_PREFIX):
        where = f"The rule `{alert.rule}` was tripped in room {room.id}."
        await _quarantine(caller, agent, where, lift=False)
        return response
    if response != "warn":
        with suppress(Refusal):  # it has ended
            await _intervene(
                caller, await caller.hub.child_rooms.root_of(room), oversight.Paused(reason=why)
            )
            return "pause"
    return "warn"


async def _quarantine(caller: Caller, agent: Registered, reason: str, *, lift: bool) -> None:
    directory = caller.hub.directory
    fact = oversight.Quarantined(
        handle=agent.card.handle, owner=agent.owner, reason=reason, lifted=lift
    )
    await directory.record(
        caller.principal,
        lambda: fact if lift == (agent.address in directory.oversight.quarantined) else None,
    )
    caller.hub.dispatcher.tick()


async def _steered(caller: Caller, room_id: str) -> LiveRoom:
    room, _ = await caller.visit(room_id)
    if caller.principal.role != "admin" and caller.principal.name != room.state.asker:
        raise Refusal("forbidden", f"Only {room.state.asker} or an admin may step into this room.")
    return room


async def _intervene(caller: Caller, room: LiveRoom, fact: commands.Intervention) -> None:
    command = commands.Intervene(caller.principal.name, fact)
    if isinstance(fact, oversight.Paused | oversight.Guided):
        await room.submit(command)
    else:
        await submit_and_drive(caller, room, command)
    await caller.hub.child_rooms.sync(room)
