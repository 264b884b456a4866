"""Keep a searchable library in step with the files in some folders."""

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
_FORMAT = 4
"""The cache's version. Raise it when documents are read or split differently."""
_ENCRYPTED_FILE = "knowledge-sealed.db"
_IGNORED_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".svg",
    ".ico",
    ".css",
    ".js",
    ".pyc",
)


def may_be_document(name: str) -> bool:
    """Return False for pictures, scripts and other files that are not worth indexing."""
    return not name.lower().endswith(_IGNORED_SUFFIXES)


def open_library(folders: tuple[Path, ...], *, encrypted: bool = False) -> "FolderLibrary":
    """Return this process's library of the folders.

    Under `redact` the cache holds originals, so `encrypted` encrypts it with the redaction map's
    key.
    """
    settings = Settings()
    if encrypted:
        passphrase = LocalOriginals(settings).key.hex()
        return _opened(folders, settings.home / _ENCRYPTED_FILE, passphrase, settings.embeddings)
    return _opened(folders, settings.home / FILE, None, settings.embeddings)


@cache
def _opened(
    folders: tuple[Path, ...], path: Path, passphrase: str | None, model: str
) -> "FolderLibrary":
    """Return one library for each set of arguments. `model` serves only as part of that key."""
    place = digest_of([str(folder).encode(errors="replace").hex() for folder in folders])
    return FolderLibrary(folders, partial(DocumentCache, path, passphrase, place))


class FolderLibrary:
    """A library of folders that notices changed files before each search. It is thread-safe."""

    def __init__(self, folders: tuple[Path, ...], open_cache: Callable[[], DocumentCache]) -> None:
        self._folders = folders
        self._open_cache = open_cache
        self._library = Library()
        self._lock = threading.Lock()
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._digests: dict[str, str] = {}
        self._needs_first_refresh = bool(folders)

    @property
    def skipped(self) -> dict[str, str]:
        """The reason for each file that could not be read in full, by name."""
        with self._lock:
            return dict(self._library.skipped)

    def search(self, query: str, vector: bytes | None, count: int) -> list[Hit]:
        self.refresh()
        with self._lock:
            return self._library.search(query, vector, count)

    def refresh(self) -> None:
        """Index new and changed files, and forget deleted ones."""
        with self._lock:
            files = self._list_files()
            stamps = {name: _stamp(path) for name, path in files.items()}
            if stamps == self._stamps and not self._needs_first_refresh:
                return
            with closing(self._open_cache()) as saved:
                for name, stamp in list(self._stamps.items()):
                    if stamp != stamps.get(name):
                        self._forget(name)
                for name, path in files.items():
                    if name not in self._stamps:
                        self._index_file(name, path, saved)
                        self._stamps[name] = stamps[name]
                saved.keep_only(self._digests.values())  # a deleted file must not linger
            self._needs_first_refresh = False

    def _list_files(self) -> dict[str, Path]:
        files = {}
        for folder in self._folders:
            if not folder.is_dir():
                files[folder.name] = folder
                continue
            prefix = f"{folder.resolve().name}/" if len(self._folders) > 1 else ""
            for name, path in islice(walk_files(folder), MAX_FILES + 1):
                files[prefix + name] = path
        if len(files) > MAX_FILES:
            raise SetupError(f"{self._folders[0]} has over {MAX_FILES} files. Name a part of it.")
        return {name: path for name, path in files.items() if may_be_document(name)}

    def _forget(self, name: str) -> None:
        self._library.remove(name)
        self._stamps.pop(name, None)
        self._digests.pop(name, None)

    def _index_file(self, name: str, path: Path, saved: DocumentCache) -> None:
        try:
            if path.stat().st_size > MAX_FILE_MB * MB:
                raise SetupError(f"{name} is over {MAX_FILE_MB} MB. Split it.")
            self._library.put(name, self._load_document(name, path.read_bytes(), saved))
        except (SetupError, OSError) as error:
            why = f"{name}: {error.strerror}." if isinstance(error, OSError) else str(error)
            self._library.skipped[name] = why
            log.warning("Skipped: %s", why)

    def _load_document(self, name: str, content: bytes, saved: DocumentCache) -> EmbeddedDocument:
        model = getattr(embedder.shared_embedder(), "name", None)
        digest = digest_of([_FORMAT, model, name, sha256(content)])
        self._digests[name] = digest
        return saved.get(digest, partial(EmbeddedDocument.read, name, content))


def _stamp(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
