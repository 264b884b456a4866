"""Work out whose storage quota each write counts against, and whether it can be refused.

A room is its asker's, and a child room that of the asker at the top, whoever writes in it. If
writers paid, one asker could fill a shared agent's quota and so take it from everyone. The store
limits each writer's share, so that a writer cannot do the same to an asker.

A bill of None means that no quota applies. An allowance of None means that the write is counted,
but never refused.
"""

from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Issued, Left, Revoked
from moothall.protocol.log.facts import Fact
from moothall.protocol.log.studies import Shelved
from moothall.protocol.team.owners import LOCAL_OWNER, STOCK_OWNER_PREFIX, responsible_owner
from moothall.rules import commands
from moothall.rules.state.room import Room
from moothall.store.tables.quota import Bill

_OPEN_ROOM_ALLOWANCE = 1.1
"""Rooms that are open may go this far past the quota, so that their work is not lost."""

# Each of these is an admin's, or is bounded by something that was itself open to refusal.
_ALWAYS_RECORDED = (Issued | Revoked | Left | Shelved) | (
    oversight.Enacted | oversight.Stopped | oversight.Quarantined | oversight.Assessed
)


def for_command(room: str, state: Room, command: commands.Command) -> Bill | None:
    """Return the bill for a command that leads to `state`. What stops a room is never refused."""
    asker = state.askers[0]
    match command:
        case commands.Erase():
            return None
        case commands.Open() if state.charter.parent is None:
            return for_room(room, asker, command.by, allowance=1)
        case commands.Branch():
            return for_room(room, asker, command.by, allowance=1)
        case commands.AwaitHost():
            return for_room(room, asker, None)
        case commands.DropWork(cause="lost") | commands.Intervene(fact=oversight.Paused()):
            return for_room(room, asker, None)
        case commands.LeaseCommand():
            owner, _, _process = command.holder.rpartition("/")
            return for_room(room, asker, billed_writer(state, owner))
        case commands.Cancel() | commands.TakeLease() | commands.Tick() | commands.AbandonWork():
            return for_room(room, asker, None)
        case commands.Exhaust() | commands.StopOrphan() | commands.ChargeForChild():
            return for_room(room, asker, None)
    return for_room(room, asker, billed_writer(state, command.by))


def billed_writer(state: Room, by: str) -> str:
    """Return whose share a write counts towards. In a child room, that is the room's opener."""
    opener = responsible_owner(state.askers)
    return by if opener == state.askers[0] else opener


def for_room(
    room: str, asker: str, writer: str | None, allowance: float = _OPEN_ROOM_ALLOWANCE
) -> Bill | None:
    """Return the bill for a write in a room. Without a writer, it is the hub's own write."""
    if asker == LOCAL_OWNER:
        return None
    if writer is None or writer == LOCAL_OWNER:
        return Bill(asker, asker, room, None)
    if writer.startswith(STOCK_OWNER_PREFIX):  # the hub's own agents have no share of their own
        return Bill(asker, asker, room, allowance)
    return Bill(asker, writer, room, allowance)


def for_fact(actor: str, fact: Fact) -> Bill | None:
    """Return the bill for a fact in a journal, which whoever records it pays for."""
    if not actor.startswith("@"):
        return None
    room = fact.room if isinstance(fact, oversight.Alerted) else None
    return for_owner(actor[1:], room, None if isinstance(fact, _ALWAYS_RECORDED) else 1)


def for_owner(owner: str, room: str | None = None, allowance: float | None = 1) -> Bill | None:
    """Return a bill to the owner. Local users and the hub's own agents have no quota."""
    if owner == LOCAL_OWNER or owner.startswith(STOCK_OWNER_PREFIX):
        return None
    return Bill(owner, owner, room, allowance)
