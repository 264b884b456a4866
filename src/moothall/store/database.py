"""One SQLite file: opening it, migrating it, and committing to it durably."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from moothall.errors import StoreError
from moothall.store.migrations import MIGRATIONS

T = TypeVar("T")
Write = Callable[[sqlite3.Connection], T]


class Database:
    def __init__(self, path: Path, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
        self.path = path
        self._pending: list[tuple[Write[Any], asyncio.Future[Any]]] = []
        self._version: int | None = None
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite does not wait for its lock when two processes switch a new file to WAL.
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    path.touch(mode=0o600)
                self._db = sqlite3.connect(path, timeout=30, isolation_level=None)
                try:
                    self._migrate(migrations)
                except BaseException:
                    self._db.close()
                    raise

    def _migrate(self, migrations: Sequence[Sequence[str]]) -> None:
        [version] = self._db.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise StoreError(
                f"{self.path} has format {version}, from a newer Moothall than this one, which "
                f"reads up to {len(migrations)}. Upgrade Moothall; the file was not changed."
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._db.execute(f"PRAGMA {setting}")
        for number, statements in enumerate(migrations[version:], start=version + 1):
            with self._db:
                for statement in ("BEGIN", *statements, f"PRAGMA user_version = {number}"):
                    self._db.execute(statement)

    def close(self) -> None:
        self._commit()
        self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def changed(self) -> bool:
        """Whether there may be writes that nobody in this process has been told of."""
        [[version]] = self.query("PRAGMA data_version")
        seen, self._version = self._version, version
        return bool(version != seen)

    async def write(self, write: Write[T]) -> T:
        """Return once the write is durable. Writes that arrive together share one commit."""
        loop = asyncio.get_running_loop()
        if not self._pending:
            loop.call_soon(self._commit)
        done: asyncio.Future[T] = loop.create_future()
        self._pending.append((write, done))
        return await done

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def _commit(self) -> None:
        # This blocks the loop for one fsync, which costs less than handing over to a thread.
        batch, self._pending = self._pending, []
        if not batch:
            return
        try:
            with self.transaction() as connection:
                results = [write(connection) for write, _ in batch]
        except Exception as error:
            for _, done in batch:
                if not done.done():
                    done.set_exception(error)
            return
        for (_, done), result in zip(batch, results, strict=True):
            if done.cancelled():
                self._version = None
            else:
                done.set_result(result)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"Cannot use the store {self.path}: {getattr(error, 'strerror', error)}. Check "
                "that its disk has room and that you may write there, or set MOOTHALL_HOME. "
                "What was recorded is kept."
            ) from None
