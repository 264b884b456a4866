"""Agents' memories, in a file on the machine where the agents run. Every call here blocks."""

import json
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked
from moothall.protocol.values import JsonObject, Value, digest_of
from moothall.search import embedder
from moothall.search.index import SearchIndex
from moothall.store.migrations import DatabaseFormat
from moothall.store.sqlite.database import Database

_MIGRATIONS = [
    [
        # A row that changes gets a new number, which is how other processes learn of it.
        """CREATE TABLE memories (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            agent TEXT NOT NULL,
            asker TEXT NOT NULL,
            shared INTEGER NOT NULL,
            kind TEXT NOT NULL,
            about TEXT NOT NULL,
            text TEXT NOT NULL,
            fields TEXT NOT NULL,
            time INTEGER NOT NULL,
            model TEXT,
            vector BLOB
        )""",
        "CREATE INDEX memories_by_agent ON memories (agent, number)",
        "CREATE TABLE unsettled (hub TEXT, agent TEXT, room TEXT, member TEXT, asker TEXT, "
        "PRIMARY KEY (hub, agent, room, member))",
    ]
]

_CONTENT = ("about", "text", "fields")
FORMAT = DatabaseFormat(_MIGRATIONS, {"memories": [*_CONTENT, "vector"]})
FILE = "memory.db"

_SHORTLIST = 50
_LEAST_FIT = 0.35
_HALF_LIFE = 30 * 86_400_000
_RECENCY = 0.25
"""The share of a memory's score that fades."""
_UNSETTLED = 20
_VISIBLE = "agent = ? AND (asker = ? OR shared)"
_THE_ROOM = "unsettled WHERE (hub, agent, room, member, asker) = (?, ?, ?, ?, ?)"


