"""Temporary folders for snapshots and copies, which do not outlast a crash for long."""

import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "moothall-workspace-"


class ScratchFolder:
    """A private folder that is locked while it is in use. A new one removes those that are not."""

    def __init__(self) -> None:
        for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/locked"):
            _remove_if_abandoned(mark.parent)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        self._lock = _lock_of(self.path)
        self._lock.acquire()
        (self.path / "locked").touch()  # until then, it would pass for abandoned

    def remove(self) -> None:
        self._lock.release()
        remove_path(self.path)


def remove_path(path: Path) -> None:
    """Remove a file, or a folder with all that is in it, even if it was made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    for parent, folders, _ in os.walk(path):
        for inner in (Path(parent), *(Path(parent, name) for name in folders)):
            if not inner.is_symlink():
                with suppress(OSError):
                    inner.chmod(stat.S_IRWXU)
    shutil.rmtree(path, ignore_errors=True)


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError):  # it is in use, or another user's
        is_ours = os.name != "posix" or folder.lstat().st_uid == os.getuid()
        if is_ours:
            with _lock_of(folder):
                pass
            remove_path(folder)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / "lock", timeout=0, thread_local=False)
