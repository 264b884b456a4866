"""Append to, read and search the logs of events, and keep their artifacts.

Every event is verified against its hash when it is read, and every artifact against its digest.
"""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from moothall.errors import StoreError
from moothall.protocol.limits import HubLimits
from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Left, Revoked
from moothall.protocol.log.events import Event
from moothall.protocol.requests import END_OF_LOG, Audit
from moothall.protocol.team.cards import HUB
from moothall.protocol.values import sha256
from moothall.protocol.views.results import IndexUpdate, Page
from moothall.rules.governance.erasure import KINDS_WITH_COPIES
from moothall.store.engine import (
    Append,
    Engine,
    Rows,
    Statement,
    placeholders,
    where_clause,
)
from moothall.store.tables import erasures
from moothall.store.tables.indexes import ERASE_FROM_INDEXES, Indexes, member_condition
from moothall.store.tables.quota import ENVELOPE_BYTES, Bill, StorageQuota
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

EventRow = Sequence[Any]
"""An event as it is stored: its number in the store, its envelope, its outline and its body."""

_SLICE_SECONDS = 0.005
_SLICE_ROWS = 5000
_INSERT_EVENT = Statement.insert(
    "events",
    "room text, seq bigint, time bigint, actor text, kind text, audience text, digest bytea, "
    "prev bytea, hash bytea, body bytea",
)
_INSERT_ARTIFACT = Statement.insert(
    "artifacts", "room text, digest text, content bytea", "DO NOTHING"
)
_ERASE_ROOM = [
    Statement("room text", sql.format(erased="room IN (SELECT room FROM {new})"))
    for sql in (
        "UPDATE events SET body = NULL, outline = NULL WHERE {erased}",
        *ERASE_FROM_INDEXES,
    )
] + [erasures.drop_artifacts_statement("room text"), erasures.DROP_ORIGINALS]
_SELECT_EVENTS = (
    f"SELECT number, {', '.join(_INSERT_EVENT.column_names[:-1])}, outline, body FROM events"
)
_IS_BY_ACTOR = f"""(actor = ? OR actor = '@' || ? OR EXISTS (
    SELECT 1 FROM rooms WHERE rooms.room = events.room AND {member_condition("' ' || actor")}
))"""
_KINDS_ABOUT_SOMEONE = ("quarantined", "alerted", "assessed", "left", "revoked")
_ID_LENGTH = 16


