"""Store and search agents' memories, in a SQLite file on the machine where the agents run.

Every call here blocks. The search index lives in memory and may be stale, so each hit is checked
against the file before it is returned.
"""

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

_ENCRYPTED_COLUMNS = ("about", "text", "fields")
FORMAT = DatabaseFormat(_MIGRATIONS, {"memories": [*_ENCRYPTED_COLUMNS, "vector"]})
FILE = "memory.db"

_MAX_CANDIDATES = 50
_MIN_RELEVANCE = 0.35
_HALF_LIFE_MS = 30 * 86_400_000
_FADING_SHARE = 0.25
"""The share of a memory's score that fades."""
_MAX_PENDING_ROOMS = 20
_VISIBLE = "agent = ? AND (asker = ? OR shared)"
_PENDING_ROOM = "unsettled WHERE (hub, agent, room, member, asker) = (?, ?, ?, ?, ?)"


class Memory(Value):
    """A checked answer, or a lesson, that an agent may recall in later rooms."""

    id: str
    agent: str
    asker: str
    shared: bool
    """Whether it is recalled for every asker."""
    kind: Literal["fact", "lesson"]
    about: str
    """The request that it came from."""
    text: str
    fields: JsonObject
    time: int
    """When it was last learnt, in milliseconds since the epoch."""

    @property
    def room(self) -> str | None:
        """The room in which it was last learnt."""
        return _room_in(self.fields)

    @classmethod
    def new(cls, **given: Any) -> "Memory":
        """Create a memory. Its id depends on its content, so learning it again replaces it."""
        identity = digest_of([given[name] for name in ("agent", "asker", "kind", "about", "text")])
        return cls(**{"id": identity[:12], "time": _now_ms(), **given})


_COLUMNS = ", ".join(Memory.model_fields)


class PendingRoom(NamedTuple):
    """A room in which an agent has worked, and from whose ending it has yet to learn."""

    hub: str
    agent: str
    room: str
    member: str
    asker: str


class MemoryStore:
    """The file of memories, which several processes may share."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path or Settings().home / FILE

    def add(
        self,
        memories: Sequence[Memory],
        vectors: Sequence[bytes | None] | None = None,
        *,
        while_pending: PendingRoom | None = None,
    ) -> None:
        """Store or replace the memories. With `while_pending`, only if that room is pending."""
        if not vectors:
            texts = [_search_text(memory.about, memory.text) for memory in memories]
            vectors = embedder.embed_texts(texts)
        placeholders = ", ".join("?" * (len(Memory.model_fields) + 2))
        sql = f"REPLACE INTO memories ({_COLUMNS}, model, vector) VALUES ({placeholders})"
        model = _embedding_model()
        with self._open() as db, db.transaction() as connection:
            if while_pending and not db.query(f"SELECT 1 FROM {_PENDING_ROOM}", *while_pending):
                return
            for memory, vector in zip(memories, vectors, strict=True):
                row = dict(memory) | {"fields": json.dumps(memory.fields)}
                row |= {name: db.encrypt(row[name]) for name in _ENCRYPTED_COLUMNS}
                connection.execute(sql, (*row.values(), model, db.encrypt(vector)))

    def learn(self, memories: Sequence[Memory], room: PendingRoom) -> None:
        """Store what a room taught, unless the room has been erased in the meantime.

        A memory that is known already is renewed, and stays as shared as its owner made it.
        """
        shared = {known.id: known.shared for known in self.find(memory.id for memory in memories)}
        renewed = [
            memory.model_copy(update={"shared": shared.get(memory.id, memory.shared)})
            for memory in memories
        ]
        self.add(renewed, while_pending=room)

    def recall(
        self, agent: str, asker: str, query: str, vector: bytes | None, count: int
    ) -> list[Memory]:
        """Return the most relevant and recent of the asker's memories and the shared ones."""
        recall_index = _recall_index(self._path, _embedding_model(), agent, asker)
        # The plus sign makes SQLite look up the ids, and not scan all of the agent's rows.
        wanted = "id IN (SELECT value FROM json_each(?))"
        sql = f"SELECT {_COLUMNS} FROM memories WHERE {wanted} AND +{_VISIBLE}"
        with recall_index.lock, self._open() as db:
            recall_index.catch_up(db)
            while True:
                scores = recall_index.best(query, vector)
                found = _query_memories(db, sql, json.dumps([*scores]), agent, asker)
                gone = scores.keys() - {memory.id for memory in found}  # deleted, or unshared
                if not gone:
                    break
                for key in gone:
                    recall_index.index.remove(key)

        now = _now_ms()

        def faded_score(memory: Memory) -> float:
            fresh: float = 0.5 ** (max(now - memory.time, 0) / _HALF_LIFE_MS)
            return scores[memory.id] * (1 - _FADING_SHARE + _FADING_SHARE * fresh)

        return sorted(found, key=faded_score, reverse=True)[:count]

    def list_for(self, agent: str | None, asker: str | None, limit: int = -1) -> list[Memory]:
        """Return memories, newest first. A bare asker matches on any hub, and in child rooms."""
        sql = f"""SELECT {_COLUMNS} FROM memories
            WHERE agent = coalesce(?1, agent) AND (
                ?2 IS NULL OR substr(asker || '@', 1, length(?2) + 1) IN (?2 || '@', ?2 || '/')
            ) ORDER BY number DESC LIMIT ?3"""
        with self._open() as db:
            return _query_memories(db, sql, agent, asker, limit)

    def find(self, ids: Iterable[str]) -> Sequence[Memory]:
        sql = f"SELECT {_COLUMNS} FROM memories WHERE id IN (SELECT value FROM json_each(?))"
        with self._open() as db:
            return _query_memories(db, sql, json.dumps([*ids]))

    def delete(self, memories: Iterable[Memory]) -> None:
        """Delete the memories, and their bytes too unless another process is reading the file."""
        self._execute_many(
            "DELETE FROM memories WHERE id = ?", ((memory.id,) for memory in memories)
        )
        with (
            self._open() as db,
            suppress(ErasureBlocked),
        ):  # the last to close the file empties its log
            db.scrub(rebuild=True)

    def rooms(self) -> set[str]:
        """Return every room that a memory came from, or that is pending."""
        with self._open() as db:
            unsettled = {room for [room] in db.query("SELECT room FROM unsettled")}
            return unsettled.union(filter(None, _rooms_by_id(db).values()))

    def forget_rooms(self, rooms: Collection[str]) -> None:
        """Delete all that these rooms taught. Raise ErasureBlocked if its bytes remain."""
        with self._open() as db:
            if rooms:
                with db.transaction() as connection:
                    gone = [(key,) for key, room in _rooms_by_id(db).items() if room in rooms]
                    connection.executemany("DELETE FROM memories WHERE id = ?", gone)
                    connection.executemany("DELETE FROM unsettled WHERE room = ?", zip(rooms))
                _recall_index.cache_clear()
            db.scrub(rebuild=bool(rooms))

    def add_pending(self, room: PendingRoom) -> None:
        self._execute_many("INSERT OR IGNORE INTO unsettled VALUES (?, ?, ?, ?, ?)", [room])

    def remove_pending(self, room: PendingRoom) -> None:
        self._execute_many(f"DELETE FROM {_PENDING_ROOM}", [room])

    def pending_rooms(self, hub: str, agent: str) -> Sequence[PendingRoom]:
        sql = "SELECT * FROM unsettled WHERE hub = ? AND agent = ? ORDER BY rowid DESC LIMIT ?"
        with self._open() as db:
            return [PendingRoom(*row) for row in db.query(sql, hub, agent, _MAX_PENDING_ROOMS)]

    def _open(self) -> closing[Database]:
        return closing(Database(self._path, FORMAT))

    def _execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._open() as db, db.transaction() as connection:
            connection.executemany(sql, rows)


