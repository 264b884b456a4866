"""A library that follows folders. Each version of a file is read and embedded once."""

import base64
import json
import logging
import threading
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from moothall.errors import SetupError
from moothall.memory.library import Document, Hit, Library
from moothall.protocol.limits import MB
from moothall.protocol.values import digest_of, sha256
from moothall.reading.chunks import Chunk
from moothall.reading.paths import files_under
from moothall.search import embedder
from moothall.settings import Settings

log = logging.getLogger("moothall")

MOST_MB = 20
MOST_FILES = 50_000
_FORMAT = 1
"""Of the cache. Raise it when documents are cut differently."""
_NO_DOCUMENTS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".pyc")


def is_readable(name: str) -> bool:
    return not name.lower().endswith(_NO_DOCUMENTS)


def library_of(folders: tuple[Path, ...]) -> "Folders":
    settings = Settings()
    return _opened(folders, settings.home, settings.embeddings)


@cache
def _opened(folders: tuple[Path, ...], home: Path, model: str) -> "Folders":
    place = digest_of([str(folder).encode(errors="replace").hex() for folder in folders])
    return Folders(folders, home / "knowledge" / place[:16])


class Folders:
    def __init__(self, folders: tuple[Path, ...], cache: Path) -> None:
        self._folders, self._cache = folders, cache
        self._library, self._lock = Library(), threading.Lock()
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._cached: dict[str, Path] = {}

    @property
    def skipped(self) -> dict[str, str]:
        with self._lock:
            return dict(self._library.skipped)

    def search(self, query: str, vector: bytes | None, count: int) -> list[Hit]:
        self.refresh()
        with self._lock:
            return self._library.search(query, vector, count)

    def refresh(self) -> None:
        with self._lock:
            files, before = self._files(), dict(self._cached)
            for name in self._stamps.keys() - files.keys():
                self._forget(name)
            for name, path in files.items():
                if self._stamps.get(name) != (stamp := _stamp(path)):
                    self._forget(name)
                    self._take_in(name, path)
                    self._stamps[name] = stamp
            if self._cached != before or not before:
                with suppress(OSError):  # what has left the folder is not to linger here
                    for stale in set(self._cache.iterdir()).difference(self._cached.values()):
                        stale.unlink()

    def _files(self) -> dict[str, Path]:
        files = {}
        for folder in self._folders:
            prefix = f"{folder.resolve().name}/" * (len(self._folders) > 1)
            found = files_under(folder) if folder.is_dir() else [(folder.name, folder)]
            for name, path in islice(found, MOST_FILES + 1):
                files[prefix * folder.is_dir() + name] = path
        if len(files) > MOST_FILES:
            raise SetupError(f"{self._folders[0]} has over {MOST_FILES} files. Name a part of it.")
        return {name: path for name, path in files.items() if is_readable(name)}

    def _forget(self, name: str) -> None:
        self._library.remove(name)
        self._stamps.pop(name, None)
        self._cached.pop(name, None)

    def _take_in(self, name: str, path: Path) -> None:
        try:
            if path.stat().st_size > MOST_MB * MB:
                raise SetupError(f"{name} is over {MOST_MB} MB. Split it.")
            self._library.put(name, self._document(name, path.read_bytes()))
        except (SetupError, OSError) as error:
            why = f"{name}: {error.strerror}." if isinstance(error, OSError) else str(error)
            self._library.skipped[name] = why
            log.warning("Skipped: %s", why)

    def _document(self, name: str, content: bytes) -> Document:
        model = getattr(embedder.shared(), "name", None)
        cached = self._cache / f"{digest_of([_FORMAT, model, name, sha256(content)])}.json"
        self._cached[name] = cached
        with suppress(OSError, ValueError, TypeError):  # it is new, or was written only in part
            chunks, vectors = json.loads(cached.read_bytes())
            return Document([Chunk(*c) for c in chunks], [base64.b64decode(v) for v in vectors])
        document = Document.read(name, content)
        encoded = [base64.b64encode(vector or b"").decode() for vector in document.vectors]
        with suppress(OSError):
            self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            cached.write_text(json.dumps([document.chunks, encoded]))
        return document


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
