"""Let one user's processes share a model's server, which outlasts the last of them for a while.

Each server has a folder. A file there says how to reach it, and each process that uses it adds an
empty file that is named after itself. All changes are made under one lock.
"""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from filelock import FileLock


class Address(NamedTuple):
    """How to reach a server."""

    process: str
    url: str
    key: str


class ServerFolder:
    """The record of one server, and of its users."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = FileLock(path.parent / "lock")
        self._record = path / "server.json"

    def read_address(self) -> Address | None:
        """Return the server's address, unless it has ended or been dismissed."""
        with suppress(OSError, ValueError):
            address = Address(*json.loads(self._record.read_bytes()))
            if _is_running(address.process):
                return address
        return None

    def write_address(self, address: Address) -> None:
        self.path.mkdir(mode=0o700, exist_ok=True)
        self._record.touch(mode=0o600)
        self._record.write_text(json.dumps(address))

    def add_user(self, keep_seconds: float) -> None:
        """Keep the server running for as long as this process runs, and then for so long."""
        (self.path / f"{process_name()}.user").touch()
        (self.path / "keep_seconds").write_text(str(keep_seconds))

    @property
    def keep_seconds(self) -> float:
        """What its latest user asked for."""
        return float((self.path / "keep_seconds").read_text())

    def has_users(self) -> bool:
        for user in self.path.glob("*.user"):
            if _is_running(user.stem):
                return True
            user.unlink()
        return False

    def end_server(self) -> None:
        """End the server, and wait until its memory is free."""
        address = self.read_address()
        shutil.rmtree(self.path, ignore_errors=True)
        if address:
            with suppress(psutil.Error):
                psutil.Process(_pid_in(address.process)).kill()
            while _is_running(address.process):
                time.sleep(0.01)

    def end_idle_others(self) -> None:
        for path in self.path.parent.glob("*/"):
            if path != self.path and not ServerFolder(path).has_users():
                ServerFolder(path).end_server()


def process_name(pid: int | None = None) -> str:
    """Name a process by its id and its start, since ids are used again."""
    process = psutil.Process(pid)
    return f"{process.pid}-{process.create_time() - psutil.boot_time():.1f}"


def _pid_in(name: str) -> int:
    return int(name.partition("-")[0])


def _is_running(name: str) -> bool:
    pid = _pid_in(name)
    with suppress(psutil.Error):
        return process_name(pid) == name and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
