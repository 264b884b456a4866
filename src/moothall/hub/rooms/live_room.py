"""A room in memory: the fold of its log, and the only place where that log is appended to.

A command goes to the pure rules, which return entries and the state after each. Those are chained
into events and appended. The state in memory changes only once the store has taken them.
"""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from moothall.errors import Refusal, StoreError
from moothall.hub.clock import now_ms
from moothall.hub.logs import billing
from moothall.hub.logs.chained_log import ChainedLog
from moothall.protocol.link.notices import Delta
from moothall.protocol.log.events import Entry, Event, LogHead, chain_entry
from moothall.protocol.log.facts import Ended, artifacts_in
from moothall.protocol.log.receipts import Receipt
from moothall.protocol.values import sha256
from moothall.protocol.views.results import Result
from moothall.protocol.views.room_view import RoomOverview
from moothall.protocol.work.content import Message
from moothall.rules import commands
from moothall.rules.decide import decide
from moothall.rules.fold import replay
from moothall.rules.indexing import index_update
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import messages_in
from moothall.rules.views.readers import Reader
from moothall.rules.views.result import RESULT_KINDS, build_result
from moothall.rules.views.room_view import RoomViewBuilder
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import OverQuota

_EVENTS_PER_READ = 200
_RECENT_EVENTS = 32
"""How many of a room's latest events stay in memory, for the watches that keep up."""

Notary = Callable[[Room, LogHead], Receipt | None]
"""Returns the signed receipt for a room whose answer has just passed, if it is to have one."""


def no_such_room(room: str) -> Refusal:
    """Return the refusal for a missing room, which those who may not see a room get too."""
    return Refusal("unknown", f"There is no room {room:.40} for you. `moothall rooms` lists yours.")


class Driver(Protocol):
    """What a room needs of the dispatcher that hands out its work."""

    def reserve_workers(self, room: "LiveRoom", state: Room) -> list[commands.TakeLease]:
        """Reserve workers for the work in `state`, so that one commit offers and leases it."""

    def release_reservations(self, room: "LiveRoom") -> None:
        """Free the reserved workers once that commit has succeeded or failed."""

    def update(self, room: "LiveRoom") -> None:
        """Act on the room's new state."""


class _Decision(NamedTuple):
    steps: list[tuple[Entry, Room]]
    """Each entry, with the state that it leads to."""
    time: int

    @property
    def state(self) -> Room:
        return self.steps[-1][1]


