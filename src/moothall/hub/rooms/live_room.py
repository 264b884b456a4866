"""A room in memory: the fold of its log, and the one place where that log grows."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from moothall.errors import Refusal, StoreError
from moothall.hub.logs import billing
from moothall.protocol.link.notices import Delta
from moothall.protocol.log.events import Entry, Event, LogHead, seal
from moothall.protocol.log.facts import Ended, artifacts_in
from moothall.protocol.log.signing import Signer
from moothall.protocol.values import sha256
from moothall.protocol.views.results import Result
from moothall.protocol.views.room_view import RoomOverview
from moothall.protocol.work.content import Message
from moothall.rules import commands
from moothall.rules.decide import decide_with_states
from moothall.rules.fold import replay
from moothall.rules.gate.receipt import build_receipt
from moothall.rules.indexing import index_update
from moothall.rules.state.room import Room
from moothall.rules.views import result
from moothall.rules.views.briefing import messages_in
from moothall.rules.views.readers import Reader
from moothall.rules.views.room_view import RoomViewBuilder
from moothall.store.tables.logs import EventRow, LogStore
from moothall.store.tables.quota import OverQuota

PAGE = 200

_Steps = list[tuple[Entry, Room]]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def no_such_room(room: str) -> Refusal:
    """Also the answer to those who may not see a room, so that they learn nothing of it."""
    return Refusal("unknown", f"There is no room {room:.40} for you. `moothall rooms` lists yours.")


class Driver(Protocol):
    """Whoever hands out a room's work."""

    def claim(self, room: "LiveRoom", state: Room) -> list[commands.TakeLease]:
        """Takers for the work that the room is about to offer, so that one commit holds both."""

    def unclaim(self, room: "LiveRoom") -> None:
        """That commit is over, whatever came of it."""

    def review(self, room: "LiveRoom") -> None:
        """The room has moved."""


