"""Agents, links and hubs that die, freeze or fall behind while a room runs."""

import asyncio
import base64
import json
import os
import signal
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import agents
from support.commands import finish, moothall, write
from support.hub import Relay
from support.machine import until
from support.teams import saying
from websockets import ConnectionClosed

from moothall import Conclude, Team, checks
from moothall.client.remote_link import RemoteLink


def run_with(hub, spawn, agent, more=""):
    write("team.yaml", f"agents: {{a: {{hub: {agent}}}}}\nchecks: [contains: done]\n{more}")
    return spawn("run", "team.yaml", "Go", "--json", env=hub.env("ann", "asker"))


def outcome(process):
    return json.loads(finish(process).stdout)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_agents_work_goes_to_another_process(start_hub, spawn, fate):
    hub = start_hub(lease_seconds=2)
    first = hub.join(f"{agents.__file__}:sleeper")
    running = run_with(hub, spawn, "sleeper")
    until(agents.calls)
    first.send_signal(fate)
    second = hub.join(f"{agents.__file__}:sleeper")
    until(lambda: str(second.pid) in dict(agents.calls()))
    first.send_signal(signal.SIGCONT)
    Path("go").touch()
    result = outcome(running)
    assert (result["answer"], result["attempts"]) == ("done", 1)
    assert len({key for _, key in agents.calls()}) == 1
    assert hub.events(result["room"], "dropped")[0]["body"]["cause"] == "lost"


def test_an_agent_that_is_stopped_hands_its_work_back_at_once(start_hub, spawn):
    hub = start_hub(lease_seconds=1000)
    for restarts in range(3):
        joined = hub.join(f"{agents.__file__}:sleeper")
        if not restarts:
            running = run_with(hub, spawn, "sleeper")
        until(lambda: str(joined.pid) in dict(agents.calls()))  # noqa: B023
        joined.terminate()
        assert finish(joined).returncode == 0
    Path("go").touch()
    hub.join(f"{agents.__file__}:sleeper")
    assert outcome(running)["answer"] == "done"


def test_a_cancelled_call_that_still_runs_keeps_its_place(start_hub):
    hub = start_hub()
    hub.join(f"{agents.__file__}:sleeper", "--capacity", 1)
    with hub.link("ann", "asker") as link:
        room = link.open("sleeper", "first")["value"]["room"]
        until(agents.calls)
        link.ask("cancel", room=room)
        room = link.open("sleeper", "second")["value"]["room"]
    until(lambda: hub.events(room, "leased"))
    time.sleep(0.5)
    assert len(agents.calls()) == 1
    Path("go").touch()
    assert hub.http().get(f"/rooms/{room}?wait=30").json()["answer"] == "done"


def test_an_agent_whose_card_is_removed_is_told_and_ends(start_hub):
    hub = start_hub()
    joined = hub.join(f"{agents.__file__}:sleeper")
    assert moothall("leave", "sleeper", env=hub.env("bob")).returncode == 0
    assert "taken off the hub" in finish(joined).stderr


def test_a_schema_that_never_finishes_holds_up_no_other_room(serve):
    hub = serve()
    endless = checks.JsonSchema({"type": "string", "pattern": "^([A-Z]+ ?)+$"}, by="validator")
    stuck = Team("t", [saying(f'"{"A" * 80}!"')], checks=[endless], budget={"seconds": 2})
    assert stuck.run_sync("Go", **hub.access("eve")).status == "exhausted"
    other = Team("t", [saying("x")], checks=[checks.Contains("x", by="validator", name="tests")])
    assert other.run_sync("Go", **hub.access()).receipt.verdicts[0].stock == "contains"


def test_blocking_code_does_not_stop_heartbeats(start_hub, spawn):
    hub = start_hub(lease_seconds=4)
    hub.join(f"{agents.__file__}:waiter")
    running = run_with(hub, spawn, "waiter")
    until(agents.calls)
    blocked = time.monotonic()

    def has_beaten_since_blocking(hub):
        [driven] = hub.dispatcher._rooms.values()
        return any(work.last_heard > blocked + 1 for work in driven.open_work.values())

    until(lambda: hub.inspect(has_beaten_since_blocking))
    Path("go").touch()
    assert hub.events(outcome(running)["room"], "dropped") == []


