"""What the benchmarks of the hub share: messages, meters, and processes on loopback."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles

import psutil

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OTEL_SDK_DISABLED="true",
    DO_NOT_TRACK="1",
    NO_PROXY="127.0.0.1",
    MOOTHALL_EMBEDDINGS="none",
)

SIZE = 1024
_random = random.Random(0)
_WORDS = [
    "".join(_random.choices("abcdefghijklmnopqrstuvwxyz", k=_random.randint(2, 9)))
    for _ in range(100_000)
]
_PROSE = " ".join(_WORDS)


def message(turn: int) -> str:
    """Return a kilobyte of words. They are new each time, or the room would count as stalled."""
    start = turn * SIZE % (len(_PROSE) - SIZE)
    return _PROSE[start : start + SIZE]


def own_cpu_of(pid: int) -> float:
    """Return the CPU seconds of a process, on Linux."""
    return time.clock_gettime((~pid << 3) | 2)


def cpu_of(pid: int) -> float:
    """Return the CPU seconds of a process and all its children, living and dead."""
    ended = psutil.Process(pid).cpu_times()
    living = psutil.Process(pid).children()
    own = own_cpu_of(pid) + ended.children_user + ended.children_system
    return own + sum(cpu_of(child.pid) for child in living)


class Meter:
    """Measures the CPU of this process and of others, and the time between turns, from now on."""

    def __init__(self, *others: int) -> None:
        self._others = {pid: cpu_of(pid) for pid in others}
        self._own = time.process_time()
        self._began = time.perf_counter()
        self._last = {}
        self._gaps = []

    def turn(self, room: object = None) -> None:
        """Note that an agent has been given its turn."""
        moment = time.perf_counter()
        if room in self._last:
            self._gaps.append(moment - self._last[room])
        self._last[room] = moment

    def report(self, turns: int, **more: float) -> None:
        own = time.process_time() - self._own
        seconds = time.perf_counter() - self._began
        others = [cpu_of(pid) - before for pid, before in self._others.items()]
        latency = quantiles(self._gaps, n=100)
        figures = {
            "cpu_us": (own + sum(others)) / turns * 1e6,
            "of_hub": sum(others) / turns * 1e6,
            "per_second": turns / seconds,
            "p50_ms": latency[49] * 1e3,
            "p99_ms": latency[98] * 1e3,
        }
        print(json.dumps(figures | more))


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*arguments: object, until: str, **env: object) -> Iterator[subprocess.Popen[str]]:
    """Yield a Python process once it has written `until` to stderr, and end it afterwards."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {name: str(value) for name, value in env.items()},
    )
    try:
        said = ""
        while until not in said:
            line = process.stderr.readline()
            said += line
            assert line, said
        yield process
    finally:
        process.terminate()
        process.communicate()


def token(name: str, role: str = "agent") -> str:
    command = [sys.executable, "-m", "moothall", "token", "create", name, "--role", role]
    return subprocess.check_output(command, text=True).strip()