class LiveRoom:
    """No process owns a room. An append counts only if the log has not moved since the decision;
    the loser catches up and decides again."""

    def __init__(self, room_id: str, logs: LogStore, signer: Signer) -> None:
        self.id = room_id
        self.head = LogHead(room_id)
        self.history: list[Message] = []
        self.settled_children: set[str] = set()
        """Its child rooms that are known to have ended and been paid for."""
        self.traceparent: str | None = None
        """The span that its asker opened it in, and from when it runs, its own."""
        self.last_stop = 0
        self.driver: Driver | None = None
        self.delta_listeners: set[Callable[[Delta], None]] = set()
        self._state: Room | None = None
        self._logs, self._signer = logs, signer
        self._naming: dict[str, list[Event]] = {}
        self._reported: list[Event] = []
        self._recent: deque[Event] = deque(maxlen=32)
        self._view = RoomViewBuilder()
        self._lock = asyncio.Lock()
        self._moved, self._rested = asyncio.Event(), asyncio.Event()
        self._trouble: StoreError | None = None
        self._looking: asyncio.Task[None] | None = None

    @property
    def state(self) -> Room:
        if self._state is None:
            raise no_such_room(self.id)
        return self._state

    async def submit(self, command: commands.Command, blobs: Sequence[bytes] = ()) -> bool:
        """Return once all that follows from the command is durable. False if nothing does."""
        async with self._lock:
            try:
                while True:
                    seq = self.head.seq
                    if await self._try(command, blobs):
                        return self.head.seq > seq
            except OverQuota as refusal:
                if isinstance(
                    command, commands.LeaseCommand
                ):  # or its work would be done again in vain
                    while not await self._try(commands.Exhaust("storage", str(refusal)), ()):
                        pass
                raise
            except asyncio.CancelledError:  # the commit may have landed all the same
                self._looking = asyncio.create_task(self._look_again())
                raise

    async def catch_up(self) -> None:
        async with self._lock:
            await self._read_on()

    async def reload(self) -> None:
        """Some of its events have had an erased room's words taken out."""
        async with self._lock:
            if events := await self._logs.read(self.id):
                self._clear()
                self._absorb(events, replay(events))

    async def apply_rows(self, rows: Sequence[EventRow]) -> None:
        """Catch up from rows that are at hand, if they follow on from what is known."""
        async with self._lock:
            news = [row for row in rows if row[2] > self.head.seq]
            # Without its body, a row is of an erased room, and only that log's end can be read.
            if news and news[0][2] == self.head.seq + 1 and news[0][-1] is not None:
                events = await self._logs.decode(news, self.head.seq)
                self._absorb(events, replay(events, self._state))
            elif news:
                await self._read_on()

    async def wait_for_change(self, *, every_event: bool) -> None:
        """Wait for the next event; or else for a stop, or a change of status or of host."""
        await (self._moved if every_event else self._rested).wait()
        if self._trouble:
            raise self._trouble

    async def events(self, reader: Reader, after: int = 0, limit: int = -1) -> list[Event]:
        return [
            reader.filter_event(event) for event in await self._logs.read(self.id, after, limit)
        ]

    def result(self, reader: Reader) -> Result:
        return result.build_result(self.id, self.state, self._reported, reader)

    async def overview(self, reader: Reader) -> RoomOverview:
        async with self._lock:
            if self._view.seq < self.head.seq:
                self._view.add(await self._logs.read(self.id, self._view.seq))
            return self._view.overview(reader)

    async def artifact(self, reader: Reader, digest: str) -> bytes:
        if not any(reader.filter_event(event).body for event in self._naming.get(digest, ())):
            raise Refusal("unknown", f"Room {self.id} has no artifact {digest[:12]} for you.")
        return await self._logs.read_artifact(self.id, digest)

    def report_failure(self, trouble: StoreError) -> None:
        """Tell those who follow the room that it cannot move."""
        self._trouble = trouble
        _wake(self._moved, self._rested)

    async def _look_again(self) -> None:
        with suppress(StoreError):
            await self.catch_up()

    async def _try(self, command: commands.Command, blobs: Sequence[bytes]) -> bool:
        time = max(now_ms(), self._state.time if self._state else 0)
        try:
            steps = decide_with_states(self._state, command, time)
        except Refusal:
            if await self._read_on():
                return False
            raise
        if not steps:
            return not await self._read_on()
        driver = self.driver
        try:
            for take in driver.claim(self, steps[-1][1]) if driver else ():
                with suppress(Refusal):  # an earlier lease has changed what is on offer
                    steps += decide_with_states(steps[-1][1], take, time)
            events, additions = self._seal(steps, time), index_update(self.id, self._state, steps)
            bill = billing.for_command(self.id, steps[-1][1], command)
            if stored := await self._logs.append(events, _contents(steps, blobs), additions, bill):
                self._absorb(events, steps[-1][1])
        finally:
            if driver:
                driver.unclaim(self)
        if not (stored or await self._read_on()):
            raise await self._logs.damage_error(f"The end of room {self.id}")
        return stored

    def _seal(self, steps: _Steps, time: int) -> list[Event]:
        events, head, state = [], self.head, self._state
        for entry, after in steps:
            delivers = after.status == "delivered" and isinstance(entry.fact, Ended)
            if delivers and state and (claim := build_receipt(state, head)):
                signed = Ended(status="delivered", receipt=claim.sign(self._signer))
                entry = entry._replace(fact=signed)
            try:
                event = seal(entry, head, time, os.urandom(16).hex())
            except ValueError:
                raise Refusal(
                    "invalid",
                    "The log holds only valid Unicode and finite numbers. Remove the rest.",
                ) from None
            events.append(event)
            head, state = LogHead(self.id, event.seq, event.hash), after
        return events

    async def _read_on(self) -> bool:
        if events := await self._logs.read(self.id, self.head.seq):
            self._absorb(events, replay(events, self._state))
        return bool(events)

    def _absorb(self, events: Sequence[Event], state: Room) -> None:
        earlier = self._state
        self._state, self._trouble = state, None
        self.head = LogHead(self.id, events[-1].seq, events[-1].hash)
        if state.erased:
            self._clear()
        self._recent.extend(events)
        for event in events:
            self.history += messages_in(event)
            if event.kind in result.RESULT_KINDS:
                self._reported.append(event)
            for artifact in artifacts_in(event.fact):
                self._naming.setdefault(artifact.digest, []).append(event)
        _wake(self._moved)
        if state.status != "running":
            self.last_stop = self.head.seq
        if not (
            earlier and earlier.status == state.status == "running" and earlier.host == state.host
        ):
            _wake(self._rested)
        if self.driver:
            self.driver.review(self)

    def _clear(self) -> None:
        self.history, self._naming, self._reported = [], {}, []
        self._recent.clear()
        self._view = RoomViewBuilder()

    async def next_events(self, after: int) -> list[Event]:
        if self._recent and self._recent[0].seq <= after + 1:
            return [event for event in self._recent if event.seq > after]
        if not (events := await self._logs.read(self.id, after, PAGE)):
            raise await self._logs.damage_error(f"Event {after + 1} of room {self.id}")
        return events


def _wake(*signals: asyncio.Event) -> None:
    for signal in signals:
        signal.set()
        signal.clear()


def _contents(steps: _Steps, blobs: Sequence[bytes]) -> dict[str, bytes]:
    if not blobs:
        return {}
    named = {artifact.digest for entry, _ in steps for artifact in artifacts_in(entry.fact)}
    return {digest: blob for blob in blobs if (digest := sha256(blob)) in named}