def test_work_for_an_offline_agent_waits_until_its_deadline(start_hub, spawn):
    hub = start_hub()
    with hub.link("bob") as link:
        link.register("sleeper")
    Path("go").touch()
    late = outcome(run_with(hub, spawn, "sleeper", "patience: 0.5"))
    assert late["status"] == "failed"
    assert "offline for 0.5 seconds" in late["reason"]

    running = run_with(hub, spawn, "sleeper")
    until(lambda: hub.newest_room() != late["room"])
    hub.join(f"{agents.__file__}:sleeper")
    assert outcome(running)["answer"] == "done"


def test_a_hub_that_is_killed_resumes_every_room_but_a_damaged_one(serve, spawn, loud):
    hub = serve()
    hub.join(f"{agents.__file__}:sleeper")
    running = run_with(hub, spawn, "sleeper")
    with hub.link("ann", "asker") as link:
        unwatched, damaged = (link.open("sleeper", key)["value"]["room"] for key in "ab")
    until(lambda: len(agents.calls()) == 3)
    hub.kill()
    with closing(sqlite3.connect(hub.home / "moothall.db")) as db, db:
        db.execute("UPDATE events SET time = 0 WHERE room = ? AND seq = 2", (damaged,))
    Path("go").touch()
    hub.start()

    assert outcome(running)["answer"] == "done"
    assert hub.http().get(f"/rooms/{unwatched}?wait=30").json()["answer"] == "done"
    assert len(agents.calls()) == 3
    assert f"Event 2 of room {damaged} is damaged" in hub.said


async def test_links_that_keep_breaking_miss_and_repeat_nothing(start_hub):
    hub = start_hub()
    asked = []
    events = []

    def questioner(work):
        asked.append(work.key)
        return Conclude() if len(work.history) > 60 else "And now?"

    with closing(Relay(hub.port)) as relay:
        hub.join(f"{agents.__file__}:counter", url=relay.url)
        team = Team("t", [questioner, {"hub": "counter"}], checks=[], budget={"turns": 99})
        access = {**hub.access(), "hub": relay.url}
        running = asyncio.create_task(team.run("Count", on_event=events.append, **access))
        cuts = 0
        while not running.done():
            seen = len(events)
            while len(events) < seen + 5 and not running.done():
                await asyncio.sleep(0.002)
            relay.cut()
            cuts += 1

    assert running.result().answer == "60"
    assert cuts > 5
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert (len(asked), len(agents.calls())) == (31, 30)
    assert [e.body["content"]["text"] for e in events if e.kind == "passed"][:-1] == [
        str(n) for n in range(2, 61, 2)
    ]


def test_a_slow_reader_is_cut_loose_holds_up_nobody_and_catches_up(start_hub):
    hub = start_hub(reader_seconds=1)
    noise = base64.b64encode(os.urandom(500_000)).decode()
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", hub.port))
    with hub.link("bob") as agent, hub.link("ann", "asker", sock=narrow, max_queue=1) as slow:
        agent.register("a")
        room = slow.open("a")["value"]["room"]
        lease = agent.notice("assignment")["lease"]
        slow.ask("watch", room=room, after=4)
        for n in range(40):
            call = {"id": str(n), "purpose": "p", "model": "m", "usage": {}, "reply": noise}
            assert agent.ask("report", lease=lease, call=call)["type"] == "granted"
        agent.ask("complete", lease=lease, move={"type": "completion", "text": "done"})
        assert hub.http().get(f"/rooms/{room}").json()["answer"] == "done"
        until(lambda: hub.inspect(lambda hub: all(each.name != "ann" for each in hub.links)))
        seen = []
        with pytest.raises(ConnectionClosed):  # noqa: PT012
            while True:
                seen.append(slow.notice("logged")["event"]["seq"])

    with hub.link("ann") as again:
        again.ask("watch", room=room, after=seen[-1])
        while (event := again.notice("logged")["event"])["kind"] != "ended":
            seen.append(event["seq"])
    assert seen == list(range(5, event["seq"]))


async def test_an_opening_that_is_sent_twice_still_shows_every_event(start_hub, monkeypatch):
    hub = start_hub()
    events = []
    once = RemoteLink.request

    async def twice(self, request):
        if request.type == "open":
            await once(self, request)
        return await once(self, request)

    monkeypatch.setattr(RemoteLink, "request", twice)
    await Team("t", [saying("x")], checks=[]).run("Go", on_event=events.append, **hub.access())
    assert (events[0].kind, events[-1].kind) == ("opened", "ended")
