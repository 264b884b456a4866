"""Which rooms have been erased, and which other logs hold copies of a room's words.

A row of `copies` names an event, or with the number 0 a whole log. It holds no words, and stays.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from moothall.protocol.log.events import Event
from moothall.protocol.requests import ERASURES_PER_PAGE, erasure_digest
from moothall.rules.governance import erasure
from moothall.store.engine import Append, Engine, Rows, Statement

WHOLE_LOG = 0
UNTRACED_SOURCE = ""
"""In place of a source: release 0.1.0 stored the event, and it has not been looked at yet."""
UNKNOWN_SOURCE = "?"
"""In place of a source: it has been, and only its words can tell."""


def drop_artifacts_statement(columns: str) -> Statement:
    """The step that deletes the artifacts which have these columns' values.

    When SQLite deletes a row or makes one longer, it moves others, and may leave their bytes in the
    unused part of a page for good. So rows with users' words are only ever appended and emptied.
    """
    names = ", ".join(Statement(columns, "").column_names)
    chosen = f"WHERE ({names}) IN (SELECT {names} FROM {{new}})"
    emptied = f"UPDATE artifacts SET room = '', digest = rowid, content = x'' {chosen}"
    return Statement(columns, f"DELETE FROM artifacts {chosen}", emptied)


DROP_ORIGINALS = Statement(
    "room text",
    "DELETE FROM originals WHERE room IN (SELECT room FROM {new})",
    "UPDATE originals SET asker = '', code = rowid, room = '', original = x'' "
    "WHERE room IN (SELECT room FROM {new})",
)
_NOTE = Statement.insert("copies", "source text, room text, seq bigint, kind text", "DO NOTHING")
_ENTER = Statement.insert(
    "erasures", "room text, digest text", "(room) DO UPDATE SET done = 0 WHERE erasures.done = 1"
)
_FINISH = Statement(
    "room text", "UPDATE erasures SET done = 1 WHERE room IN (SELECT room FROM {new})"
)
_SETTLE = Statement(
    "source text, room text, seq bigint",
    "UPDATE copies SET settled = 1 "
    "WHERE (source, room, seq) IN (SELECT source, room, seq FROM {new})",
)
_DROP_NOTE = Statement(
    _SETTLE.columns,
    "DELETE FROM copies WHERE (source, room, seq) IN (SELECT source, room, seq FROM {new})",
)
_DROP_FILE = drop_artifacts_statement("room text, digest text")
_OUTLINE = Statement(
    "room text, seq bigint, outline bytea",
    # The last condition spares a room that has been erased in the meantime.
    "UPDATE events SET body = NULL, outline = new.outline FROM {new} "
    "WHERE (events.room, events.seq) = (new.room, new.seq) "
    "AND coalesce(events.body, events.outline) IS NOT NULL",
)


class Copy(NamedTuple):
    source: str
    room: str
    """The log that holds it."""
    seq: int
    settled: bool = False
    """It has been taken out, and that log will get no more of it."""


def rows_for(events: Sequence[Event]) -> Rows:
    """What these events add to the two tables."""
    rows, last = Rows(), events[-1]
    if notes := [
        note for e in events if e.kind in erasure.KINDS_WITH_SOURCES for note in _notes(e)
    ]:
        rows[_NOTE] = notes
    if last.kind == "erased":
        rows[_ENTER] = [(last.room, erasure_digest(last.room))]
    return rows


class Erasures:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def add(self, room: str, last: int) -> None:
        """For a room whose log ends in its erasure already. As an append, it keeps the order."""
        await self._engine.append(
            Append(room, last + 1, last, {_ENTER: [(room, erasure_digest(room))]})
        )

    async def is_erased(self, room: str) -> bool:
        return bool(await self._engine.query("SELECT 1 FROM erasures WHERE room = ?", room))

    async def newest_digest(self) -> str:
        rows = await self._engine.query("SELECT digest FROM erasures ORDER BY number DESC LIMIT 1")
        return str(rows[0][0]) if rows else ""

    async def list_after(self, digest: str) -> dict[str, str]:
        """The next rooms by their digests. One that is unknown here stands for the beginning."""
        start = "coalesce((SELECT number FROM erasures WHERE digest = ?), 0)"
        sql = f"SELECT digest, room FROM erasures WHERE number > {start} ORDER BY number LIMIT ?"
        return dict(map(tuple, await self._engine.query(sql, digest, ERASURES_PER_PAGE)))

    async def unfinished(self) -> list[str]:
        return await self._column("SELECT room FROM erasures WHERE done = 0")

    async def finish(self, rooms: Collection[str]) -> None:
        await self._engine.execute(_FINISH, [(room,) for room in rooms])

    async def agents_with_experience(self, room: str) -> list[str]:
        """The addresses of the agents that search has learned about from the room."""
        return await self._column("SELECT DISTINCT agent FROM experience WHERE room = ?", room)

    async def record_reading(self, reader: str, sources: Collection[str]) -> None:
        """The room has been given what those wrote to their team's state."""
        rows = [(source, reader, WHOLE_LOG, "read") for source in sources if source != reader]
        await self._engine.execute(_NOTE, rows)

    async def follow_ups(self, room: str) -> list[str]:
        sql = "SELECT room FROM copies WHERE source = ? AND kind = 'recalled' ORDER BY room"
        return await self._column(sql, room)

    async def copies_of(self, room: str) -> list[Copy]:
        sql = "SELECT source, room, seq, settled FROM copies WHERE source = ?"
        return [Copy(*row) for row in await self._engine.query(sql, room)]

    async def possible_copies(self, rooms: Collection[str]) -> list[Copy]:
        """The copies of an unknown source that were made after one of these rooms had opened."""
        sql = "SELECT number FROM events WHERE room = ? AND seq = 1"
        first = min([number for room in rooms for [number] in await self._engine.query(sql, room)])
        last = """SELECT max(number) FROM events
            WHERE room = copies.room AND copies.seq IN (0, events.seq)"""
        sql = f"SELECT source, room, seq FROM copies WHERE source = ? AND ({last}) > ?"
        return [Copy(*row) for row in await self._engine.query(sql, UNKNOWN_SOURCE, first)]

    async def still_copied(self) -> list[str]:
        """The erased rooms of which a copy has come since, or may yet come."""
        sql = "SELECT DISTINCT source FROM copies JOIN erasures ON erasures.room = source"
        return await self._column(f"{sql} WHERE settled = 0")

    async def settle(self, settled: Collection[Copy]) -> None:
        await self._engine.execute(_SETTLE, [copy[:3] for copy in settled])

    async def untraced(self, limit: int) -> list[Copy]:
        sql = "SELECT source, room, seq FROM copies WHERE source = ? ORDER BY room, seq LIMIT ?"
        return [Copy(*row) for row in await self._engine.query(sql, UNTRACED_SOURCE, limit)]

    async def trace(self, untraced: Sequence[Copy], events: Sequence[Event]) -> None:
        """Put what these copies' events show in their place."""
        notes = [note for event in events for note in _notes(event)]
        notes += [
            (UNKNOWN_SOURCE, *_place(event))
            for event in events
            if erasure.may_be_untraced_copy(event)
        ]
        await self._engine.execute(_NOTE, notes)
        await self._engine.execute(_DROP_NOTE, [copy[:3] for copy in untraced])

    async def write_outlines(
        self, room: str, outlines: erasure.Outlines, files: Collection[str] = ()
    ) -> None:
        """Put outlines in place of these events' bodies, and delete these files."""
        rows = [(room, seq, self._engine.cipher.seal(to_json(f))) for seq, f in outlines.items()]
        # The files go first: after a crash, only the bodies could say which they were.
        await self._engine.execute(_DROP_FILE, [(room, digest) for digest in files])
        await self._engine.execute(_OUTLINE, rows)

    async def _column(self, sql: str, *values: object) -> list[str]:
        return [value for [value] in await self._engine.query(sql, *values)]


def _notes(event: Event) -> Iterator[tuple[Any, ...]]:
    for source in erasure.sources_of(event):
        yield source, *_place(event)


def _place(event: Event) -> tuple[str, int, str]:
    """A use of a tool, or a study, goes on in later events."""
    return event.room, WHOLE_LOG if event.kind in ("acted", "planned") else event.seq, event.kind