class _RecallIndex:
    """The search index of what one agent may recall for one asker."""

    def __init__(self, model: str | None, agent: str, asker: str) -> None:
        self.index = SearchIndex()
        self.lock = threading.Lock()
        self._model = model
        self._owner = (agent, asker)
        self._last_number = 0

    def catch_up(self, db: Database) -> None:
        """Index the rows that were added or changed since the last call."""
        sql = f"""SELECT number, id, about, text, model, vector FROM memories
            WHERE {_VISIBLE} AND number > ? ORDER BY number LIMIT 5000"""
        while rows := db.query(sql, *self._owner, self._last_number):
            for number, key, about, text, model, stored in rows:
                text_to_search = _search_text(db.decrypt(about), db.decrypt(text))
                vector = (
                    db.decrypt(stored)
                    if model == self._model
                    else embedder.embed_texts([text_to_search])[0]
                )
                self.index.put(key, text_to_search, vector)
                self._last_number = number

    def best(self, query: str, vector: bytes | None) -> dict[str, float]:
        """Return the relevance of the best memories, by id."""
        ranked = self.index.rank(query, vector, _MAX_CANDIDATES)
        scores = {key: self.index.relevance(key, query, vector) for key, _ in ranked}
        return {key: score for key, score in scores.items() if score >= _MIN_RELEVANCE}


@lru_cache(64)
def _recall_index(path: Path, model: str | None, agent: str, asker: str) -> _RecallIndex:
    return _RecallIndex(model, agent, asker)


def _now_ms() -> int:
    return time.time_ns() // 10**6


def _embedding_model() -> str | None:
    return getattr(embedder.shared_embedder(), "name", None)


def _room_in(fields: JsonObject) -> str | None:
    room = fields.get("room")
    return room if isinstance(room, str) else None


def _rooms_by_id(db: Database) -> dict[str, str | None]:
    rows = db.query("SELECT id, fields FROM memories")
    return {key: _room_in(json.loads(db.decrypt(fields))) for key, fields in rows}


def _search_text(about: str, text: str) -> str:
    return f"{about:.1000}\n{text:.1000}"


def _query_memories(db: Database, sql: str, *values: object) -> list[Memory]:
    def memory(row: Sequence[Any]) -> Memory:
        given = dict(zip(Memory.model_fields, row, strict=True))
        given |= {name: db.decrypt(given[name]) for name in _ENCRYPTED_COLUMNS}
        return Memory(**given | {"fields": json.loads(given["fields"])})

    return [memory(row) for row in db.query(sql, *values)]
