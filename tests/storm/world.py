"""Hubs, agents and askers behind a balancer, and all that can be done to them."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from support.hub import Relay
from support.machine import free_port
from support.postgres import Cluster, query

_CROWD = Path(__file__).with_name("crowd.py")


class Kept:
    """A Python process that is started again whenever it is found dead."""

    def __init__(self, name, *arguments, env):
        self.log, self._arguments, self._env = Path(f"{name}.log"), arguments, env
        self.start()

    def start(self, wait=False):
        with self.log.open("a") as log:
            command = [sys.executable, *map(str, self._arguments)]
            self.process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()


class World:
    """It lives in the working folder. Its store is in `disk`, a small file system."""

    def __init__(self, engine, hub_module):
        self._disk, self._undoing = Path("disk").resolve(), []
        self.cluster = Cluster(self._disk / "postgres") if engine == "postgres" else None
        self._env = {name: v for name, v in os.environ.items() if not name.startswith("MOOTHALL_")}
        self._env |= {"MOOTHALL_EMBEDDINGS": "none", "MOOTHALL_HOME": "home"}
        self._db = self.cluster.new_database() if self.cluster else str(self._disk / "hub.db")
        ports = [free_port() for _ in range(2 if self.cluster else 1)]
        self.balancer = Relay(*ports)
        agents, askers = self._access("agents", "agent"), self._access("askers", "asker")
        serve = ("-m", hub_module, "serve", "--db", self._db, "--lease-seconds", 2, "--port")
        self.hubs = [Kept(f"hub{port}", *serve, port, env=self._env) for port in ports]
        self._until_said(self.hubs, "Serving on")
        join = ("-m", "moothall", "join", f"{_CROWD}:AGENTS")
        self.agents = [Kept(f"agents{n}", *join, env=agents) for n in range(3)]
        self._until_said(self.agents, "Joined")
        self.askers = Kept("askers", _CROWD, env=askers)

    @property
    def faults(self):
        """Each takes a source of randomness, and comes with its weight."""
        own = {self.crash_postgres: 1, self.end_postgres_sessions: 1} if self.cluster else {}
        freezing = {self.freeze_hub: 2, self.freeze_agent: 3, self.freeze_askers: 1}
        rest = {self.kill_hub: 1, self.kill_agent: 1.5, self.cut_links: 4, self.fill_disk: 2}
        return own | freezing | rest

    def kill_hub(self, chance):
        chance.choice(self.hubs).kill()

    def kill_agent(self, chance):
        chance.choice(self.agents).kill()

    def freeze_hub(self, chance):
        self._freeze(chance.choice(self.hubs), chance)

    def freeze_agent(self, chance):
        self._freeze(chance.choice(self.agents), chance)

    def freeze_askers(self, chance):
        self._freeze(self.askers, chance)

    def cut_links(self, chance):
        self.balancer.cut()

    def crash_postgres(self, chance):
        self.cluster.kill()

    def end_postgres_sessions(self, chance):
        others = "pg_stat_activity WHERE datname IS NOT NULL AND pid != pg_backend_pid()"
        with suppress(Exception):  # it is down already
            self.query(f"SELECT pg_terminate_backend(pid) FROM {others}")

    def fill_disk(self, chance):
        with suppress(OSError), (ballast := self._disk / "ballast").open("ab", 0) as file:
            while file.write(bytes(2**20)):
                pass
        self._undo_in(chance.uniform(0.2, 1.5), lambda: ballast.unlink(missing_ok=True))

    def tend(self, seconds, until=lambda: False):
        """Let time pass. Undo the faults that are due, and restart the dead."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until():
            time.sleep(0.05)
            for due in [due for due in self._undoing if due[0] < time.monotonic()]:
                self._undoing.remove(due)
                due[1]()
            for kept in filter(None, (self.cluster, *self.hubs, *self.agents)):
                if kept.process.poll() is not None:
                    kept.start(wait=False)

    def is_calm(self):
        return not self._undoing and (not self.cluster or self.cluster.is_up())

    def query(self, sql):
        if self.cluster:
            return query(self._db, sql)
        with closing(sqlite3.connect(self._db)) as db:
            return db.execute(sql).fetchall()

    def close(self):
        self.balancer.close()
        for kept in filter(None, (self.askers, *self.agents, *self.hubs, self.cluster)):
            kept.kill()

    def _freeze(self, kept, chance):
        """For up to twice a lease."""
        (process := kept.process).send_signal(signal.SIGSTOP)
        seconds = chance.triangular(0, 4, 0)
        self._undo_in(seconds, lambda: process.send_signal(signal.SIGCONT))

    def _undo_in(self, seconds, undo):
        self._undoing.append((time.monotonic() + seconds, undo))

    def _access(self, name, role):
        create = [sys.executable, "-m", "moothall", "token", "create", name, "--role", role]
        token = subprocess.check_output(
            create, env=self._env | {"MOOTHALL_DB": self._db}, text=True
        )
        return self._env | {"MOOTHALL_HUB": self.balancer.url, "MOOTHALL_TOKEN": token.strip()}

    def _until_said(self, processes, words):
        for kept in processes:
            while words not in kept.log.read_text():
                assert kept.process.poll() is None, kept.log.read_text()
                time.sleep(0.05)
