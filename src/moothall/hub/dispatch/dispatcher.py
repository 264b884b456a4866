"""Hand work to whoever serves each member, and take it back when they fall silent.

All of this is derived from the rooms' states, so it is rebuilt after a restart. Work waits at an
address: a registered agent's, or a room's own for the members that its asker serves.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from moothall.errors import Refusal, StoreError
from moothall.hub.dispatch.capacity import CapacityInUse
from moothall.hub.dispatch.queues import FairQueues, Lane
from moothall.hub.rooms.live_room import LiveRoom, now_ms
from moothall.protocol.link.notices import Assignment, Notice, Over, Released
from moothall.protocol.views.brief import Lease
from moothall.rules import budget, commands
from moothall.rules.state.room import Job, Room
from moothall.rules.views.briefing import build_brief
from moothall.telemetry import traces
from moothall.threads import spawn_task

log = logging.getLogger("moothall")

_RETRY_SECONDS = 1
_LINGER_SECONDS = 5
"""An ended room is held in memory for so long, since its result is about to be read."""


@dataclass(eq=False)
class WorkerLink:
    """One link, as a taker of work. A process that reconnects is the same holder in a new seat."""

    holder: str
    send: Callable[[Notice], None]
    hang_up: Callable[[], None]
    capacity: dict[str, int] = field(default_factory=dict)
    """For each address that it serves."""
    closed: bool = False


@dataclass(eq=False)
class _Slot:
    """One job at one fence."""

    room: LiveRoom
    work: int
    fence: int
    address: str
    lane: Lane
    holder: str | None = None
    delegated: bool = False
    """It waits for a child room."""
    heard: float = field(default_factory=time.monotonic)
    """When its holder was last heard from; or, without one, when anyone last served its address."""
    renewed: float = 0
    """When its holder's heartbeat last came to this replica."""

    @property
    def lease(self) -> Lease:
        return Lease(room=self.room.id, work=self.work, fence=self.fence)


@dataclass
class _Driven:
    room: LiveRoom
    span: traces.RoomSpan
    slots: dict[int, _Slot] = field(default_factory=dict)
    cursors: dict[WorkerLink, int] = field(default_factory=dict)
    """How much of the history each seat has been sent."""
    busy: bool = False


def room_address(room: str) -> str:
    return f"room:{room}"


