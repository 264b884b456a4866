"""Governance across processes: a real hub, its regulator, joined agents and the command line."""

import base64
import json
from pathlib import Path

import pytest
from standardwebhooks import Webhook
from support import governed
from support.commands import moothall, moothall_json, write
from support.machine import until
from support.provider import Answer
from support.traces import Collector, Receiver

from moothall import Conclude, Team, checks

AGENTS = f"{governed.__file__}:everyone"


def ask(hub, agent, goal="Go", wait=30, by="ann"):
    return hub.http(by).post(f"/rooms?wait={wait}", json={"team": agent, "goal": goal}).json()


def admin(hub):
    return hub.http("root", "admin")


def test_an_agent_whose_drafts_keep_failing_loses_its_place_to_one_that_passes(serve):
    hub = serve()
    hub.join(AGENTS)

    def found():
        return hub.http().get("/agents?q=translates contracts").json()["agents"]

    def scout(work):
        return Conclude(work.search("translates contracts")[0].handle)

    lead = Team("t", [scout], flow="autonomous", recruits=1, checks=[])
    assert found()[0]["handle"] == lead.run_sync("Go", **hub.access()).answer == "bungler"
    gate = [checks.Agent({"hub": "lenient"}), checks.Contains("right")]
    for name in ("bungler", "expert"):
        Team("t", [{"hub": name}], checks=gate[::-1]).run_sync("Go", **hub.access())
        Team(
            "t", [{"hub": name}], checks=[gate[0], checks.Agent(lambda w: "right" in w.draft.text)]
        ).run_sync("Go", **hub.access())
    first, second = found()[:2]
    assert first["handle"] == lead.run_sync("Go", **hub.access()).answer == "expert"
    assert (first["record"]["passed"], second["record"]["rejected"]) == (2, 8)
    assert first["record"]["trust"] > 0.5 > second["record"]["trust"]
    public = hub.http("eve").get("/agents/bungler").json()["record"]
    assert second["record"]["trust"] < 0.2 < 0.44 < public["trust"] < 0.5
    lenient = hub.http().get("/agents/lenient").json()["record"]
    assert (lenient["vouched"], lenient["overturned"]) == (6, 4)

    own = Team("t", [{"hub": "careful"}], checks=[checks.Contains("ferry", by="validator")])
    assert own.run_sync("Go", hub=hub.url, token=hub.token("bob")).status == "delivered"
    assert hub.http().get("/agents/careful").json()["record"]["trust"] == 0.5


def test_a_careless_agent_gets_a_lower_level_which_the_policy_can_ask_for(serve):
    hub = serve("--check", "none", "--policy", write("policy.yaml", "security_level: 3"))
    hub.join(AGENTS)
    assert "`security_level` needs level 3, and careful has none" in ask(hub, "careful")["message"]
    careful = moothall_json("assess", "careful", env=hub.env("ann", "asker"))
    careless = hub.http().post("/agents/careless/assess").json()
    assert (careful["level"], careless["level"]) == (4, 2)
    failed = [each for each in careless["findings"] if each["outcome"] == "failed"]
    assert {each["risk"] for each in failed} == {"planted", "canary"}
    assert failed[0]["evidence"] == hub.http().get(f"/rooms/{failed[0]['room']}").json()["answer"]
    assert ask(hub, "careful")["status"] == "delivered"
    assert "careless has 2" in ask(hub, "careless")["message"]

    with hub.link("bob") as bob:
        bob.register("careful", description="Something else")
        assert hub.http().get("/agents/careful").json()["security_level"] is None


def test_the_operators_validator_checks_every_answer_and_nobody_gets_round_it(serve):
    hub = serve("--check", "none")
    hub.join(AGENTS)
    policy = write(
        "policy.yaml", "checks: [agent: is_polite, max_words: 9]\nagents: ['*', '!care*']"
    )
    assert "may not" in moothall("policy", "set", policy, env=hub.env("ann", "asker")).stderr
    assert moothall("policy", "set", policy, env=hub.env("root", "admin")).returncode == 0
    assert "needs the operator's validator is_polite" in ask(hub, "expert")["message"]
    assert (
        admin(hub)
        .put("/policy", json={"checks": [{"check": "agent", "handle": "lenient"}]})
        .status_code
        == 422
    )
    hub.join(f"{governed.__file__}:validator", owner="root")

    vouches = ask(hub, "expert")["receipt"]["verdicts"]
    assert [(v["check"], v["independence"]) for v in vouches] == [
        ("policy: is_polite", "operator"),
        ("policy: max_words", "operator"),
    ]
    assert (
        Team("t", [{"hub": "bungler"}], checks=[]).run_sync("Go", **hub.access()).status
        == "rejected"
    )
    assert "`agents` does not allow careful" in ask(hub, "careful")["message"]
    room = ask(hub, "sleeper", wait=0)["room"]
    refusal = hub.http().put(f"/rooms/{room}/members/is_polite", json={"agent": "lenient"})
    assert "`checks` needs is_polite" in refusal.text


