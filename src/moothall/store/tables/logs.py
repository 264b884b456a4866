"""Rooms' logs and artifacts."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from moothall.errors import StoreError
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.events import Event
from moothall.protocol.requests import END_OF_LOG, Audit
from moothall.protocol.values import sha256
from moothall.protocol.views.results import IndexUpdate, Page
from moothall.rules.governance.erasure import KINDS_WITH_COPIES
from moothall.store.engine import Append, Engine, Rows, Statement, where_clause
from moothall.store.tables import erasures
from moothall.store.tables.indexes import ERASE_FROM_INDEXES, Indexes, member_condition
from moothall.store.tables.quota import ENVELOPE_BYTES, Bill, StorageQuota

log = logging.getLogger("moothall")

EventRow = Sequence[Any]
"""An event as it is stored: its number, and then its envelope, its outline and its body."""

_SLICE_SECONDS = 0.005
_SLICE_ROWS = 5000
_RECORD = Statement.insert(
    "events",
    "room text, seq bigint, time bigint, actor text, kind text, audience text, digest bytea, "
    "prev bytea, hash bytea, body bytea",
)
_KEEP = Statement.insert("artifacts", "room text, digest text, content bytea", "DO NOTHING")
_ERASE = [
    Statement("room text", sql.format(erased="room IN (SELECT room FROM {new})"))
    for sql in (
        "UPDATE events SET body = NULL, outline = NULL WHERE {erased}",
        *ERASE_FROM_INDEXES,
    )
] + [erasures.drop_artifacts_statement("room text"), erasures.DROP_ORIGINALS]
_SELECT = f"SELECT number, {', '.join(_RECORD.column_names[:-1])}, outline, body FROM events"
_ACTOR = f"""(actor = ? OR actor = '@' || ? OR EXISTS (
    SELECT 1 FROM rooms WHERE rooms.room = events.room AND {member_condition("' ' || actor")}
))"""


class LogStore:
    def __init__(self, engine: Engine, limits: HubLimits | None = None) -> None:
        self._engine, self.indexes = engine, Indexes(engine)
        self.quota = StorageQuota(engine, limits or HubLimits())
        self.erasures = erasures.Erasures(engine)
        self.listeners: list[Callable[[Sequence[Event]], None]] = []
        """They are told of what this process stores."""

    async def append(
        self,
        events: Sequence[Event],
        blobs: Mapping[str, bytes] | None = None,
        indexed: IndexUpdate | None = None,
        bill: Bill | None = None,
    ) -> bool:
        """Store all of it, or nothing and return False if the log has moved on in the meantime."""
        last, seal = events[-1], self._engine.cipher.seal
        erases = last.kind == "erased"
        rows: Rows = {step: [(last.room,)] for step in _ERASE} if erases else {}
        rows[_RECORD] = [(*_envelope(event), seal(event.encoded_body)) for event in events]
        rows |= erasures.rows_for(events)
        if blobs:
            rows[_KEEP] = [(last.room, digest, seal(content)) for digest, content in blobs.items()]
        if indexed:
            rows |= self.indexes.rows_for(last.room, indexed)
        if erases:
            rows |= await self.quota.refund(last.room)
        append = Append(last.room, events[0].seq, last.seq, rows)
        if stored := await self.quota.append(append, bill, _size(rows)):
            for listener in self.listeners:
                listener(events)
        return stored

    async def read(self, room: str, after: int = 0, limit: int = -1) -> list[Event]:
        last = END_OF_LOG if limit < 0 else after + limit
        sql = f"{_SELECT} WHERE room = ? AND seq > ? AND seq <= ? ORDER BY seq"
        return await self.decode(await self._engine.query(sql, room, after, last), after)

    async def read_kinds(
        self, room: str, kinds: Collection[str], seq: int | None = None
    ) -> list[Event]:
        """A log's events of these kinds, or only the one with this number. None that is damaged."""
        sql, values = where_clause({"room = ?": room, "seq = ?": seq})
        sql = f"{_SELECT} WHERE {sql} AND kind IN ({', '.join('?' * len(kinds))}) ORDER BY seq"
        events = map(self._event, await self._engine.query(sql, *values, *kinds))
        picked = [event for event in events if event]
        await asyncio.sleep(0)  # SQLite answers without giving other rooms a turn
        return picked

    async def decode(self, rows: Sequence[EventRow], after: int) -> list[Event]:
        """One room's events, which must be whole, and follow the given one without a gap."""
        events: list[Event] = []
        pause_at = time.monotonic() + _SLICE_SECONDS
        erased = None
        for seq, row in enumerate(rows, start=after + 1):
            event = self._event(row)
            if event and event.body is None and event.outline is None:
                erased = erased or await self._is_erased(event.room)
                event = event if erased else None
            if not event or event.seq != seq or (events and event.prev != events[-1].hash):
                raise await self.damage_error(f"Event {seq} of room {row[1]}")
            events.append(event)
            if time.monotonic() > pause_at:  # a long log must not hold up other rooms
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _SLICE_SECONDS
        return events

    async def newest_number(self) -> int:
        [[number]] = await self._engine.query("SELECT coalesce(max(number), 0) FROM events")
        return int(number)

    async def rows_since(self, cursor: int, limit: int) -> Sequence[EventRow]:
        """Of all logs."""
        sql = f"{_SELECT} WHERE number > ? ORDER BY number LIMIT ?"
        return await self._engine.query(sql, cursor, limit)

    async def read_artifact(self, room: str, digest: str) -> bytes:
        sql = "SELECT content FROM artifacts WHERE room = ? AND digest = ?"
        for [stored] in await self._engine.query(sql, room, digest):
            with suppress(ValueError, TypeError):
                if sha256(content := self._engine.cipher.unseal(stored)) == digest:
                    return bytes(content)
        raise await self.damage_error(f"Artifact {digest[:12]} of room {room}")

    async def search(self, wanted: Audit) -> Page:
        """A slice of the store at a time, so that a long search holds up no room."""
        low, high = (
            wanted.after or 0,
            min(await self.newest_number(), (wanted.before or END_OF_LOG) - 1),
        )
        onward, found = wanted.after is not None, dict[int, Event]()
        kinds = f" AND kind IN ({', '.join('?' * len(wanted.kinds))})" * bool(wanted.kinds)
        times = {"time >= ?": wanted.since, "time <= ?": wanted.until}
        sql, values = where_clause({**times, "room = ?": wanted.room, _ACTOR: wanted.actor})
        sql = f"{_SELECT} WHERE {sql}{kinds} AND number > ? AND number <= ? ORDER BY number"
        stride = END_OF_LOG if wanted.room else _SLICE_ROWS  # a room has an index of its own
        starts = range(low, high, stride)
        for start in starts if onward else reversed(starts):
            rows = await self._engine.query(
                f"{sql} {'ASC' if onward else 'DESC'} LIMIT ?",
                *(*values, *wanted.kinds, start, min(start + stride, high)),
                wanted.limit - len(found),
            )
            for row in rows:
                try:
                    [found[row[0]]] = await self.decode([row], row[2] - 1)
                except StoreError as trouble:
                    log.warning("%s", trouble)
            if len(found) == wanted.limit:
                low, high = (low, max(found)) if onward else (min(found) - 1, high)
                break
            await asyncio.sleep(0)
        return Page(events=[found[n] for n in sorted(found)], first=low + 1, last=max(high, low))

    async def damage_error(self, what: str) -> StoreError:
        return await self._engine.damage_error(what, ", which stops that room and no other")

    def _event(self, row: EventRow) -> Event | None:
        _, room, seq, moment, actor, kind, readers, digest, prev, own, outline, stored = row
        try:
            content = self._engine.cipher.unseal(stored)
            audience = None if readers is None else tuple(readers.split())
            envelope = (room, seq, moment, actor, kind, audience, digest.hex(), prev.hex())
            event = Event.from_envelope(
                envelope, own.hex(), None if content is None else from_json(content)
            )
            if outline is not None and content is None and kind in KINDS_WITH_COPIES:
                left = from_json(self._engine.cipher.unseal(outline))
                event = Event.from_envelope(envelope, own.hex(), None).model_copy(
                    update={"outline": left}
                )
            return event if event.is_intact and (content is None) == (event.body is None) else None
        except (ValueError, TypeError, AttributeError):
            return None

    async def _is_erased(self, room: str) -> bool:
        sql = "SELECT kind FROM events WHERE room = ? ORDER BY seq DESC LIMIT 1"
        [[kind]] = await self._engine.query(sql, room)
        return bool(kind == "erased")


def _size(rows: Rows) -> int:
    """In bytes, of the events and the files among them."""
    return sum(ENVELOPE_BYTES + len(row[-1]) for row in (*rows[_RECORD], *rows.get(_KEEP, ())))


def _envelope(event: Event) -> tuple[object, ...]:
    audience = None if event.audience is None else " ".join(event.audience)
    hashes = map(bytes.fromhex, (event.digest, event.prev, event.hash))
    return (event.room, event.seq, event.time, event.actor, event.kind, audience, *hashes)
