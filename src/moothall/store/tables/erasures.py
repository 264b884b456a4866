"""Record which rooms have been erased, and which other logs hold copies of a room's words.

Here too are the statements that delete an erased room's artifacts and redacted originals.
A row of `copies` names an event, or with the number 0 a whole log. It holds no words, so it stays.
A row of `erasures` is unfinished until the room's old bytes are gone from the disk.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from moothall.protocol.log.events import Event
from moothall.protocol.requests import ERASURES_PER_PAGE, erasure_digest
from moothall.rules.governance import erasure
from moothall.store.engine import Append, Engine, Rows, Statement, placeholders

WHOLE_LOG = 0
UNTRACED_SOURCE = ""
"""In place of a copy's source: release 0.1.0 stored the event, and it has not been examined yet."""
UNKNOWN_SOURCE = "?"
"""In place of a copy's source: the event has been examined, and only its words can tell."""


def drop_artifacts_statement(columns: str) -> Statement:
    """Return the statement that deletes the artifacts which have these columns' values.

    When SQLite deletes a row or makes one longer, it moves others, and may leave their bytes in the
    unused part of a page for good. So rows with users' words are only ever appended and emptied.
    """
    names = ", ".join(Statement(columns, "").column_names)
    condition = f"WHERE ({names}) IN (SELECT {names} FROM {{new}})"
    emptied = f"UPDATE artifacts SET room = '', digest = rowid, content = x'' {condition}"
    return Statement(columns, f"DELETE FROM artifacts {condition}", in_sqlite=emptied)


DROP_ORIGINALS = Statement(
    "room text",
    "DELETE FROM originals WHERE room IN (SELECT room FROM {new})",
    in_sqlite="UPDATE originals SET asker = '', code = rowid, room = '', original = x'' "
    "WHERE room IN (SELECT room FROM {new})",
)
_INSERT_COPY = Statement.insert(
    "copies", "source text, room text, seq bigint, kind text", "DO NOTHING"
)
_INSERT_ERASURE = Statement.insert(
    "erasures", "room text, digest text", "(room) DO UPDATE SET done = 0 WHERE erasures.done = 1"
)
_FINISH_ERASURE = Statement(
    "room text", "UPDATE erasures SET done = 1 WHERE room IN (SELECT room FROM {new})"
)
_SETTLE_COPY = Statement(
    "source text, room text, seq bigint",
    "UPDATE copies SET settled = 1 "
    "WHERE (source, room, seq) IN (SELECT source, room, seq FROM {new})",
)
_DELETE_COPY = Statement(
    _SETTLE_COPY.columns,
    "DELETE FROM copies WHERE (source, room, seq) IN (SELECT source, room, seq FROM {new})",
)
_DROP_ARTIFACT = drop_artifacts_statement("room text, digest text")
_WRITE_OUTLINE = Statement(
    "room text, seq bigint, outline bytea",
    # The last condition spares a room that has been erased in the meantime.
    "UPDATE events SET body = NULL, outline = new.outline FROM {new} "
    "WHERE (events.room, events.seq) = (new.room, new.seq) "
    "AND coalesce(events.body, events.outline) IS NOT NULL",
)


class Copy(NamedTuple):
    """A place where one log holds words of another room, the `source`."""

    source: str
    room: str
    """The log that holds the copy."""
    seq: int
    settled: bool = False
    """The copy has been taken out, and that log will get no more of it."""


def rows_for(events: Sequence[Event]) -> Rows:
    """Return what these new events add to `copies` and `erasures`."""
    rows = Rows()
    with_sources = (event for event in events if event.kind in erasure.KINDS_WITH_SOURCES)
    copies = [row for event in with_sources for row in _copy_rows(event)]
    if copies:
        rows[_INSERT_COPY] = copies
    last = events[-1]
    if last.kind == "erased":
        rows[_INSERT_ERASURE] = [(last.room, erasure_digest(last.room))]
    return rows


