"""A PostgreSQL server of our own, on loopback, with stock settings."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from support.machine import free_port, until

_FOUND = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
PROGRAMS = next((Path(initdb).resolve().parent for initdb in _FOUND if initdb), None)


class Cluster:
    """A running PostgreSQL server that can be killed and started again."""

    def __init__(self, folder):
        self.folder, self.port, self._names = folder, free_port(), itertools.count()
        initdb = _command("initdb", folder, "-U", "moothall", "-A", "trust", "-E", "UTF8", "-N")
        subprocess.run(initdb, check=True, capture_output=True)
        self.start()

    def start(self, wait=True):
        command = _command("postgres", "-D", self.folder, "-p", self.port, "-h", "127.0.0.1")
        self.process = subprocess.Popen([*command, "-k", ""], stderr=subprocess.DEVNULL)
        until(lambda: not wait or self.process.poll() is not None or self.is_up())

    def is_up(self):
        ask = [PROGRAMS / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ask).returncode == 0

    def kill(self):
        """All of its processes at once, so that it has to recover from its write-ahead log."""
        with suppress(psutil.NoSuchProcess):
            self.process.send_signal(signal.SIGSTOP)
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        self.process.kill()
        self.process.wait()

    def close(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def url(self, database):
        return f"postgresql://moothall@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        query(self.url("postgres"), f"CREATE DATABASE {(name := f'hub{next(self._names)}')}")
        return self.url(name)


def query(url, sql, script=False):
    """Run SQL from synchronous code, and return its rows."""
    import asyncpg

    async def run():
        db = await asyncpg.connect(url)
        try:
            return await db.execute(sql) if script else list(map(tuple, await db.fetch(sql)))
        finally:
            await db.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


def _command(program, *arguments):
    """PostgreSQL refuses to run as root, so root goes by another number."""
    prefix = ["unshare", "--map-user=1"] if os.geteuid() == 0 else []
    return [*prefix, str(PROGRAMS / program), *map(str, arguments)]