class LogStore:
    """All logs of a hub, with the indexes, the quota and the erasures that each append updates."""

    def __init__(self, engine: Engine, limits: HubLimits | None = None) -> None:
        self._engine = engine
        self.indexes = Indexes(engine)
        self.quota = StorageQuota(engine, limits or HubLimits())
        self.erasures = erasures.Erasures(engine)
        self.listeners: list[Callable[[Sequence[Event]], None]] = []
        """Each is called with the events of every append that this process makes."""

    async def append(
        self,
        events: Sequence[Event],
        blobs: Mapping[str, bytes] | None = None,
        indexed: IndexUpdate | None = None,
        bill: Bill | None = None,
        *,
        is_news: bool = True,
    ) -> bool:
        """Store events, files and index rows together. Return False if the log has moved on."""
        last = events[-1]
        encrypt = self._engine.cipher.encrypt
        erases = last.kind == "erased"
        rows: Rows = {statement: [(last.room,)] for statement in _ERASE_ROOM} if erases else {}
        rows[_INSERT_EVENT] = [
            (*_envelope_columns(event), encrypt(event.encoded_body)) for event in events
        ]
        rows |= erasures.rows_for(events)
        if blobs:
            rows[_INSERT_ARTIFACT] = [
                (last.room, digest, encrypt(content)) for digest, content in blobs.items()
            ]
        if indexed:
            rows |= self.indexes.rows_for(last.room, indexed)
        if erases:
            rows |= await self.quota.refund(last.room)
        append = Append(last.room, events[0].seq, last.seq, rows, is_news)
        stored = await self.quota.append(append, bill, _size(rows))
        if stored:
            for listener in self.listeners:
                listener(events)
        return stored

    async def read(self, room: str, after: int = 0, limit: int = -1) -> list[Event]:
        """Return a log's events after the given one. Raise StoreDamaged if any is damaged."""
        last = END_OF_LOG if limit < 0 else after + limit
        sql = f"{_SELECT_EVENTS} WHERE room = ? AND seq > ? AND seq <= ? ORDER BY seq"
        return await self.decode(await self._engine.query(sql, room, after, last), after)

    async def read_kinds(
        self, room: str, kinds: Collection[str], seq: int | None = None
    ) -> list[Event]:
        """Return a log's events of these kinds, or just event `seq`. Damaged ones are skipped."""
        sql, values = where_clause({"room = ?": room, "seq = ?": seq})
        sql = f"{_SELECT_EVENTS} WHERE {sql} AND kind IN ({placeholders(len(kinds))}) ORDER BY seq"
        events = map(self._decode_row, await self._engine.query(sql, *values, *kinds))
        picked = [event for event in events if event]
        await asyncio.sleep(0)  # SQLite answers without giving other rooms a turn
        return picked

    async def decode(self, rows: Sequence[EventRow], after: int) -> list[Event]:
        """Return one log's rows as events, which must be intact and follow on from `after`."""
        events: list[Event] = []
        pause_at = time.monotonic() + _SLICE_SECONDS
        is_erased = False
        for seq, row in enumerate(rows, start=after + 1):
            event = self._decode_row(row)
            if event and event.body is None and event.outline is None:
                # A missing body is damage, unless the room has been erased.
                is_erased = is_erased or await self._is_erased(event.room)
                event = event if is_erased else None
            if not event or event.seq != seq or (events and event.prev != events[-1].hash):
                raise await self.damage_error(f"Event {seq} of room {row[1]}")
            events.append(event)
            if time.monotonic() > pause_at:  # a long log must not hold up other rooms
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _SLICE_SECONDS
        return events

    async def last_events(self, logs: Sequence[str]) -> Sequence[tuple[str, int]]:
        """Return each of these logs that exists, with the number of its last event."""
        return await self._engine.last_events(logs) if logs else ()

    async def read_artifact(self, room: str, digest: str) -> bytes:
        """Return an artifact's content. Raise StoreDamaged if it is missing or changed."""
        sql = "SELECT content FROM artifacts WHERE room = ? AND digest = ?"
        for [stored] in await self._engine.query(sql, room, digest):
            with suppress(ValueError, TypeError):
                content = self._engine.cipher.decrypt(stored)
                if sha256(content) == digest:
                    return bytes(content)
        raise await self.damage_error(f"Artifact {digest[:12]} of room {room}")

    async def search(self, wanted: Audit) -> Page:
        """Return a page of matching events. The store is read in slices, so no room is held up."""
        # The events that are searched have numbers above `low`, and up to `high`.
        low = wanted.after or 0
        newest = await self._engine.settled_number("events", low)
        high = min(newest, (wanted.before or END_OF_LOG) - 1)
        oldest_first = wanted.after is not None
        times = {"time >= ?": wanted.since, "time <= ?": wanted.until}
        about = ", ".join(map(str, await self._numbers_of_events_about(wanted.actor, low, high)))
        concerns = f"({_IS_BY_ACTOR} OR number IN ({about}))" if about else _IS_BY_ACTOR
        sql, values = where_clause({**times, **_in_room(wanted.room), concerns: wanted.actor})
        if wanted.kinds:
            sql += f" AND kind IN ({placeholders(len(wanted.kinds))})"
        sql = f"{_SELECT_EVENTS} WHERE {sql} AND number > ? AND number <= ? ORDER BY number"

        found: dict[int, Event] = {}
        stride = END_OF_LOG if wanted.room else _SLICE_ROWS  # a room has an index of its own
        starts = range(low, high, stride)
        for start in starts if oldest_first else reversed(starts):
            rows = await self._engine.query(
                f"{sql} {'ASC' if oldest_first else 'DESC'} LIMIT ?",
                *(*values, *wanted.kinds, start, min(start + stride, high)),
                wanted.limit - len(found),
            )
            for row in rows:
                number, _, seq, *_ = row
                try:
                    [found[number]] = await self.decode([row], after=seq - 1)
                except StoreError as error:
                    log.warning("%s", error)
            if len(found) == wanted.limit:
                if oldest_first:
                    high = max(found)
                else:
                    low = min(found) - 1
                break
            await asyncio.sleep(0)
        events = [found[number] for number in sorted(found)]
        return Page(events=events, first=low + 1, last=max(high, low))

    async def _numbers_of_events_about(self, name: str | None, low: int, high: int) -> list[int]:
        """Find the hub's events about an agent or a person. SQL cannot read encrypted bodies."""
        if name is None:
            return []
        kinds = placeholders(len(_KINDS_ABOUT_SOMEONE))
        sql = f"{_SELECT_EVENTS} WHERE room = ? AND number > ? AND number <= ?"
        sql += f" AND kind IN ({kinds})"
        rows = await self._engine.query(sql, HUB, low, high, *_KINDS_ABOUT_SOMEONE)
        events = await run_in_thread(lambda: {row[0]: self._decode_row(row) for row in rows})
        return [number for number, event in events.items() if event and _subject_of(event) == name]

    async def damage_error(self, what: str) -> StoreError:
        return await self._engine.damage_error(what, ", which stops that room and no other")

    def _decode_row(self, row: EventRow) -> Event | None:
        """Return the row's event, or None if it is damaged."""
        _, room, seq, moment, actor, kind, readers, digest, prev, own_hash, outline, stored = row
        decrypt = self._engine.cipher.decrypt
        try:
            audience = None if readers is None else tuple(readers.split())
            envelope = (room, seq, moment, actor, kind, audience, digest.hex(), prev.hex())
            body = None if stored is None else from_json(decrypt(stored))
            if stored is not None and body is None:  # JSON's null must not pass for an erased body
                return None
            event = Event.from_envelope(envelope, own_hash.hex(), body)
            if body is None and outline is not None and kind in KINDS_WITH_COPIES:
                event = event.model_copy(update={"outline": from_json(decrypt(outline))})
            return event if event.is_intact else None
        except (ValueError, TypeError, AttributeError):
            return None

    async def _is_erased(self, room: str) -> bool:
        sql = "SELECT kind FROM events WHERE room = ? ORDER BY seq DESC LIMIT 1"
        [[kind]] = await self._engine.query(sql, room)
        return bool(kind == "erased")


