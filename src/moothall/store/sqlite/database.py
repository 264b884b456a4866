"""Open, migrate, encrypt and durably write one SQLite file.

The hub's store and each of a client's own files is such a database.
"""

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

# A commit returns only once it is on the disk, and deleted content is overwritten.
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")
_BUSY_TIMEOUT_MS = 30_000


class Database:
    """A connection to one SQLite file. Every failure is raised as a StoreError."""

    def __init__(
        self,
        path: Path,
        format_: DatabaseFormat = HUB_FORMAT,
        passphrase: str | None = None,
        *,
        encrypt: bool = True,
    ) -> None:
        """Open the file. With a passphrase, here or in the settings, encrypt it if it is plain."""
        self.path = path
        self._encrypted_columns = format_.content
        self._newest_version = len(format_.migrations)
        passphrase = passphrase or Settings().passphrase
        self._data_version: int | None = None
        with self._as_store_error():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite does not wait for its lock when two processes switch a new file to WAL.
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    path.touch(mode=0o600)
                version = self._version_on_disk()
                self._db = sqlite3.connect(
                    path, timeout=_BUSY_TIMEOUT_MS / 1000, isolation_level=None
                )
                try:
                    self.cipher = self.keyring().unlock(path, passphrase)
                    self._migrate(format_.migrations, version)
                    if encrypt and passphrase and not self.cipher.box:
                        self._reencrypt(passphrase)
                except BaseException:
                    self._db.close()
                    raise

    def _version_on_disk(self) -> int:
        """Read the version without writing, since the file may be another program's."""
        # Even an idle writer would fold the write-ahead log into the file.
        read_only = f"{self.path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(read_only, _BUSY_TIMEOUT_MS / 1000, uri=True)) as db:
            version = self._require_known_version(db)
            if not version and db.execute("SELECT * FROM sqlite_master").fetchone():
                raise StoreError(f"{self.path} is another program's database. Name another file.")
            return version

    def _require_known_version(self, db: sqlite3.Connection) -> int:
        version = int(db.execute("PRAGMA user_version").fetchone()[0])
        if version > self._newest_version:
            raise too_new_error(self.path, version, self._newest_version)
        return version

    def _migrate(self, migrations: Sequence[Sequence[str]], version: int) -> None:
        for setting in _PRAGMAS:
            self._db.execute(f"PRAGMA {setting}")
        for number, statements in enumerate(migrations[version:], start=version + 1):
            with self._db:
                for statement in ("BEGIN", *statements, f"PRAGMA user_version = {number}"):
                    self._db.execute(statement)

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._as_store_error():
            return self._db.execute(sql, values).fetchall()

    def encrypt(self, content: str | bytes | None) -> str | bytes | None:
        return self.cipher.encrypt(content)

    def decrypt(self, stored: Any) -> Any:
        try:
            return self.cipher.decrypt(stored)
        except ValueError:
            raise self.damage_error("An entry", "") from None

    def rekey(self, passphrase: str | None) -> None:
        """Encrypt all content under a new passphrase, or decrypt it if that is None."""
        with self._as_store_error(), FileLock(self.path.with_suffix(".lock")):
            self._reencrypt(passphrase)

    def scrub(self, *, rebuild: bool = False) -> None:
        """Leave no copy of deleted content in the file or in its write-ahead log.

        Raise ErasureBlocked if another process is reading. Waiting for it would block all writers.

        Deleting rows makes SQLite move others, and it may leave their bytes behind in the unused
        part of a page. So a file from which rows are deleted needs a `rebuild`.
        """
        if rebuild:
            self.query("VACUUM")
        self.query("PRAGMA busy_timeout = 0")
        try:
            self._truncate_wal()
        finally:
            self.query(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")

    def damage_error(self, what: str, consequence: str) -> StoreError:
        """Return the error for damaged content. Raise WrongKey if the cause is a changed key."""
        self._require_same_key()
        return StoreDamaged(f"{what} is damaged{consequence}. Restore {self.path} from a backup.")

    def has_changed(self) -> bool:
        """Whether another connection has written since the last call."""
        [[version]] = self.query("PRAGMA data_version")
        has_changed = bool(version != self._data_version)
        self._data_version = version
        return has_changed

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write in one transaction, unless another process has changed the format or the key."""
        with self._as_store_error(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._require_known_version(self._db)  # a newer process may have migrated it since
            self._require_same_key()
            yield self._db

    def keyring(self) -> Keyring:
        number = self._key_number()
        if not number:
            return Keyring()
        return Keyring(number, *self._db.execute("SELECT salt, wrapped FROM keyring").fetchone())

    def copy_to(self, path: Path) -> None:
        """Copy the file as of one moment, while others go on writing."""
        with self._as_store_error():
            path.touch(mode=0o600)
            with closing(sqlite3.connect(path)) as copy:
                self._db.backup(copy)

    def _key_number(self) -> int:
        """Return the number of the file's key, which its header holds as the `application_id`."""
        return int(self._db.execute("PRAGMA application_id").fetchone()[0])

    def _require_same_key(self) -> None:
        if self._key_number() != self.cipher.number:
            raise encryption.key_changed_error(self.path)

    def _reencrypt(self, passphrase: str | None) -> None:
        """Put all content under a new key, or none, in one transaction, and leave no old bytes."""
        new, keyring = encryption.new_key(passphrase)
        self._db.create_function("reencrypted", 1, partial(encryption.reencrypt, self.cipher, new))
        with self.transaction() as db:
            for table, columns in self._encrypted_columns.items():
                changes = ", ".join(f"{column} = reencrypted({column})" for column in columns)
                db.execute(f"UPDATE {table} SET {changes}")
            db.execute("DROP TABLE IF EXISTS keyring")
            if passphrase:
                db.execute("CREATE TABLE keyring (salt BLOB NOT NULL, wrapped BLOB NOT NULL)")
                db.execute("INSERT INTO keyring VALUES (?, ?)", keyring[1:])
            db.execute(f"PRAGMA application_id = {new.number}")
        self.cipher = new
        with suppress(ErasureBlocked):  # the last process to close the file empties its log
            self._truncate_wal()

    def _truncate_wal(self) -> None:
        [[busy, *_]] = self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise ErasureBlocked(self.path)

    @contextmanager
    def _as_store_error(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"Cannot use the store {self.path}: {getattr(error, 'strerror', error)}. Check "
                "that its disk has room and that you may write there, or set MOOTHALL_HOME. "
                "What was recorded is kept."
            ) from None
