"""Cache documents' passages and embeddings on disk, so that each version is read only once."""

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
    """The cached documents of one library. If the file cannot be used, nothing is cached."""

    def __init__(self, path: Path, passphrase: str | None, place: str) -> None:
        self._place = place
        self._db: Database | None = None
        try:
            self._db = Database(path, FORMAT, passphrase)
        except StoreError as error:
            logging.getLogger("moothall").warning("The index is not kept. %s", error)

    def close(self) -> None:
        if self._db:
            self._db.close()

    def get(self, digest: str, read: Callable[[], EmbeddedDocument]) -> EmbeddedDocument:
        """Return the document with this digest. If it is not cached, `read` it and cache it."""
        db = self._db
        if db is None:
            return read()
        sql = "SELECT content FROM documents WHERE place = ? AND digest = ?"
        with suppress(StoreError, ValueError, TypeError):  # it is new, or damaged
            [[content]] = db.query(sql, self._place, digest)
            chunks, vectors = json.loads(db.decrypt(content))
            return EmbeddedDocument(
                [Chunk(*chunk) for chunk in chunks], list(map(base64.b64decode, vectors))
            )
        document = read()
        encoded = [base64.b64encode(vector or b"").decode() for vector in document.vectors]
        row = (self._place, digest, db.encrypt(json.dumps([document.chunks, encoded])))
        with suppress(StoreError), db.transaction() as connection:
            connection.execute("REPLACE INTO documents VALUES (?, ?, ?)", row)
        return document

    def keep_only(self, digests: Collection[str]) -> None:
        """Delete this library's other documents."""
        others = "place = ? AND digest NOT IN (SELECT value FROM json_each(?))"
        if self._db:
            with suppress(StoreError), self._db.transaction() as connection:
                kept = json.dumps(list(digests))
                connection.execute(f"DELETE FROM documents WHERE {others}", (self._place, kept))
