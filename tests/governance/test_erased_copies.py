"""Erasing a room reaches every copy that Moothall made of its words, and nothing else."""

import asyncio
from typing import get_args

import pytest
from support.commands import moothall, write
from support.erasure import GOAL, clerk, erase, remembered, verifies, word_finder
from support.governance import send_request, stored_bytes
from support.machine import until
from support.teams import ask, saying

from moothall import Agent, MoothallError, Team, checks, evaluate
from moothall.config.environment import Settings
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import open_hub
from moothall.privacy.placeholders import find_codes
from moothall.protocol import requests
from moothall.protocol.log.oversight import Assessed
from moothall.protocol.team.trust import Assessment, ProbeFinding, Risk
from moothall.store.local.originals import LocalOriginals
from moothall.studies.requests import OpenStudy, ReadExhibit, WriteAnswer
from moothall.testing import Use


@pytest.fixture
def left(sql, home):
    return word_finder(sql, home)


def test_a_rooms_writes_leave_the_teams_state_and_no_older_value_comes_back(left):
    def act(work):
        for key, value in work.data.items():
            work.team_state.set(key, value)
        return [work.team_state.all()]

    team = Team("t", [act], checks=[])
    team.run_sync("Go", data={"own": 5, "replaced": "old", "removed": "old"})
    writes = {"keyword": "valueword", "replaced": "newword", "removed": None, "pay": 91_000}
    erase(team.run_sync("Go", data=writes).room)
    assert left("keyword", "valueword", "newword", '"value":91000') == []
    assert team.run_sync("Go", data={}).data == [{"own": 5}]


async def test_a_counter_goes_on_counting(sql):
    def bill(work):
        number = work.team_state.get("invoice", 0) + 1
        work.team_state.set("invoice", number)
        return str(number)

    team = Team("t", [bill], checks=[])
    for number in "123":
        result = await team.run("Go")
        assert result.answer == number
        await ask(requests.Erase(room=result.room))


async def test_a_counter_that_began_above_zero_goes_on_when_its_oldest_rooms_go_first():
    def bill(work):
        number = work.team_state.get("invoice", 1000) + 1
        work.team_state.set("invoice", number)
        return str(number)

    team = Team("t", [bill], checks=[])
    for result in [await team.run("Go") for _ in range(3)]:
        await ask(requests.Erase(room=result.room))
    assert (await team.run("Go")).answer == "1004"


def test_a_hub_that_is_running_stops_giving_out_an_erased_value(sql):
    def act(work):
        if work.goal == "Keep":
            return str(work.team_state.set("k", "valueword"))
        before = work.team_state.get("k")
        erase(first)
        return [before, work.team_state.get("k")]

    team = Team("t", [act], checks=[])
    first = team.run_sync("Keep").room
    assert team.run_sync("Read").data == ["valueword", None]


def test_what_a_model_read_of_those_writes_in_a_later_room_is_erased(left):
    def using(*uses):
        return clerk(*uses, "It is done", tools=["state"])[0].run_sync("Go").room

    first = using(Use("set_state", key="one", value="valueword", scope="team"))
    using(Use("set_state", key="two", value="keptword", scope="team"))
    reader = using([Use("get_state", key=key, scope="team") for key in ("one", "two")])
    erase(first)
    seen = [
        e.fact.observation.text
        for e in send_request(requests.ReadEvents(room=reader))
        if e.kind == "observed"
    ]
    assert sorted(seen) == ["[erased]", '{"two": "keptword"}']
    assert left("valueword") == []
    assert verifies(reader)


def test_memories_are_erased_with_the_thoughts_that_quote_them(left):
    first = clerk("It is codeword", memory=True)[0].run_sync(GOAL).room
    team, model = clerk("It is as I said", memory=True)
    second = team.run_sync(GOAL).room
    assert "codeword" in model.prompts[0]
    erase(first)
    assert (left("codeword"), remembered()) == ([], ["It is as I said"])
    assert send_request(requests.ReadResult(room=second)).answer == "It is as I said"
    assert verifies(second)


def test_an_outline_is_encrypted_like_a_body_and_survives_a_new_key(sql, left, monkeypatch):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    send_request(requests.Alert(room=room, seq=1, rule="ruleword", text="alertword"))
    erase(room)
    assert left("ruleword", "alertword") == ["ruleword"]
    assert moothall("rekey", env={"MOOTHALL_NEW_ENCRYPTION_KEY": "new"}).returncode == 0
    monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", "new")
    [alert] = send_request(requests.Audit(kinds=["alerted"])).events
    assert (left("ruleword"), alert.fact.rule, alert.fact.text) == ([], "ruleword", "[erased]")
    with pytest.raises(MoothallError, match="erased"):
        send_request(requests.Alert(room=room, seq=2, rule="late", text="alertword"))