def _size(rows: Rows) -> int:
    """Return how many bytes the events and the files among these rows take."""
    return sum(
        ENVELOPE_BYTES + len(row[-1])
        for row in (*rows[_INSERT_EVENT], *rows.get(_INSERT_ARTIFACT, ()))
    )


def _envelope_columns(event: Event) -> tuple[object, ...]:
    audience = None if event.audience is None else " ".join(event.audience)
    hashes = map(bytes.fromhex, (event.digest, event.prev, event.hash))
    return (event.room, event.seq, event.time, event.actor, event.kind, audience, *hashes)


def _in_room(room: str | None) -> dict[str, str | None]:
    """Return the conditions for a log's name, or for the first digits of a room's id."""
    if room and re.fullmatch(f"[0-9a-f]{{4,{_ID_LENGTH - 1}}}", room):
        return {"room >= ?": room.ljust(_ID_LENGTH, "0"), "room <= ?": room.ljust(_ID_LENGTH, "f")}
    return {"room = ?": room}


def _subject_of(event: Event) -> str | None:
    match event.fact:
        case oversight.Quarantined(handle=name) | Left(handle=name) | Revoked(name=name):
            return name
        case oversight.Alerted(agent=agent):
            return agent
        case oversight.Assessed(assessment=assessment):
            return assessment.handle
    return None
