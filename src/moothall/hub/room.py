"""A room in memory: the fold of its log, and the one place where that log grows."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence

from moothall.errors import Refusal, StoreError
from moothall.protocol.content import Message
from moothall.protocol.events import Entry, Event, Head, Reader, seal
from moothall.protocol.facts import Ended, Fact, artifacts_in
from moothall.protocol.notices import Delta
from moothall.protocol.results import Indexed
from moothall.protocol.signing import Signer
from moothall.protocol.values import sha256
from moothall.rules import gate
from moothall.rules.briefing import messages_in
from moothall.rules.commands import Command
from moothall.rules.decide import decide
from moothall.rules.fold import apply, replay
from moothall.rules.indexing import indexed
from moothall.rules.state import Room
from moothall.store.logs import Logs
from moothall.threads import to_the_end

PAGE = 200


def now() -> int:
    return time.time_ns() // 1_000_000


def no_such_room(room: str) -> Refusal:
    """Also the answer to those who may not see a room, so that they learn nothing of it."""
    return Refusal("unknown", f"There is no room {room:.40} for you. `moothall rooms` lists yours.")


class LiveRoom:
    """No process owns a room. An append counts only if the log has not moved since the decision;
    the loser catches up and decides again."""

    def __init__(self, room_id: str, logs: Logs, signer: Signer) -> None:
        self.id = room_id
        self.head = Head(room_id)
        self.history: list[Message] = []
        self.settled: set[str] = set()
        """Its child rooms that are known to have ended and been paid for."""
        self.traceparent: str | None = None
        """The span that its asker opened it in, and from when it runs, its own."""
        self.on_change: Callable[[LiveRoom], None] | None = None
        self.on_delta: set[Callable[[Delta], None]] = set()
        self._state: Room | None = None
        self._logs, self._signer = logs, signer
        self._naming: dict[str, list[Event]] = {}
        self._recent: deque[Event] = deque(maxlen=32)
        self._lock = asyncio.Lock()
        self._moved = asyncio.Event()
        self._trouble: StoreError | None = None

    @property
    def state(self) -> Room:
        if self._state is None:
            raise no_such_room(self.id)
        return self._state

    async def submit(self, command: Command, blobs: Sequence[bytes] = ()) -> None:
        """Return once all that follows from the command is durable."""
        # Given up halfway, a commit could land without this process taking it in.
        await to_the_end(self._submit(command, blobs))

    async def catch_up(self) -> None:
        async with self._lock:
            await self._read_on()

    async def follow(self, reader: Reader, after: int) -> AsyncIterator[Event]:
        """Each event after the given one, until the room ends or waits for its asker.

        A reader pulls at its own pace, so a slow one costs no memory and holds up nobody.
        """
        while True:
            moved = self._moved
            for event in await self._events_after(after):
                yield reader.view(event)
                after = event.seq
            if after >= self.head.seq:
                if self.state.status != "running":
                    return
                await moved.wait()
                if self._trouble:
                    raise self._trouble

    async def events(self, reader: Reader, after: int = 0, limit: int = -1) -> list[Event]:
        return [reader.view(event) for event in await self._logs.read(self.id, after, limit)]

    async def artifact(self, reader: Reader, digest: str) -> bytes:
        if not any(reader.admits(event.audience) for event in self._naming.get(digest, ())):
            raise Refusal("unknown", f"Room {self.id} has no artifact {digest[:12]} for you.")
        return await self._logs.blob(self.id, digest)

    def stall(self, trouble: StoreError) -> None:
        """Tell those who follow the room that it cannot move."""
        self._trouble = trouble
        self._wake()

    async def _submit(self, command: Command, blobs: Sequence[bytes]) -> None:
        async with self._lock:
            while not await self._try(command, blobs):
                pass

    async def _try(self, command: Command, blobs: Sequence[bytes]) -> bool:
        time = max(now(), self._state.time if self._state else 0)
        try:
            entries = decide(self._state, command, time)
        except Refusal:
            if await self._read_on():
                return False
            raise
        if not entries:
            return not await self._read_on()
        events, state, additions = self._seal(entries, time)
        if not await self._logs.append(events, _contents(entries, blobs), additions):
            await self._read_on()
            return False
        self._absorb(events, state)
        return True

    def _seal(self, entries: Sequence[Entry], time: int) -> tuple[list[Event], Room, Indexed]:
        events, head, state = [], self.head, self._state
        steps: list[tuple[Room | None, Fact]] = []
        for entry in entries:
            steps.append((state, entry.fact))
            delivers = isinstance(entry.fact, Ended) and entry.fact.status == "delivered"
            if delivers and state and (claim := gate.claim(state, head)):
                signed = Ended(status="delivered", receipt=claim.signed_by(self._signer))
                entry = entry._replace(fact=signed)
            try:
                event = seal(entry, head, time, secrets.token_hex(16))
            except ValueError:
                raise Refusal(
                    "invalid",
                    "The log holds only valid Unicode and finite numbers. Remove the rest.",
                ) from None
            events.append(event)
            head, state = Head(self.id, event.seq, event.hash), apply(state, entry, time)
        assert state is not None
        return events, state, indexed(self.id, steps, state)

    async def _read_on(self) -> bool:
        if events := await self._logs.read(self.id, self.head.seq):
            self._absorb(events, replay(events, self._state))
        return bool(events)

    def _absorb(self, events: Sequence[Event], state: Room) -> None:
        self._state, self._trouble = state, None
        self.head = Head(self.id, events[-1].seq, events[-1].hash)
        if state.erased:
            self.history, self._naming = [], {}
            self._recent.clear()
        self._recent.extend(events)
        for event in events:
            self.history += messages_in(event)
            for artifact in artifacts_in(event.fact):
                self._naming.setdefault(artifact.digest, []).append(event)
        self._wake()
        if self.on_change:
            self.on_change(self)

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()

    async def _events_after(self, after: int) -> list[Event]:
        if self._recent and self._recent[0].seq <= after + 1:
            return [event for event in self._recent if event.seq > after]
        return await self._logs.read(self.id, after, PAGE)


def _contents(entries: Sequence[Entry], blobs: Sequence[bytes]) -> dict[str, bytes]:
    named = {artifact.digest for entry in entries for artifact in artifacts_in(entry.fact)}
    return {digest: blob for blob in blobs if (digest := sha256(blob)) in named}
