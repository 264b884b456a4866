"""Forming teams, child rooms and waiting, with each party in a process of its own."""

import asyncio
import json

import pytest
from support.commands import moothall, moothall_json, write
from support.machine import until
from support.teams import doing, saying

from moothall import Artifact, Assign, Completion, Conclude, Invite, Team, checks
from moothall.protocol.work.spending import Usage

AGENTS = """
import asyncio, moothall
from moothall import Team

@moothall.agent(description="Turns text into upper case")
def shouter(work):
    work.team_state.set("last", work.prompt)
    return work.prompt.upper()

@moothall.agent(description="Writes text in upper case", bids=lambda work: False)
def sulker(work):
    return "never"

@moothall.agent(description="Counts sheep")
def curious(work):
    return work.ask("How many?")

both_busy = asyncio.Barrier(2)

def delegating(name, other):
    async def act(work):
        if work.prompt == "leaf":
            return name
        if work.prompt == "cross":
            await both_busy.wait()
        helper = name if work.prompt == "self" else other
        child = Team(name, [{"hub": helper}], checks=[])
        return (await child.run("leaf", parent=work)).answer
    return moothall.agent(name=name)(act)

everyone = [shouter, sulker, curious, delegating("ping", "pong"), delegating("pong", "ping")]

@moothall.agent(description="Turns text into upper case, privately")
def private(work):
    return "private"
"""


@pytest.fixture
def model(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.model()["base_url"])
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    return "openai-chat:m"


def skills(*names):
    return json.dumps({"skills": names})


def test_a_goal_alone_finds_its_team_among_those_who_will_work_for_its_asker(
    serve, provider, model
):
    hub = serve("--model", model)
    agents = write("agents.py", AGENTS)
    hub.join(f"{agents}:everyone")
    hub.join(f"{agents}:private", "--allow", "dan", owner="carol")

    verdict = '{"reason": "Loud.", "outcome": "pass"}'
    provider.will(skills("writes upper case"), '{"agent": "sulker"}', verdict)
    result = hub.http().post("/rooms?wait=60", json={"goal": "hello"}).json()
    assert (result["answer"], result["receipt"]["author"]) == ("HELLO", "shouter")
    assert result["receipt"]["verdicts"][0]["independence"] == "operator"
    assert "private" not in json.dumps(hub.events(result["room"], "scouted"))
    assert [e["body"]["chosen"] for e in hub.events(result["room"], "decided")] == [[], ["shouter"]]

    provider.will(skills("translation"))
    missing = moothall("ask", "Translate it", "--model", model, env=hub.env("ann", "asker"))
    assert missing.returncode == 1
    assert "has the skill 'translation'" in missing.stderr


def test_only_the_hubs_own_lead_takes_a_goal_alone_and_an_invitee_sees_nothing_yet(start_hub):
    hub = start_hub()
    hub.join(write("t.yaml", "name: ask\nagents: {a: {human: true}}\nchecks: []\n"))
    refused = hub.http().post("/rooms", json={"goal": "Go"})
    assert refused.status_code == 422
    assert "--model" in refused.json()["message"]

    async def invite(guest):
        lead = saying("A secret plan", Invite("guest", "Come"), Conclude("end"))
        team = Team("t", [lead], flow="autonomous", recruits=1, checks=[])
        running = asyncio.create_task(team.run("Go", inputs={"note": "secret"}, **hub.access()))
        invitation = await asyncio.to_thread(guest.notice, "assignment")
        lease = invitation["lease"]
        assert "secret" not in json.dumps(invitation)
        assert guest.ask("read_events", room=lease["room"])["code"] == "unknown"
        assert guest.ask("read_state", lease=lease)["code"] == "forbidden"
        guest.ask("complete", lease=lease, move={"type": "bid"})
        await running
        assert "A secret plan" in json.dumps(guest.ask("read_events", room=lease["room"]))

    with hub.link("eve") as guest:
        guest.register("guest")
        asyncio.run(invite(guest))