class Erasures:
    """Reads and writes the tables `erasures` and `copies`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def add(self, room: str, last: int) -> None:
        """List a room whose log already ends in its erasure."""
        await self._engine.append(
            Append(room, last + 1, last, {_INSERT_ERASURE: [(room, erasure_digest(room))]})
        )

    async def is_erased(self, room: str) -> bool:
        return bool(await self._engine.query("SELECT 1 FROM erasures WHERE room = ?", room))

    async def newest_digest(self) -> str:
        """Return the digest of the last room to be erased, which is a cursor for `list_after`."""
        newest = await self._engine.settled_number("erasures")
        rows = await self._engine.query("SELECT digest FROM erasures WHERE number = ?", newest)
        return str(rows[0][0]) if rows else ""

    async def list_after(self, digest: str) -> dict[str, str]:
        """Return the next erased rooms by digest. An unknown digest starts from the first."""
        sql = "SELECT coalesce(max(number), 0) FROM erasures WHERE digest = ?"
        [[start]] = await self._engine.query(sql, digest)
        newest = await self._engine.settled_number("erasures", start)
        if newest <= start:
            return {}
        sql = """SELECT digest, room FROM erasures
            WHERE number > ? AND number <= ? ORDER BY number LIMIT ?"""
        return dict(map(tuple, await self._engine.query(sql, start, newest, ERASURES_PER_PAGE)))

    async def unfinished(self) -> list[str]:
        """Return the erased rooms whose old bytes may still be on the disk."""
        return await self._first_column("SELECT room FROM erasures WHERE done = 0")

    async def finish(self, rooms: Collection[str]) -> None:
        await self._engine.execute(_FINISH_ERASURE, [(room,) for room in rooms])

    async def agents_with_experience(self, room: str) -> list[str]:
        """Return the addresses of the agents that search has learned about from this room."""
        return await self._first_column(
            "SELECT DISTINCT agent FROM experience WHERE room = ?", room
        )

    async def record_reading(self, reader: str, sources: Collection[str]) -> None:
        """Note that the room `reader` was given what these rooms wrote to the team's state."""
        rows = [(source, reader, WHOLE_LOG, "read") for source in sources if source != reader]
        await self._engine.execute(_INSERT_COPY, rows)

    async def read_by(self, reader: str) -> list[str]:
        """Return the rooms that `record_reading` has noted for this one."""
        sql = "SELECT source FROM copies WHERE room = ? AND kind = 'read'"
        return await self._first_column(sql, reader)

    async def record_case_run(self, run: str, case: str) -> None:
        """Note that the room `run` was given the goal and the inputs of the room `case`."""
        await self._engine.execute(_INSERT_COPY, [(case, run, WHOLE_LOG, "case")])

    async def follow_ups(self, room: str, *, cases: bool = True) -> list[str]:
        """Return the rooms that go on from this one, as its branches and its runs as a case do."""
        kinds = ("recalled", "branched", *(["case"] if cases else []))
        sql = f"SELECT room FROM copies WHERE source = ? AND kind IN ({placeholders(len(kinds))})"
        return sorted(set(await self._first_column(sql, room, *kinds)))

    async def copies_of(self, room: str) -> list[Copy]:
        sql = "SELECT source, room, seq, settled FROM copies WHERE source = ?"
        return [Copy(*row) for row in await self._engine.query(sql, room)]

    async def possible_copies(self, rooms: Collection[str]) -> list[Copy]:
        """Return the copies of unknown source made after one of these rooms had opened."""
        sql = "SELECT number FROM events WHERE room = ? AND seq = 1"
        first = min([number for room in rooms for [number] in await self._engine.query(sql, room)])
        last = """SELECT max(number) FROM events
            WHERE room = copies.room AND copies.seq IN (0, events.seq)"""
        sql = f"SELECT source, room, seq FROM copies WHERE source = ? AND ({last}) > ?"
        return [Copy(*row) for row in await self._engine.query(sql, UNKNOWN_SOURCE, first)]

    async def still_copied(self) -> list[str]:
        """Return the erased rooms of which a copy has been made since, or may yet be."""
        sql = "SELECT DISTINCT source FROM copies JOIN erasures ON erasures.room = source"
        return await self._first_column(f"{sql} WHERE settled = 0")

    async def settle(self, settled: Collection[Copy]) -> None:
        await self._engine.execute(_SETTLE_COPY, [copy[:3] for copy in settled])

    async def untraced(self, limit: int) -> list[Copy]:
        """Return some of the events of release 0.1.0 that have not been examined for copies."""
        sql = "SELECT source, room, seq FROM copies WHERE source = ? ORDER BY room, seq LIMIT ?"
        return [Copy(*row) for row in await self._engine.query(sql, UNTRACED_SOURCE, limit)]

    async def trace(self, untraced: Sequence[Copy], events: Sequence[Event]) -> None:
        """Replace these untraced copies with the sources that their events show."""
        copies = [row for event in events for row in _copy_rows(event)]
        copies += [
            (UNKNOWN_SOURCE, *_place(event))
            for event in events
            if erasure.may_be_untraced_copy(event)
        ]
        await self._engine.execute(_INSERT_COPY, copies)
        await self._engine.execute(_DELETE_COPY, [copy[:3] for copy in untraced])

    async def write_outlines(
        self, room: str, outlines: erasure.Outlines, files: Collection[str] = ()
    ) -> None:
        """Put outlines in place of these events' bodies, and delete these files."""
        encrypt = self._engine.cipher.encrypt
        rows = [(room, seq, encrypt(to_json(fact))) for seq, fact in outlines.items()]
        # The files go first: after a crash, only the bodies could say which they were.
        await self._engine.execute(_DROP_ARTIFACT, [(room, digest) for digest in files])
        await self._engine.execute(_WRITE_OUTLINE, rows)

    async def _first_column(self, sql: str, *values: object) -> list[str]:
        return [value for [value] in await self._engine.query(sql, *values)]


def _copy_rows(event: Event) -> Iterator[tuple[Any, ...]]:
    for source in erasure.sources_of(event):
        yield source, *_place(event)


def _place(event: Event) -> tuple[str, int, str]:
    """Return the room, number and kind under which this event's copy is listed."""
    # A tool use or a study keeps copying in later events, so it marks the whole log.
    seq = WHOLE_LOG if event.kind in ("acted", "planned") else event.seq
    return event.room, seq, event.kind
