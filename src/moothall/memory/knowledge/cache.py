"""Documents as they were cut and embedded, kept so that each version is read only once."""

import base64
import json
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from moothall.errors import StoreError
from moothall.formats.chunks import Chunk
from moothall.memory.knowledge.library import EmbeddedDocument
from moothall.store.migrations import DatabaseFormat
from moothall.store.sqlite.database import Database

FILE = "knowledge.db"
FORMAT = DatabaseFormat(
    [["CREATE TABLE documents (place TEXT, digest TEXT, content, PRIMARY KEY (place, digest))"]],
    {"documents": ["content"]},
)


class DocumentCache:
    """Those of one library. It is only a cache, so a store that fails is done without."""

    def __init__(self, path: Path, passphrase: str | None, place: str) -> None:
        self._place, self._db = place, None
        try:
            self._db = Database(path, FORMAT, passphrase)
        except StoreError as error:
            logging.getLogger("moothall").warning("The index is not kept. %s", error)

    def close(self) -> None:
        if self._db:
            self._db.close()

    def get(self, digest: str, read: Callable[[], EmbeddedDocument]) -> EmbeddedDocument:
        if (db := self._db) is None:
            return read()
        sql = "SELECT content FROM documents WHERE place = ? AND digest = ?"
        with suppress(StoreError, ValueError, TypeError):  # it is new, or damaged
            [[content]] = db.query(sql, self._place, digest)
            chunks, vectors = json.loads(db.unseal(content))
            return EmbeddedDocument(
                [Chunk(*c) for c in chunks], [base64.b64decode(v) for v in vectors]
            )
        document = read()
        encoded = [base64.b64encode(vector or b"").decode() for vector in document.vectors]
        row = (self._place, digest, db.seal(json.dumps([document.chunks, encoded])))
        with suppress(StoreError), db.transaction() as connection:
            connection.execute("REPLACE INTO documents VALUES (?, ?, ?)", row)
        return document

    def keep_only(self, digests: Collection[str]) -> None:
        others = "place = ? AND digest NOT IN (SELECT value FROM json_each(?))"
        if self._db:
            with suppress(StoreError), self._db.transaction() as connection:
                kept = json.dumps(list(digests))
                connection.execute(f"DELETE FROM documents WHERE {others}", (self._place, kept))