class Dispatcher:
    def __init__(
        self,
        lease_seconds: float | None,
        on_move: Callable[[LiveRoom], None],
        barred: Container[str],
    ) -> None:
        self.lease_seconds, self._on_move, self._barred = lease_seconds, on_move, barred
        self.running_rooms: Counter[tuple[str, ...]] = Counter()
        """How many rooms are running, by their `askers`."""
        self._rooms: dict[str, _Driven] = {}
        self._seats: dict[str, dict[str, WorkerLink]] = {}
        self._waiting: FairQueues[_Slot] = FairQueues()
        self._held: defaultdict[tuple[str, str], set[_Slot]] = defaultdict(set)
        self._places = CapacityInUse()
        self._tasks: set[asyncio.Task[None]] = set()
        self._claims: dict[str, list[tuple[str, str]]] = {}
        """For each room, the holders and addresses of the leases that are being committed."""
        self._ticked = time.monotonic()
        self.served_elsewhere: Container[str] = ()
        """The addresses that other replicas serve."""

    def drive(self, room: LiveRoom) -> None:
        """See to the room's work and deadlines until it ends."""
        if not self.is_driving(room) and room.state.status == "running":
            span = traces.RoomSpan(room.id, room.state.charter.team, room.traceparent)
            self._rooms[room.id], room.traceparent = _Driven(room, span), span.traceparent
            self.running_rooms[room.state.askers] += 1
            room.driver = self
            self.review(room)

    def is_driving(self, room: LiveRoom) -> bool:
        return room.id in self._rooms

    def is_online(self, address: str) -> bool:
        return address in self._seats or address in self.served_elsewhere

    @property
    def addresses(self) -> list[str]:
        return list(self._seats)

    def claim(self, room: LiveRoom, state: Room) -> list[commands.TakeLease]:
        driven, takes = self._rooms.get(room.id), []
        for job in state.active_jobs if driven and state.status == "running" else ():
            assert driven is not None
            address, slot = _address(room.id, state, job), driven.slots.get(job.work)
            if job.holder or address in self._waiting or (slot and _stands(slot, job)):
                continue
            if holder := self._taker(address, _lane(state)):
                self._places.take(holder, address)
                self._claims.setdefault(room.id, []).append((holder, address))
                takes.append(commands.TakeLease(job.work, holder))
        return takes

    def unclaim(self, room: LiveRoom) -> None:
        for holder, address in self._claims.pop(room.id, ()):
            self._places.release(holder, address)
            self._match(address)

    def serve(self, seat: WorkerLink, address: str, capacity: int) -> None:
        if seat.closed:  # while its request was being recorded
            return
        if not capacity:
            self._unseat(seat, address)
            return
        seat.capacity[address] = capacity
        self._seats.setdefault(address, {})[seat.holder] = seat
        # What was sent over a link that has since broken may never have arrived.
        for slot in self._held.get((seat.holder, address), ()):
            self._send(slot)
        self._match(address)

    def disconnect(self, seat: WorkerLink) -> None:
        """The link has closed. Its leases run on, in case the process comes back."""
        seat.closed = True
        for address in list(seat.capacity):
            self._unseat(seat, address)

    def retire(self, address: str, notice: Notice | None = None) -> None:
        for seat in self._seats.pop(address, {}).values():
            seat.capacity.pop(address, None)
            if notice:
                seat.send(notice)

    def is_in_force(self, lease: Lease) -> bool:
        """Whether it is in force, as far as this process has read."""
        slot = self._slot(lease.room, lease.work, lease.fence)
        return slot is not None and slot.room.state.jobs[slot.work].holder is not None

    def renew(self, seat: WorkerLink, leases: Iterable[Lease] | None) -> list[Lease]:
        """Without a list, all that the seat's process holds. Returns those that it does not."""
        if leases is None:
            held = (slots for (holder, _), slots in self._held.items() if holder == seat.holder)
            leases = [slot.lease for slots in held for slot in slots]
        others = []
        for lease in leases:
            slot = self._slot(lease.room, lease.work, lease.fence)
            if slot and slot.holder == seat.holder:
                slot.heard = slot.renewed = time.monotonic()
            else:
                others.append(lease)
        return others

    def renewals(self) -> list[tuple[str, int, int, float]]:
        """The leases whose holders have told this replica that they live, and how long ago."""
        moment, slots = time.monotonic(), (s for held in self._held.values() for s in held)
        return [(s.room.id, s.work, s.fence, moment - s.renewed) for s in slots if s.renewed]

    def note_heartbeat(self, room: str, work: int, fence: int, ago: float) -> None:
        if slot := self._slot(room, work, fence):
            slot.heard = max(slot.heard, time.monotonic() - ago)

    def reset_heartbeats(self) -> None:
        """This process has been deaf for a while, so the silence is nobody's fault."""
        for driven in self._rooms.values():
            for slot in driven.slots.values():
                slot.heard = time.monotonic()

    def tick(self) -> None:
        earlier, self._ticked = self._ticked, time.monotonic()
        if self.lease_seconds and self._ticked - earlier > max(self.lease_seconds / 2, 0.5):
            self.reset_heartbeats()
        for driven in self._rooms.values():
            if not driven.busy and (command := self._due(driven)):
                driven.busy = True
                spawn_task(self._tasks, self._enforce(driven, command))

    async def close(self) -> None:
        for driven in self._rooms.values():
            driven.span.end("running")
        self._rooms.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _unseat(self, seat: WorkerLink, address: str) -> None:
        seat.capacity.pop(address, None)
        if (seats := self._seats.get(address, {})).get(seat.holder) is seat:
            del seats[seat.holder]
        if not seats:
            self._seats.pop(address, None)

    def _due(self, driven: _Driven) -> commands.Command | None:
        state, moment = driven.room.state, time.monotonic()
        if now_ms() >= budget.deadline(state):
            return commands.Tick()
        for slot in driven.slots.values():
            silence = moment - slot.heard
            if slot.address in self._barred:
                return commands.AbandonWork(slot.work, "It is in quarantine.")
            if slot.holder:
                if self.lease_seconds and silence > self.lease_seconds:
                    # A frozen process would be given the work again. A live one dials back in.
                    if seat := self._seat_of(slot):
                        seat.hang_up()
                    why = f"It sent no heartbeat for {self.lease_seconds:g} seconds."
                    return commands.DropWork(slot.work, slot.fence, slot.holder, "lost", why)
            elif self.is_online(slot.address):
                slot.heard = moment
            elif silence > state.charter.patience:
                return commands.AbandonWork(slot.work)
        return None

    async def _enforce(self, driven: _Driven, command: commands.Command) -> None:
        try:
            await _submit(driven.room, command)
        finally:
            driven.busy = False

    def review(self, room: LiveRoom) -> None:
        """Bring the slots into line with the room's jobs."""
        if (driven := self._rooms.get(room.id)) is None:
            return
        state = room.state
        jobs = {job.work: job for job in state.active_jobs} if state.status == "running" else {}
        stirred = set()
        for slot in list(driven.slots.values()):
            job = jobs.get(slot.work)
            if not (job and _stands(slot, job) and slot.address == _address(room.id, state, job)):
                self._clear(driven.slots.pop(slot.work))
                stirred.add(slot.address)
        for job in jobs.values():
            if job.work not in driven.slots:
                address = _address(room.id, state, job)
                fence = job.fence + (job.holder is None)
                slot = _Slot(room, job.work, fence, address, _lane(state))
                driven.slots[job.work] = slot
                self._place(slot, job.holder)
                self._send(slot)
                stirred.add(address)
        for child in state.children.values():
            if (parent := driven.slots.get(child.work)) and parent.holder and not parent.delegated:
                parent.delegated = True
                self._places.release(parent.holder, parent.address)
                self._places.take(parent.holder, parent.address, only_in=parent.lane)
                stirred.add(parent.address)
        self._on_move(room)
        if state.status != "running":
            del self._rooms[room.id]
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, id, room)
            driven.span.end(state.status)
            self.running_rooms[state.askers] -= 1
            self.retire(room_address(room.id))
            for seat in driven.cursors:
                seat.send(Over(room=room.id))
        for address in stirred:
            self._match(address)

    def _slot(self, room: str, work: int, fence: int) -> _Slot | None:
        slot = self._rooms[room].slots.get(work) if room in self._rooms else None
        return slot if slot and slot.fence == fence else None

    def _place(self, slot: _Slot, holder: str | None) -> None:
        slot.holder, slot.heard = holder, time.monotonic()
        if holder:
            self._held[holder, slot.address].add(slot)
            self._places.take(holder, slot.address)
            self._waiting.begin(slot.address, slot.lane.asker)
        else:
            self._waiting.add(slot.address, slot.lane, slot)

    def _clear(self, slot: _Slot) -> None:
        if slot.holder is None:
            self._waiting.remove(slot.address, slot.lane, slot)
            return
        self._waiting.finish(slot.address, slot.lane.asker)
        held = self._held[key := (slot.holder, slot.address)]
        held.remove(slot)
        if not held:
            del self._held[key]
        self._places.release(slot.holder, slot.address, slot.lane if slot.delegated else None)
        if seat := self._seat_of(slot):
            seat.send(Released(lease=slot.lease))

    def _taker(self, address: str, lane: Lane) -> str | None:
        """The least busy holder that has room for more of this lane's work."""

        def load(seat: WorkerLink) -> float:
            return self._places.count(seat.holder, address, lane) / seat.capacity[address]

        seats = None if address in self._barred else self._seats.get(address)
        if not seats or load(seat := min(seats.values(), key=load)) >= 1:
            return None
        seats[seat.holder] = seats.pop(seat.holder)  # equally idle seats take turns
        return seat.holder

    def _match(self, address: str) -> None:
        while address in self._waiting and self._has_room(address):
            for slot in self._waiting.in_turn(address):
                if holder := self._taker(address, slot.lane):
                    self._waiting.remove(address, slot.lane, slot)
                    self._place(slot, holder)
                    spawn_task(self._tasks, self._lease(slot, holder))
                    break
            else:
                return

    def _has_room(self, address: str) -> bool:
        seats = self._seats.get(address, {}).values()
        return any(self._places.count(s.holder, address) < s.capacity[address] for s in seats)

    async def _lease(self, slot: _Slot, holder: str) -> None:
        while self._is_current(slot):
            slot.heard = time.monotonic()  # its holder has not been told of it yet
            if await _submit(slot.room, commands.TakeLease(slot.work, holder)):
                self._send(slot)
                return

    def _send(self, slot: _Slot) -> None:
        room, seat = slot.room, self._seat_of(slot)
        if not (seat and self._is_current(slot) and (job := room.state.jobs[slot.work]).holder):
            return
        cursors = self._rooms[room.id].cursors
        known = cursors.setdefault(seat, 0)
        news = tuple(room.history[known:] if room.state.charter.members[job.member].seated else ())
        cursors[seat] += len(news)
        lease = Lease(room=room.id, work=job.work, fence=job.fence)
        told, span = build_brief(room.state, job), room.traceparent
        seat.send(Assignment(lease=lease, brief=told, known=known, news=news, traceparent=span))

    def _is_current(self, slot: _Slot) -> bool:
        driven = self._rooms.get(slot.room.id)
        return driven is not None and driven.slots.get(slot.work) is slot

    def _seat_of(self, slot: _Slot) -> WorkerLink | None:
        return self._seats.get(slot.address, {}).get(slot.holder or "")


def _address(room: str, state: Room, job: Job) -> str:
    return state.charter.members[job.member].address or room_address(room)


def _lane(state: Room) -> Lane:
    parent = state.charter.parent
    return Lane(state.askers[0], parent.depth if parent else 0)


def _stands(slot: _Slot, job: Job) -> bool:
    """A slot stands for the job's lease, or for its next one if the job has none."""
    if job.holder is None:
        return slot.fence == job.fence + 1
    return (slot.fence, slot.holder) == (job.fence, job.holder)


async def _submit(room: LiveRoom, command: commands.Command) -> bool:
    """False if the store failed, and the command is worth giving again."""
    try:
        await room.submit(command)
    except Refusal:
        pass  # someone else got there first
    except StoreError as trouble:
        log.debug("Room %s cannot move: %s", room.id, trouble)
        room.report_failure(trouble)
        await asyncio.sleep(_RETRY_SECONDS)
        return False
    return True
