"""The `Engine` for PostgreSQL, which any number of replicas share.

A batch of appends is one statement, so a replica that freezes or dies holds no lock. The table
`heads` holds each log's last event, and an append counts only if it can move its head. So commits
wait for each other only if they are for the same log, and rows are not numbered in commit order.
"""

import asyncio
import itertools
import re
import secrets
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from typing import Any, Self

import asyncpg

from moothall.config.environment import unreadable_url_error, without_password
from moothall.errors import ErasureBlocked, StoreDamaged, StoreError
from moothall.protocol.log.signing import Signer
from moothall.store.encryption import Cipher, key_changed_error
from moothall.store.engine import Append, Statement
from moothall.store.migrations import ENCRYPTED_COLUMNS, MIGRATIONS, too_new_error
from moothall.store.postgres import setup
from moothall.store.postgres.locks import AdvisoryLocks
from moothall.store.postgres.url import Connector, unusable_option_error

_CHANNEL = "moothall"
_POLL_SECONDS = 1
_SETTLE_SECONDS = 30
_DATABASE_ERRORS = (
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    OSError,
)
# Every write has this condition, so a replica with an old key or an old format writes nothing.
# An append cannot overlap a change of either, which locks `heads`. Other writes lock the row.
_SELECT_KEY = f"SELECT key FROM hub WHERE format = {len(MIGRATIONS)}"
_SAME_KEY = f"({_SELECT_KEY} FOR KEY SHARE) = ?"
# PostgreSQL commits the transactions that notify one at a time, so a turn's does not.
_NOTIFY = f"CASE WHEN ? THEN pg_notify('{_CHANNEL}', ?) END"
# `won` lists the rooms whose logs ended just before their appends.
_MOVE_HEADS = f"""won AS (
        INSERT INTO heads
        SELECT * FROM unnest(?::text[], ?::bigint[], ?::bigint[]) AS new (room, first, last)
        WHERE ({_SELECT_KEY}) = ? AND (first = 1 OR room IN (SELECT room FROM heads))
        ON CONFLICT (room) DO UPDATE SET last = excluded.last WHERE heads.last = excluded.first - 1
        RETURNING room
    )"""
