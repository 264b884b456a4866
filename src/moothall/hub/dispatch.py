"""Hand work to whoever serves each member, and take it back when they fall silent.

All of this is derived from the rooms' states, so it is rebuilt after a restart. Work waits at an
address: a registered agent's, or a room's own for the members that its asker serves.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Coroutine, Iterable
from dataclasses import dataclass, field

from moothall.errors import Refusal, StoreError
from moothall.hub.room import LiveRoom, now
from moothall.protocol.notices import Assignment, Notice, Over, Released
from moothall.protocol.work import Lease
from moothall.rules import budget, commands
from moothall.rules.briefing import brief
from moothall.rules.state import Job
from moothall.telemetry import traces

log = logging.getLogger("moothall")

_RETRY_SECONDS = 1


@dataclass(eq=False)
class Seat:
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
    holder: str | None = None
    delegated: bool = False
    """It waits for a child room, so it takes up no capacity. Otherwise two could deadlock."""
    heard: float = field(default_factory=time.monotonic)
    """When its holder was last heard from; or, without one, when anyone last served its address."""

    @property
    def lease(self) -> Lease:
        return Lease(room=self.room.id, work=self.work, fence=self.fence)


@dataclass
class _Driven:
    room: LiveRoom
    span: traces.RoomSpan
    slots: dict[int, _Slot] = field(default_factory=dict)
    cursors: dict[Seat, int] = field(default_factory=dict)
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
        self.rooms_of: Counter[str] = Counter()
        """How many running rooms each asker has."""
        self._rooms: dict[str, _Driven] = {}
        self._seats: dict[str, dict[str, Seat]] = {}
        self._waiting: defaultdict[str, dict[_Slot, None]] = defaultdict(dict)
        self._held: defaultdict[tuple[str, str], set[_Slot]] = defaultdict(set)
        self._tasks: set[asyncio.Task[None]] = set()

    def drive(self, room: LiveRoom) -> None:
        """See to the room's work and deadlines until it ends."""
        if not self.drives(room) and room.state.status == "running":
            span = traces.RoomSpan(room.id, room.state.charter.team, room.traceparent)
            self._rooms[room.id], room.traceparent = _Driven(room, span), span.traceparent
            self.rooms_of[room.state.asker] += 1
            room.on_change = self._review
            self._review(room)

    def drives(self, room: LiveRoom) -> bool:
        return room.id in self._rooms

    def online(self, address: str) -> bool:
        return address in self._seats

    def serve(self, seat: Seat, address: str, capacity: int) -> None:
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

    def vacate(self, seat: Seat) -> None:
        """The link has closed. Its leases run on, in case the process comes back."""
        seat.closed = True
        for address in list(seat.capacity):
            self._unseat(seat, address)

    def retire(self, address: str, notice: Notice | None = None) -> None:
        for seat in self._seats.pop(address, {}).values():
            seat.capacity.pop(address, None)
            if notice:
                seat.send(notice)

    def renew(self, seat: Seat, leases: Iterable[Lease]) -> None:
        for lease in leases:
            driven = self._rooms.get(lease.room)
            slot = driven.slots.get(lease.work) if driven else None
            if slot and (slot.fence, slot.holder) == (lease.fence, seat.holder):
                slot.heard = time.monotonic()
            else:
                seat.send(Released(lease=lease))

    def tick(self) -> None:
        for driven in self._rooms.values():
            if not driven.busy and (command := self._due(driven)):
                driven.busy = True
                self._spawn(self._enforce(driven, command))

    async def close(self) -> None:
        for driven in self._rooms.values():
            driven.span.end("running")
        self._rooms.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _unseat(self, seat: Seat, address: str) -> None:
        seat.capacity.pop(address, None)
        if (seats := self._seats.get(address, {})).get(seat.holder) is seat:
            del seats[seat.holder]
        if not seats:
            self._seats.pop(address, None)

    def _due(self, driven: _Driven) -> commands.Command | None:
        state, moment = driven.room.state, time.monotonic()
        if now() >= budget.deadline(state):
            return commands.Tick()
        for slot in driven.slots.values():
            silence = moment - slot.heard
            if slot.address in self._barred:
                return commands.Abandon(slot.work, "It is in quarantine.")
            if slot.holder:
                if self.lease_seconds and silence > self.lease_seconds:
                    # A frozen process would be given the work again. A live one dials back in.
                    if seat := self._seat_of(slot):
                        seat.hang_up()
                    why = f"It sent no heartbeat for {self.lease_seconds:g} seconds."
                    return commands.Drop(slot.work, slot.fence, slot.holder, "lost", why)
            elif self.online(slot.address):
                slot.heard = moment
            elif silence > state.charter.patience:
                return commands.Abandon(slot.work)
        return None

    async def _enforce(self, driven: _Driven, command: commands.Command) -> None:
        await _submit(driven.room, command)
        driven.busy = False

    def _review(self, room: LiveRoom) -> None:
        """Bring the slots into line with the room's jobs."""
        if (driven := self._rooms.get(room.id)) is None:
            return
        state = room.state
        jobs = {job.work: job for job in state.active} if state.status == "running" else {}
        stirred = set()
        for slot in list(driven.slots.values()):
            job = jobs.get(slot.work)
            if job is None or not _stands(slot, job) or slot.address != _address(room, job):
                self._clear(driven.slots.pop(slot.work))
                stirred.add(slot.address)
        for job in jobs.values():
            if job.work not in driven.slots:
                address = _address(room, job)
                fence = job.fence + (job.holder is None)
                slot = driven.slots[job.work] = _Slot(room, job.work, fence, address)
                self._place(slot, job.holder)
                stirred.add(address)
        for child in state.children.values():
            if (parent := driven.slots.get(child.work)) and not parent.delegated:
                parent.delegated = True
                stirred.add(parent.address)
        self._on_move(room)
        if state.status != "running":
            del self._rooms[room.id]
            driven.span.end(state.status)
            self.rooms_of[state.asker] -= 1
            self.retire(room_address(room.id))
            for seat in driven.cursors:
                seat.send(Over(room=room.id))
        for address in stirred:
            self._match(address)

    def _place(self, slot: _Slot, holder: str | None) -> None:
        slot.holder, slot.heard = holder, time.monotonic()
        if holder:
            self._held[holder, slot.address].add(slot)
        else:
            self._waiting[slot.address][slot] = None

    def _clear(self, slot: _Slot) -> None:
        if slot.holder is None:
            del self._waiting[slot.address][slot]
            return
        held = self._held[slot.holder, slot.address]
        held.remove(slot)
        if not held:
            del self._held[slot.holder, slot.address]
        if seat := self._seat_of(slot):
            seat.send(Released(lease=slot.lease))

    def _match(self, address: str) -> None:
        def load(seat: Seat) -> float:
            held = self._held.get((seat.holder, address), ())
            return sum(not slot.delegated for slot in held) / seat.capacity[address]

        waiting = self._waiting[address]
        seats = {} if address in self._barred else self._seats.get(address, {})
        while waiting and seats and load(seat := min(seats.values(), key=load)) < 1:
            del waiting[slot := next(iter(waiting))]
            self._place(slot, seat.holder)
            seats[seat.holder] = seats.pop(seat.holder)  # equally idle seats take turns
            self._spawn(self._lease(slot, seat.holder))
        if not waiting:
            del self._waiting[address]

    async def _lease(self, slot: _Slot, holder: str) -> None:
        while self._is_current(slot):
            if await _submit(slot.room, commands.Take(slot.work, holder)):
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
        told, span = brief(room.state, job), room.traceparent
        seat.send(Assignment(lease=lease, brief=told, known=known, news=news, traceparent=span))

    def _is_current(self, slot: _Slot) -> bool:
        driven = self._rooms.get(slot.room.id)
        return driven is not None and driven.slots.get(slot.work) is slot

    def _seat_of(self, slot: _Slot) -> Seat | None:
        return self._seats.get(slot.address, {}).get(slot.holder or "")

    def _spawn(self, step: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(step))
        task.add_done_callback(self._tasks.discard)


def _address(room: LiveRoom, job: Job) -> str:
    return room.state.charter.members[job.member].address or room_address(room.id)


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
        room.stall(trouble)
        await asyncio.sleep(_RETRY_SECONDS)
        return False
    return True
