"""A library that follows folders. Each version of a file is read and embedded once."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from itertools import islice
from pathlib import Path

from moothall.config.environment import Settings
from moothall.config.paths import walk_files
from moothall.errors import SetupError
from moothall.memory.knowledge.cache import FILE, DocumentCache
from moothall.memory.knowledge.library import EmbeddedDocument, Hit, Library
from moothall.protocol.limits import MB
from moothall.protocol.values import digest_of, sha256
from moothall.search import embedder
from moothall.store.local.originals import LocalOriginals

log = logging.getLogger("moothall")

MAX_FILE_MB = 20
MAX_FILES = 50_000
_FORMAT = 3
"""Of the cache. Raise it when documents are read or cut differently."""
_NO_DOCUMENTS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".pyc")


def may_be_document(name: str) -> bool:
    return not name.lower().endswith(_NO_DOCUMENTS)


def open_library(folders: tuple[Path, ...], *, sealed: bool = False) -> "FolderLibrary":
    """Under `redact`, the cache holds originals, so it is sealed as their map is."""
    settings = Settings()
    if sealed:
        path, key = settings.home / "knowledge-sealed.db", LocalOriginals(settings).key
        return _opened(folders, path, key.hex(), settings.embeddings)
    return _opened(folders, settings.home / FILE, None, settings.embeddings)


@cache
def _opened(
    folders: tuple[Path, ...], path: Path, passphrase: str | None, model: str
) -> "FolderLibrary":
    place = digest_of([str(folder).encode(errors="replace").hex() for folder in folders])
    return FolderLibrary(folders, partial(DocumentCache, path, passphrase, place))


class FolderLibrary:
    def __init__(self, folders: tuple[Path, ...], cache: Callable[[], DocumentCache]) -> None:
        self._folders, self._cache = folders, cache
        self._library, self._lock = Library(), threading.Lock()
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._cached: dict[str, str] = {}
        self._is_new = bool(folders)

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
            files = self._files()
            stamps = {name: _stamp(path) for name, path in files.items()}
            if stamps == self._stamps and not self._is_new:
                return
            with closing(self._cache()) as kept:
                for name in [
                    name for name in self._stamps if self._stamps[name] != stamps.get(name)
                ]:
                    self._forget(name)
                for name in [name for name in files if name not in self._stamps]:
                    self._take_in(name, files[name], kept)
                    self._stamps[name] = stamps[name]
                kept.keep_only(self._cached.values())  # what has left the folder is not to linger
            self._is_new = False

    def _files(self) -> dict[str, Path]:
        files = {}
        for folder in self._folders:
            prefix = f"{folder.resolve().name}/" * (len(self._folders) > 1)
            found = walk_files(folder) if folder.is_dir() else [(folder.name, folder)]
            for name, path in islice(found, MAX_FILES + 1):
                files[prefix * folder.is_dir() + name] = path
        if len(files) > MAX_FILES:
            raise SetupError(f"{self._folders[0]} has over {MAX_FILES} files. Name a part of it.")
        return {name: path for name, path in files.items() if may_be_document(name)}

    def _forget(self, name: str) -> None:
        self._library.remove(name)
        self._stamps.pop(name, None)
        self._cached.pop(name, None)

    def _take_in(self, name: str, path: Path, kept: DocumentCache) -> None:
        try:
            if path.stat().st_size > MAX_FILE_MB * MB:
                raise SetupError(f"{name} is over {MAX_FILE_MB} MB. Split it.")
            self._library.put(name, self._document(name, path.read_bytes(), kept))
        except (SetupError, OSError) as error:
            why = f"{name}: {error.strerror}." if isinstance(error, OSError) else str(error)
            self._library.skipped[name] = why
            log.warning("Skipped: %s", why)

    def _document(self, name: str, content: bytes, kept: DocumentCache) -> EmbeddedDocument:
        model = getattr(embedder.shared_embedder(), "name", None)
        digest = self._cached[name] = digest_of([_FORMAT, model, name, sha256(content)])
        return kept.get(digest, partial(EmbeddedDocument.read, name, content))


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
