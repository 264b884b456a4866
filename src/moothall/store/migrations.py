"""The store's schema, as a list of migrations. Never edit one that has been released.

A store's version is the number of migrations applied. A new kind or field of an event needs a
migration too, even an empty one, so that no older hub misreads a log.
"""

from collections.abc import Sequence
from typing import NamedTuple

from moothall.errors import StoreError
from moothall.store.encryption import Columns


class DatabaseFormat(NamedTuple):
    """A database's migrations, and the columns to encrypt."""

    migrations: Sequence[Sequence[str]]
    content: Columns


_POSTGRES_ONLY = "/* PostgreSQL only */ "

# In PostgreSQL's types. Users' text is stored as bytes, which can be encrypted and hold a NUL.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE events (
            number bigserial PRIMARY KEY,
            room text NOT NULL,
            seq bigint NOT NULL,
            time bigint NOT NULL,
            actor text NOT NULL,
            kind text NOT NULL,
            audience text,
            digest bytea NOT NULL,
            prev bytea NOT NULL,
            hash bytea NOT NULL,
            body bytea,
            UNIQUE (room, seq)
        )""",
        """CREATE TABLE artifacts (
            room text NOT NULL,
            digest text NOT NULL,
            content bytea NOT NULL,
            PRIMARY KEY (room, digest)
        )""",
        # The rest are indexes of the events. Of erased rooms, only they keep marks and spending.
        """CREATE TABLE rooms (
            number bigserial PRIMARY KEY,
            room text NOT NULL UNIQUE,
            asker text NOT NULL,
            team bytea NOT NULL,
            thread bytea NOT NULL,
            opened bigint NOT NULL,
            parent text,
            status text NOT NULL,
            awaits text,
            until bigint,
            ended bigint,
            agents text NOT NULL,
            tokens bigint NOT NULL,
            usd float8 NOT NULL,
            summary text NOT NULL,
            goal bytea NOT NULL
        )""",
        "CREATE INDEX rooms_by_asker ON rooms (asker, number)",
        "CREATE INDEX rooms_by_status ON rooms (status, number)",
        "CREATE INDEX rooms_by_thread ON rooms (asker, thread)",
        "CREATE INDEX rooms_by_opening ON rooms (opened)",
        "CREATE INDEX rooms_by_deadline ON rooms (until) WHERE until IS NOT NULL",
        "CREATE INDEX rooms_by_ending ON rooms (ended) WHERE ended IS NOT NULL",
        """CREATE TABLE spending (
            room text NOT NULL,
            day bigint NOT NULL,
            asker text NOT NULL,
            tokens bigint NOT NULL,
            usd float8 NOT NULL,
            PRIMARY KEY (room, day)
        )""",
        "CREATE INDEX spending_by_asker ON spending (asker, day)",
        """CREATE TABLE marks (
            number bigserial PRIMARY KEY,
            room text NOT NULL,
            agent text NOT NULL,
            what text NOT NULL,
            kind text NOT NULL,
            asker text NOT NULL,
            own bigint NOT NULL,
            time bigint NOT NULL
        )""",
        "CREATE INDEX marks_by_agent ON marks (agent, own, number)",
        """CREATE TABLE experience (
            number bigserial PRIMARY KEY,
            room text NOT NULL,
            agent text NOT NULL,
            digest text NOT NULL,
            task bytea
        )""",
        "CREATE INDEX experience_by_agent ON experience (agent, number)",
        "CREATE INDEX experience_by_room ON experience (room)",
        "CREATE TABLE vectors (digest text, model text, vector bytea, PRIMARY KEY (digest, model))",
    ],
    [],  # the event `disclosed`, declines that are held at the gate, and receipts of format 2
    [
        "ALTER TABLE experience ADD COLUMN asker text NOT NULL DEFAULT ''",
        """UPDATE experience
            SET asker = coalesce((SELECT asker FROM rooms WHERE room = experience.room), '')""",
        "DROP INDEX experience_by_agent",
        "CREATE INDEX experience_by_agent ON experience (agent, asker, number)",
        "DROP INDEX marks_by_agent",
    ],
    [
        # The rows whose room is empty hold each owner's sums.
        """CREATE TABLE storage (
            room text NOT NULL,
            owner text NOT NULL,
            writer text NOT NULL,
            bytes bigint NOT NULL,
            PRIMARY KEY (room, owner, writer)
        )""",
        """WITH RECURSIVE up (room, asker, parent) AS (
            SELECT room, asker, parent FROM rooms
            UNION SELECT up.room, above.asker, above.parent
            FROM up JOIN rooms AS above ON above.room = up.parent
        )
        INSERT INTO storage SELECT room, asker, asker, (
            SELECT coalesce(sum(300 + length(body)), 0) FROM events
            WHERE room = up.room AND kind != 'erased'
        ) + (SELECT coalesce(sum(300 + length(content)), 0) FROM artifacts WHERE room = up.room)
        FROM up WHERE parent IS NULL AND asker != 'local'""",
        """INSERT INTO storage SELECT '', owner, owner, sum(bytes) FROM (
            SELECT owner, bytes FROM storage
            UNION ALL SELECT substr(actor, 2), 300 + length(body) FROM events
            WHERE room IN ('hub', 'hub:studies') AND actor LIKE '@%' AND body IS NOT NULL
        ) AS parts GROUP BY owner""",
    ],
    [],  # the events `calling` and `hosted`
    [
        """CREATE TABLE originals (
            asker text NOT NULL,
            code text NOT NULL,
            room text NOT NULL,
            team_owner text NOT NULL,
            original bytea NOT NULL,
            PRIMARY KEY (asker, code, room)
        )""",
        "CREATE INDEX originals_by_room ON originals (room)",
    ],
    [  # with the event `expunged`, and new fields of `stored` and `thought`
        "ALTER TABLE events ADD COLUMN outline bytea",
        """CREATE TABLE erasures (
            number bigserial PRIMARY KEY,
            room text NOT NULL UNIQUE,
            digest text NOT NULL UNIQUE,
            done bigint NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX erasures_unfinished ON erasures (room) WHERE done = 0",
        """CREATE TABLE copies (
            source text NOT NULL,
            room text NOT NULL,
            seq bigint NOT NULL,
            kind text NOT NULL,
            settled bigint NOT NULL DEFAULT 0,
            PRIMARY KEY (source, room, seq)
        )""",
        """INSERT INTO copies (source, room, seq, kind) SELECT '', room, seq, kind FROM events
            WHERE body IS NOT NULL AND kind IN (
                'recalled', 'thought', 'acted', 'stored', 'alerted', 'quarantined', 'assessed',
                'planned'
            )""",
        # Goals leave the rows that grow, whose old bytes SQLite may keep. The column stays, empty.
        "CREATE TABLE goals (room text PRIMARY KEY, goal bytea)",
        "INSERT INTO goals SELECT room, goal FROM rooms ORDER BY number",
        "UPDATE rooms SET goal = substr(goal, 1, 0) WHERE length(goal) > 0",
        "CREATE TABLE rooms_anew AS SELECT * FROM rooms",
        "DELETE FROM rooms",
        "INSERT INTO rooms SELECT * FROM rooms_anew",
        "DROP TABLE rooms_anew",
        # The planner keeps samples of a column's values. Setting its type drops those that it has.
        *(
            f"{_POSTGRES_ONLY}ALTER TABLE {table} ALTER {name} TYPE bytea, "
            f"ALTER {name} SET STATISTICS 0"
            for table, name in [
                *(("events", "body"), ("events", "outline"), ("artifacts", "content")),
                *(
                    ("rooms", "goal"),
                    ("goals", "goal"),
                    ("experience", "task"),
                    ("vectors", "vector"),
                ),
                ("originals", "original"),
            ]
        ),
    ],
    [],  # the event `branched`, and the builder's log
    [  # with the event `examined`, and further rows of sums in `storage`
        f"{_POSTGRES_ONLY}ALTER TABLE replicas ADD COLUMN url text, ADD COLUMN since timestamptz",
    ],
]

ENCRYPTED_COLUMNS: Columns = {
    "events": ["body", "outline"],
    "artifacts": ["content"],
    "goals": ["goal"],
    "experience": ["task"],
    "vectors": ["vector"],
}


def _for_sqlite(statements: Sequence[str]) -> list[str]:
    common = (each for each in statements if not each.startswith(_POSTGRES_ONLY))
    return [each.replace("bigserial", "INTEGER").replace("bytea", "BLOB") for each in common]


HUB_FORMAT = DatabaseFormat(list(map(_for_sqlite, MIGRATIONS)), ENCRYPTED_COLUMNS)


def too_new_error(store: object, version: int, known: int) -> StoreError:
    """Return the error for a store that a newer Moothall has migrated."""
    return StoreError(
        f"{store} has format {version}, from a newer Moothall than this one, which reads up to "
        f"{known}. Upgrade Moothall; the store was not changed."
    )