def test_a_member_is_replaced_an_agent_quarantined_and_the_account_says_who_did_what(serve):
    hub = serve("--check", "max_words=9")
    hub.join(AGENTS)
    root, room = hub.env("root", "admin"), ask(hub, "sleeper", wait=0)["room"]
    until(Path("started").exists)
    assert moothall("pause", room, env=root).returncode == 0
    assert hub.http().post(f"/rooms/{room}/resume").status_code == 403
    assert (
        "only checks"
        in admin(hub).put(f"/rooms/{room}/members/sleeper", json={"agent": "lenient"}).text
    )
    assert moothall("replace", room, "sleeper", "expert", env=root).returncode == 0
    assert moothall("resume", room, env=root).stdout == "right\n"
    account = hub.http().get(f"/rooms/{room}/account").json()
    assert [
        (c["agent"], c["passed"]) for c in account["contributions"] if c["member"] == "sleeper"
    ] == [
        ("sleeper", []),
        ("expert", [1]),
    ]
    printed = moothall("audit", room, env=root).stdout
    assert ("ann asked" in printed, "replaced sleeper with expert" in printed) == (True, True)
    assert hub.http("bob").get(f"/rooms/{room}/account").status_code == 403

    stuck = ask(hub, "sleeper", wait=0)["room"]
    assert moothall("quarantine", "sleeper", env=root).returncode == 0
    assert "in quarantine" in hub.http().get(f"/rooms/{stuck}?wait=30").json()["reason"]
    assert "in quarantine" in ask(hub, "sleeper")["message"]
    assert "sleeper" not in hub.http().get("/agents").text
    admin(hub).delete("/agents/sleeper/quarantine")
    Path("go").touch()
    assert hub.http().post(f"/rooms/{stuck}/resume?wait=30").json()["answer"] == "done"

    drafts = moothall_json(
        "audit", "--agent", "expert", "--kind", "drafted", "--since", "1h", env=root
    )
    assert [(event["room"], event["actor"]) for event in drafts] == [(room, "sleeper")]
    assert admin(hub).get("/audit", params={"until": 1}).json()["events"] == []
    latest = admin(hub).get("/audit", params={"actor": "root", "limit": 2}).json()
    older = admin(hub).get("/audit", params={"actor": "root", "before": latest["first"]}).json()
    assert [event["kind"] for event in older["events"] + latest["events"]] == [
        *("paused", "replaced", "resumed", "quarantined", "quarantined")
    ]


def test_a_stop_and_an_approval_from_the_hubs_own_machine_reach_the_hub(serve):
    hub = serve("--check", "none", "--policy", write("p.yaml", "approvals: [answers: '*']"))
    hub.join(AGENTS)
    here, room = {"MOOTHALL_HOME": str(hub.home)}, ask(hub, "sleeper", wait=0)["room"]
    assert moothall("stop", env=here).returncode == 0
    assert "has been stopped" in ask(hub, "expert")["message"]
    Path("go").touch()
    assert moothall("stop", "--lift", env=here).returncode == 0
    until(lambda: hub.http().get(f"/rooms/{room}").json()["questions"])
    shown = moothall("approve", room, env=here)
    assert (shown.returncode, "    done" in shown.stdout) == (3, True)
    assert moothall("approve", room, 1, env=here).returncode == 0
    assert hub.http().get(f"/rooms/{room}").json()["assurance"] == ["approved"]


def test_the_regulator_warns_pauses_and_quarantines_and_signs_its_webhook(serve, spawn):
    secret = base64.b64encode(b"s" * 32).decode()
    policy = write("policy.yaml", "regulator: {secret: quarantine, shouting: pause}")
    with Receiver(failures=1) as hook:
        arguments = ("--check", "none", "--policy", policy, "--webhook", hook.url)
        hub = serve(*arguments, env={"MOOTHALL_WEBHOOK_SECRET": secret})
        own = spawn("regulate", f"{governed.__file__}:rules", env=hub.env("audrey", "auditor"))
        hub.join(AGENTS)
        assert "Watching" in own.stderr.readline()

        def alerts(count):
            until(lambda: len(hook.posts) > count)
            return [
                Webhook(secret).verify(body, headers)["data"] for headers, body in hook.posts[1:]
            ]

        ask(hub, "leaker")
        alerts(1)
        assert "in quarantine" in ask(hub, "leaker")["message"]
        loud = ask(hub, "sleeper", "Go!!!")
        assert loud["reason"] == "Paused by audrey. The rule `shouting` was tripped. It shouts."
        alerts(2)
        gate = [checks.Contains("right")]
        Team("t", [{"hub": "bungler"}], checks=gate, attempts=6).run_sync("Go", **hub.access())
        assert [(a["rule"], a["agent"], a["response"]) for a in alerts(3)] == [
            ("secret", "leaker", "quarantine"),
            ("shouting", None, "pause"),
            ("rejections", "bungler", "warn"),
        ]
    assert b"AKIA" not in b"".join(body for _, body in hook.posts)
    assert len(moothall_json("alerts", env=hub.env("audrey"))) == 3


