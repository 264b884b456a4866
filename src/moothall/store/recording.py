"""Models' replies, by the digest of what was asked."""

from contextlib import closing
from pathlib import Path

from moothall.settings import Settings
from moothall.store.database import Database
from moothall.store.migrations import Format

FILE = "recording.db"
FORMAT = Format([["CREATE TABLE replies (key TEXT PRIMARY KEY, reply)"]], {"replies": ["reply"]})


class Recording(closing["Recording"]):
    def __init__(self, path: Path | None = None, *, afresh: bool = False) -> None:
        """`afresh` finds only what it has itself recorded, over what was there."""
        super().__init__(self)
        self._db, self._afresh = Database(path or Settings().home / FILE, FORMAT), afresh
        self._new: set[str] = set()

    def close(self) -> None:
        self._db.close()

    def find(self, key: str) -> str | None:
        if self._afresh and key not in self._new:
            return None
        rows = self._db.query("SELECT reply FROM replies WHERE key = ?", key)
        return str(self._db.open(rows[0][0])) if rows else None

    def keep(self, key: str, reply: str) -> None:
        with self._db.transaction() as connection:
            connection.execute("REPLACE INTO replies VALUES (?, ?)", (key, self._db.seal(reply)))
        self._new.add(key)
