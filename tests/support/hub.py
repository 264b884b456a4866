"""A hub in a process of its own, and ways to talk to it."""

import asyncio
import itertools
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import httpx2
from websockets.sync.client import connect

from moothall.config.environment import Settings
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore
from support.machine import until


class RunningHub:
    """A `moothall serve` process, with shortcuts for tokens, HTTP and links."""

    def __init__(self, spawn, home, arguments, env=None, wait=True, cold=False):
        self.home, self._spawn, self._arguments = home, partial(spawn, cold=cold), arguments
        self._env = {"MOOTHALL_HOME": str(home), **(env or {})}
        self._tokens = {}
        self.port = 0
        self.start(wait)

    def start(self, wait=True):
        self.process = self._spawn("serve", "--port", self.port, *self._arguments, env=self._env)
        if wait:
            self.until_serving()

    def until_serving(self):
        self.said = ""
        while "Serving on" not in (line := self.process.stderr.readline()):
            assert line, self.said
            self.said += line
        self.url = line.partition("Serving on ")[2].split()[0]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def token(self, name, role="agent", seconds=None):
        if name not in self._tokens:
            issued = self._in_directory(lambda d: d.issue(LOCAL_ADMIN, name, role, seconds))
            self._tokens[name] = issued.secret
        return self._tokens[name]

    def revoke(self, name):
        self._in_directory(lambda directory: directory.revoke(LOCAL_ADMIN, name))

    def _in_directory(self, action):
        url = {**os.environ, **self._env}.get("MOOTHALL_DB")

        async def run():
            async with open_engine(Settings(home=self.home, db=url)) as db:
                return await action(Directory(LogStore(db)))

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, run()).result()

    def env(self, name, role="agent", url=None):
        return {"MOOTHALL_HUB": url or self.url, "MOOTHALL_TOKEN": self.token(name, role)}

    def access(self, name="ann"):
        return {"hub": self.url, "token": self.token(name, "asker")}

    def join(self, *arguments, owner="bob", url=None):
        process = self._spawn("join", *arguments, env=self.env(owner, url=url))
        line = process.stderr.readline()
        assert "Joined" in line, line
        return process

    def http(self, name="ann", role="asker"):
        headers = {"Authorization": f"Bearer {self.token(name, role)}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60)

    @contextmanager
    def link(self, name, role="agent", **options):
        headers = {"Authorization": f"Bearer {self.token(name, role)}"}
        url = f"ws{self.url[4:]}/api/v1/link"
        with connect(url, additional_headers=headers, proxy=None, max_size=None, **options) as ws:
            yield RawLink(ws)

    def events(self, room, kind=None):
        with self.http("audrey", "auditor") as http:
            events = http.get(f"/rooms/{room}/events").json()["events"]
        return [event for event in events if kind in (None, event["kind"])]

    def newest_room(self):
        with self.http("audrey", "auditor") as http:
            return until(lambda: http.get("/rooms").json()["rooms"])[0]["room"]


class RawLink:
    """The protocol as an agent in another language would speak it."""

    def __init__(self, ws):
        self.ws, self._ids, self._notices = ws, itertools.count(1), []
        self.welcome = self.receive()

    def receive(self):
        return json.loads(self.ws.recv(timeout=30))

    def ask(self, type, **fields):
        number = next(self._ids)
        self.ws.send(json.dumps({"type": type, "id": number, **fields}))
        while (message := self.receive()).get("id") != number:
            self._notices.append(message)
        return message

    def notice(self, type):
        while True:
            message = self._notices.pop(0) if self._notices else self.receive()
            if message["type"] == type:
                return message

    def register(self, handle, capacity=1, allow=None, **card):
        card = {"handle": handle, "name": handle, **card}
        return self.ask("register", card=card, capacity=capacity, allow=allow)

    def open(self, agent, key="key", checks=(), members=None, goal="Go", **fields):
        step = {"speakers": ["a"], "kind": "task", "on": {"pass": "done", "reject": "answer"}}
        validators = {handle: {**m, "speaks": False} for handle, m in (members or {}).items()}
        charter = {
            "team": "t",
            "members": {"a": {"name": "a", "agent": agent}, **validators},
            "flow": {"name": "qav", "start": "answer", "steps": {"answer": step}},
            "checks": checks,
        }
        return self.ask("open", key=key, charter=charter, asked={"goal": goal}, **fields)


class Relay:
    """A TCP relay on loopback whose connections can be cut. It takes its ports in turn."""

    def __init__(self, *ports):
        self._listener, self._sockets = socket.create_server(("127.0.0.1", 0)), []
        self._ports = itertools.cycle(ports)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for end in sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", next(self._ports)))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with source:
            with suppress(OSError):
                while data := source.recv(65536):
                    target.sendall(data)
            with suppress(OSError):
                target.shutdown(socket.SHUT_RDWR)