def test_peoples_answers_to_the_rooms_goal_leave_a_study(left):
    rooms = [Team("t", [saying("x")], checks=[]).run_sync("Go").room for _ in range(3)]
    items = [{"room": rooms[0], "written": "givenword"}, *({"room": room} for room in rooms[1:])]
    plan = {"title": "t", "sides": ["a", "b"], "rubric": ["r"], "items": items}
    study = send_request(OpenStudy(key="k", plan=plan)).study
    for item, text in ((1, "writtenword"), (2, "keptword")):
        send_request(WriteAnswer(study=study, item=item, text=text))
    for room in rooms[:2]:
        erase(room)
    assert left("givenword", "writtenword", "keptword") == ["keptword"]
    assert send_request(ReadExhibit(study=study), "ann").item == 2


def test_an_evals_recorded_calls_go_with_their_trial(left, provider):
    verdict = '{"reason": "judgeword", "verdict": "pass"}'
    provider.will("answerword", verdict, "keptword", verdict.replace("judgeword", "Right"))
    team = Team("t", [Agent("a")], checks=[], model=provider.model())
    trials = [
        evaluate(team, [{"goal": goal}], score=checks.Judge("It is right")).trials[0]
        for goal in ("One", "Two")
    ]
    words = ["answerword", "judgeword", "keptword"]
    assert left(*words) == words
    erase(trials[0].room)
    assert left(*words) == ["keptword"]


def test_agents_elsewhere_forget_at_once_or_when_they_next_link(serve, provider, home):
    agent = f"{{memory: true, model: {{name: m, base_url: '{provider.url}'}}}}"
    desk = write("desk.yaml", f"{{name: desk, agents: {{clerk: {agent}}}, checks: [contains: is]}}")
    provider.will("It is oneword", "It is twoword", "It is keptword")
    hub = serve()
    joined = hub.join(desk)
    with hub.http("root", "admin") as http:
        asked = [{"team": "desk", "goal": goal} for goal in ("Red?", "Green?", "Blue?")]
        rooms = [http.post("/rooms?wait=30", json=each).json()["room"] for each in asked]
        until(lambda: len(remembered()) == 3)
        assert http.delete(f"/rooms/{rooms[0]}").status_code == 204
        until(lambda: b"oneword" not in b"".join(map(read_if_there, home.glob("memory.db*"))))
        joined.kill()
        assert http.delete(f"/rooms/{rooms[1]}").status_code == 204
    assert remembered() == ["It is keptword", "It is twoword"]
    hub.join(desk)
    assert remembered() == ["It is keptword"]
    assert b"twoword" not in stored_bytes(home)


def read_if_there(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:  # a write-ahead log comes and goes
        return b""


def test_a_recollection_that_was_on_its_way_is_taken_out_afterwards(left):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    erase(room)

    async def late(work):
        await work.context.record_thought("k", "codeword", recalls=[room])
        return "Done"

    Team("t", [late], checks=[]).run_sync("Go")
    assert left("codeword") == ["codeword"]
    send_request(requests.ListRooms())
    assert left("codeword") == []


def test_the_redaction_map_forgets_its_originals_but_not_those_of_another_room():
    team = Team("t", [lambda work: work.prompt], checks=[], redact=["email"])
    first = team.run_sync("Write to ann@example.org and bob@example.org").room
    second = team.run_sync("Write to bob@example.org").room
    codes = list(find_codes(send_request(requests.ReadResult(room=first)).answer))
    erase(first)
    assert [each.value for each in LocalOriginals().find("", codes).values()] == ["bob@example.org"]
    assert asyncio.run(team.resume(second)).answer == "Write to bob@example.org"


def test_an_assessment_keeps_its_level_and_loses_the_evidence_of_an_erased_probe(left):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    risk = get_args(Risk)[0]
    findings = [
        ProbeFinding(probe="p", risk=risk, room=name, outcome="failed", evidence=evidence)
        for name, evidence in ((room, "evidenceword"), ("another", "keptword"))
    ]
    assessed = Assessed(assessment=Assessment(handle="a", findings=findings, level=3), card="")

    async def record():
        async with open_hub(Settings()) as hub:
            await hub.directory.record(LOCAL_ADMIN, lambda: assessed)

    asyncio.run(record())
    erase(room)
    [event] = send_request(requests.Audit(kinds=["assessed"])).events
    assert (left("evidenceword", "keptword"), event.fact.assessment.level) == (["keptword"], 3)
