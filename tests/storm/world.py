"""Hubs, agents and askers behind a balancer, and all that can be done to them."""

import multiprocessing
import os
import re
import runpy
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from support.hub import Relay
from support.machine import free_port
from support.postgres import Cluster, query

_CROWD = Path(__file__).with_name("crowd.py")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "moothall.cli",
        "moothall.server.serve",
        "moothall.teams.join",
        "moothall.replicas.replica",
        "storm.world",
    ]
)


class Supervised:
    """A module that runs in a process of its own, and is started again when it is found dead.

    The process is forked from one that has done the imports, which are most of a start's cost.
    """

    def __init__(self, name, module, *arguments, env):
        self.log = Path(f"{name}.log")
        self._arguments = (module, [*map(str, arguments)], env, self.log)
        self.away_until = 0
        self.log.touch()
        self.start()

    def start(self):
        self._process = _FORKS.Process(target=_run_module, args=self._arguments)
        self._process.start()

    @property
    def exit_code(self):
        return self._process.exitcode

    def freeze(self):
        """Stop the process, and return a function that lets it go on."""
        process = self._process

        def send(number):
            if process.exitcode is None:
                with suppress(ProcessLookupError):
                    os.kill(process.pid, number)

        send(signal.SIGSTOP)
        return lambda: send(signal.SIGCONT)

    def kill(self):
        self._process.kill()
        self._process.join()

    def leave(self, seconds):
        """Ask the process to end in good order, and stay away for a while."""
        self._process.terminate()
        self.away_until = time.monotonic() + seconds

    def wait_for_output(self, words):
        """Return the log, once it holds these words."""
        while True:
            has_ended = self.exit_code is not None
            log = self.log.read_text()
            if words in log:
                return log
            assert not has_ended, log
            time.sleep(0.05)


def _run_module(module, arguments, env, log):
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__")


class World:
    """It lives in the working folder. Its store is in `disk`, a small file system."""

    def __init__(self, engine, hub_module):
        self._disk = Path("disk").resolve()
        self._undoing = []
        self.cluster = Cluster(self._disk / "postgres") if engine == "postgres" else None
        self._env = {name: v for name, v in os.environ.items() if not name.startswith("MOOTHALL_")}
        self._env |= {"MOOTHALL_EMBEDDINGS": "none", "MOOTHALL_HOME": "home"}
        self._db = self.cluster.new_database() if self.cluster else str(self._disk / "hub.db")
        ports = [free_port() for _ in range(3 if self.cluster else 1)]
        self.balancer = Relay(*ports)
        agents_env = self._env_with_token("agents", "agent")
        askers_env = self._env_with_token("askers", "asker")
        askers_env["ADMIN_TOKEN"] = self._env_with_token("steward", "admin")["MOOTHALL_TOKEN"]

        serve = (hub_module, "serve", "--db", self._db, "--lease-seconds", 2, "--port")
        self.hubs = [Supervised(f"hub{port}", *serve, port, env=self._env) for port in ports]
        for hub in self.hubs:
            hub.wait_for_output("Serving on")
        join = ("moothall", "join", f"{_CROWD}:AGENTS")
        self.agents = [Supervised(f"agents{number}", *join, env=agents_env) for number in range(3)]
        for agent in self.agents:
            agent.wait_for_output("Joined")
        self.askers = Supervised("askers", "storm.crowd", env=askers_env)

    @property
    def faults(self):
        """Each takes a source of randomness, and comes with its weight."""
        of_replicas = {self.crash_postgres: 1, self.end_postgres_sessions: 1, self.evict_hub: 0.5}
        own = of_replicas if self.cluster else {}
        freezing = {self.freeze_hub: 2, self.freeze_agent: 3, self.freeze_askers: 1}
        rest = {self.kill_hub: 1, self.kill_agent: 1.5, self.cut_links: 4, self.fill_disk: 2}
        return own | freezing | rest | {self.stop_hub: 1 if self.cluster else 0.5}

    def kill_hub(self, chance):
        chance.choice(self.hubs).kill()

    def stop_hub(self, chance):
        """A replica leaves, and a new one joins some time later."""
        chance.choice(self.hubs).leave(chance.uniform(0, 5) if self.cluster else 0)

    def evict_hub(self, chance):
        """Freeze a replica until the others have taken its rooms, which it then thinks its own."""
        self._undo_in(chance.uniform(6, 8), chance.choice(self.hubs).freeze())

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
        ballast = self._disk / "ballast"
        with suppress(OSError), ballast.open("ab", 0) as file:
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
            if self.cluster and self.cluster.process.poll() is not None:
                self.cluster.start(wait=False)
            for each in (*self.hubs, *self.agents):
                if each.exit_code is not None and each.away_until < time.monotonic():
                    each.start()

    def is_calm(self):
        return not self._undoing and (not self.cluster or self.cluster.is_up())

    def query(self, sql):
        if self.cluster:
            return query(self._db, sql)
        with closing(sqlite3.connect(self._db)) as db:
            return db.execute(sql).fetchall()

    def close(self):
        self.balancer.close()
        for each in filter(None, (self.askers, *self.agents, *self.hubs, self.cluster)):
            each.kill()

    def _freeze(self, supervised, chance):
        """For up to twice a lease."""
        thaw = supervised.freeze()
        self._undo_in(chance.triangular(0, 4, 0), thaw)

    def _undo_in(self, seconds, undo):
        self._undoing.append((time.monotonic() + seconds, undo))

    def _env_with_token(self, name, role):
        create = ("moothall", "token", "create", name, "--role", role)
        creating = Supervised(f"token-{name}", *create, env=self._env | {"MOOTHALL_DB": self._db})
        token = re.search(r"mh_\w+", creating.wait_for_output("mh_"))[0]
        return self._env | {"MOOTHALL_HUB": self.balancer.url, "MOOTHALL_TOKEN": token}