class LiveRoom(ChainedLog):
    """A room's state, with the parts of its log that results, briefs and watches need."""

    def __init__(self, room_id: str, logs: LogStore, notary: Notary) -> None:
        super().__init__(room_id, logs, f"room {room_id}")
        self.id = room_id
        self.history: list[Message] = []
        self.settled_children: set[str] = set()
        """The child rooms that are known to have ended and been paid for."""
        self.traceparent: str | None = None
        """The span that the asker opened the room in; once the room runs, its own span."""
        self.last_stop = 0
        """The number of the last event after which this process saw the room stopped."""
        self.driver: Driver | None = None
        self.delta_listeners: set[Callable[[Delta], None]] = set()

        self._notary = notary
        self._state: Room | None = None
        self._events_by_artifact: dict[str, list[Event]] = {}
        self._result_events: list[Event] = []
        self._recent_events: deque[Event] = deque(maxlen=_RECENT_EVENTS)
        self._view = RoomViewBuilder()
        self._appended = asyncio.Event()
        self._status_changed = asyncio.Event()
        self._failure: StoreError | None = None
        self._recheck: asyncio.Task[None] | None = None

    @property
    def exists(self) -> bool:
        return self._state is not None

    @property
    def state(self) -> Room:
        """The state after the last event that was read. Raise Refusal if there is none."""
        if self._state is None:
            raise no_such_room(self.id)
        return self._state

    async def submit(self, command: commands.Command, blobs: Sequence[bytes] = ()) -> bool:
        """Store all that follows from the command durably. Return False if nothing follows."""
        async with self._lock:
            try:
                return await self._submit(command, blobs)
            except OverQuota as refusal:
                # End the room, or its work would be offered and done again in vain.
                if isinstance(command, commands.LeaseCommand):
                    await self._submit(commands.Exhaust("storage", str(refusal)), ())
                raise
            except asyncio.CancelledError:  # the commit may have landed all the same
                self._recheck = asyncio.create_task(self._catch_up_quietly())
                raise

    async def reload(self) -> None:
        """Read the log from its start, after an erased room's words were taken out of it."""
        async with self._lock:
            if events := await self._logs.read(self.id):
                self._clear_caches()
                self._accept(events, replay(events))

    async def catch_up_to(self, seq: int) -> None:
        """Catch up, unless the event with this number has been read or is ours."""
        if self.head.seq < seq:
            async with self._lock:
                if self.head.seq < seq:
                    await self._read_new()

    async def wait_for_change(self, *, every_event: bool) -> None:
        """Wait for the next event; or else for a stop, or a change of status or of host.

        Raise StoreError if a failure is reported first.
        """
        await (self._appended if every_event else self._status_changed).wait()
        if self._failure:
            raise self._failure

    def report_failure(self, failure: StoreError) -> None:
        """Tell those who watch the room that the store keeps it from going on."""
        self._failure = failure
        _wake(self._appended)
        _wake(self._status_changed)

    async def next_events(self, after: int) -> list[Event]:
        """Return one or more unfiltered events that follow `after`, which is before the head."""
        if self._recent_events and self._recent_events[0].seq <= after + 1:
            return [event for event in self._recent_events if event.seq > after]
        if events := await self._logs.read(self.id, after, _EVENTS_PER_READ):
            return events
        raise await self._logs.damage_error(f"Event {after + 1} of room {self.id}")

    async def events(self, reader: Reader, after: int = 0, limit: int = -1) -> list[Event]:
        events = await self._logs.read(self.id, after, limit)
        return [reader.filter_event(event) for event in events]

    def result(self, reader: Reader) -> Result:
        return build_result(self.id, self.state, self._result_events, reader)

    async def overview(self, reader: Reader) -> RoomOverview:
        """Return the room's view. It is folded on demand, so that a turn does not pay for it."""
        async with self._lock:
            if self._view.seq < self.head.seq:
                self._view.add(await self._logs.read(self.id, self._view.seq))
            return self._view.overview(reader)

    async def artifact(self, reader: Reader, digest: str) -> bytes:
        """Return a file's content, if the reader may see an event that names it."""
        naming = self._events_by_artifact.get(digest, ())
        if not any(reader.filter_event(event).body for event in naming):
            raise Refusal("unknown", f"Room {self.id} has no artifact {digest[:12]} for you.")
        return await self._logs.read_artifact(self.id, digest)

    async def _submit(self, command: commands.Command, blobs: Sequence[bytes]) -> bool:
        return await self._append_with_retry(
            lambda: self._decide(command),
            lambda decision: self._try_append(decision, command, blobs),
        )

    def _decide(self, command: commands.Command) -> _Decision | None:
        # Time in a log never runs backwards, whatever the clocks of its writers say.
        time = max(now_ms(), self._state.time if self._state else 0)
        steps = decide(self._state, command, time)
        return _Decision(steps, time) if steps else None

    async def _try_append(
        self, decision: _Decision, command: commands.Command, blobs: Sequence[bytes]
    ) -> bool:
        driver = self.driver
        try:
            for take in driver.reserve_workers(self, decision.state) if driver else ():
                with suppress(Refusal):  # an earlier lease has changed what is on offer
                    decision.steps.extend(decide(decision.state, take, decision.time))
            events = self._chain_and_sign(decision)
            stored = await self._logs.append(
                events,
                _named_blobs(decision, blobs),
                index_update(self.id, self._state, decision.steps),
                billing.for_command(self.id, decision.state, command),
                is_news=self.exists and driver is None,
            )
            if stored:
                self._accept(events, decision.state)
            return stored
        finally:
            if driver:
                driver.release_reservations(self)

    def _chain_and_sign(self, decision: _Decision) -> list[Event]:
        """Chain the entries to the head, and sign a receipt into an ending that delivers."""
        events = []
        head = self.head
        before = self._state
        for entry, after in decision.steps:
            delivers = after.status == "delivered" and isinstance(entry.fact, Ended)
            if delivers and before and (receipt := self._notary(before, head)):
                entry = entry._replace(fact=Ended(status="delivered", receipt=receipt))
            try:
                event = chain_entry(entry, head, decision.time, os.urandom(16).hex())
            except ValueError:
                raise Refusal(
                    "invalid",
                    "The log holds only valid Unicode and finite numbers. Remove the rest.",
                ) from None
            events.append(event)
            head = LogHead(self.id, event.seq, event.hash)
            before = after
        return events

    async def _fold_stored(self, events: Sequence[Event]) -> None:
        self._accept(events, replay(events, self._state))

    def _accept(self, events: Sequence[Event], state: Room) -> None:
        """Take stored events and the state after them into memory, and tell those who wait."""
        earlier = self._state
        self._state = state
        self._failure = None
        self._advance_to(events[-1])
        if state.erased:
            self._clear_caches()
        self._cache(events)

        _wake(self._appended)
        if state.status != "running":
            self.last_stop = self.head.seq
            _wake(self._status_changed)
        elif earlier and (earlier.status, earlier.host) != (state.status, state.host):
            _wake(self._status_changed)
        if self.driver:
            self.driver.update(self)

    def _cache(self, events: Sequence[Event]) -> None:
        self._recent_events.extend(events)
        for event in events:
            self.history += messages_in(event)
            if event.kind in RESULT_KINDS:
                self._result_events.append(event)
            for artifact in artifacts_in(event.fact):
                self._events_by_artifact.setdefault(artifact.digest, []).append(event)

    def _clear_caches(self) -> None:
        self.history = []
        self._events_by_artifact = {}
        self._result_events = []
        self._recent_events.clear()
        self._view = RoomViewBuilder()

    async def _catch_up_quietly(self) -> None:
        with suppress(StoreError):
            await self.catch_up()


def _wake(signal: asyncio.Event) -> None:
    """Wake those who wait at this moment, and nobody who comes later."""
    signal.set()
    signal.clear()


def _named_blobs(decision: _Decision, blobs: Sequence[bytes]) -> dict[str, bytes]:
    """Return, by digest, those blobs that an entry names as an artifact."""
    if not blobs:
        return {}
    named = {file.digest for entry, _ in decision.steps for file in artifacts_in(entry.fact)}
    by_digest = {sha256(blob): blob for blob in blobs}
    return {digest: blob for digest, blob in by_digest.items() if digest in named}
