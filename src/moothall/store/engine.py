"""What the hub's store asks of a database. Its SQL is written once, for SQLite and PostgreSQL."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Protocol

from moothall.config.environment import Settings
from moothall.errors import StoreError, require_extra
from moothall.protocol.log.signing import Signer
from moothall.store.encryption import Cipher


class Statement(NamedTuple):
    """A statement over the rows `{new}`, which have these columns. In an append, one is `room`."""

    columns: str
    sql: str
    in_sqlite: str = ""
    """If it differs there."""

    @property
    def column_names(self) -> list[str]:
        return [column.split()[0] for column in self.columns.split(",")]

    @classmethod
    def insert(cls, table: str, columns: str, on_conflict: str = "") -> "Statement":
        names = ", ".join(cls(columns, "").column_names)
        sql = f"INSERT INTO {table} ({names}) SELECT {names} FROM {{new}} WHERE true"
        return cls(columns, f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql)


Rows = dict[Statement, list[tuple[Any, ...]]]


class Append(NamedTuple):
    """Steps that are taken together, and only if the room's log ends just before `first`."""

    room: str
    first: int
    last: int
    rows: Rows


class Locks(Protocol):
    """Names that are held until the store is closed, or its process ends in any way."""

    async def hold(self, name: str) -> None: ...

    async def is_held(self, name: str) -> bool: ...


class Engine(Protocol):
    """Rows are numbered in the order in which they were committed, so a number is a cursor."""

    cipher: Cipher
    signer: Signer
    is_shared: bool
    """Other replicas may be serving it."""

    @property
    def locks(self) -> Locks: ...

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        """Each `?` takes the next value."""

    async def append(self, append: Append) -> bool:
        """Return once it is durable. Appends that arrive together share one commit."""

    async def execute(self, step: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        """Take a step that adds to no log."""

    async def wait_for_writes(self) -> int:
        """Wait until others may have written. Up to the number that it gives, they have not."""

    async def scrub(self) -> None:
        """Be rid of the old versions of erased rows. Raises HeldUp while a reader needs them."""

    async def damage_error(self, what: str, consequence: str = "") -> StoreError: ...

    async def rekey(self, passphrase: str | None) -> None: ...

    async def close(self) -> None: ...


@asynccontextmanager
async def open_engine(settings: Settings, passphrase: str | None = None) -> AsyncIterator[Engine]:
    engine: Engine
    if url := settings.postgres_url:
        require_extra("postgres", "asyncpg")
        from moothall.store.postgres.engine import PostgresEngine

        engine = await PostgresEngine.open(url, passphrase or settings.passphrase)
    else:
        from moothall.store.sqlite.engine import SqliteEngine

        engine = SqliteEngine(settings, passphrase)
    try:
        yield engine
    finally:
        await engine.close()


async def unseal(engine: Engine, stored: bytes) -> bytes:
    try:
        return engine.cipher.unseal(stored)
    except ValueError:
        raise await engine.damage_error("An entry") from None


def where_clause(conditions: Mapping[str, object]) -> tuple[str, list[object]]:
    """The conditions whose values are not None, and each value for every `?` in its condition."""
    kept = {sql: value for sql, value in conditions.items() if value is not None}
    values = [value for sql, value in kept.items() for _ in range(sql.count("?"))]
    return " AND ".join(kept) or "true", values
