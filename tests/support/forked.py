"""`moothall` as a real process that is forked from a warm one.

A command spends most of its CPU on imports, and the tests run about a thousand. A fork has its own
id, environment, pipes and exit status.
"""

import atexit
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from multiprocessing import connection, forkserver
from pathlib import Path
from unittest.mock import patch

_reaping = threading.Lock()  # an exit status can be read only once, and each start looks for them


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env):
        self.args = ["moothall", *arguments]
        readers, writers = zip(*(connection.Pipe(duplex=False) for _ in "12"), strict=True)
        with _reaping:
            self._process = _context().Process(
                target=_become, args=(self.args, env, writers), daemon=True
            )
            self._process.start()
        self.pid = self._process.pid
        self.stdout, self.stderr = (_text(os.dup(end.fileno()), "r") for end in readers)
        for end in (*readers, *writers):
            end.close()

    def poll(self):
        with _reaping:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def communicate(self, timeout=None):
        with ThreadPoolExecutor() as threads:
            texts = threads.map(_drain, (self.stdout, self.stderr))
            try:
                self.wait(timeout)
            finally:
                self.kill()
            return tuple(texts)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _context():
    forkserver.set_forkserver_preload(["support.preload"])
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[1])):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def _become(arguments, env, pipes):
    """Run the command in the forked process, with the test's pipes and environment."""
    from moothall.cli import main
    from support import preload

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, pipe in enumerate(pipes, 1):
        os.dup2(pipe.fileno(), number)
        pipe.close()
    sys.stdout, sys.stderr = _text(1, "w"), _text(2, "w", buffering=1)
    os.environ.clear()
    os.environ.update(env)
    sys.argv, sys.path[:] = arguments, preload.PATH
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # multiprocessing leaves without


def _text(descriptor, mode, **options):
    return os.fdopen(descriptor, mode, encoding="utf-8", **options)


def _drain(pipe):
    if pipe.closed:
        return ""
    with pipe:
        return pipe.read()