async def test_child_rooms_across_the_hub_neither_deadlock_nor_go_in_circles(start_hub):
    hub = start_hub()
    hub.join(f"{write('agents.py', AGENTS)}:everyone", "--capacity", 1)

    def run(agent, goal):
        return Team("t", [{"hub": agent}], checks=[]).run(goal, **hub.access())

    crossed = await asyncio.gather(run("ping", "cross"), run("pong", "cross"))
    assert [result.answer for result in crossed] == ["pong", "ping"]
    checked = Team("t", [{"hub": "ping"}], checks=[checks.Agent({"hub": "pong"})])
    assert "pong would check its own draft" in (await checked.run("Go", **hub.access())).reason
    assert "ping waits for this room in a room above" in (await run("ping", "self")).reason

    lead = doing(
        lambda w: (
            Conclude(w.team_state.get("last")) if w.tasks else Assign({"anyone": "shout upper"})
        ),
        "a",
    )
    members = [lead, {"hub": "shouter"}, {"hub": "sulker"}]
    team = Team("t", members, flow="autonomous", checks=[checks.Contains("shout")])
    assert (await team.run("Go", **hub.access())).answer == "shout upper"


def test_a_rivals_files_reach_the_next_step_of_its_own_branch(start_hub):
    hub = start_hub()
    hub.join(f"{write('agents.py', AGENTS)}:everyone")
    steps = {
        "pick": {"parallel": "make", "pick": "first", "on_pass": "done"},
        "make": {"agent": "author", "on_pass": "finish"},
        "finish": {"agent": "shouter"},
    }
    maker = saying(Completion("made", artifacts=[Artifact.of("f.txt", "x")]))
    team = Team("t", [maker, {"hub": "shouter"}], steps=steps, checks=[])
    assert team.run_sync("Go", **hub.access()).answer == "MADE"


async def test_tasks_and_a_child_room_go_on_when_the_hub_is_killed_under_them(serve):
    hub = serve()
    started = asyncio.Event()
    back = asyncio.Event()

    async def slow(work):
        started.set()
        await back.wait()
        await work.context.models.record_call("draft", "m", Usage(calls=1, input_tokens=5))
        return await work.state.set("k", 1) and "slow"

    lead = doing(lambda w: Conclude(w.prompt) if w.tasks else Assign({"sub": "x", "b": "y"}), "a")
    members = [lead, Team("sub", [slow], checks=[]), saying("quick", name="b")]
    team = Team("t", members, flow="hierarchical", checks=[checks.Contains("slow")])
    running = asyncio.create_task(team.run("Go", **hub.access()))
    await started.wait()
    hub.kill()
    await asyncio.to_thread(hub.start)
    back.set()
    result = await running
    assert (result.answer, result.usage.tokens, len(result.children)) == ("slow\n\nquick", 5, 1)


def test_a_waiting_room_survives_the_hubs_death_and_goes_on_by_http_or_command(serve):
    hub = serve(
        "--team", write("t.yaml", "name: sheep\nagents: {c: {hub: curious}}\nchecks: [approval]\n")
    )
    hub.join(f"{write('agents.py', AGENTS)}:everyone")
    ann = hub.env("ann", "asker")
    room = moothall_json("run", "sheep", "Count", env=ann)["room"]
    hub.kill()
    hub.start()
    assert hub.http("bob").post(f"/rooms/{room}/reply", json={"text": "Forged"}).status_code == 403
    result = hub.http().post(f"/rooms/{room}/reply?wait=60", json={"text": "Three"}).json()
    assert (result["status"], result["questions"][0]["text"][:5]) == ("waiting", "Three")
    assert moothall("reply", room, "yes", env=ann).stdout == "Three\n"


def test_work_for_another_version_of_a_team_fails_with_the_remedy(start_hub):
    hub = start_hub()
    versions = []
    write("h.py", "def say(work): return 'x'")
    for member in ("old", "new"):
        team = f"name: t\nagents: {{{member}: {{python: 'h.py:say'}}}}\nchecks: [contains: x]"
        versions.append(hub.join(write(f"{member}.yaml", team)))
    versions[1].terminate()
    versions[1].wait()
    room = hub.http().post("/rooms", json={"goal": "Go", "team": "t"}).json()["room"]
    [ended] = until(lambda: hub.events(room, "ended"))
    assert "another version of the team. Restart all" in ended["body"]["reason"]
