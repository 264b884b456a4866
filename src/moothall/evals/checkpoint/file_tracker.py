"""Notice which of the user's files an eval comes to use as it runs.

Reading the source cannot tell: a module may be imported inside a function, or by a computed name.
So this goes by the modules that are loaded, and by Python's audit events for files and programs.
"""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from moothall.evals.checkpoint import user_files

_WRITING = os.O_WRONLY | os.O_RDWR
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")


class FileTracker:
    def __init__(self) -> None:
        self._used: list[Path] = []
        self._written: list[Path] = []
        self._modules: set[str] = set()

    def take_new_files(self) -> tuple[list[Path], list[Path]]:
        """The files that have been used, and those that have been written, since the last call."""
        loaded = sys.modules.copy()
        for name in loaded.keys() - self._modules:
            with suppress(TypeError):  # anything can be put among the modules
                file = vars(loaded[name]).get("__file__")
                if file and user_files.is_user_file(file):
                    self._used.append(Path(file).absolute())
        self._modules = set(loaded)
        return _drained(self._used), _drained(self._written)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            _, words, folder, _ = arguments
            line = " ".join(map(os.fsdecode, [words] if isinstance(words, str) else words))
            self._used += user_files.program_files(shlex.split(line), Path(folder or "."))
            return
        file, _, flags = arguments
        path = Path(os.fsdecode(file)).absolute()
        if flags & _WRITING:
            self._written.append(path)
        elif user_files.is_user_file(str(path)) and not str(path).startswith(_SYSTEM_FOLDERS):
            self._used.append(path)


_watches: list[FileTracker] = []


@contextmanager
def track_files() -> Iterator[FileTracker]:
    _listen()
    watch = FileTracker()
    _watches.append(watch)
    try:
        yield watch
    finally:
        _watches.remove(watch)


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is one, which is idle outside of evals."""
    sys.addaudithook(_hook)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if _watches and event in ("open", "subprocess.Popen") and _is_users_doing(sys._getframe(1)):
        for watch in list(_watches):
            with suppress(Exception):  # such as a file that is opened by its descriptor
                watch._hear(event, arguments)


def _is_users_doing(frame: FrameType | None) -> bool:
    """Whether the user's code made the call, itself or through a library."""
    while frame:
        file = frame.f_code.co_filename
        if file.startswith((str(user_files.MOOTHALL_FOLDER), "<frozen importlib")):
            return False
        if not file.startswith("<string") and user_files.is_user_file(file):
            return True
        frame = frame.f_back
    return False


def _drained(paths: list[Path]) -> list[Path]:
    """Other threads may be adding to the list."""
    return [paths.pop() for _ in range(len(paths))]
