"""Send a link the events, streamed text and status of each room that it watches.

A watch pulls events at the pace of its link, so a slow reader costs no memory and holds up nobody.
What the link may see is worked out anew for each message, since a member can be removed meanwhile.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from moothall.errors import Refusal, StoreDamaged, StoreError
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.presence import Presence
from moothall.hub.links.outbox import Outbox
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.link.notices import Delta, Interrupted, Logged, RoomStatus, Watched
from moothall.rules.views.readers import Reader

_HOST_CHECK_SECONDS = 0.5
"""Between checks that a room's host is alive. A lock in the store does not announce its release."""


class Watches:
    """The watches of one link: at most one for each room."""

    def __init__(
        self,
        rooms: RoomCache,
        presence: Presence,
        principal: Principal,
        process: str,
        outbox: Outbox,
    ) -> None:
        self.rooms = rooms
        self.presence = presence
        self.principal = principal
        self.process = process
        self.outbox = outbox
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._starting: dict[str, object] = {}
        """For each room that is being loaded, a mark of the latest request to watch it."""

    async def start(self, request: requests.Watch) -> None:
        """Watch the room, in place of any earlier watch. Refuse if it is not the link's to see."""
        mark = self._starting[request.room] = object()
        try:
            room = await self.rooms.load(request.room)
        finally:
            is_latest = self._starting.get(request.room) is mark
            if is_latest:
                del self._starting[request.room]
        self.principal.reader_for(room)
        if not is_latest:  # a stop, or another watch, came while the room was loading
            return

        def forget(ended: asyncio.Task[None]) -> None:
            if self._tasks.get(room.id) is ended:
                del self._tasks[room.id]

        self.stop(room.id)
        watch = _Watch(self, room, request.after, request.persistent)
        self._tasks[room.id] = asyncio.create_task(watch.run())
        self._tasks[room.id].add_done_callback(forget)

    def stop(self, room_id: str) -> None:
        self._starting.pop(room_id, None)
        if task := self._tasks.get(room_id):
            task.cancel()

    def stop_all(self) -> None:
        self._starting.clear()
        for task in self._tasks.values():
            task.cancel()


@dataclass
class _Watch:
    link: Watches
    room: LiveRoom
    cursor: int
    persistent: bool
    reported: object = None
    """What the last `room_status` was based on."""

    async def run(self) -> None:
        self.room.delta_listeners.add(self._send_delta)
        try:
            await self._follow()
            self.link.outbox.put(Watched(room=self.room.id, seq=self.room.head.seq))
        except (StoreError, Refusal) as error:
            damaged = isinstance(error, StoreDamaged | Refusal)  # it is no use watching again
            self.link.outbox.put(Interrupted(room=self.room.id, reason=str(error), damaged=damaged))
        finally:
            self.room.delta_listeners.discard(self._send_delta)

    async def _follow(self) -> None:
        room = self.room
        while True:
            await self._send_events()
            self._reader()  # a watch that asked for no events must end too
            seq = room.head.seq
            if self.persistent:
                await self._send_status()
            elif room.state.status != "running":
                return
            if room.head.seq == seq:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HOST_CHECK_SECONDS if self._may_host() else None):
                        await room.wait_for_change(every_event=self.cursor < requests.END_OF_LOG)

    async def _send_events(self) -> None:
        while self.cursor < self.room.head.seq:
            for event in await self.room.next_events(self.cursor):
                await self.link.outbox.wait_for_space()
                self.link.outbox.put(Logged(event=self._reader().filter_event(event)))
                self.cursor = event.seq

    async def _send_status(self) -> None:
        # Read before the await below, so that the notice is not ahead of the events that were sent.
        state = self.room.state
        seq = self.room.head.seq
        last_stop = self.room.last_stop

        vacant = self._may_host() and not await self.link.presence.is_hosted(state)
        basis = (state.status, last_stop, state.host, vacant)
        if basis != self.reported:
            self.reported = basis
            status = RoomStatus(room=self.room.id, seq=seq, status=state.status, vacant=vacant)
            self.link.outbox.put(status)

    def _may_host(self) -> bool:
        """Return whether the watcher could take over the asker's members from another process."""
        state = self.room.state
        return (
            self.persistent
            and state.status == "running"
            and state.asker == self.link.principal.name
            and state.host != self.link.process
            and not (state.charter.is_registered_team or state.charter.parent)
        )

    def _send_delta(self, delta: Delta) -> None:
        with suppress(Refusal):
            if self._reader().can_stream(delta.actor):
                self.link.outbox.put_if_idle(delta)

    def _reader(self) -> Reader:
        """Return what the link may see of the room as it stands. Raise Refusal if nothing."""
        return self.link.principal.reader_for(self.room)
