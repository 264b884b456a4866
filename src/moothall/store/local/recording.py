"""Record models' replies by the digest of their request, so that an evaluation can replay them.

The rooms that used each reply are noted too, so that erasing a room reaches its replies.
"""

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
_NOTE_USE = "INSERT OR IGNORE INTO uses VALUES (?, ?)"


class Recording(closing["Recording"]):
    """A file of recorded replies, and a context manager that closes it."""

    def __init__(self, path: Path | None = None, *, afresh: bool = False) -> None:
        """Open the file. With `afresh`, earlier replies are not found, and are overwritten."""
        super().__init__(self)
        self._db = Database(path or Settings().home / FILE, FORMAT)
        self._afresh = afresh
        self._saved_keys: set[str] = set()
        # A file that the user has named is theirs, as an export is. A replay does not change it.
        self._notes_rooms = path is None

    def close(self) -> None:
        self._db.close()

    def find(self, key: str, room: str) -> str | None:
        """Return the reply that is recorded under this key, and note that the room has used it."""
        if self._afresh and key not in self._saved_keys:
            return None
        rows = self._db.query("SELECT reply FROM replies WHERE key = ?", key)
        if not rows:
            return None
        if self._notes_rooms:
            with self._db.transaction() as connection:
                connection.execute(_NOTE_USE, (room, key))
        return str(self._db.decrypt(rows[0][0]))

    def save(self, key: str, reply: str, room: str) -> None:
        with self._db.transaction() as connection:
            connection.execute("REPLACE INTO replies VALUES (?, ?)", (key, self._db.encrypt(reply)))
            if self._notes_rooms:
                connection.execute(_NOTE_USE, (room, key))
        self._saved_keys.add(key)

    def assign_to_room(self, room: str, calls: Sequence[Call]) -> None:
        """Note which replies of release 0.1.0, which noted no rooms, match the room's calls."""
        sql = "SELECT key, reply FROM replies WHERE key NOT IN (SELECT key FROM uses)"
        matching = [
            (room, key)
            for key, stored in self._db.query(sql)
            if _is_among(json.loads(self._db.decrypt(stored)), calls)
        ]
        with self._db.transaction() as connection:
            connection.executemany(_NOTE_USE, matching)

    def rooms(self) -> set[str]:
        """Return the rooms that have used any reply."""
        return {room for [room] in self._db.query("SELECT DISTINCT room FROM uses")}

    def forget(self, rooms: Collection[str]) -> None:
        """Delete each reply that these rooms used. Raise ErasureBlocked if its bytes remain."""
        with self._db.transaction() as connection:
            their_uses = "uses WHERE room IN (SELECT value FROM json_each(?))"
            room_list = json.dumps([*rooms])
            connection.execute(
                f"DELETE FROM replies WHERE key IN (SELECT key FROM {their_uses})", [room_list]
            )
            connection.execute(f"DELETE FROM {their_uses}", [room_list])
        self._db.scrub(rebuild=bool(rooms))


def _is_among(recorded: Any, calls: Sequence[Call]) -> bool:
    """Whether a recorded reply is one of these calls. An unusable reply has no logged words."""
    text = recorded["whole"] or recorded["text"]
    usage = Usage.model_validate(recorded["usage"])
    return any(call.usage.tokens == usage.tokens and call.reply in (text, None) for call in calls)
