"""A hub, agents and askers as separate processes."""

import asyncio
import json
import os
import signal
import ssl
import subprocess
from pathlib import Path

import httpx2
import psutil
import pytest
import trustme
from support import agents
from support.commands import finish, moothall, moothall_json, write
from support.hub import Relay
from support.machine import needs, until
from support.provider import Answer
from support.teams import saying

import moothall as mh
from moothall import Team, checks


def test_a_team_mixes_its_own_agents_with_other_owners(start_hub):
    hub = start_hub()
    hub.join(f"{agents.__file__}:several")
    write("mine.py", "def is_short(draft): return len(draft.text) < 20")
    write("test_x.py", "from solution import X\nassert X == 1")
    write(
        "team.yaml",
        """
agents: {writer: {hub: shouter}, critic: {hub: is_loud}}
checks:
  - python: mine.py:is_short
  - {python_tests: test_x.py, by: validator}
  - agent: critic
""",
    )
    env = hub.env("ann", "asker")
    result = moothall_json("run", "team.yaml", "x = 1", env=env)
    assert result["answer"] == "X = 1"
    assert [(v["check"], v["kind"], v["independence"]) for v in result["receipt"]["verdicts"]] == [
        ("is_short", "rule", "other_owner"),
        ("python_tests", "executed", "operator"),
        ("critic", "rule", "same_owner"),
    ]
    room = result["room"]
    assert [listed["room"] for listed in moothall_json("rooms", env=env)] == [room]
    assert "writer · draft 1" in moothall("show", room, env=env).stdout
    write("room.jsonl", moothall("export", room, env=env).stdout)
    key = hub.http().get("/hub").json()["public_key"]
    assert moothall_json("verify", "room.jsonl", "--key", key)["trusted"]
    assert "--hub" in moothall("run", "team.yaml", "x").stderr


def test_files_travel_through_the_hub(start_hub):
    hub = start_hub()
    hub.join(f"{agents.__file__}:filer")
    file = mh.Artifact.of("in.bin", bytes(range(256)) * 8000)
    result = Team("t", [{"hub": "filer"}], checks=[]).run_sync("Copy", files=[file], **hub.access())
    assert result.artifacts[0].content == file.content


@pytest.mark.parametrize("how", ["serve", "join"])
def test_a_whole_team_takes_goals_and_serves_as_a_member(start_hub, loud, how):
    hub = start_hub(teams=[loud] if how == "serve" else [])
    if how == "join":
        hub.join(loud)
    assert (
        moothall("run", "loud", "-i", "name=ann", env=hub.env("ann", "asker")).stdout
        == "HELLO ANN\n"
    )

    outer = Team("outer", [{"hub": "loud"}], checks=[checks.Contains("HI")])
    assert outer.run_sync("hi", **hub.access()).answer == "HI"
    failed = outer.run_sync("123", **hub.access())
    assert failed.status == "failed"
    assert "ended as rejected" in failed.reason


async def test_the_python_twin_serves_a_model_whose_usage_reaches_the_room(start_hub, provider):
    hub = start_hub()
    # The pause lets the asker begin to watch first, since streamed text is not stored.
    provider.will(Answer(status=429, headers={"retry-after": "3"}), "Bonjour")
    agent = mh.Agent("Übersetzer", description="Translates", model=provider.model())
    joined = asyncio.create_task(mh.join(agent, hub=hub.url, token=hub.token("bob")))
    while not hub.http().get("/agents", params={"q": "translate"}).json()["agents"]:
        await asyncio.sleep(0.05)
    stream = Team("t", [{"hub": "ubersetzer"}], checks=[]).stream(
        "Hello", deltas=True, **hub.access()
    )
    written = "".join([item.text async for item in stream if item.kind == "delta"])
    assert (stream.result.answer, stream.result.usage.input_tokens) == ("Bonjour", 100)
    assert written == "Bonjour"
    joined.cancel()
    await asyncio.wait([joined])


async def test_processes_share_a_handle_each_within_its_capacity(start_hub):
    hub = start_hub()
    pids = [str(hub.join(f"{agents.__file__}:sleeper", "--capacity", n).pid) for n in (1, 2)]
    team = Team("t", [{"hub": "sleeper"}], checks=[])
    runs = asyncio.gather(*(team.run("Go", **hub.access()) for _ in range(5)))
    while len(hub.http().get("/rooms").json()["rooms"]) < 5 or len(agents.calls()) < 3:
        await asyncio.sleep(0.05)
    await asyncio.sleep(0.3)
    assert sorted(pids.index(pid) for pid, _ in agents.calls()) == [0, 1, 1]
    Path("go").touch()
    assert [result.answer for result in await runs] == ["done"] * 5
    assert len(agents.calls()) == 5


def test_cancel_and_resume_work_against_a_hub(start_hub, spawn):
    hub = start_hub(lease_seconds=3)
    write("team.yaml", f"agents: {{a: {{python: '{agents.__file__}:sleeper'}}}}\nchecks: []")
    env = hub.env("ann", "asker")
    killed = spawn("run", "team.yaml", "Go", env=env)
    until(agents.calls)
    killed.kill()
    room = hub.newest_room()
    assert "Only ann" in moothall("resume", room, env=hub.env("root", "admin")).stderr
    resumed = spawn("resume", room, "--json", env=env)
    until(lambda: len(agents.calls()) == 2)
    assert moothall("cancel", room, env=env).returncode == 0
    assert json.loads(finish(resumed).stdout)["status"] == "cancelled"


