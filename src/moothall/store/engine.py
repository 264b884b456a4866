"""The interface of a database engine, over which the hub's SQL is written once for both engines.

The central operation is the conditional append: a room's new events, with all their index rows, are
stored together and only if the log has not moved on. So no process needs to own a room.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from moothall.errors import StoreError
from moothall.protocol.log.signing import Signer
from moothall.store.encryption import Cipher


class Statement(NamedTuple):
    """SQL that runs over a batch of rows, which it names `{new}`."""

    columns: str
    """The rows' columns with their PostgreSQL types. In an append, one of them is `room`."""
    sql: str
    in_sqlite: str = ""
    """The SQL for SQLite, if it differs there."""

    @property
    def column_names(self) -> list[str]:
        return [column.split()[0] for column in self.columns.split(",")]

    @classmethod
    def insert(cls, table: str, columns: str, on_conflict: str = "") -> "Statement":
        """Return the statement that inserts the rows into a table."""
        names = ", ".join(cls(columns, "").column_names)
        sql = f"INSERT INTO {table} ({names}) SELECT {names} FROM {{new}} WHERE true"
        return cls(columns, f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql)


Rows = dict[Statement, list[tuple[Any, ...]]]
"""Statements, each with the rows to run it over."""


class Append(NamedTuple):
    """Statements that run together, and only if the room's log ends just before event `first`."""

    room: str
    first: int
    last: int
    rows: Rows
    is_news: bool = True
    """Whether other processes should hear of it at once. A room's own driver tells nobody."""


class Locks(Protocol):
    """Named locks that last until the store is closed, or its process ends in any way."""

    async def hold(self, name: str) -> None: ...

    async def is_held(self, name: str) -> bool: ...


class Engine(Protocol):
    """A hub's database."""

    cipher: Cipher
    signer: Signer
    is_shared: bool
    """Other replicas may be serving it."""

    @property
    def locks(self) -> Locks: ...

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        """Return the rows of a query, in which each `?` takes the next value."""

    async def append(self, append: Append) -> bool:
        """Store it durably, or return False if the log has moved on. Appends share commits."""

    async def execute(self, statement: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        """Run a statement that belongs to no append."""

    async def wait_for_writes(self) -> None:
        """Wait until other processes may have written, and for a few seconds at most."""

    async def last_events(self, logs: Sequence[str]) -> Sequence[tuple[str, int]]:
        """Return each of these logs that exists, with the `seq` of its last event."""

    async def settled_number(self, table: str, after: int = 0) -> int:
        """Return the number of the table's last row, once no row before it is yet to be committed.

        So a reader that pages up to that number misses nothing. It has read the rows up to `after`.
        """

    async def scrub(self) -> None:
        """Remove old versions of erased rows. Raise ErasureBlocked while a reader needs them."""

    async def damage_error(self, what: str, consequence: str = "") -> StoreError:
        """Return the error for damaged content. Raise instead if the cause is a changed key."""

    async def rekey(self, passphrase: str | None) -> None:
        """Encrypt all content under a new passphrase, or decrypt it if that is None."""

    async def close(self) -> None: ...


async def decrypt(engine: Engine, stored: bytes) -> bytes:
    """Decrypt a stored value. Raise StoreDamaged if that fails."""
    try:
        return engine.cipher.decrypt(stored)
    except ValueError:
        raise await engine.damage_error("An entry") from None


def where_clause(conditions: Mapping[str, object]) -> tuple[str, list[object]]:
    """Join the conditions whose values are not None. Return the SQL and a value for each `?`."""
    given = {sql: value for sql, value in conditions.items() if value is not None}
    values = [value for sql, value in given.items() for _ in range(sql.count("?"))]
    return " AND ".join(given) or "true", values


def placeholders(count: int) -> str:
    """Return `?, ?, ?` for a list of this many values."""
    return ", ".join("?" * count)
