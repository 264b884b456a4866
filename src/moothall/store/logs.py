"""Rooms' logs and artifacts."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import Any

from moothall.errors import StoreError
from moothall.protocol.events import Event
from moothall.protocol.results import Experience, Summary
from moothall.protocol.values import canonical, sha256
from moothall.store.database import Database

_SLICE_SECONDS = 0.005


class Logs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(
        self,
        events: Sequence[Event],
        blobs: Mapping[str, bytes] | None = None,
        summary: Summary | None = None,
        experience: Sequence[Experience] = (),
    ) -> bool:
        """Store all of it, or nothing and return False if the log has moved on in the meantime."""
        room, first = events[0].room, events[0].seq
        rows = [_row(event) for event in events]

        def write(db: sqlite3.Connection) -> bool:
            taken = "SELECT 1 FROM events WHERE room = ? AND seq >= ?"
            if db.execute(taken, (room, first)).fetchone():
                return False
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            for digest, content in (blobs or {}).items():
                db.execute(
                    "INSERT OR IGNORE INTO artifacts VALUES (?, ?, ?)", (room, digest, content)
                )
            if summary:
                db.execute(
                    "INSERT INTO rooms (room, asker, status, summary) VALUES (?1, ?2, ?3, ?4) "
                    "ON CONFLICT (room) DO UPDATE SET status = ?3, summary = ?4",
                    (room, summary.asker, summary.status, summary.model_dump_json()),
                )
            for done in experience:
                db.execute(
                    "INSERT INTO experience VALUES (NULL, ?, ?, ?)", (done.agent, room, done.task)
                )
            return True

        return await self._database.write(write)

    async def read(self, room: str, after: int = 0, limit: int = -1) -> list[Event]:
        rows = self._database.query(
            "SELECT room, seq, time, actor, kind, audience, digest, prev, hash, CAST(body AS BLOB) "
            "FROM events WHERE room = ? AND seq > ? ORDER BY seq LIMIT ?",
            *(room, after, limit),
        )
        events: list[Event] = []
        pause_at = time.monotonic() + _SLICE_SECONDS
        for seq, row in enumerate(rows, start=after + 1):
            event = _event(row)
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
        if not rows or sha256(rows[0][0]) != digest:
            raise self._damaged(f"Artifact {digest[:12]} of room {room}")
        return bytes(rows[0][0])

    async def rooms(
        self, limit: int, asker: str | None, before: str | None, thread: str = ""
    ) -> list[Summary]:
        """Newest first, of those whose thread begins as given."""
        mine = "asker = ?2" if asker else "?2 IS NULL"
        older = "number < (SELECT number FROM rooms WHERE room = ?3)" if before else "?3 IS NULL"
        threaded = "json_extract(summary, '$.thread') BETWEEN ?4 AND ?4 || char(1114111)"
        where = f"{mine} AND {older} AND {threaded if thread else '?4 IS NULL'}"
        rows = self._database.query(
            f"SELECT summary FROM rooms WHERE {where} ORDER BY number DESC LIMIT ?1",
            *(limit, asker or None, before or None, thread or None),
        )
        return [Summary.model_validate_json(summary) for [summary] in rows]

    async def running(self, but_for: str) -> list[str]:
        """The rooms that have not ended, other than those of one asker."""
        sql = "SELECT room FROM rooms WHERE status = 'running' AND asker != ?"
        return [room for [room] in self._database.query(sql, but_for)]

    async def overdue(self, now: int) -> list[str]:
        """The rooms that have waited too long for a reply."""
        until = "json_extract(summary, '$.until')"
        sql = f"SELECT room FROM rooms WHERE status = 'waiting' AND {until} <= ?"
        return [room for [room] in self._database.query(sql, now)]

    async def changed(self) -> bool:
        return self._database.changed()

    def _damaged(self, what: str) -> StoreError:
        return StoreError(
            f"{what} is damaged, so that room cannot go on. Restore {self._database.path} from a "
            "backup; other rooms are not affected."
        )


def _row(event: Event) -> tuple[object, ...]:
    audience = None if event.audience is None else json.dumps(event.audience)
    hashes = map(bytes.fromhex, (event.digest, event.prev, event.hash))
    body = canonical(event.body).decode()
    return (event.room, event.seq, event.time, event.actor, event.kind, audience, *hashes, body)


def _event(row: Sequence[Any]) -> Event | None:
    *plain, audience, digest, prev, hash_, body = row
    try:
        decoded = (audience and json.loads(audience), digest.hex(), prev.hex(), hash_.hex())
        values = (*plain, *decoded, json.loads(body))
        event = Event.model_validate(dict(zip(Event.model_fields, values, strict=True)))
        return event if event.intact and event.fact else None
    except (ValueError, TypeError, AttributeError, KeyError):
        return None
