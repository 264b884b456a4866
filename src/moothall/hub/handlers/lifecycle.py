"""Check limits, then start or resume a room. Every handler that sets a room running uses this."""

from moothall.errors import Refusal
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.handlers.caller import Caller
from moothall.hub.policy import enforcement
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.log.oversight import Paused
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.spending import Budget
from moothall.rules import commands
from moothall.threads import shielded


async def require_may_run(caller: Caller, asker: str) -> None:
    """Raise Refusal if the hub has been stopped, or the asker has spent the day's budget."""
    hub = caller.hub
    await hub.directory.catch_up()
    hub.directory.oversight.require_not_stopped()
    if reason := await enforcement.daily_limit_reason(asker, hub.directory, hub.logs.indexes):
        raise Refusal("forbidden", reason)


async def submit_and_drive(
    caller: Caller, room: LiveRoom, command: commands.Command, blobs: tuple[bytes, ...] = ()
) -> bool:
    """Submit the command and hand out the room's work. Return False if it was given before."""
    hub = caller.hub
    dispatcher = hub.dispatcher
    # Child rooms are counted apart for each asker, so one cannot use up a team's for all.
    if isinstance(command, commands.Open):
        askers = command.charter.asker_chain(command.by)
    else:
        askers = room.state.askers
    running = dispatcher.running_rooms[askers] + hub.cluster.running_elsewhere[askers]
    if running >= hub.limits.rooms and not dispatcher.is_driving(room.id):
        raise hub.limits.refusal("rooms", "Wait for some to end, or cancel them.")

    async def record_and_drive() -> bool:
        try:
            recorded = await room.submit(command, blobs)
            # A room that was opened without a hub has its work done by its own process alone.
            if askers[-1] != LOCAL_ADMIN.name or caller.principal == LOCAL_ADMIN:
                await hub.follower.drive_if_own(room)
            elif recorded and room.state.status == "running":
                hub.resume_local_room(await hub.child_rooms.root_of(room))
            stop = hub.directory.oversight.stop
            if stop and room.state.status == "running":  # the stop came in the meantime
                pause = Paused(reason=stop.reason, everything=True)
                root = await hub.child_rooms.root_of(room)
                await root.submit(commands.Intervene(LOCAL_ADMIN.name, pause))
            return recorded
        finally:
            dispatcher.running_rooms[askers] -= 1

    # Counted at once, or a burst would pass the limit together. Shielded, or a caller that hung up
    # during the commit would leave a room that nobody drives.
    dispatcher.running_rooms[askers] += 1
    return await shielded(record_and_drive())


async def reserve_budget(
    caller: Caller, child: LiveRoom, parent_lease: Lease, wanted: Budget, share: float = 1
) -> Budget:
    """Enter a child room in its parent's log, and return as much budget as the parent can spare."""
    parent, claim = await caller.leased_room(parent_lease)
    await caller.hub.child_rooms.charge_for(parent, claim.work)
    await parent.submit(commands.SpawnChild(*claim, child.id, wanted, share))
    return parent.state.children[child.id].budget
