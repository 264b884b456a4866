"""Who someone is, and what they may see."""

from dataclasses import dataclass

from moothall.hub.rooms.live_room import LiveRoom, no_such_room
from moothall.protocol.log.directory import Registered, TokenUse
from moothall.protocol.team.cards import Role
from moothall.protocol.team.owners import LOCAL_OWNER, STOCK_OWNER_PREFIX
from moothall.rules.views.readers import OVERSEER, AskerReader, OwnerReader, Reader


@dataclass(frozen=True)
class Principal:
    name: str
    role: Role
    token: str | None = None
    """Its digest. Absent in process, where the store's own file rights decide."""
    use: TokenUse = "token"

    @property
    def is_overseer(self) -> bool:
        return self.role in ("admin", "auditor")

    @property
    def is_operator(self) -> bool:
        return self.role == "admin" or self.name.startswith(STOCK_OWNER_PREFIX)

    def reader_for(self, room: LiveRoom) -> Reader:
        asker = room.state.asker  # a room that does not exist is unknown to overseers too
        if self.is_overseer:
            return OVERSEER
        if asker == self.name:
            return AskerReader(lambda: room.state)
        members = room.state.charter.members.items()
        own = {handle for handle, m in members if m.owner == self.name and m.seated}
        if handles := own - room.state.dismissed:
            return OwnerReader(frozenset(handles))
        raise no_such_room(room.id)


LOCAL_ADMIN = Principal(LOCAL_OWNER, "admin")


def may_use(name: str, agent: Registered) -> bool:
    return agent.allow is None or name == agent.owner or name in agent.allow
