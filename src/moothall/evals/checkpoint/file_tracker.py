"""Track which of the user's files an eval reads, writes, imports and runs.

Reading the source cannot tell: a module may be imported inside a function, or by a computed name.
So this goes by the modules that are loaded, and by Python's audit events for files, folders,
SQLite databases and programs.
"""

import importlib.metadata
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from moothall.teams.version import user_files

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
_EVENTS = ("open", "os.listdir", "os.scandir", "sqlite3.connect", "subprocess.Popen")
_NOT_FOR_THE_USER = (
    str(user_files.MOOTHALL_FOLDER),
    "<frozen importlib",
    str(Path(importlib.metadata.__file__).parent),  # it lists every folder of sys.path
)
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")


class FileTracker:
    """Collects the files that are used while `track_files` is in force."""

    def __init__(self) -> None:
        self._used: list[Path] = []
        self._written: list[Path] = []
        self._modules: set[str] = set()
        self._database_stamps: dict[Path, object] = {}
        """As each was first opened. SQLite writes unseen, so only a change shows that it has."""
        self.as_opened: dict[Path, Path] = {}
        """Each file's path as it was written, which may depend on the working folder."""

    def take_new_files(self) -> tuple[list[Path], list[Path]]:
        """Return the files and folders used, and those written to, since the last call."""
        loaded = sys.modules.copy()
        for name in loaded.keys() - self._modules:
            with suppress(TypeError):  # anything can be put among the modules
                file = vars(loaded[name]).get("__file__")
                if file and user_files.is_user_file(file):
                    self._used.append(Path(file).absolute())
        self._modules = set(loaded)
        stamps = self._database_stamps.copy()
        changed = [path for path in stamps if user_files.file_stamp(path) != stamps[path]]
        written = [*_drain(self._written), *changed]
        return _drain(self._used), [*written, *{path.parent for path in written}]

    def record(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Note the files in an audit event."""
        match event, arguments:
            case "subprocess.Popen", (_, words, folder, _):
                line = " ".join(map(os.fsdecode, [words] if isinstance(words, str) else words))
                self._used += user_files.program_files(shlex.split(line), Path(folder or "."))
            case "open", (file, _, flags) if flags & _WRITE_FLAGS:
                self._written.append(Path(os.fsdecode(file)).absolute())
            case "sqlite3.connect", (database,):
                name = os.fsdecode(database)
                path = Path(unquote(urlsplit(name).path) if name.startswith("file:") else name)
                self._database_stamps.setdefault(path.absolute(), user_files.file_stamp(path))
                self._note_read(path)
            case _, (file, *_):
                self._note_read(Path(os.fsdecode(file or ".")))

    def _note_read(self, given: Path) -> None:
        path = given.absolute()
        if user_files.is_user_file(str(path)) and not str(path).startswith(_SYSTEM_FOLDERS):
            self._used.append(path)
            self.as_opened[path] = given


_trackers: list[FileTracker] = []


@contextmanager
def track_files() -> Iterator[FileTracker]:
    _install_hook()
    tracker = FileTracker()
    _trackers.append(tracker)
    try:
        yield tracker
    finally:
        _trackers.remove(tracker)


@cache
def _install_hook() -> None:
    """Install the audit hook once. It cannot be removed, so it idles outside of evals."""
    sys.addaudithook(_audit_hook)


def _audit_hook(event: str, arguments: tuple[Any, ...]) -> None:
    if _trackers and event in _EVENTS and _is_called_by_user(sys._getframe(1)):
        for tracker in list(_trackers):
            with suppress(Exception):  # such as a file that is opened by its descriptor
                tracker.record(event, arguments)


def _is_called_by_user(frame: FrameType | None) -> bool:
    """Return whether the user's code made the call, itself or through a library."""
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(_NOT_FOR_THE_USER):
            return False
        if not file.startswith("<string") and user_files.is_user_file(file):
            return True
        frame = frame.f_back
    return False


def _drain(paths: list[Path]) -> list[Path]:
    """Empty the list and return its items, while other threads may be adding to it."""
    return [paths.pop() for _ in range(len(paths))]
