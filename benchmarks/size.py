"""Measure what idle agents and ended rooms cost a hub. docs/performance.md gives the method."""

import asyncio
import json
import os
import random
import resource
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx2
import psutil
import uvloop
from meters import cpu_of, free_port, message, running, token
from websockets.asyncio.client import connect

from moothall import Team, checks
from moothall.client.remote_link import IDLE_PING_SECONDS

AGENTS = 10_000
WATCHED_SECONDS = 110


def serving(port: int, *options: str):
    return running("-m", "moothall", "serve", "--port", port, *options, until="Serving")


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


async def idle_agents() -> None:
    """Each has a link and a card of its own, and pings as often as `join` does."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    port = free_port()
    headers = {"Authorization": f"Bearer {token('owner')}"}
    gate = asyncio.Semaphore(100)
    joined = asyncio.Queue()

    async def stay(number: int) -> None:
        card = {"handle": f"a{number}", "name": "A", "description": message(number)[:200]}
        async with gate:
            url = f"ws://127.0.0.1:{port}/api/v1/link"
            link = await connect(url, additional_headers=headers, ping_interval=None, proxy=None)
            await link.send(json.dumps({"type": "register", "id": 1, "card": card, "capacity": 1}))
            joined.put_nowait([json.loads(await link.recv())["type"] for _ in range(2)])
        await asyncio.sleep(random.uniform(0, IDLE_PING_SECONDS))
        while True:
            await (await link.ping())
            await asyncio.sleep(IDLE_PING_SECONDS)

    with serving(port, "--limit", f"connections={AGENTS + 9}") as hub:
        empty = megabytes(hub.pid)
        agents = [asyncio.create_task(stay(n)) for n in range(AGENTS)]
        for _ in agents:
            assert await joined.get() == ["welcome", "granted"]
        await asyncio.sleep(5)
        before = cpu_of(hub.pid)
        await asyncio.sleep(WATCHED_SECONDS)
        share = (cpu_of(hub.pid) - before) / WATCHED_SECONDS
        full = megabytes(hub.pid)
        assert not any(agent.done() for agent in agents)
        for agent in agents:
            agent.cancel()
        print(f"{AGENTS:,} idle agents: {full - empty:.0f} MB above {empty:.0f}, {share:.1%} CPU")


async def idle_agents_on_postgres() -> None:
    """The replica's own cost, without PostgreSQL's."""
    from support.postgres import Cluster

    with closing(Cluster(Path(os.environ["MOOTHALL_HOME"], "postgres").resolve())) as cluster:
        os.environ["MOOTHALL_DB"] = cluster.new_database()
        await idle_agents()
        del os.environ["MOOTHALL_DB"]


async def ended_rooms() -> None:
    """The rows of 100 real rooms are copied under other names. Listing reads no chain."""
    team = Team("t", [lambda work: message(0)], checks=[checks.MaxWords(999)])
    for number in range(100):
        await team.run(message(number)[:200])
    headers = {"Authorization": f"Bearer {token('audrey', 'auditor')}"}
    homes = {}
    for rooms in (1000, 100_000):
        home = Path(os.environ["MOOTHALL_HOME"], str(rooms))
        home.mkdir()
        homes[rooms] = _multiplied(home, rooms // 100)
    rounds = [{rooms: _start(home, headers) for rooms, home in homes.items()} for _ in range(3)]
    for rooms in homes:
        start, listing, memory, first, later = map(
            median, zip(*(each[rooms] for each in rounds), strict=True)
        )
        print(f"{rooms:,} rooms: start {start:.2f} s, listing {listing:.1f} ms, {memory:.0f} MB")
        print(f"  a search that matches nothing: {first:.0f} ms at first, and then {later:.1f} ms")


def _multiplied(home: Path, times: int) -> Path:
    store = home / "moothall.db"
    db = sqlite3.connect(store)
    with closing(sqlite3.connect(home.with_name(store.name))) as original:
        original.backup(db)
    with closing(db), db:
        for table in ("events", "rooms", "goals", "spending", "marks", "experience"):
            columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            changes = {"number": "NULL", "room": "room || n"}
            if table == "goals":  # so that each has a word of its own
                changes["goal"] = "CAST(goal || n AS BLOB)"
            copied = [changes.get(name, name) for name in columns]
            db.execute(
                f"""WITH RECURSIVE copy (n) AS (VALUES (2) UNION SELECT n + 1 FROM copy WHERE n < ?)
                INSERT INTO {table} SELECT {", ".join(copied)}
                FROM copy CROSS JOIN {table} WHERE room != 'hub'""",
                (times,),
            )
    return store


def _start(store: Path, headers: dict[str, str]) -> tuple[float, ...]:
    """Return the seconds to start, the ms to list, the MB used, and the ms of two searches."""
    port = free_port()
    began = time.perf_counter()
    with serving(port, "--db", str(store)) as hub, httpx2.Client() as http:
        start = time.perf_counter() - began
        url = f"http://127.0.0.1:{port}/api/v1/rooms"

        def time_get(query: str) -> float:
            reply = http.get(url + query, headers=headers).raise_for_status()
            return reply.elapsed.total_seconds() * 1e3

        listing = median(time_get("") for _ in range(30))
        memory = megabytes(hub.pid)
        first, *later = (time_get(f"?q=nowhere{number}") for number in range(30))
        return start, listing, memory, first, median(later)


if __name__ == "__main__":
    for case in sys.argv[1:] or ("idle_agents", "idle_agents_on_postgres", "ended_rooms"):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            os.environ["MOOTHALL_HOME"] = folder
            uvloop.run(globals()[case]())
