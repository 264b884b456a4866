"""Whatever opens a room, or lets one go on, passes here."""

from moothall.errors import Refusal
from moothall.hub import policing
from moothall.hub.access import LOCAL
from moothall.hub.handlers.caller import Caller
from moothall.hub.room import LiveRoom
from moothall.protocol.oversight import Paused
from moothall.rules import commands
from moothall.threads import to_the_end


async def require_leave(caller: Caller, asker: str) -> None:
    """Raise if the hub has been stopped, or the asker has spent the day's budget."""
    hub = caller.hub
    await hub.directory.catch_up()
    hub.directory.orders.require_no_stop()
    if why := await policing.over_daily(asker, hub.directory, hub.logs.indexes):
        raise Refusal("forbidden", why)


async def set_going(
    caller: Caller, room: LiveRoom, command: commands.Command, blobs: tuple[bytes, ...] = ()
) -> bool:
    """False if the command has been given before."""
    hub = caller.hub
    # Child rooms are counted apart for each asker, so one cannot use up a team's for all.
    if isinstance(command, commands.Open):
        askers = command.charter.askers(command.by)
    else:
        askers = room.state.askers
    dispatcher, orders = hub.dispatcher, hub.directory.orders
    if dispatcher.rooms_of[askers] >= hub.limits.rooms and not dispatcher.drives(room):
        raise hub.limits.refusal("rooms", "Wait for some to end, or cancel them.")

    async def record_and_drive() -> bool:
        try:
            recorded = await room.submit(command, blobs)
            # A room that was opened without a hub has its work done by its own process alone.
            if askers[-1] != LOCAL.name or caller.principal == LOCAL:
                dispatcher.drive(room)
            if orders.stop and room.state.status == "running":  # the stop came in the meantime
                stop = Paused(reason=orders.stop.reason, everything=True)
                await (await hub.family.top(room)).submit(commands.Intervene(LOCAL.name, stop))
            return recorded
        finally:
            dispatcher.rooms_of[askers] -= 1

    # Counted at once, or a burst would pass the limit together. Shielded, or a caller that hung up
    # during the commit would leave a room that nobody drives.
    dispatcher.rooms_of[askers] += 1
    return await to_the_end(record_and_drive())
