"""Enforce the limits on a running program and all its children.

The kernel's own limits apply to each process and each file, and spare root some of them. So the
totals are checked here, many times a second.
"""

import asyncio
import os
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import IO

import psutil

from moothall.protocol.limits import MB
from moothall.sandbox.program import Limits

_POLL_SECONDS = 0.02
_SANDBOX_PROCESSES = 3
"""Processes: bubblewrap, the launcher, and the one that watches a draft."""


async def enforce_limits(
    process: "subprocess.Popen[bytes]", folder: Path, output: IO[bytes], limits: Limits
) -> str | None:
    """Wait for the program, kill what is left of it, and return the limit that it exceeded."""
    deadline = time.monotonic() + limits.seconds
    try:
        while True:
            ended = process.poll() is not None
            tree = [] if ended else _process_tree(process)
            if os.fstat(output.fileno()).st_size > limits.output_mb * MB:
                return f"{limits.output_mb:g} MB of output"
            if ended:
                return None
            if time.monotonic() > deadline:
                return f"{limits.seconds:g} seconds"
            if len(tree) > limits.processes + _SANDBOX_PROCESSES:
                return f"{limits.processes} processes"
            if sum(map(_memory, tree)) > limits.memory_mb * MB:
                return f"{limits.memory_mb} MB of memory"
            if _disk_is_over(limits.disk_mb * MB, folder, tree):
                return f"{limits.disk_mb} MB of disk"
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        _kill_tree(process)


def _process_tree(process: "subprocess.Popen[bytes]") -> list[psutil.Process]:
    try:
        first = psutil.Process(process.pid)
        return [first, *first.children(recursive=True)]
    except psutil.Error:
        return []


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _disk_is_over(limit: int, folder: Path, tree: list[psutil.Process]) -> bool:
    unnamed = {file.st_ino: file.st_size for file in _unnamed_files(tree)}
    named = _sizes_under(folder, unreadable=limit + 1)
    return any(total > limit for total in accumulate(named, initial=sum(unnamed.values())))


def _sizes_under(folder: Path, unreadable: int) -> Iterator[int]:
    folders = [str(folder)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        yield max(entry.stat(follow_symlinks=False).st_size, 4096)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder that cannot be measured could hold anything
            yield unreadable


def _unnamed_files(tree: list[psutil.Process]) -> Iterator[os.stat_result]:
    for process in tree:
        with suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                file = descriptor.stat()
                if file.st_nlink == 0 and stat.S_ISREG(file.st_mode):
                    yield file


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    tree = _process_tree(process) if process.poll() is None else []
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in tree:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
