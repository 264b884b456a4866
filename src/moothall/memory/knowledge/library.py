"""Index documents' passages in memory, and search them by words and by meaning."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from moothall.formats.chunks import Chunk, split_document
from moothall.formats.markdown import PAGE_LEFT_OUT
from moothall.protocol.work.tool_uses import Source
from moothall.search.embedder import embed_texts
from moothall.search.index import SearchIndex


class EmbeddedDocument(NamedTuple):
    """A document's passages, each with its embedding if there is a model."""

    chunks: Sequence[Chunk]
    vectors: Sequence[bytes | None]

    @classmethod
    def read(cls, name: str, content: bytes) -> "EmbeddedDocument":
        chunks = split_document(name, content)
        return cls(chunks, embed_texts([str(chunk) for chunk in chunks]))


class Hit(NamedTuple):
    """A passage that a search found, with its relevance from 0 to 1."""

    source: Source
    relevance: float


class Library:
    """Searchable documents, by name. A passage is cited as NAME#NUMBER."""

    def __init__(self) -> None:
        self._index = SearchIndex()
        self._chunks: dict[str, Chunk] = {}
        self._keys_by_document: dict[str, list[str]] = {}
        self.skipped: dict[str, str] = {}
        """Why, for each document that could not be read in full."""

    def put(self, name: str, document: EmbeddedDocument) -> None:
        """Add the document, in place of any with the same name."""
        self.remove(name)
        for number, (chunk, vector) in enumerate(zip(*document, strict=True), 1):
            key = f"{name}#{number}"
            self._keys_by_document.setdefault(name, []).append(key)
            self._chunks[key] = chunk
            self._index.put(key, str(chunk), vector)
            if PAGE_LEFT_OUT in chunk.text:
                self.skipped[name] = f"{name} has scanned pages. Run OCR on it."

    def remove(self, name: str) -> None:
        self.skipped.pop(name, None)
        for key in self._keys_by_document.pop(name, ()):
            del self._chunks[key]
            self._index.remove(key)

    def search(self, query: str, vector: bytes | None, count: int) -> list[Hit]:
        """Return the best passages. `vector` is the query's embedding, if there is a model."""
        if not self._chunks:
            return []
        ranked = (key for key, _ in self._index.rank(query, vector) if key in self._chunks)
        return [
            Hit(Source(key, str(self._chunks[key])), self._index.relevance(key, query, vector))
            for key in islice(ranked, count)
        ]
