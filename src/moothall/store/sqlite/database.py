"""One SQLite file: opening it, migrating it, and committing to it durably."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked, StoreDamaged, StoreError
from moothall.store import encryption
from moothall.store.encryption import Keyring
from moothall.store.migrations import HUB_FORMAT, DatabaseFormat, too_new_error

_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")
_PATIENCE_MS = 30_000


class Database:
    def __init__(
        self,
        path: Path,
        format_: DatabaseFormat = HUB_FORMAT,
        passphrase: str | None = None,
        *,
        encrypt: bool = True,
    ) -> None:
        """With a passphrase, here or in the settings, a plain file is encrypted."""
        self.path, self._content, self._known = path, format_.content, len(format_.migrations)
        passphrase = passphrase or Settings().passphrase
        self._version: int | None = None
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite does not wait for its lock when two processes switch a new file to WAL.
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    path.touch(mode=0o600)
                version = self._version_on_disk()
                self._db = sqlite3.connect(path, timeout=_PATIENCE_MS / 1000, isolation_level=None)
                try:
                    self.cipher = self.keyring().unlock(path, passphrase)
                    self._migrate(format_.migrations, version)
                    if encrypt and passphrase and not self.cipher.box:
                        self._reseal(passphrase)
                except BaseException:
                    self._db.close()
                    raise

    def _version_on_disk(self) -> int:
        """Read-only, since a writer would fold the write-ahead log into a file that is not ours."""
        with closing(
            sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", 30, uri=True)
        ) as db:
            version = self._readable_version(db)
            if not version and db.execute("SELECT * FROM sqlite_master").fetchone():
                raise StoreError(f"{self.path} is another program's database. Name another file.")
            return version

    def _readable_version(self, db: sqlite3.Connection) -> int:
        if (version := int(db.execute("PRAGMA user_version").fetchone()[0])) > self._known:
            raise too_new_error(self.path, version, self._known)
        return version

    def _migrate(self, migrations: Sequence[Sequence[str]], version: int) -> None:
        for setting in _SETTINGS:
            self._db.execute(f"PRAGMA {setting}")
        for number, statements in enumerate(migrations[version:], start=version + 1):
            with self._db:
                for statement in ("BEGIN", *statements, f"PRAGMA user_version = {number}"):
                    self._db.execute(statement)

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def seal(self, content: str | bytes | None) -> str | bytes | None:
        return self.cipher.seal(content)

    def unseal(self, stored: Any) -> Any:
        try:
            return self.cipher.unseal(stored)
        except ValueError:
            raise self.damage_error("An entry", "") from None

    def rekey(self, passphrase: str | None) -> None:
        with self._explained(), FileLock(self.path.with_suffix(".lock")):
            self._reseal(passphrase)

    def scrub(self, *, rebuild: bool = False) -> None:
        """Leave no copy of deleted content in the file or in its write-ahead log.

        It raises HeldUp and does not wait for a reader, since all writers would wait with it.

        Deleting rows makes SQLite move others, and it may leave their bytes behind in the unused
        part of a page. So a file from which rows are deleted needs a `rebuild`.
        """
        if rebuild:
            self.query("VACUUM")
        self.query("PRAGMA busy_timeout = 0")
        try:
            self._empty_the_log()
        finally:
            self.query(f"PRAGMA busy_timeout = {_PATIENCE_MS}")

    def damage_error(self, what: str, consequence: str) -> StoreError:
        self._require_same_key()
        return StoreDamaged(f"{what} is damaged{consequence}. Restore {self.path} from a backup.")

    def has_changed(self) -> bool:
        """Whether another connection has written since this was last asked."""
        [[version]] = self.query("PRAGMA data_version")
        seen, self._version = self._version, version
        return bool(version != seen)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._readable_version(self._db)  # a newer process may have migrated it since
            self._require_same_key()
            yield self._db

    def keyring(self) -> Keyring:
        if not (number := self._key_number()):
            return Keyring()
        return Keyring(number, *self._db.execute("SELECT salt, wrapped FROM keyring").fetchone())

    def copy_to(self, path: Path) -> None:
        """As of one moment, while others go on writing."""
        with self._explained():
            path.touch(mode=0o600)
            with closing(sqlite3.connect(path)) as copy:
                self._db.backup(copy)

    def _key_number(self) -> int:
        return int(self._db.execute("PRAGMA application_id").fetchone()[0])

    def _require_same_key(self) -> None:
        if self._key_number() != self.cipher.number:
            raise encryption.key_changed_error(self.path)

    def _reseal(self, passphrase: str | None) -> None:
        """Under a new key, or none, in one transaction. Nothing is left of the old bytes."""
        new, keyring = encryption.new_key(passphrase)
        self._db.create_function("resealed", 1, partial(encryption.reseal, self.cipher, new))
        with self.transaction() as db:
            for table, names in self._content.items():
                db.execute(f"UPDATE {table} SET {', '.join(f'{n} = resealed({n})' for n in names)}")
            db.execute("DROP TABLE IF EXISTS keyring")
            if passphrase:
                db.execute("CREATE TABLE keyring (salt BLOB NOT NULL, wrapped BLOB NOT NULL)")
                db.execute("INSERT INTO keyring VALUES (?, ?)", keyring[1:])
            db.execute(f"PRAGMA application_id = {new.number}")
        self.cipher = new
        with suppress(ErasureBlocked):  # the last process to close the file empties its log
            self._empty_the_log()

    def _empty_the_log(self) -> None:
        [[busy, *_]] = self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise ErasureBlocked(self.path)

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
