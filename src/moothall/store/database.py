"""One SQLite file: opening it, migrating it, and committing to it durably."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from moothall.errors import StoreError
from moothall.settings import Settings
from moothall.store import sealing
from moothall.store.migrations import STORE, Format

T = TypeVar("T")
Write = Callable[[sqlite3.Connection], T]

_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")


class Database:
    def __init__(self, path: Path, format_: Format = STORE, passphrase: str | None = None) -> None:
        """With a passphrase, here or in the settings, a plain file is encrypted."""
        self.path, self._content = path, format_.content
        passphrase = passphrase or Settings().passphrase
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
                    self._cipher = sealing.unlock(self._db, path, passphrase)
                    self._migrate(format_.migrations)
                    if passphrase and not self._cipher.box:
                        self._cipher = sealing.reseal(
                            self._db, self._content, self._cipher, passphrase
                        )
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
        for setting in _SETTINGS:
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

    def seal(self, content: str | bytes | None) -> str | bytes | None:
        return self._cipher.seal(content)

    def open(self, stored: Any) -> Any:
        try:
            return self._cipher.open(stored)
        except ValueError:
            raise self.damaged("An entry", "") from None

    def rekey(self, passphrase: str | None) -> None:
        with self._explained(), FileLock(self.path.with_suffix(".lock")):
            self._require_same_key()
            self._cipher = sealing.reseal(self._db, self._content, self._cipher, passphrase)

    def scrub(self) -> None:
        """Leave no copy of deleted content in the write-ahead log."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def damaged(self, what: str, consequence: str) -> StoreError:
        self._require_same_key()
        return StoreError(f"{what} is damaged{consequence}. Restore {self.path} from a backup.")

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
            self._require_same_key()
            yield self._db

    def _require_same_key(self) -> None:
        if sealing.key_number(self._db) != self._cipher.number:
            raise StoreError(
                f"The key of {self.path} has changed. Start this process again, with the new "
                "MOOTHALL_ENCRYPTION_KEY."
            )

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