def test_the_first_start_says_how_to_get_in_and_a_signal_ends_everything(serve, loud):
    hub = serve("--team", loud, cold=True)
    token = hub.said.partition("MOOTHALL_TOKEN=")[2].split()[0]
    assert "moothall join" in hub.said
    assert "plain text" not in hub.said
    found = moothall_json("agents", env={"MOOTHALL_HUB": hub.url, "MOOTHALL_TOKEN": token})
    assert [(a["handle"], a["online"]) for a in found["agents"]] == [
        ("loud", True),
        ("validator", True),
    ]
    assert not any(token.encode() in file.read_bytes() for file in hub.home.iterdir())

    children = psutil.Process(hub.process.pid).children()
    assert hub.http().post("/rooms?wait=30", json={"goal": "hi", "team": "loud"}).json()["answer"]
    with hub.link("bob"):
        hub.process.send_signal(signal.SIGTERM)
        ended = finish(hub.process)
        assert (ended.returncode, ended.stderr) == (0, "")
    assert (len(children), psutil.wait_procs(children, timeout=10)[1]) == (2, [])
    hub.start()
    assert "MOOTHALL_TOKEN" not in hub.said


def test_a_stock_agent_that_dies_is_started_again(serve):
    hub = serve("--lease-seconds", 3)
    psutil.Process(hub.process.pid).children()[0].kill()
    team = Team("t", [saying("yes")], checks=[checks.Contains("yes", by="validator")])
    assert team.run_sync("Go", **hub.access()).answer == "yes"


def test_a_hub_with_tls_is_reached_once_its_authority_is_trusted(serve):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    certificate = authority.issue_cert("localhost")
    certificate.cert_chain_pems[0].write_to_path("cert.pem")
    certificate.private_key_pem.write_to_path("key.pem")
    hub = serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    env = hub.env("ann", url=f"https://localhost:{hub.port}")
    assert "MOOTHALL_CA_FILE" in moothall("agents", env=env).stderr
    assert "validator" in moothall("agents", env={**env, "MOOTHALL_CA_FILE": "ca.pem"}).stdout
    trust = ssl.create_default_context(cafile="ca.pem")
    assert httpx2.get(f"https://localhost:{hub.port}/healthz", verify=trust).status_code == 200


def test_bad_input_gets_a_line_and_status_2(start_hub):
    hub = start_hub()
    ann = hub.env("ann", "asker")
    agent = f"{agents.__file__}:shouter"
    write("bad.yaml", "agents: {a: {hub: nobody}}\nchecks: []\n")
    write("worse.yaml", "agnets: {}\n")
    gone = Relay(hub.port)
    gone.close()
    for arguments, env, says in [
        (["serve", "--port", hub.port], {}, "Change --host or --port"),
        (["serve", "--port", 0, "--team", "worse.yaml"], {}, "worse.yaml:1: Unknown key"),
        (["serve", "--db", "mysql://localhost"], {}, "cannot be mysql"),
        (["serve", "--limit", "room=5"], {}, "Did you mean 'rooms'"),
        (["serve", "--tls-cert", "gone.pem"], {}, "PEM files"),
        (["join", agent], {}, "--hub"),
        (["join", agent, "--hub", hub.url], {}, "MOOTHALL_TOKEN"),
        (["join", agent, "--hub", "localhost:1"], {}, "http://HOST"),
        (["join", agent], {**ann, "MOOTHALL_TOKEN": "wrong"}, "refused the token"),
        (["join", agent], ann, "role asker may not"),
        (["rooms"], hub.env("ann", url=f"http://127.0.0.1:{gone.port}"), "Cannot reach a hub"),
        (["run", "bad.yaml", "Go"], ann, "no agent nobody"),
        (["token", "create", "a b", "--role", "agent"], {}, "cannot be named"),
        (["token", "create", "a", "--role", "agent", "--expires", "soon"], {}, "90d"),
    ]:
        ran = moothall(*arguments, env=env)
        assert ran.returncode == 2, ran
        assert says in ran.stderr, ran


def test_tokens_are_made_listed_and_revoked_beside_a_running_hub(start_hub, spawn):
    hub = start_hub()
    there = {"MOOTHALL_HOME": str(hub.home)}
    [token] = moothall(
        "token", "create", "bob", "--role", "agent", "--expires", "1h", env=there
    ).stdout.split()
    assert [t["name"] for t in moothall_json("token", "list", env=there)] == ["admin", "bob"]
    joined = spawn(
        "join", f"{agents.__file__}:shouter", "--hub", hub.url, env={"MOOTHALL_TOKEN": token}
    )
    assert "Joined" in joined.stderr.readline()
    moothall("token", "revoke", "bob", env=there)
    ended = finish(joined)
    assert ended.returncode == 2
    assert "revoked" in ended.stderr


def test_the_example_agent_in_javascript_works_after_the_hub_restarts(serve):
    probe = subprocess.run(
        "node --experimental-websocket -e WebSocket", shell=True, capture_output=True
    )
    needs(probe.returncode and "needs Node.js 20.10 or later")
    hub = serve("--lease-seconds", 3)
    script = Path(__file__).parents[2] / "examples" / "reverser.mjs"
    command = ["node", "--experimental-websocket", script]
    with subprocess.Popen(
        command, env={**os.environ, **hub.env("bob")}, stdout=subprocess.PIPE
    ) as node:
        try:
            assert b"Joined" in node.stdout.readline()
            hub.kill()
            hub.start()
            team = Team("t", [{"hub": "reverser"}], checks=[checks.Contains("llahtoom")])
            assert team.run_sync("moothall", **hub.access()).answer == "llahtoom"
        finally:
            node.kill()
