"""Two replicas on one PostgreSQL: `serve` processes with homes of their own, or hubs in threads."""

import json
import signal
from contextlib import closing
from pathlib import Path

import pytest
from support import agents
from support.commands import finish, moothall, write
from support.hub import Relay, RunningHub
from support.machine import until
from support.postgres import query
from support.teams import doing, saying
from websockets import ConnectionClosed

from moothall import Agent, Artifact, Team, checks
from moothall.testing import ScriptedModel

KEYWORDS = "host=127.0.0.1 password=hunter2"
with_short_leases = pytest.mark.parametrize("lease_seconds", [4])


@pytest.fixture
def lease_seconds():
    """Long enough that none runs out just because the machine is busy."""
    return 60


@pytest.fixture
def replicas(spawn, postgres, tmp_path, lease_seconds):
    """They start at the same moment, on an empty database."""
    options = ("--lease-seconds", lease_seconds), {"MOOTHALL_DB": postgres}
    both = [RunningHub(spawn, tmp_path / name, *options, wait=False) for name in "ab"]
    for replica in both:
        replica.until_serving()
    return both


@pytest.fixture
def threaded_replicas(start_hub, postgres, lease_seconds, monkeypatch):
    """For the tests that kill neither."""
    monkeypatch.setenv("MOOTHALL_DB", postgres)
    both = [start_hub(lease_seconds=lease_seconds) for _ in range(2)]
    until(lambda: both[0].inspect(lambda hub: len(hub.cluster.membership.members) == 2))
    return both


def test_replicas_are_one_hub(replicas, subtests):
    one, other = replicas
    one.join(f"{agents.__file__}:several")
    judge = {"hub": "is_loud"}
    gate = checks.Agent("is_loud")

    with subtests.test("only one makes the first admin's token"):
        assert sum("This hub is new" in replica.said for replica in replicas) == 1

    with subtests.test("an agent is online at both"):
        found = until(lambda: other.http().get("/agents?q=upper case&online=true").json()["agents"])
        assert found[0]["handle"] == "shouter"

    with subtests.test("a room's work is done once, and signed with the key of both"):
        stock = checks.Contains("I", by="validator")
        team = Team("t", [{"hub": "shouter"}, judge], checks=[gate, stock])
        result = team.run_sync("hi", **other.access())
        assert (result.answer, len(agents.calls())) == ("HI", 1)
        for replica in replicas:
            assert replica.http().get("/hub").json()["public_key"] == result.receipt.key

    with subtests.test("a file is at both"):
        file = Artifact.of("f.bin", bytes(range(256)))
        team = Team("t", [{"hub": "filer"}], checks=[])
        room = team.run_sync("Go", files=[file], **other.access()).room
        assert one.http().get(f"/rooms/{room}/artifacts/{file.digest}").content == file.content

    with subtests.test("a budget counts the turns at both"):
        talker = Agent("a", model=ScriptedModel(["no", "never", "not at all"]))
        team = Team("t", [talker, judge], checks=[gate], budget={"turns": 2})
        assert team.run_sync("Go", **other.access()).status == "exhausted"

    with subtests.test("a token that is revoked ends its link at both"), other.link("eve") as link:
        one.revoke("eve")
        with pytest.raises(ConnectionClosed, match="4401"):
            link.receive()


def test_streamed_text_reaches_a_watcher_on_another_replica(threaded_replicas):
    one, other = threaded_replicas
    text = '\x01😀"' * 2000
    with one.link("bob") as agent, other.link("ann", "asker") as asker:
        agent.register("a")
        until(lambda: other.http().get("/agents/a").json()["online"])
        room = asker.open("a")["value"]["room"]
        asker.ask("watch", room=room)
        agent.ask("stream", lease=agent.notice("assignment")["lease"], text=text)
        heard = ""
        while len(heard) < len(text):
            heard += asker.notice("delta")["text"]
    assert heard == text


@with_short_leases
def test_heartbeats_count_at_both_until_the_deadline_takes_effect_once(threaded_replicas):
    one, other = threaded_replicas
    one.join(f"{agents.__file__}:sleeper")
    team = Team("t", [{"hub": "sleeper"}], checks=[], budget={"seconds": 7})
    late = team.run_sync("Go", **other.access())
    kinds = [event["kind"] for event in one.events(late.room)]
    assert (late.status, kinds.count("ended"), kinds.count("dropped")) == ("exhausted", 1, 0)


def test_a_waiting_rooms_deadline_takes_effect_once(threaded_replicas):
    one, other = threaded_replicas
    asking = Team("t", [doing(lambda work: work.ask("Well?"), "a")], checks=[], reply_seconds=1)
    room = asking.run_sync("Go", **one.access()).room
    until(lambda: other.events(room, "ended"))
    assert len(one.events(room, "ended")) == 1


