"""Lock files beside a SQLite store, by which a process shows that it is alive.

Each is an empty database that is locked through SQLite. Unlike `flock`, that lock is not inherited
by a forked child, which might outlive the process.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from moothall.errors import StoreError
from moothall.protocol.values import sha256


class FileLocks:
    """The `Locks` of a SQLite store."""

    def __init__(self, store: Path) -> None:
        self._store = store.absolute()
        self._connections: dict[str, sqlite3.Connection] = {}

    async def hold(self, name: str) -> None:
        if name in self._connections:
            return
        try:
            lock = sqlite3.connect(self._path(name), isolation_level=None, check_same_thread=False)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot make a lock in {self._store.parent}: {error}. Check that it has room, and "
                "that you may write to it."
            ) from None
        self._connections[name] = lock

    async def is_held(self, name: str) -> bool:
        uri = f"{self._path(name).as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=0)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        self._remove(name)  # a crash has left it
        return False

    def close(self) -> None:
        for name, lock in self._connections.items():
            lock.close()
            self._remove(name)
        self._connections.clear()

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()

    def _path(self, name: str) -> Path:
        return self._store.with_suffix(f".{sha256(name.encode())[:16]}.alive")
