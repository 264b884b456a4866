"""The hub's store in PostgreSQL, which any number of replicas share.

A batch of appends is one statement, so a replica that freezes or dies holds no lock. That statement
takes its turn on one advisory lock, which makes the order of rows' numbers that of their commits.
"""

import asyncio
import itertools
import re
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from typing import Any, Self

import asyncpg

from moothall.config.environment import unreadable_url_error, without_password
from moothall.errors import ErasureBlocked, StoreDamaged, StoreError
from moothall.protocol.log.signing import Signer
from moothall.store.encryption import Cipher, key_changed_error
from moothall.store.engine import Append, Statement
from moothall.store.migrations import MIGRATIONS, SEALED_COLUMNS, too_new_error
from moothall.store.postgres import setup
from moothall.store.postgres.locks import AdvisoryLocks
from moothall.store.postgres.url import Connector, unusable_option_error

_CHANNEL = "moothall"
_POLL_SECONDS = 1
_FAULTS = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_SAME_KEY = f"(SELECT key FROM hub WHERE format = {len(MIGRATIONS)} FOR KEY SHARE) = ?"
_GUARD = f"""turn AS MATERIALIZED (SELECT {setup.TAKE_WRITE_LOCK}),
    won AS (
        INSERT INTO heads
        SELECT new.* FROM turn,
            unnest(?::text[], ?::bigint[], ?::bigint[]) AS new (room, first, last)
        WHERE {_SAME_KEY} AND (first = 1 OR room IN (SELECT room FROM heads))
        ON CONFLICT (room) DO UPDATE SET last = excluded.last WHERE heads.last = excluded.first - 1
        RETURNING room
    )"""
_OLDER_READERS = """SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND pid != pg_backend_pid()
    AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    AND age(backend_xmin) >= (SELECT min(age(xmin)) FROM erasures WHERE done = 0)"""
# Cutting off a table's empty end is the one part of a vacuum that would lock writers out.
_VACUUM = f"VACUUM (TRUNCATE false) {', '.join(SEALED_COLUMNS)}, rooms, originals"


