"""Rooms' logs and artifacts."""

import asyncio
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from moothall.errors import StoreError
from moothall.protocol.control import Audit
from moothall.protocol.events import Event
from moothall.protocol.link import END
from moothall.protocol.results import Indexed, Page
from moothall.protocol.values import canonical, sha256
from moothall.store.database import Database
from moothall.store.indexes import Indexes

log = logging.getLogger("moothall")

_SLICE_SECONDS = 0.005
_SLICE_ROWS = 5000
_COLUMNS = "room, seq, time, actor, kind, audience, digest, prev, hash, CAST(body AS BLOB)"
_MATCHING = f"""SELECT rowid, {_COLUMNS} FROM events NOT INDEXED
    WHERE rowid > ?1 AND rowid <= ?2 AND time BETWEEN ?3 AND ?4 AND room = coalesce(?5, room)
    AND (?6 = '[]' OR kind IN (SELECT value FROM json_each(?6)))
    AND (?7 IS NULL OR actor IN (?7, '@' || ?7) OR ?7 = (
        SELECT json_extract(summary, '$.agents.' || json_quote(actor)) FROM rooms
        WHERE rooms.room = events.room
    ))"""


class Logs:
    def __init__(self, database: Database) -> None:
        self._database, self.indexes = database, Indexes(database)
        self.listeners: list[Callable[[Sequence[Event]], None]] = []
        """They are told of what this process stores."""

    async def append(
        self,
        events: Sequence[Event],
        blobs: Mapping[str, bytes] | None = None,
        indexed: Indexed | None = None,
    ) -> bool:
        """Store all of it, or nothing and return False if the log has moved on in the meantime."""
        room, first, seal = events[0].room, events[0].seq, self._database.seal
        rows = [(*_envelope(event), seal(canonical(event.body).decode())) for event in events]
        files = [(room, digest, seal(content)) for digest, content in (blobs or {}).items()]
        erases = events[-1].kind == "erased"

        def write(db: sqlite3.Connection) -> bool:
            taken = "SELECT 1 FROM events WHERE room = ? AND seq >= ?"
            if db.execute(taken, (room, first)).fetchone():
                return False
            if erases:
                db.execute("UPDATE events SET body = NULL WHERE room = ?", (room,))
                db.execute("DELETE FROM artifacts WHERE room = ?", (room,))
                self.indexes.forget(db, room)
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany("INSERT OR IGNORE INTO artifacts VALUES (?, ?, ?)", files)
            if indexed:
                self.indexes.add(db, room, events[-1].time, indexed)
            return True

        if stored := await self._database.write(write):
            if erases:
                self._database.scrub()
            for listener in self.listeners:
                listener(events)
        return stored

    async def read(self, room: str, after: int = 0, limit: int = -1) -> list[Event]:
        rows = self._database.query(
            f"SELECT {_COLUMNS} FROM events WHERE room = ? AND seq > ? ORDER BY seq LIMIT ?",
            *(room, after, limit),
        )
        events: list[Event] = []
        pause_at = time.monotonic() + _SLICE_SECONDS
        for seq, row in enumerate(rows, start=after + 1):
            event = self._event(row)
            if not event or event.seq != seq or (events and event.prev != events[-1].hash):
                raise self._damaged(f"Event {seq} of room {room}")
            events.append(event)
            if time.monotonic() > pause_at:  # a long log must not hold up other rooms
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _SLICE_SECONDS
        return events

    async def blob(self, room: str, digest: str) -> bytes:
        rows = self._database.query(
            "SELECT CAST(content AS BLOB) FROM artifacts WHERE room = ? AND digest = ?",
            room,
            digest,
        )
        with suppress(StoreError):
            if rows and sha256(content := self._database.open(rows[0][0])) == digest:
                return bytes(content)
        raise self._damaged(f"Artifact {digest[:12]} of room {room}")

    async def search(self, wanted: Audit) -> Page:
        """A slice of the store at a time, so that a long search holds up no room."""
        [[newest]] = self._database.query("SELECT coalesce(max(rowid), 0) FROM events")
        low, high = wanted.after or 0, min(newest, (wanted.before or END) - 1)
        onward, found = wanted.after is not None, dict[int, Event]()
        filters = (wanted.since, wanted.until or END, wanted.room, json.dumps(wanted.kinds))
        starts = range(low, high, _SLICE_ROWS)
        for start in starts if onward else reversed(starts):
            rows = self._database.query(
                f"{_MATCHING} ORDER BY rowid {'ASC' if onward else 'DESC'} LIMIT ?8",
                *(start, min(start + _SLICE_ROWS, high), *filters, wanted.actor),
                wanted.limit - len(found),
            )
            for number, *row in rows:
                if event := self._event(row):
                    found[number] = event
                else:
                    log.warning("%s", self._damaged(f"Event {row[1]} of room {row[0]}"))
            if len(found) == wanted.limit:
                low, high = (low, max(found)) if onward else (min(found) - 1, high)
                break
            await asyncio.sleep(0)
        return Page(events=[found[n] for n in sorted(found)], first=low + 1, last=max(high, low))

    async def changed(self) -> bool:
        return self._database.changed()

    def _event(self, row: Sequence[Any]) -> Event | None:
        *plain, audience, digest, prev, hash_, body = row
        try:
            decoded = (audience and json.loads(audience), digest.hex(), prev.hex(), hash_.hex())
            values = (*plain, *decoded, body and json.loads(self._database.open(body)))
            event = Event.model_validate(dict(zip(Event.model_fields, values, strict=True)))
            return event if event.intact and (event.fact or self._is_erased(event.room)) else None
        except (ValueError, TypeError, AttributeError, KeyError, StoreError):
            return None

    def _is_erased(self, room: str) -> bool:
        sql = "SELECT kind FROM events WHERE room = ? ORDER BY seq DESC LIMIT 1"
        return self._database.query(sql, room) == [("erased",)]

    def _damaged(self, what: str) -> StoreError:
        return self._database.damaged(what, ", which stops that room and no other")


def _envelope(event: Event) -> tuple[object, ...]:
    audience = None if event.audience is None else json.dumps(event.audience)
    hashes = map(bytes.fromhex, (event.digest, event.prev, event.hash))
    return (event.room, event.seq, event.time, event.actor, event.kind, audience, *hashes)
