"""What placeholders stand for. The file is in the data folder, and its key is not."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property

from moothall.errors import SetupError, StoreError
from moothall.privacy.placeholders import Original
from moothall.settings import Settings
from moothall.store.database import Database
from moothall.store.keys import load_key
from moothall.store.migrations import Format
from moothall.store.sealing import WrongKey

_FORMAT = Format(
    [["CREATE TABLE originals (scope TEXT, code TEXT, original, PRIMARY KEY (scope, code))"]],
    {"originals": ["original"]},
)


class Originals:
    def __init__(self) -> None:
        settings = Settings()
        self._path, self._key_file = settings.home / "originals.db", settings.redaction_key_file

    @cached_property
    def key(self) -> bytes:
        if self._key_file.resolve().is_relative_to(self._path.parent.resolve()):
            raise SetupError(
                f"The redaction key {self._key_file} is in the data folder, beside what it seals. "
                "Set MOOTHALL_REDACTION_KEY_FILE to a path outside it."
            )
        if self._path.exists() and not self._key_file.exists():
            raise self._lost()
        return load_key(self._key_file, "redaction")

    def keep(self, scope: str, originals: Mapping[str, Original]) -> None:
        with self._open() as db, db.transaction() as connection:
            rows = ((scope, code, db.seal(json.dumps(each))) for code, each in originals.items())
            connection.executemany("INSERT OR IGNORE INTO originals VALUES (?, ?, ?)", rows)

    def find(self, scope: str, codes: Sequence[str]) -> dict[str, Original]:
        if not self._path.exists():
            return {}
        wanted = "scope = ? AND code IN (SELECT value FROM json_each(?))"
        with self._open() as db:
            sql = f"SELECT code, original FROM originals WHERE {wanted}"
            rows = db.query(sql, scope, json.dumps(codes))
            return {code: Original(*json.loads(db.open(sealed))) for code, sealed in rows}

    def _open(self) -> closing[Database]:
        try:
            return closing(Database(self._path, _FORMAT, self.key.hex()))
        except WrongKey:
            raise self._lost() from None

    def _lost(self) -> StoreError:
        return StoreError(
            f"{self._key_file} is not the key of {self._path}. Restore the key; or delete that "
            "file, and with it what the placeholders in earlier rooms stand for."
        )