# An append has moved its head, and so has a transaction id, before it draws any row's number.
_WRITERS = """SELECT own.transactionid::text FROM pg_locks AS own JOIN pg_locks AS on_table
    USING (virtualtransaction)
    WHERE own.locktype = 'transactionid' AND own.mode = 'ExclusiveLock'
    AND on_table.mode = 'RowExclusiveLock' AND on_table.relation = ?::text::regclass
    AND on_table.database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
_OLDER_READERS = """SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND pid != pg_backend_pid()
    AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    AND age(backend_xmin) >= (SELECT min(age(xmin)) FROM erasures WHERE done = 0)"""
# Cutting off a table's empty end is the one part of a vacuum that would lock writers out.
_VACUUM = f"VACUUM (TRUNCATE false) {', '.join(ENCRYPTED_COLUMNS)}, rooms, originals"


class PostgresEngine:
    """A hub's store in PostgreSQL. Make one with `open`."""

    cipher: Cipher
    signer: Signer
    is_shared = True

    def __init__(self, url: str) -> None:
        self._id = secrets.token_hex(8)
        self.name = without_password(url)
        self._connector = Connector(url)
        self.locks = AdvisoryLocks(self._connector, self.query, self._as_store_error)
        self._pool: asyncpg.Pool[Any]
        self._pending: list[tuple[Append, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._listener: asyncpg.Connection[Any] | None = None
        self._notified = asyncio.Event()
        self._was_quiet = False

    @classmethod
    async def open(cls, url: str, passphrase: str | None) -> Self:
        """Connect, and migrate or encrypt the store if it needs that."""
        engine = cls(url)
        engine._pool = await asyncpg.create_pool(
            connect=engine._connector.connect,
            min_size=0,  # or the pool would dial by itself, and log each failure
            max_size=4,
            timeout=10,
            command_timeout=30,
            init=setup.ensure_synchronous_commit,
            reset=_skip_reset,
        )
        try:
            with engine._as_store_error():
                await engine._prepare(passphrase)
        except BaseException:
            await engine.close()
            raise
        return engine

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        with self._as_store_error():
            return await self._pool.fetch(_number_parameters(sql), *map(_storable, values))

    async def append(self, append: Append) -> bool:
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._pending.append((append, done))
        self._committing = self._committing or asyncio.create_task(self._commit_all())
        return await done

    async def execute(self, statement: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            await self.query(
                _over_rows(statement, _SAME_KEY), *zip(*rows, strict=True), self.cipher.number
            )

    async def wait_for_writes(self) -> None:
        """Wait for a notification, or for a second, since notifications can be lost."""
        with suppress(StoreError):
            await self.locks.reacquire()
        try:
            if self._listener is None:
                self._listener = await self._connector.connect(timeout=5, command_timeout=5)
                await self._listener.add_listener(_CHANNEL, self._on_notification)
            elif self._was_quiet:
                await self._listener.execute("SELECT")  # a dead connection is quiet too
        except _DATABASE_ERRORS:
            self._close_listener()
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._notified.wait()
        self._was_quiet = not self._notified.is_set()
        self._notified.clear()

    async def last_events(self, logs: Sequence[str]) -> Sequence[tuple[str, int]]:
        names = list(map(_storable, logs))
        return await self.query("SELECT room, last FROM heads WHERE room = ANY(?::text[])", names)

    async def settled_number(self, table: str, after: int = 0) -> int:
        """Wait for the appends that were under way when the last row was committed."""
        [[newest]] = await self.query(f"SELECT coalesce(max(number), 0) FROM {table}")
        if newest > after:
            with self._as_store_error():
                async with asyncio.timeout(_SETTLE_SECONDS):
                    earlier = await self._writers_of(table)
                    while earlier:
                        await asyncio.sleep(0.005)
                        earlier &= await self._writers_of(table)
        return int(newest)

    async def scrub(self) -> None:
        """Vacuum, so that no query finds erased rows. Their bytes last until overwritten."""
        if await self.query(_OLDER_READERS):
            raise ErasureBlocked(self.name)
        with self._as_store_error():
            await self._pool.execute(_VACUUM, timeout=3600)

    async def damage_error(self, what: str, consequence: str = "") -> StoreError:
        await self.require_same_key()
        return StoreDamaged(f"{what} is damaged{consequence}. Restore {self.name} from a backup.")

    async def require_same_key(self, db: Any = None) -> None:
        """Raise StoreError if another replica has changed the store's key or its format."""
        with self._as_store_error():
            [[key, version]] = await (db or self._pool).fetch("SELECT key, format FROM hub")
        if version > len(MIGRATIONS):  # a newer replica has migrated it since
            raise too_new_error(self.name, version, len(MIGRATIONS))
        if key != self.cipher.number:
            raise key_changed_error(self.name)

    async def rekey(self, passphrase: str | None) -> None:
        async with self.exclusive_transaction() as db:
            await self.require_same_key(db)
            self.cipher = await setup.reencrypt(db, self.cipher, passphrase)

    async def close(self) -> None:
        if self._committing:
            await self._committing
        self._close_listener()
        self.locks.close()
        self._pool.terminate()

    @asynccontextmanager
    async def exclusive_transaction(self) -> AsyncIterator[Any]:
        """Open a transaction that blocks all appends. The server ends it if we freeze."""
        with self._as_store_error():
            async with self._pool.acquire() as db, db.transaction():
                await db.execute("SET LOCAL idle_in_transaction_session_timeout = '10s'")
                await setup.block_appends(db)
                yield db

    async def _prepare(self, passphrase: str | None) -> None:
        """Migrate and unlock the store. Others are blocked only if something must change."""
        try:
            is_current = await setup.is_current(self._pool)
        except asyncpg.ClientConfigurationError as error:
            raise unusable_option_error(error) from None
        except _DATABASE_ERRORS:  # a certificate that is not trusted is a ValueError too
            raise
        except ValueError:
            raise unreadable_url_error() from None
        if not is_current:
            async with self.exclusive_transaction() as db:
                await setup.migrate(db, self.name)
        self.cipher, self.signer = await setup.unlock(self._pool, self.name, passphrase)
        if passphrase and not self.cipher.box:
            async with self.exclusive_transaction() as db:  # another replica may have been first
                self.cipher, _ = await setup.unlock(db, self.name, passphrase)
                if not self.cipher.box:
                    await setup.require_no_replica(db, self.name)
                    self.cipher = await setup.reencrypt(db, self.cipher, passphrase)

    def _close_listener(self) -> None:
        if self._listener:
            self._listener.terminate()
        self._listener = None

    def _on_notification(self, _: object, __: int, ___: str, payload: object) -> None:
        if payload != self._id:
            self._notified.set()

    async def _writers_of(self, table: str) -> set[str]:
        return {transaction for [transaction] in await self.query(_WRITERS, table)}

    async def _commit_all(self) -> None:
        while self._pending:
            waiting = [(append, done) for append, done in self._pending if not done.cancelled()]
            self._pending = []
            batch: dict[str, tuple[Append, asyncio.Future[bool]]] = {}
            for append, done in waiting:
                if append.room in batch:  # one statement can move a log's head only once
                    self._pending.append((append, done))
                else:
                    batch[append.room] = (append, done)
            try:
                won = await self._commit([append for append, _ in batch.values()]) if batch else []
            except Exception as error:
                for _, done in batch.values():
                    if not done.cancelled():
                        done.set_exception(error)
                continue
            for room, (_, done) in batch.items():
                if not done.cancelled():
                    done.set_result(room in won)
        self._committing = None

    async def _commit(self, batch: Sequence[Append]) -> set[str]:
        """Run a batch as one statement, and return the rooms whose appends were stored."""
        rows: dict[Statement, list[tuple[Any, ...]]] = {}
        for append in batch:
            for statement, more in append.rows.items():
                rows.setdefault(statement, []).extend(more)
        statements = tuple(sorted(rows))  # so that like batches share one prepared statement
        # In order, so that two replicas that write to the same logs cannot deadlock.
        heads = zip(*sorted((each.room, each.first, each.last) for each in batch), strict=True)
        columns = [column for each in statements for column in zip(*rows[each], strict=True)]
        is_news = any(append.is_news for append in batch)
        [[won, _]] = await self.query(
            _batch_sql(statements), *heads, self.cipher.number, *columns, is_news, self._id
        )
        return set(won)

    @contextmanager
    def _as_store_error(self) -> Iterator[None]:
        try:
            yield
        except _DATABASE_ERRORS as error:
            why = (str(error) or "it does not answer").splitlines()[0].rstrip(".")
            raise StoreError(
                f"Cannot use the store {self.name}: {why}. Check the address, and that PostgreSQL "
                "is running, has room, and lets Moothall write to a database of its own. What was "
                "recorded is kept."
            ) from None
        except AttributeError:  # asyncpg's, if a connection is closed once its query is prepared
            if not self._pool.is_closing():
                raise
            raise StoreError("The hub is stopping. Send the request again.") from None


@cache
def _batch_sql(statements: tuple[Statement, ...]) -> str:
    """Return one query that moves the heads, and runs the statements for the rooms that won."""
    guarded = (_over_rows(each, "room IN (SELECT room FROM won)") for each in statements)
    parts = [_MOVE_HEADS, *(f"statement{number} AS ({sql})" for number, sql in enumerate(guarded))]
    return f"WITH {', '.join(parts)} SELECT array(SELECT room FROM won), {_NOTIFY}"


def _over_rows(statement: Statement, condition: str) -> str:
    """Return the statement's SQL over the rows that meet the condition, given as arrays."""
    arrays = ", ".join(f"?::{column.split()[1]}[]" for column in statement.columns.split(","))
    rows = f"unnest({arrays}) WITH ORDINALITY AS given ({', '.join(statement.column_names)}, place)"
    return statement.sql.format(
        new=f"(SELECT * FROM {rows} WHERE {condition} ORDER BY place) AS new"
    )


@cache
def _number_parameters(sql: str) -> str:
    """Replace each `?` with PostgreSQL's `$1`, `$2` and so on."""
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _storable(value: object) -> object:
    """Replace NULs, which text cannot hold. Users' words are bytes, so they stay as they are."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


async def _skip_reset(_: object) -> None:
    """Spare the pool its reset query each time that a connection is released."""
