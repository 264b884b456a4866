"""Enforce the limits on a running program and all its children.

The kernel's own limits apply to each process and each file, and spare root some of them. So the
totals are checked here, many times a second.
"""

import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from moothall.protocol.limits import MB
from moothall.sandbox.program import Limits
from moothall.threads import run_in_thread

_POLL_SECONDS = 0.02
_SHORT_RUN_SECONDS = 60
_SLOW_POLL_SECONDS = 0.2
"""For a longer run, such as a test suite's. Listing processes 50 times a second would slow it."""
_CLOCK_TICK_SECONDS = 0.01
"""A file's times come from a coarser clock than ours."""
_REST_PER_SCAN = 50
"""So scanning takes a fiftieth of one core, however many files there are."""
_SANDBOX_PROCESSES = 3
"""Processes: bubblewrap, the launcher, and the one that watches a draft."""


async def enforce_limits(
    process: "subprocess.Popen[bytes]", folders: Sequence[Path], output: IO[bytes], limits: Limits
) -> str | None:
    """Wait for the program, kill what is left of it, and return the limit that it exceeded.

    What it adds to `folders` counts against its disk space.
    """
    deadline = time.monotonic() + limits.seconds
    totals = asyncio.create_task(_watch_totals(process, folders, limits))
    try:
        while True:
            ended = process.poll() is not None
            if os.fstat(output.fileno()).st_size > limits.output_mb * MB:
                return f"{limits.output_mb:g} MB of output"
            if totals.done():
                return totals.result()
            if ended:
                return None
            if time.monotonic() > deadline:
                return f"{limits.seconds:g} seconds"
            await asyncio.wait([totals], timeout=_POLL_SECONDS)
    finally:
        totals.cancel()
        _kill_tree(process)


async def _watch_totals(
    process: "subprocess.Popen[bytes]", folders: Sequence[Path], limits: Limits
) -> str:
    """Return the limit on processes, memory or disk, once the program exceeds one."""
    disk = _DiskUse(folders, limits.disk_mb * MB)
    interval = _SLOW_POLL_SECONDS if limits.seconds > _SHORT_RUN_SECONDS else _POLL_SECONDS
    while True:
        tree = _process_tree(process)
        if len(tree) > limits.processes + _SANDBOX_PROCESSES:
            return f"{limits.processes} processes"
        if sum(map(_memory, tree)) > limits.memory_mb * MB:
            return f"{limits.memory_mb} MB of memory"
        if await disk.is_over(tree):
            return f"{limits.disk_mb} MB of disk"
        await asyncio.sleep(interval)


class _DiskUse:
    """Measures what a program has written, in folders that may hold many files already."""

    def __init__(self, folders: Sequence[Path], limit: int) -> None:
        self._folders = folders
        self._limit = limit
        self._since = time.time() - _CLOCK_TICK_SECONDS
        self._written = 0
        self._free = self._free_space()
        self._next_scan = 0.0

    async def is_over(self, tree: list[psutil.Process]) -> bool:
        """Return whether the limit is exceeded. Scan if that is cheap, or the disk is filling."""
        free = self._free_space()
        may_be_over = self._written + self._free - free > self._limit
        if self._folders and (may_be_over or time.monotonic() > self._next_scan):
            self._free = free
            await run_in_thread(self._scan)
        unnamed = {file.st_ino: file.st_size for file in _unnamed_files(tree)}
        return self._written + sum(unnamed.values()) > self._limit

    def _free_space(self) -> int:
        with suppress(OSError, ValueError):
            return min(shutil.disk_usage(folder).free for folder in self._folders)
        return 0

    def _scan(self) -> None:
        started = time.thread_time()
        written = 0
        for size in _sizes_written(self._folders, self._since, unreadable=self._limit + 1):
            written += size
            if written > self._limit:
                break
        self._written = written
        self._next_scan = time.monotonic() + _REST_PER_SCAN * (time.thread_time() - started)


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


def _sizes_written(roots: Sequence[Path], since: float, unreadable: int) -> Iterator[int]:
    """Yield the size of each file that was made or changed since that time."""
    folders = list(map(str, roots))
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        # A program can set a file's mtime, but not its ctime.
                        if status.st_ctime >= since:
                            yield max(status.st_size, 4096)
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
