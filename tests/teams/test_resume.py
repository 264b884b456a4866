"""One process at a time does a room's work, however many resume it."""

import asyncio
import os
import signal
from pathlib import Path

import pytest
from support.commands import finish, moothall, moothall_json, write
from support.machine import until
from support.teams import ask

from moothall import Team
from moothall.client.client import Client
from moothall.protocol import requests

STEPS = """
import os, time
from pathlib import Path

def note(step):
    with open("done", "a") as log:
        log.write(f"{step} {os.getpid()}\\n")

def pay(work):
    note("pay")
    while not Path("go").exists():
        time.sleep(0.05)
    return "paid"

def ship(work):
    note("ship")
    return "shipped"
"""
TEAM = """
agents: {pay: {python: 'steps.py:pay'}, ship: {python: 'steps.py:ship'}}
steps: {pay: {agent: pay, on_pass: ship}, ship: {agent: ship, on_pass: done}}
checks: []
"""


def done():
    """Return each step that has begun, with the id of its process."""
    lines = Path("done").read_text().splitlines() if Path("done").exists() else []
    return [(step, int(pid)) for step, pid in map(str.split, lines)]


class Scene:
    """A room whose first process is in the middle of its first step."""

    def __init__(self, spawn, envs):
        self._spawn = spawn
        self.envs = envs
        write("steps.py", STEPS)
        self.first = spawn("run", write("t.yaml", TEAM), "Go", env=envs[0])
        until(done)
        self.room = moothall_json("rooms", env=envs[0])[0]["room"]

    def resume(self, count=1):
        """Start `moothall resume` this many times, on both replicas if there are two."""
        envs = (self.envs[::-1] * count)[:count]
        return [self._spawn("resume", self.room, env=env) for env in envs]

    def assert_all_deliver(self, *processes):
        Path("go").touch()
        assert [finish(each).stdout.strip() for each in processes] == ["shipped"] * len(processes)


@pytest.fixture(params=["local", "served"])
def scene(request, sql, serve, spawn):
    if request.param == "local":
        return Scene(spawn, [{}])
    replicas = 2 if "MOOTHALL_DB" in os.environ else 1
    hubs = [serve("--lease-seconds", 3) for _ in range(replicas)]
    return Scene(spawn, [hubs[0].env("ann", "asker", hub.url) for hub in hubs])


def until_following(*processes):
    for process in processes:
        assert "Another process" in process.stderr.readline()


def test_resume_follows_a_live_process_and_does_none_of_its_work(scene):
    followers = scene.resume(2)
    until_following(*followers)
    scene.assert_all_deliver(scene.first, *followers)
    assert done() == [("pay", scene.first.pid), ("ship", scene.first.pid)]


def test_of_two_resumes_after_a_crash_one_takes_over(scene):
    scene.first.kill()
    both = scene.resume(2)
    successor = until(lambda: done()[1:])[0][1]
    scene.assert_all_deliver(*both)
    assert done() == [("pay", scene.first.pid), ("pay", successor), ("ship", successor)]


def test_one_follower_takes_over_when_the_live_process_dies(scene):
    followers = scene.resume(2)
    until_following(*followers)
    scene.first.kill()
    successor = until(lambda: done()[1:])[0][1]
    scene.assert_all_deliver(*followers)
    assert done() == [("pay", scene.first.pid), ("pay", successor), ("ship", successor)]


def test_a_paused_room_goes_on_in_its_own_process(scene):
    assert moothall("pause", scene.room, env=scene.envs[0]).returncode == 0
    [follower] = scene.resume()
    until_following(follower)
    scene.assert_all_deliver(scene.first, follower)
    assert {pid for _, pid in done()} == {scene.first.pid}


def test_a_resume_over_http_takes_no_work_away(serve, spawn):
    hub = serve()
    scene = Scene(spawn, [hub.env("ann", "asker")])
    assert hub.http().post(f"/rooms/{scene.room}/resume").is_success
    scene.assert_all_deliver(scene.first)
    assert [step for step, _ in done()] == ["pay", "ship"]


def test_a_process_that_is_stopped_in_good_order_hands_its_work_back(serve, spawn):
    hub = serve("--lease-seconds", 600)
    scene = Scene(spawn, [hub.env("ann", "asker")])
    scene.first.send_signal(signal.SIGTERM)
    until(lambda: hub.events(scene.room, "dropped"))
    scene.assert_all_deliver(*scene.resume())


def test_a_changed_team_cannot_be_forced_on_a_live_process(spawn):
    scene = Scene(spawn, [{}])
    write("t.yaml", TEAM.replace("[]", "[contains: shipped]"))
    assert "still running" in moothall("resume", scene.room, "--force").stderr
    scene.assert_all_deliver(scene.first)


async def test_in_python_a_resume_or_the_same_key_follows_the_run(home, monkeypatch):
    calls = []
    go = asyncio.Event()

    async def pay(work):
        calls.append(work.room)
        await go.wait()
        return "paid"

    team = Team("t", [pay], checks=[])
    runs = [asyncio.create_task(team.run("Go", key="k"))]
    await asyncio.to_thread(until, lambda: calls)
    watches = []
    watch = Client.watch
    monkeypatch.setattr(Client, "watch", lambda *given: watches.append(given) or watch(*given))
    runs.append(asyncio.create_task(team.run("Go", key="k")))
    runs.append(asyncio.create_task(team.resume(calls[0])))
    await asyncio.to_thread(until, lambda: len(watches) == 2)
    go.set()
    assert [result.answer for result in await asyncio.gather(*runs)] == ["paid"] * 3
    kinds = {event.kind for event in await ask(requests.ReadEvents(room=calls[0]))}
    assert (len(calls), kinds & {"resumed", "hosted"}) == (1, set())
    assert not list(home.glob("*.alive"))
