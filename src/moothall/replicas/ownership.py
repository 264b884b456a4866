"""Say which replica owns a room. A child room goes with the room at its top."""

from collections import OrderedDict
from functools import lru_cache
from hashlib import sha256
from typing import Any

from moothall.hub.rooms.cache import RoomCache
from moothall.protocol import requests
from moothall.replicas.membership import Membership
from moothall.store.tables.indexes import Indexes

_ROOMS_REMEMBERED = 50_000
_Opening = requests.Open | requests.Start | requests.Branch


class Ownership:
    """Shares the rooms out among the members."""

    def __init__(self, membership: Membership, rooms: RoomCache, indexes: Indexes) -> None:
        self._membership = membership
        self._rooms = rooms
        self._indexes = indexes
        self._tops: OrderedDict[str, str] = OrderedDict()

    def owner_of(self, top_room: str) -> str | None:
        return choose_owner(top_room, self._membership.members)

    def owns(self, top_room: str) -> bool:
        return self.owner_of(top_room) == self._membership.own_id

    async def top_for(self, request: requests.Request[Any], asker: str) -> str:
        """Return the top room of a request that is about a room."""
        if lease := getattr(request, "lease", None) or getattr(request, "parent", None):
            return await self.top_of(lease.room)
        if isinstance(request, _Opening):
            return requests.room_id_for(asker, request.key)
        return await self.top_of(request.room)  # type: ignore[attr-defined]

    async def top_of(self, room: str) -> str:
        """Return the room at the top of this one. A room that does not exist is its own top."""
        if top := self._tops.get(room):
            return top
        parents = await self._parents_of(room)
        if parents is None:
            return room
        top = await self.top_of(parents[0]) if parents else room
        self.note_top(room, top)
        return top

    def known_top(self, room: str) -> str | None:
        return self._tops.get(room)

    def note_top(self, room: str, top: str) -> None:
        """Spare `top_of` a query."""
        self._tops[room] = top
        if len(self._tops) > _ROOMS_REMEMBERED:
            self._tops.popitem(last=False)

    async def _parents_of(self, room_id: str) -> list[str] | None:
        room = self._rooms.in_memory(room_id)
        if room and room.exists:
            parent = room.state.charter.parent
            return [parent.room] if parent else []
        return await self._indexes.parents_of(room_id)


@lru_cache(_ROOMS_REMEMBERED)
def choose_owner(top_room: str, members: tuple[str, ...]) -> str | None:
    """Choose by rendezvous hashing, so that a member that comes or goes moves only its share."""

    def score(member: str) -> bytes:
        return sha256(ascii((member, top_room)).encode()).digest()

    return max(members, key=score, default=None)


@lru_cache
def is_about_a_room(kind: type[requests.Request[Any]]) -> bool:
    """Return whether requests of this type are for a room's owner to handle."""
    fields = kind.model_fields
    names_one = any(fields[name].is_required() for name in ("room", "lease") if name in fields)
    return names_one or issubclass(kind, _Opening)
