"""Find the one object in memory for each room, and for each team's shared state."""

from functools import lru_cache
from weakref import WeakValueDictionary

from moothall.hub.rooms.live_room import LiveRoom, Notary, no_such_room
from moothall.hub.rooms.team_state import TeamState
from moothall.protocol.link.notices import Delta
from moothall.protocol.team.cards import HUB
from moothall.store.tables.logs import LogStore

_TEAMS_IN_MEMORY = 256


class RoomCache:
    """Keeps a room in memory for as long as something drives, watches or reads it."""

    def __init__(self, logs: LogStore, notary: Notary) -> None:
        self._logs = logs
        self._notary = notary
        self._rooms: WeakValueDictionary[str, LiveRoom] = WeakValueDictionary()
        self.team_state = lru_cache(_TEAMS_IN_MEMORY)(lambda name: TeamState(name, logs))
        """Returns a team's shared state, by the name of its log."""

    def get(self, room_id: str) -> LiveRoom:
        """Return the room as far as this process has read it, which may be not at all."""
        if room_id == HUB or ":" in room_id:  # the names of the hub's own logs
            raise no_such_room(room_id)
        room = self._rooms.get(room_id)
        if room is None:
            room = self._rooms[room_id] = LiveRoom(room_id, self._logs, self._notary)
        return room

    async def load(self, room_id: str) -> LiveRoom:
        """Return the room, caught up with the store. It may turn out not to exist."""
        room = self.get(room_id)
        await room.catch_up()
        return room

    @property
    def ids_in_memory(self) -> list[str]:
        return list(self._rooms)

    def in_memory(self, room_id: str) -> LiveRoom | None:
        return self._rooms.get(room_id)

    async def reload_if_in_memory(self, room_id: str) -> None:
        if room := self.in_memory(room_id):
            await room.reload()

    def send_delta(self, delta: Delta) -> None:
        """Pass streamed text to this process's watches of its room."""
        if room := self.in_memory(delta.room):
            for listener in room.delta_listeners:
                listener(delta)
