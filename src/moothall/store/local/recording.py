"""Models' replies, by the digest of what was asked, and the rooms in which each was used."""

import json
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from moothall.config.environment import Settings
from moothall.protocol.work.spending import Call, Usage
from moothall.store.migrations import DatabaseFormat
from moothall.store.sqlite.database import Database

FILE = "recording.db"
_MIGRATIONS = [
    ["CREATE TABLE replies (key TEXT PRIMARY KEY, reply)"],
    ["CREATE TABLE uses (room TEXT, key TEXT, PRIMARY KEY (key, room))"],
]
FORMAT = DatabaseFormat(_MIGRATIONS, {"replies": ["reply"]})
_USE = "INSERT OR IGNORE INTO uses VALUES (?, ?)"


class Recording(closing["Recording"]):
    def __init__(self, path: Path | None = None, *, afresh: bool = False) -> None:
        """`afresh` finds only what it has itself recorded, over what was there."""
        super().__init__(self)
        self._db, self._afresh = Database(path or Settings().home / FILE, FORMAT), afresh
        self._new: set[str] = set()
        # A file that the user has named is theirs, as an export is. A replay does not change it.
        self._notes_rooms = path is None

    def close(self) -> None:
        self._db.close()

    def find(self, key: str, room: str) -> str | None:
        if self._afresh and key not in self._new:
            return None
        rows = self._db.query("SELECT reply FROM replies WHERE key = ?", key)
        if not rows:
            return None
        if self._notes_rooms:
            with self._db.transaction() as connection:
                connection.execute(_USE, (room, key))
        return str(self._db.unseal(rows[0][0]))

    def save(self, key: str, reply: str, room: str) -> None:
        with self._db.transaction() as connection:
            connection.execute("REPLACE INTO replies VALUES (?, ?)", (key, self._db.seal(reply)))
            if self._notes_rooms:
                connection.execute(_USE, (room, key))
        self._new.add(key)

    def assign_to_room(self, room: str, calls: Sequence[Call]) -> None:
        """Release 0.1.0 noted no rooms, so its replies are known by what the room's log has."""
        sql = "SELECT key, reply FROM replies WHERE key NOT IN (SELECT key FROM uses)"
        theirs = [
            (room, key)
            for key, stored in self._db.query(sql)
            if _is_among(json.loads(self._db.unseal(stored)), calls)
        ]
        with self._db.transaction() as connection:
            connection.executemany(_USE, theirs)

    def rooms(self) -> set[str]:
        return {room for [room] in self._db.query("SELECT DISTINCT room FROM uses")}

    def forget(self, rooms: Collection[str]) -> None:
        """Each reply that one of them used. Raises HeldUp if its bytes are still in the file."""
        with self._db.transaction() as connection:
            theirs = "uses WHERE room IN (SELECT value FROM json_each(?))"
            named = json.dumps([*rooms])
            connection.execute(
                f"DELETE FROM replies WHERE key IN (SELECT key FROM {theirs})", [named]
            )
            connection.execute(f"DELETE FROM {theirs}", [named])
        self._db.scrub(rebuild=bool(rooms))


def _is_among(recorded: Any, calls: Sequence[Call]) -> bool:
    """A log has the tokens of every call, and the words of each that was of use."""
    said, usage = recorded["whole"] or recorded["text"], Usage.model_validate(recorded["usage"])
    return any(call.usage.tokens == usage.tokens and call.reply in (said, None) for call in calls)