class PostgresEngine:
    cipher: Cipher
    signer: Signer
    is_shared = True

    def __init__(self, url: str) -> None:
        self.id, self.name = secrets.token_hex(8), without_password(url)
        self._connector = Connector(url)
        self.on_broadcast: Callable[[str], None] = lambda message: None
        self.locks = AdvisoryLocks(self._connector, self.query, self._explained)
        self._pool: asyncpg.Pool[Any]
        self._pending: list[tuple[Append, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._listener: asyncpg.Connection[Any] | None = None
        self._hinted, self._was_quiet = asyncio.Event(), False

    @classmethod
    async def open(cls, url: str, passphrase: str | None) -> Self:
        engine = cls(url)
        engine._pool = await asyncpg.create_pool(
            connect=engine._connector.connect,
            min_size=0,  # or the pool would dial by itself, and log each failure
            max_size=4,
            timeout=10,
            command_timeout=30,
            init=setup.ensure_synchronous_commit,
            reset=_leave_as_it_is,
        )
        try:
            with engine._explained():
                await engine._prepare(passphrase)
        except BaseException:
            await engine.close()
            raise
        return engine

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        with self._explained():
            return await self._pool.fetch(_numbered(sql), *map(_storable, values))

    async def append(self, append: Append) -> bool:
        self._pending.append((append, done := asyncio.get_running_loop().create_future()))
        self._committing = self._committing or asyncio.create_task(self._commit_all())
        return bool(await done)

    async def execute(self, step: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            await self.query(_over(step, _SAME_KEY), *zip(*rows, strict=True), self.cipher.number)

    async def wait_for_writes(self) -> int:
        """A notification is only a hint. Without one, this returns every second."""
        with suppress(StoreError):
            await self.locks.reacquire()
        try:
            if self._listener is None:
                self._listener = await self._connector.connect(timeout=5, command_timeout=5)
                await self._listener.add_listener(_CHANNEL, self._hear)
            elif self._was_quiet:
                await self._listener.execute("SELECT")  # a dead connection is quiet too
        except _FAULTS:
            self._hang_up()
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._hinted.wait()
        self._was_quiet = not self._hinted.is_set()
        self._hinted.clear()
        return 0

    async def broadcast(self, messages: Sequence[str]) -> None:
        """To the other replicas that are listening. Each must be well under 8,000 bytes."""
        sql = f"SELECT pg_notify('{_CHANNEL}', ? || message) FROM unnest(?::text[]) AS message"
        await self.query(sql, self.id, messages)

    async def scrub(self) -> None:
        """No query can then find the old rows. Their bytes last until their space is used again."""
        if await self.query(_OLDER_READERS):
            raise ErasureBlocked(self.name)
        with self._explained():
            await self._pool.execute(_VACUUM, timeout=3600)

    async def damage_error(self, what: str, consequence: str = "") -> StoreError:
        await self.require_same_key()
        return StoreDamaged(f"{what} is damaged{consequence}. Restore {self.name} from a backup.")

    async def require_same_key(self, db: Any = None) -> None:
        with self._explained():
            [[key, version]] = await (db or self._pool).fetch("SELECT key, format FROM hub")
        if version > len(MIGRATIONS):  # a newer replica has migrated it since
            raise too_new_error(self.name, version, len(MIGRATIONS))
        if key != self.cipher.number:
            raise key_changed_error(self.name)

    async def rekey(self, passphrase: str | None) -> None:
        async with self.exclusive_transaction() as db:
            await self.require_same_key(db)
            self.cipher = await setup.reseal(db, self.cipher, passphrase)

    async def close(self) -> None:
        if self._committing:
            await self._committing
        self._hang_up()
        self.locks.close()
        self._pool.terminate()

    @asynccontextmanager
    async def exclusive_transaction(self) -> AsyncIterator[Any]:
        """A transaction beside which nothing is appended. If we freeze, the server ends it."""
        with self._explained():
            async with self._pool.acquire() as db, db.transaction():
                await db.execute("SET LOCAL idle_in_transaction_session_timeout = '10s'")
                await db.execute(f"SELECT {setup.TAKE_WRITE_LOCK}", timeout=3600)
                yield db

    async def _prepare(self, passphrase: str | None) -> None:
        """Others are held up only if there is something to migrate or to encrypt."""
        try:
            is_current = await setup.is_current(self._pool)
        except asyncpg.ClientConfigurationError as error:
            raise unusable_option_error(error) from None
        except _FAULTS:  # a certificate that is not trusted is a ValueError too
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
                    self.cipher = await setup.reseal(db, self.cipher, passphrase)

    def _hang_up(self) -> None:
        if self._listener:
            self._listener.terminate()
        self._listener = None

    def _hear(self, _: object, __: int, ___: str, payload: object) -> None:
        sender, message = str(payload)[: len(self.id)], str(payload)[len(self.id) :]
        if sender != self.id and message:
            self.on_broadcast(message)
        elif sender != self.id:
            self._hinted.set()

    async def _commit_all(self) -> None:
        while self._pending:
            waiting, self._pending = self._pending, []
            batch: dict[str, tuple[Append, asyncio.Future[bool]]] = {}
            for each in (each for each in waiting if not each[1].cancelled()):
                if batch.setdefault(each[0].room, each) is not each:
                    self._pending.append(each)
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
        rows: dict[Statement, list[tuple[Any, ...]]] = {}
        for append in batch:
            for step, own in append.rows.items():
                rows.setdefault(step, []).extend(own)
        steps = tuple(sorted(rows))
        heads = zip(*(append[:3] for append in batch), strict=True)
        columns = [column for step in steps for column in zip(*rows[step], strict=True)]
        [[won, _]] = await self.query(
            _statement(steps), *heads, self.cipher.number, *columns, self.id
        )
        return set(won)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            why = (str(error) or "it does not answer").splitlines()[0].rstrip(".")
            raise StoreError(
                f"Cannot use the store {self.name}: {why}. Check the address, and that PostgreSQL "
                "is running, has room, and lets Moothall write to a database of its own. What was "
                "recorded is kept."
            ) from None


@cache
def _statement(steps: tuple[Statement, ...]) -> str:
    taken = (_over(step, "room IN (SELECT room FROM won)") for step in steps)
    parts = [_GUARD, *(f"step{number} AS ({sql})" for number, sql in enumerate(taken))]
    return f"WITH {', '.join(parts)} SELECT array(SELECT room FROM won), pg_notify('{_CHANNEL}', ?)"


def _over(step: Statement, condition: str) -> str:
    """The step, over those of its rows that meet the condition. It takes them column by column."""
    arrays = ", ".join(f"?::{column.split()[1]}[]" for column in step.columns.split(","))
    rows = f"unnest({arrays}) WITH ORDINALITY AS given ({', '.join(step.column_names)}, place)"
    return step.sql.format(new=f"(SELECT * FROM {rows} WHERE {condition} ORDER BY place) AS new")


@cache
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _storable(value: object) -> object:
    """Text cannot hold a NUL. Users' own words are stored as bytes, so none is ever matched."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


async def _leave_as_it_is(_: object) -> None:
    pass
