"""Lease each running room's work to the links that serve its members.

Work waits at an address: a registered agent's, or a room's own for the members that its asker
serves. A lease is in force once the room's log records it, and only then is its holder told.
Everything here is derived from the rooms' states, so it is rebuilt after a restart.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Container

from moothall.errors import Refusal, StoreError
from moothall.hub.dispatch.queues import FairQueues, Lane
from moothall.hub.dispatch.timeouts import Timeouts
from moothall.hub.dispatch.work import (
    Backlog,
    DrivenRoom,
    DrivenRooms,
    OpenWork,
    Places,
    WorkerLink,
    address_for,
    lane_for,
    room_address,
)
from moothall.hub.dispatch.workers import Workers
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.link.notices import Assignment, Over, Released
from moothall.protocol.views.brief import Lease
from moothall.rules import commands
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import build_brief
from moothall.telemetry import traces
from moothall.threads import spawn_task

log = logging.getLogger("moothall")

_RETRY_SECONDS = 1
_LINGER_SECONDS = 5
"""A room that has stopped stays in memory for so long, since its result is about to be read."""


class Dispatcher:
    """Matches the open work of the rooms that it drives with workers that have capacity."""

    def __init__(
        self,
        lease_seconds: float | None,
        on_update: Callable[[LiveRoom], None],
        quarantined: Container[str],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Without `lease_seconds`, a lease needs no heartbeats. `quarantined` holds addresses."""
        self._rooms = DrivenRooms()
        self.lease_seconds = lease_seconds
        self.workers = Workers()
        self.timeouts = Timeouts(self._rooms, self.workers, lease_seconds, quarantined, clock)
        self.running_rooms: Counter[tuple[str, ...]] = Counter()
        """How many rooms are running, by their `askers`."""
        self.on_demand_change: Callable[[str], None] = lambda address: None
        """Called when work at an address may have begun, ended or been queued."""
        self.on_stop: Callable[[str], None] = lambda room: None
        self._on_update = on_update
        self._quarantined = quarantined
        self._queues: FairQueues[OpenWork] = FairQueues()
        self._reservations: dict[str, list[tuple[str, str]]] = {}
        """For each room, the holders and addresses of the leases that are being committed."""
        self._tasks: set[asyncio.Task[None]] = set()

    def drive(self, room: LiveRoom) -> None:
        """Hand out the room's work and enforce its deadlines, until it stops running."""
        if self.is_driving(room.id) or room.state.status != "running":
            return
        span = traces.RoomSpan(room.id, room.state.charter.team, room.traceparent)
        self._rooms[room.id] = DrivenRoom(room, span)
        self.running_rooms[room.state.askers] += 1
        room.traceparent = span.traceparent
        room.driver = self
        self.update(room)

    def give_up(self, room: LiveRoom) -> None:
        """Leave a running room to another replica. Its leases stay in force."""
        if driven := self._rooms.get(room.id):
            self._stop_driving(driven)
            for work in driven.open_work.values():
                self._close_work(work)
            for work in driven.open_work.values():
                self.lease_waiting_work(work.address)

    @property
    def driven_rooms(self) -> list[LiveRoom]:
        return [driven.room for driven in self._rooms.values()]

    def is_driving(self, room: str) -> bool:
        return room in self._rooms

    async def wait_while_driving(self, room: str) -> None:
        if driven := self._rooms.get(room):
            await driven.dropped.wait()

    def is_in_force(self, lease: Lease) -> bool:
        """Return whether the room's log records the lease, as far as this process has read it."""
        work = self._rooms.find_work(lease.room, lease.work, lease.fence)
        return work is not None and work.room.state.jobs[work.number].holder is not None

    def serve(self, link: WorkerLink, address: str, capacity: int, version: str = "") -> None:
        """Give the link up to `capacity` pieces of the address's work at once. 0 stops that."""
        if capacity:
            self.add_places(link, address, Places(capacity, version, usable=capacity))
        else:
            self.workers.remove(link, address)

    def add_places(self, link: WorkerLink, address: str, places: Places) -> None:
        if link.closed:  # while its request was being recorded
            return
        self.workers.add(link, address, places)
        # What was sent over a link that has since broken may never have arrived.
        for work in self.workers.held_at(link.holder, address):
            self._send(work)
        self.lease_waiting_work(address)

    def lease_waiting_work(self, address: str, first_for: str | None = None) -> None:
        self.on_demand_change(address)
        while address in self._queues and self.workers.has_capacity(address):
            for work in self._queues.in_turn(address, first_for):
                if holder := self._choose_holder(address, work.lane):
                    self._queues.remove(address, work.lane, work)
                    self._place(work, holder)
                    spawn_task(self._tasks, self._record_lease(work, holder))
                    first_for = None
                    break
            else:
                return

    def backlogs_for(self, link: WorkerLink, address: str) -> tuple[Backlog, ...]:
        """Return the queued work that the link could take, if it had a free place."""
        if address not in self._queues:
            return ()
        oldest: dict[str, int] = {}
        for work in self._queues.in_turn(address):
            if link in self.workers.suited(address, work.lane):
                oldest.setdefault(work.lane.asker, work.offered)
        leased = self._queues.leased
        return tuple(
            Backlog(asker, since, leased[address, asker]) for asker, since in oldest.items()
        )

    def tick(self) -> None:
        """Start enforcing the deadlines that have passed."""
        self.timeouts.restart_if_stalled()
        for driven in self._rooms.values():
            if driven.timeout_pending:
                continue
            if command := self.timeouts.find_overdue(driven):
                driven.timeout_pending = True
                spawn_task(self._tasks, _enforce_timeout(driven, command))

    async def close(self) -> None:
        for driven in self._rooms.values():
            driven.span.end("running")
        self._rooms.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def reserve_workers(self, room: LiveRoom, state: Room) -> list[commands.TakeLease]:
        """Reserve workers for the work in `state`, so that one commit offers and leases it."""
        driven = self._rooms.get(room.id)
        if driven is None or state.status != "running":
            return []
        takes = []
        for job in state.active_jobs:
            address = address_for(room.id, state, job)
            work = driven.open_work.get(job.number)
            is_new = job.holder is None and not (work and work.matches(job))
            if not is_new or address in self._queues:  # new work must not jump a queue
                continue
            if holder := self._choose_holder(address, lane_for(state, job)):
                self.workers.take_place(holder, address)
                self._reservations.setdefault(room.id, []).append((holder, address))
                takes.append(commands.TakeLease(job.number, holder))
        return takes

    def release_reservations(self, room: LiveRoom) -> None:
        for holder, address in self._reservations.pop(room.id, ()):
            self.workers.free_place(holder, address)
            self.lease_waiting_work(address)

    def update(self, room: LiveRoom) -> None:
        """Bring the room's open work into line with its state."""
        driven = self._rooms.get(room.id)
        if driven is None:
            return
        changed_addresses = self._sync_work(driven) | self._note_child_rooms(driven)
        self._on_update(room)
        if room.state.status != "running":
            self._stop_driving(driven)
            # The timer's argument keeps the room in the cache, which holds it weakly.
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, id, room)
            for link in driven.history_sent:
                link.send(Over(room=room.id))
            self.on_stop(room.id)
        for address in changed_addresses:
            self.lease_waiting_work(address)

    def _sync_work(self, driven: DrivenRoom) -> set[str]:
        """Close work that has ended and open work that is new. Return the addresses of both."""
        room = driven.room
        state = room.state
        jobs = {job.number: job for job in state.active_jobs} if state.status == "running" else {}
        addresses = set()
        for work in list(driven.open_work.values()):
            job = jobs.get(work.number)
            if not (job and work.matches(job) and work.address == address_for(room.id, state, job)):
                self._close_work(driven.open_work.pop(work.number))
                if link := self.workers.link_holding(work):
                    link.send(Released(lease=work.lease))
                addresses.add(work.address)
        for number, job in jobs.items():
            if number not in driven.open_work:
                address = address_for(room.id, state, job)
                fence = job.fence if job.holder else job.fence + 1
                work = driven.open_work[number] = OpenWork(
                    room, number, fence, address, lane_for(state, job), state.time
                )
                self._place(work, job.holder)
                self._send(work)
                addresses.add(address)
        return addresses

    def _note_child_rooms(self, driven: DrivenRoom) -> set[str]:
        """Free the places of work that has opened a child room, and return their addresses."""
        addresses = set()
        for child in driven.room.state.children.values():
            work = driven.open_work.get(child.work)
            if work and work.holder and not work.awaits_child_room:
                self.workers.await_child_room(work.holder, work)
                addresses.add(work.address)
        return addresses

    def _stop_driving(self, driven: DrivenRoom) -> None:
        room = driven.room
        del self._rooms[room.id]
        room.driver = None
        driven.dropped.set()
        driven.span.end(room.state.status)
        self.running_rooms[room.state.askers] -= 1
        self.workers.retire(room_address(room.id))

    def _place(self, work: OpenWork, holder: str | None) -> None:
        """Count the work as the holder's, or else put it in its queue."""
        work.holder = holder
        self.timeouts.restart(work)
        if holder:
            self.workers.hold(holder, work)
            self._queues.begin(work.address, work.lane.asker)
        else:
            self._queues.add(work.address, work.lane, work)

    def _close_work(self, work: OpenWork) -> None:
        if work.holder is None:
            self._queues.remove(work.address, work.lane, work)
            return
        self._queues.finish(work.address, work.lane.asker)
        self.workers.release(work.holder, work)

    def _choose_holder(self, address: str, lane: Lane) -> str | None:
        return None if address in self._quarantined else self.workers.choose(address, lane)

    async def _record_lease(self, work: OpenWork, holder: str) -> None:
        while self._rooms.is_current(work):
            self.timeouts.restart(work)  # its holder has not been told of it yet
            if await _try_submit(work.room, commands.TakeLease(work.number, holder)):
                self._send(work)
                return

    def _send(self, work: OpenWork) -> None:
        """Send the work to its holder, if that is linked here and the log records the lease."""
        link = self.workers.link_holding(work)
        if link is None or not self._rooms.is_current(work):
            return
        room = work.room
        job = room.state.jobs[work.number]
        if job.holder is None:
            return
        history_sent = self._rooms[room.id].history_sent
        known = history_sent.get(link, 0)
        news = room.history[known:] if room.state.charter.members[job.member].seated else []
        history_sent[link] = known + len(news)
        assignment = Assignment(
            lease=Lease(room=room.id, work=job.number, fence=job.fence),
            brief=build_brief(room.state, job),
            known=known,
            news=tuple(news),
            traceparent=room.traceparent,
        )
        link.send(assignment)


async def _enforce_timeout(driven: DrivenRoom, command: commands.Command) -> None:
    try:
        await _try_submit(driven.room, command)
    finally:
        driven.timeout_pending = False


async def _try_submit(room: LiveRoom, command: commands.Command) -> bool:
    """Submit the command. Return False, after a pause, if the store failed and a retry may help."""
    try:
        await room.submit(command)
    except Refusal:
        pass  # another process got there first
    except StoreError as failure:
        log.debug("Room %s cannot move: %s", room.id, failure)
        room.report_failure(failure)
        await asyncio.sleep(_RETRY_SECONDS)
        return False
    return True
