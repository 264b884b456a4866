"""The store's format. Its version is the count of migrations applied. Never edit a released one."""

from collections.abc import Sequence
from typing import NamedTuple

from moothall.store.sealing import Columns


class Format(NamedTuple):
    migrations: Sequence[Sequence[str]]
    content: Columns


_MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE events (
            room TEXT NOT NULL,
            seq INTEGER NOT NULL,
            time INTEGER NOT NULL,
            actor TEXT NOT NULL,
            kind TEXT NOT NULL,
            audience TEXT,
            digest BLOB NOT NULL,
            prev BLOB NOT NULL,
            hash BLOB NOT NULL,
            body TEXT,
            PRIMARY KEY (room, seq)
        )""",
        """CREATE TABLE artifacts (
            room TEXT NOT NULL,
            digest TEXT NOT NULL,
            content BLOB NOT NULL,
            PRIMARY KEY (room, digest)
        )""",
        # An index for listing. The events say everything that it says.
        """CREATE TABLE rooms (
            number INTEGER PRIMARY KEY,
            room TEXT NOT NULL UNIQUE,
            asker TEXT NOT NULL,
            status TEXT NOT NULL,
            summary TEXT NOT NULL
        )""",
    ],
    [
        "CREATE INDEX rooms_by_asker ON rooms (asker, number)",
        "CREATE INDEX running_rooms ON rooms (asker) WHERE status = 'running'",
        # Indexes for discovery: which tasks an agent got past the gate, and texts' embeddings.
        """CREATE TABLE experience (
            number INTEGER PRIMARY KEY,
            agent TEXT NOT NULL,
            room TEXT NOT NULL,
            task TEXT NOT NULL
        )""",
        "CREATE INDEX experience_by_agent ON experience (agent, number)",
        "CREATE TABLE vectors (digest TEXT PRIMARY KEY, vector BLOB NOT NULL)",
    ],
    [
        """CREATE INDEX waiting_rooms ON rooms (json_extract(summary, '$.until'))
        WHERE status = 'waiting'"""
    ],
    ["CREATE INDEX rooms_by_thread ON rooms (asker, json_extract(summary, '$.thread'))"],
    [
        "ALTER TABLE rooms ADD goal",
        """UPDATE rooms SET
            goal = json_extract(summary, '$.goal'), summary = json_set(summary, '$.goal', '')""",
        "DROP TABLE vectors",
        "CREATE TABLE vectors (digest TEXT, model TEXT, vector BLOB, PRIMARY KEY (digest, model))",
        # Indexes for the policy and for trust: what askers spend, and agents' verdicts.
        """CREATE TABLE spending (
            asker TEXT NOT NULL,
            day INTEGER NOT NULL,
            tokens INTEGER NOT NULL,
            usd REAL NOT NULL,
            PRIMARY KEY (asker, day)
        )""",
        """CREATE TABLE marks (
            number INTEGER PRIMARY KEY,
            agent TEXT NOT NULL,
            what TEXT NOT NULL,
            kind TEXT NOT NULL,
            asker TEXT NOT NULL,
            own INTEGER NOT NULL,
            time INTEGER NOT NULL
        )""",
        "CREATE INDEX marks_by_agent ON marks (agent, number)",
    ],
]

STORE = Format(
    _MIGRATIONS,
    {
        "events": ["body"],
        "artifacts": ["content"],
        "rooms": ["goal"],
        "experience": ["task"],
        "vectors": ["vector"],
    },
)