class Memory(Value):
    id: str
    agent: str
    asker: str
    shared: bool
    """It is recalled for every asker."""
    kind: Literal["fact", "lesson"]
    about: str
    """The request that it came from."""
    text: str
    fields: JsonObject
    time: int

    @property
    def room(self) -> str | None:
        """The one that it was last learned in."""
        return _room_in(self.fields)

    @classmethod
    def new(cls, **given: Any) -> "Memory":
        """The same thing, learned again, replaces itself."""
        same = digest_of([given[name] for name in ("agent", "asker", "kind", "about", "text")])
        return cls(**{"id": same[:12], "time": time.time_ns() // 10**6, **given})


_COLUMNS = ", ".join(Memory.model_fields)


class PendingRoom(NamedTuple):
    """A room in which an agent has worked, and from whose end it has yet to learn."""

    hub: str
    agent: str
    room: str
    member: str
    asker: str


class MemoryStore:
    def __init__(self, path: Path | None = None) -> None:
        self._path = path or Settings().home / FILE

    def add(
        self,
        memories: Sequence[Memory],
        vectors: Sequence[bytes | None] | None = None,
        *,
        while_unsettled: PendingRoom | None = None,
    ) -> None:
        vectors = vectors or embedder.embed_texts([_gist(m.about, m.text) for m in memories])
        places = ", ".join("?" * (len(Memory.model_fields) + 2))
        sql, model = (
            f"REPLACE INTO memories ({_COLUMNS}, model, vector) VALUES ({places})",
            _model(),
        )
        with self._open() as db, db.transaction() as connection:
            if while_unsettled and not db.query(f"SELECT 1 FROM {_THE_ROOM}", *while_unsettled):
                return
            for memory, vector in zip(memories, vectors, strict=True):
                row = dict(memory) | {"fields": json.dumps(memory.fields)}
                row |= {name: db.seal(row[name]) for name in _CONTENT}
                connection.execute(sql, (*row.values(), model, db.seal(vector)))

    def learn(self, memories: Sequence[Memory], room: PendingRoom) -> None:
        """One that is known already is renewed, and stays as shared as its owner made it.

        Nothing is learned from a room that has been forgotten in the meantime.
        """
        known = {memory.id: memory.shared for memory in self.find(each.id for each in memories)}
        renewed = [m.model_copy(update={"shared": known.get(m.id, m.shared)}) for m in memories]
        self.add(renewed, while_unsettled=room)

    def recall(
        self, agent: str, asker: str, query: str, vector: bytes | None, count: int
    ) -> list[Memory]:
        """Those of the asker's own, and of the shared ones, that fit best and are most recent."""
        shelf, now = _shelf(self._path, _model(), agent, asker), time.time_ns() // 10**6
        with shelf.lock, self._open() as db:
            shelf.catch_up(db)
            while True:
                fits = shelf.best(query, vector)
                wanted = "id IN (SELECT value FROM json_each(?))"
                sql = f"SELECT {_COLUMNS} FROM memories WHERE {wanted} AND +{_VISIBLE}"
                found = _memories(db, sql, json.dumps([*fits]), agent, asker)
                if not (gone := fits.keys() - {memory.id for memory in found}):
                    break
                for key in gone:
                    shelf.index.remove(key)

        def score(memory: Memory) -> float:
            fresh: float = 0.5 ** (max(now - memory.time, 0) / _HALF_LIFE)
            return fits[memory.id] * (1 - _RECENCY + _RECENCY * fresh)

        return sorted(found, key=score, reverse=True)[:count]

    def list_for(self, agent: str | None, asker: str | None, limit: int = -1) -> list[Memory]:
        """Newest first. An asker's name alone stands for it on any hub, and in child rooms too."""
        sql = f"""SELECT {_COLUMNS} FROM memories
            WHERE agent = coalesce(?1, agent) AND (
                ?2 IS NULL OR substr(asker || '@', 1, length(?2) + 1) IN (?2 || '@', ?2 || '/')
            ) ORDER BY number DESC LIMIT ?3"""
        with self._open() as db:
            return _memories(db, sql, agent, asker, limit)

    def find(self, ids: Iterable[str]) -> Sequence[Memory]:
        sql = f"SELECT {_COLUMNS} FROM memories WHERE id IN (SELECT value FROM json_each(?))"
        with self._open() as db:
            return _memories(db, sql, json.dumps([*ids]))

    def delete(self, memories: Iterable[Memory]) -> None:
        self._change("DELETE FROM memories WHERE id = ?", ((memory.id,) for memory in memories))
        with (
            self._open() as db,
            suppress(ErasureBlocked),
        ):  # the last to close the file empties its log
            db.scrub(rebuild=True)

    def rooms(self) -> set[str]:
        with self._open() as db:
            unsettled = {room for [room] in db.query("SELECT room FROM unsettled")}
            return unsettled.union(filter(None, _rooms_by_id(db).values()))

    def forget_rooms(self, rooms: Collection[str]) -> None:
        """All that was learned in these rooms. Raises HeldUp if its bytes are still in the file."""
        with self._open() as db:
            if rooms:
                with db.transaction() as connection:
                    gone = [(key,) for key, room in _rooms_by_id(db).items() if room in rooms]
                    connection.executemany("DELETE FROM memories WHERE id = ?", gone)
                    connection.executemany("DELETE FROM unsettled WHERE room = ?", zip(rooms))
                _shelf.cache_clear()
            db.scrub(rebuild=bool(rooms))

    def add_pending(self, room: PendingRoom) -> None:
        self._change("INSERT OR IGNORE INTO unsettled VALUES (?, ?, ?, ?, ?)", [room])

    def remove_pending(self, room: PendingRoom) -> None:
        self._change(f"DELETE FROM {_THE_ROOM}", [room])

    def pending_rooms(self, hub: str, agent: str) -> Sequence[PendingRoom]:
        sql = "SELECT * FROM unsettled WHERE hub = ? AND agent = ? ORDER BY rowid DESC LIMIT ?"
        with self._open() as db:
            return [PendingRoom(*row) for row in db.query(sql, hub, agent, _UNSETTLED)]

    def _open(self) -> closing[Database]:
        return closing(Database(self._path, FORMAT))

    def _change(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._open() as db, db.transaction() as connection:
            connection.executemany(sql, rows)


class _Shelf:
    """The index of what one agent may recall for one asker. The file has the last word."""

    def __init__(self, model: str | None, agent: str, asker: str) -> None:
        self.index, self.lock = SearchIndex(), threading.Lock()
        self._model, self._whose, self._known = model, (agent, asker), 0

    def catch_up(self, db: Database) -> None:
        sql = f"""SELECT number, id, about, text, model, vector FROM memories
            WHERE {_VISIBLE} AND number > ? ORDER BY number LIMIT 5000"""
        while rows := db.query(sql, *self._whose, self._known):
            for self._known, key, about, text, model, stored in rows:
                gist = _gist(db.unseal(about), db.unseal(text))
                vector = (
                    db.unseal(stored) if model == self._model else embedder.embed_texts([gist])[0]
                )
                self.index.put(key, gist, [vector] if vector else [])

    def best(self, query: str, vector: bytes | None) -> dict[str, float]:
        ranked = self.index.rank(query, vector, _SHORTLIST)
        fits = {key: self.index.relevance(key, query, vector) for key, _ in ranked}
        return {key: fit for key, fit in fits.items() if fit >= _LEAST_FIT}


@lru_cache(64)
def _shelf(path: Path, model: str | None, agent: str, asker: str) -> _Shelf:
    return _Shelf(model, agent, asker)


def _model() -> str | None:
    return getattr(embedder.shared_embedder(), "name", None)


def _room_in(fields: JsonObject) -> str | None:
    return room if isinstance(room := fields.get("room"), str) else None


def _rooms_by_id(db: Database) -> dict[str, str | None]:
    rows = db.query("SELECT id, fields FROM memories")
    return {key: _room_in(json.loads(db.unseal(fields))) for key, fields in rows}


def _gist(about: str, text: str) -> str:
    return f"{about:.1000}\n{text:.1000}"


def _memories(db: Database, sql: str, *values: object) -> list[Memory]:
    def memory(row: Sequence[Any]) -> Memory:
        given = dict(zip(Memory.model_fields, row, strict=True))
        given |= {name: db.unseal(given[name]) for name in _CONTENT}
        return Memory(**given | {"fields": json.loads(given["fields"])})

    return [memory(row) for row in db.query(sql, *values)]
