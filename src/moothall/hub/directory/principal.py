"""The authenticated owner behind a request, and which rooms and agents are open to them."""

from dataclasses import dataclass

from moothall.hub.rooms.live_room import LiveRoom, no_such_room
from moothall.protocol.log.directory import Registered, TokenUse
from moothall.protocol.team.cards import Role
from moothall.protocol.team.owners import LOCAL_OWNER, STOCK_OWNER_PREFIX
from moothall.rules.views.readers import OVERSEER, AskerReader, OwnerReader, Reader


@dataclass(frozen=True)
class Principal:
    """An owner's name and role, as their token proves them."""

    name: str
    role: Role
    token: str | None = None
    """The token's digest. None in process, where the rights on the store's file decide."""
    use: TokenUse = "token"

    @property
    def is_overseer(self) -> bool:
        return self.role in ("admin", "auditor")

    @property
    def is_operator(self) -> bool:
        """Whether this is whoever runs the hub: an admin, or one of the hub's own agents."""
        return self.role == "admin" or self.name.startswith(STOCK_OWNER_PREFIX)

    def acts_for(self, asker: str) -> bool:
        """Whether they are this asker. An admin stands in for one who used no hub."""
        return self.name == asker or (asker == LOCAL_OWNER and self.role == "admin")

    def reader_for(self, room: LiveRoom) -> Reader:
        """Return the filter for what they may see of the room. Raise Refusal if that is nothing."""
        asker = room.state.asker  # a room that does not exist is unknown to overseers too
        if self.is_overseer:
            return OVERSEER
        if asker == self.name:
            return AskerReader(lambda: room.state)
        members = room.state.charter.members.items()
        own = {handle for handle, member in members if member.owner == self.name and member.seated}
        if handles := own - room.state.dismissed:
            return OwnerReader(frozenset(handles))
        raise no_such_room(room.id)


LOCAL_ADMIN = Principal(LOCAL_OWNER, "admin")
"""Whoever uses the store directly, without a served hub."""


def may_use(name: str, agent: Registered) -> bool:
    """Return whether the owner of this name may give the agent work."""
    return agent.allow is None or name == agent.owner or name in agent.allow