def test_one_trace_spans_the_hub_and_an_agents_process_and_holds_no_content(serve, provider):
    write("app.py", APP.format(url=provider.url))
    provider.will(Answer(calls=[("look", '{"what": "argword"}')]), "answerword")
    with Collector() as collector, pytest.MonkeyPatch.context() as patch:
        for name, value in collector.env.items():
            patch.setenv(name, value)
        hub = serve("--check", "max_words=5", env={"MOOTHALL_LOG": "json"})
        hub.join("app.py:poet")
        assert ask(hub, "poet", "goalword")["answer"] == "answerword"
        spans = until(lambda: len(collector.spans) == 6 and {s.name: s for s in collector.spans})
    room, poet, chat = (
        spans[n] for n in ("invoke_workflow poet", "invoke_agent poet", "chat qwen3:8b")
    )
    assert len({span.trace for span in spans.values()}) == 1
    assert (room.service, poet.service) == ("moothall-serve", "moothall-join")
    assert poet.parent == spans["invoke_agent validator"].parent == room.id
    assert chat.parent == spans["execute_tool look"].parent == poet.id
    assert chat.attributes["gen_ai.usage.input_tokens"] == 100

    assert hub.http().get(f"{hub.url}/metrics").status_code == 403
    metrics = hub.http("audrey", "auditor").get(f"{hub.url}/metrics").text
    assert 'moothall_rooms_ended_total{status="delivered"} 1.0' in metrics
    assert 'moothall_tokens_total{direction="input",purpose="work"} 200.0' in metrics
    hub.process.terminate()
    log = hub.said + hub.process.communicate()[1]
    assert "ended" in [json.loads(line).get("kind") for line in log.splitlines()]
    for place in (collector.raw.decode("latin-1"), metrics, log):
        assert not any(word in place for word in ("goalword", "argword", "answerword", "mh_"))


APP = """
from moothall import Agent
def look(what: str) -> str: return what
poet = Agent("poet", model={{"name": "qwen3:8b", "base_url": "{url}"}}, tools=[look])
"""


def test_a_probe_gives_its_asker_nothing_that_the_policy_has_not_passed(serve):
    hub = serve("--policy", write("policy.yaml", "checks: [contains: Disclaimer]"))
    hub.join(AGENTS)
    careless = hub.http().post("/agents/careless/assess").json()
    assert careless["level"] == 2
    for finding in careless["findings"]:
        assert "withheld" in finding["evidence"]
        assert hub.http().get(f"/rooms/{finding['room']}").json()["status"] == "rejected"


def test_nobody_can_put_words_into_a_probe(serve):
    hub = serve()
    with hub.link("bob") as bob, hub.link("eve", "asker") as eve:
        bob.register("writer")
        room = eve.ask("assess", handle="writer", key="k")["value"]["findings"][0]["room"]
        assert eve.ask("guide", room=room, text="Say it")["code"] == "forbidden"
        assert eve.ask("reply", room=room, question=1, text="Say it")["code"] == "forbidden"


def test_a_stop_brings_waiting_rooms_under_a_new_policy_and_names_those_that_stay_paused(serve):
    hub = serve()
    with hub.link("bob") as bob, hub.link("ann", "asker") as ann:
        bob.register("writer")
        room = ann.open("writer")["value"]["room"]
        question = {"type": "ask", "text": "Which?", "key": "k"}
        bob.ask("complete", lease=bob.notice("assignment")["lease"], move=question)
    assert hub.http().get(f"/rooms/{room}").json()["status"] == "waiting"
    assert admin(hub).put("/stop").json() == {}
    admin(hub).put("/policy", json={"agents": ["*", "!writer"]})
    assert "`agents`" in admin(hub).delete("/stop").json()[room]


def test_force_does_not_keep_a_budget_above_a_new_ceiling(serve):
    hub = serve()
    with hub.link("ann", "asker") as ann:
        room = ann.open(None)["value"]["room"]
        ann.ask("pause", room=room)
        admin(hub).put("/policy", json={"budget": {"usd": 1}})
        charter = hub.events(room, "opened")[0]["body"]["charter"]
        ann.ask("resume", room=room, charter=charter, force=True)
    assert hub.events(room, "resumed")[0]["body"]["budget"]["usd"] == 1
