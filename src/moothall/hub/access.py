"""Who someone is, and what they may see."""

from dataclasses import dataclass

from moothall.hub.room import LiveRoom, no_such_room
from moothall.protocol.cards import Role
from moothall.protocol.directory import Registered, Use
from moothall.protocol.owners import LOCAL_NAME, STOCK
from moothall.rules.readers import OVERSEER, Asker, Owner, Reader


@dataclass(frozen=True)
class Principal:
    name: str
    role: Role
    token: str | None = None
    """Its digest. Absent in process, where the store's own file rights decide."""
    use: Use = "token"

    @property
    def oversees(self) -> bool:
        return self.role in ("admin", "auditor")

    @property
    def operator(self) -> bool:
        return self.role == "admin" or self.name.startswith(STOCK)

    def reader(self, room: LiveRoom) -> Reader:
        asker = room.state.asker  # a room that does not exist is unknown to overseers too
        if self.oversees:
            return OVERSEER
        if asker == self.name:
            return Asker(lambda: room.state)
        members = room.state.charter.members.items()
        own = {handle for handle, m in members if m.owner == self.name and m.seated}
        if handles := own - room.state.dismissed:
            return Owner(frozenset(handles))
        raise no_such_room(room.id)


LOCAL = Principal(LOCAL_NAME, "admin")


def may_use(name: str, agent: Registered) -> bool:
    return agent.allow is None or name == agent.owner or name in agent.allow
