"""Store the original values behind the placeholders that this machine has redacted.

The file is in the data folder. It is encrypted with the redaction key, which is kept outside it.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from moothall.config.environment import Settings
from moothall.errors import StoreError
from moothall.privacy.placeholders import Original, placeholder_code
from moothall.store.encryption import WrongKey
from moothall.store.key_files import is_in_data_folder, load_redaction_key
from moothall.store.migrations import DatabaseFormat
from moothall.store.sqlite.database import Database
from moothall.threads import run_in_thread

FILE = "originals.db"
NO_ROOM = ""
"""In place of a room: for what was found in a team's card, and all that release 0.1.0 stored."""

_FORMAT = DatabaseFormat(
    [
        ["CREATE TABLE originals (scope TEXT, code TEXT, original, PRIMARY KEY (scope, code))"],
        [  # each room has a copy of its own, which goes when the room is erased
            """CREATE TABLE by_room (
                scope TEXT, code TEXT, room TEXT, original, PRIMARY KEY (scope, code, room)
            )""",
            "INSERT INTO by_room SELECT scope, code, '', original FROM originals",
            "DROP TABLE originals",
            "ALTER TABLE by_room RENAME TO originals",
            "CREATE INDEX originals_by_room ON originals (room)",
        ],
    ],
    {"originals": ["original"]},
)


class LocalOriginals:
    """Reads and writes `originals.db`. Each call opens the file anew, so any thread may make it."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        self._path = self._settings.home / FILE

    @cached_property
    def key(self) -> bytes:
        """The redaction key. A lost key is an error, since a new one could not open the file."""
        key_file = self._settings.redaction_key_file
        is_lost = self._path.exists() and not key_file.exists()
        if is_lost and not is_in_data_folder(key_file, self._settings):
            raise self._wrong_key_error()
        return load_redaction_key(self._settings)

    def vault(self, scope: str, room: str) -> "RoomVault":
        """Return the part of the file that belongs to one room."""
        return RoomVault(self, scope, room)

    def save(self, scope: str, room: str, originals: Mapping[str, Original]) -> None:
        with self._open() as db, db.transaction() as connection:
            rows = (
                (scope, code, room, db.encrypt(json.dumps(each)))
                for code, each in originals.items()
            )
            connection.executemany("INSERT OR IGNORE INTO originals VALUES (?, ?, ?, ?)", rows)

    def find(self, scope: str, codes: Sequence[str]) -> dict[str, Original]:
        """Return the originals for these codes, from any room of the scope."""
        condition = "scope = ? AND code IN (SELECT value FROM json_each(?)) GROUP BY code"
        return self._read(condition, scope, json.dumps(codes))

    def load(self, scope: str, room: str) -> dict[str, Original]:
        return self._read("room = ? AND +scope = ?", room, scope)

    def rooms(self) -> set[str]:
        """Return the rooms that have any originals."""
        if not self._path.exists():
            return set()
        with self._open() as db:
            return {room for [room] in db.query("SELECT DISTINCT room FROM originals")} - {NO_ROOM}

    def codes_without_room(self, room: str) -> set[str]:
        """Return the codes that are stored under `NO_ROOM`, and of which this room has no copy."""
        sql = "SELECT code FROM originals WHERE room = ?"
        with self._open() as db:
            return {code for [code] in db.query(f"{sql} EXCEPT {sql}", NO_ROOM, room)}

    def assign_to_rooms(self, rooms_by_code: Mapping[str, Collection[str]]) -> None:
        """Move these codes from `NO_ROOM` to the rooms that use them."""
        scopes = "SELECT DISTINCT scope FROM originals"
        unplaced = "FROM originals WHERE (scope, room, code) = (?, ?, ?)"
        copy = f"INSERT OR IGNORE INTO originals SELECT scope, code, ?, original {unplaced}"
        with self._open() as db, db.transaction() as connection:
            for [scope], code in product(db.query(scopes), rooms_by_code):
                key = (scope, NO_ROOM, code)
                connection.executemany(copy, [(room, *key) for room in rooms_by_code[code]])
                connection.execute(f"DELETE {unplaced}", key)

    def forget(self, rooms: Collection[str]) -> None:
        """Delete these rooms' originals. Raise ErasureBlocked if their bytes remain."""
        if not self._path.exists():
            return
        with self._open() as db:
            with db.transaction() as connection:
                rows = ([room] for room in rooms)
                connection.executemany("DELETE FROM originals WHERE room = ?", rows)
            db.scrub(rebuild=bool(rooms))

    def _read(self, condition: str, *values: str) -> dict[str, Original]:
        if not self._path.exists():
            return {}
        with self._open() as db:
            rows = db.query(f"SELECT code, original FROM originals WHERE {condition}", *values)
            return {code: Original(*json.loads(db.decrypt(encrypted))) for code, encrypted in rows}

    def _open(self) -> closing[Database]:
        try:
            return closing(Database(self._path, _FORMAT, self.key.hex()))
        except WrongKey:
            raise self._wrong_key_error() from None

    def _wrong_key_error(self) -> StoreError:
        return StoreError(
            f"{self._settings.redaction_key_file} is not the key of {self._path}. Restore the key; "
            "or delete that file, and with it what the placeholders in earlier rooms stand for."
        )


@dataclass(frozen=True)
class RoomVault:
    """The `Vault` of one room in this machine's file."""

    store: LocalOriginals
    scope: str
    """The asker for whom this machine works, or empty for its own rooms."""
    room: str

    def code_of(self, original: Original) -> str:
        return placeholder_code(original, self.store.key, self.scope)

    async def save(self, originals: Mapping[str, Original]) -> None:
        await run_in_thread(self.store.save, self.scope, self.room, originals)

    async def load(self) -> dict[str, Original]:
        return await run_in_thread(self.store.load, self.scope, self.room)

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        return await run_in_thread(self.store.find, self.scope, codes)