@with_short_leases
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_room_outlives_the_replica_that_its_agent_was_on(replicas, spawn, fate):
    one, other = replicas
    one.join(f"{agents.__file__}:sleeper")
    write("team.yaml", "agents: {a: {hub: sleeper}}\nchecks: [contains: done]")
    running = spawn("run", "team.yaml", "Go", "--json", env=other.env("ann", "asker"))
    until(agents.calls)
    one.process.send_signal(fate)
    other.join(f"{agents.__file__}:sleeper")
    until(lambda: len(agents.calls()) == 2)
    Path("go").touch()
    assert json.loads(finish(running).stdout)["answer"] == "done"


def test_a_run_behind_a_balancer_waits_for_postgresql_to_come_back(replicas, cluster, spawn):
    with closing(Relay(*(replica.port for replica in replicas))) as balancer:
        replicas[0].join(f"{agents.__file__}:sleeper", url=balancer.url)
        write("team.yaml", "agents: {a: {hub: sleeper}}\nchecks: [contains: done]")
        env = replicas[0].env("ann", "asker", balancer.url)
        running = spawn("run", "team.yaml", "Go", "--json", env=env)
        until(agents.calls)
        cluster.kill()
        try:
            assert replicas[0].http().get("/rooms").json()["code"] == "unavailable"
            until(lambda: replicas[0].http().get(f"{replicas[0].url}/healthz").status_code == 503)
            Path("go").touch()
            balancer.cut()
        finally:
            cluster.start()
        assert json.loads(finish(running).stdout)["answer"] == "done"
        assert len(agents.calls()) == 1


def test_a_replica_that_cannot_write_says_so_and_one_whose_key_has_changed_exits(serve, postgres):
    hub = serve(env={"MOOTHALL_DB": postgres})
    env = {"MOOTHALL_DB": postgres}
    locking_out = moothall("rooms", env=env | {"MOOTHALL_ENCRYPTION_KEY": "mine"})
    assert "being served unencrypted" in locking_out.stderr

    http = hub.http()
    for change, status in (
        ("ADD CONSTRAINT no CHECK (false) NOT VALID", 503),
        ("DROP CONSTRAINT no", 200),
    ):
        query(postgres, f"ALTER TABLE replicas {change}")
        assert until(lambda: http.get(f"{hub.url}/healthz").status_code == status)  # noqa: B023

    moothall("rekey", env=env | {"MOOTHALL_NEW_ENCRYPTION_KEY": "new"})
    assert "has changed. Start this process again" in finish(hub.process).stderr


def test_a_database_in_another_encoding_is_refused(postgres):
    query(postgres, "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    env = {"MOOTHALL_DB": f"{postgres.rpartition('/')[0]}/latin"}
    assert "ENCODING 'UTF8'" in moothall("rooms", env=env).stderr


def test_a_store_that_cannot_be_used_is_named_without_its_password(postgres):
    secret = postgres.replace("moothall@", "moothall:hunter2@")
    ran = moothall("rooms", env={"MOOTHALL_DB": f"{secret}x"})
    assert ran.returncode == 2
    assert "does not exist" in ran.stderr
    assert "hunter2" not in ran.stderr

    for unreadable in (f"{postgres}?password=a@hunter2", secret.replace("2@", "2/x@"), KEYWORDS):
        said = moothall("rooms", env={"MOOTHALL_DB": unreadable}).stderr
        assert "percent-encode" in said
        assert "hunter2" not in said

    assert moothall("rooms", env={"MOOTHALL_DB": secret}).returncode == 0
    query(postgres, "UPDATE hub SET format = 999")
    assert "newer Moothall" in moothall("rooms", env={"MOOTHALL_DB": secret}).stderr
    assert query(postgres, "SELECT format FROM hub") == [(999,)]


@pytest.mark.parametrize("key", ["", "a passphrase"])
def test_a_hub_moves_to_postgresql_with_its_tokens_and_receipts(serve, postgres, monkeypatch, key):
    monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", key)
    old = serve()
    team = Team("t", [saying("x")], checks=[checks.Contains("x")])
    before = team.run_sync("Go", files=[Artifact.of("f.bin", b"\0\1")], **old.access())
    at_home = {"MOOTHALL_HOME": str(old.home)}
    assert "still running" in moothall("move", postgres, env=at_home).stderr
    old.kill()
    if key:
        typo = at_home | {"MOOTHALL_ENCRYPTION_KEY": "typo"}
        assert "not the passphrase" in moothall("move", postgres, env=typo).stderr
    assert "Moved" in moothall("move", postgres, env=at_home | {"MOOTHALL_DB": postgres}).stdout
    assert "holds a hub already" in moothall("move", postgres, env=at_home).stderr

    new = serve(env={"MOOTHALL_DB": postgres, "MOOTHALL_HOME": "elsewhere"})
    write("room.jsonl", moothall("export", before.room, env=old.env("ann", url=new.url)).stdout)
    assert moothall("verify", "room.jsonl", "--key", before.receipt.key).returncode == 0
    after = team.run_sync("Again", **new.access())
    assert after.receipt.key == before.receipt.key
    listed = new.http().get("/rooms").json()["rooms"]
    assert [room["room"] for room in listed] == [after.room, before.room]
