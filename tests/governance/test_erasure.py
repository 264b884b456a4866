"""Erasing reaches every copy that Moothall made of a room, and nothing else."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from typing import get_args

import pytest
from support.commands import finish, moothall, write
from support.governance import Gate, do, enact, running, stored_bytes
from support.machine import until
from support.teams import ask, saying

from moothall import Agent, Artifact, Completion, MoothallError, Team, checks, evaluate
from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import open_hub
from moothall.hub.privacy import eraser
from moothall.hub.session import Session
from moothall.memory.store import MemoryStore
from moothall.privacy.placeholders import find_codes
from moothall.protocol import labelling, requests
from moothall.protocol.log.oversight import Assessed
from moothall.protocol.log.verify import verify_export
from moothall.protocol.team.trust import Assessment, ProbeFinding, Risk
from moothall.store.local.originals import LocalOriginals
from moothall.store.migrations import SEALED_COLUMNS
from moothall.testing import ScriptedModel, Use

GOAL = "What is the code of the boathouse?"


@pytest.fixture
def left(sql, home):
    """Those of these words that are in a file of the data folder, or in a row of the store."""

    def search(*words):
        columns = [(table, name) for table, names in SEALED_COLUMNS.items() for name in names]
        rows = [row for table, name in columns for row in sql(f"SELECT {name} FROM {table}")]
        stored = stored_bytes(home) + b"".join(bytes(value or b"") for [value] in rows)
        return [word for word in words if word.encode() in stored]

    return search


def erase(room):
    return do(requests.Erase(room=room)).follow_ups


def verifies(room):
    return verify_export("\n".join(do(requests.Export(room=room)))).intact


def remembered():
    return [memory.text for memory in MemoryStore().list_for(None, None)]


def clerk(*replies, **options):
    model = ScriptedModel(replies)
    agent = Agent("clerk", model=model, **options)
    return Team("t", [agent], checks=[checks.Contains("is")]), model


def test_follow_ups_go_with_their_room_and_are_named_but_an_earlier_room_stays(left):
    team = Team("t", [saying("Fine")], checks=[])
    before = team.run_sync("keptword").room
    room = team.run_sync("goalword", after=before, files=[Artifact.of("f", "fileword")]).room
    second = team.run_sync("Thanks", after=room).room
    third = team.run_sync("Again", after=second).room
    said = moothall("erase", room).stdout
    assert [name in said for name in (before, second, third)] == [False, True, True]
    assert erase(room) == (second, third), "asking again tells the same"
    assert left("goalword", "fileword", "keptword") == ["keptword"]
    assert all(map(verifies, (before, room, second, third)))


def test_nothing_is_erased_while_a_follow_up_runs():
    room = Team("t", [saying("Fine")], checks=[]).run_sync("Go").room
    with running(Team("t", {"a": (gate := Gate())}, checks=[]), after=room) as (follow_up, _):
        until(lambda: gate.calls)
        with pytest.raises(MoothallError, match=f"{follow_up} follows up .* Cancel it first"):
            erase(room)
    assert do(requests.ReadResult(room=room)).answer == "Fine"
    assert erase(room) == (follow_up,)


def test_retention_takes_from_a_follow_up_only_what_it_inherited(left, skip_hours):
    enact("retention_days: 2")
    made = Completion("answerword", artifacts=[Artifact.of("made.txt", "madeword")])
    files = [Artifact.of("f.txt", "fileword")]
    first = Team("t", [saying(made)], checks=[]).run_sync("goalword", files=files).room
    skip_hours(25)
    team = Team("t", [author := saying("Fine")], checks=[checks.Contains("Fine")])
    second = team.run_sync("secondword", after=first, files=[Artifact.of("g", "ownword")]).room
    third = team.run_sync("Again", after=second).room
    skip_hours(25)
    assert [room.erased for room in do(requests.ListRooms())] == [False, False, True]
    assert left("goalword", "answerword", "fileword", "madeword", "ownword") == ["ownword"]
    assert verify_export("\n".join(do(requests.Export(room=second)))).receipt.room == second
    team.run_sync("More", after=third)
    assert [said.text for said in author.seen[-1].history][:2] == ["secondword", "Fine"]
    assert [file.content for file in author.seen[-1].artifacts] == [b"ownword"]


def test_a_room_does_not_expire_under_a_follow_up_that_still_needs_it(skip_hours):
    enact("retention_days: 1")
    first = Team("t", [saying("Fine")], checks=[]).run_sync("Go").room
    asking = Team("t", [lambda work: work.ask("Well?")], checks=[], reply_seconds=1e9)
    second = asking.run_sync("More", after=first).room
    skip_hours(25)
    assert not do(requests.ListRooms())[-1].erased
    do(requests.Cancel(room=second))
    assert [room.erased for room in do(requests.ListRooms())] == [False, True]


def test_its_writes_leave_the_teams_state_and_no_older_value_comes_back(left):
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
        work.team_state.set("invoice", number := work.team_state.get("invoice", 0) + 1)
        return str(number)

    team = Team("t", [bill], checks=[])
    for number in "123":
        result = await team.run("Go")
        assert result.answer == number
        await ask(requests.Erase(room=result.room))


async def test_a_counter_that_began_higher_does_too_when_its_oldest_rooms_go_first():
    def bill(work):
        work.team_state.set("invoice", number := work.team_state.get("invoice", 1000) + 1)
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

    first = (team := Team("t", [act], checks=[])).run_sync("Keep").room
    assert team.run_sync("Read").data == ["valueword", None]


def test_what_a_model_read_of_it_in_a_later_room_goes_too(left):
    def using(*uses):
        return clerk(*uses, "It is done", tools=["state"])[0].run_sync("Go").room

    first = using(Use("set_state", key="one", value="valueword", scope="team"))
    using(Use("set_state", key="two", value="keptword", scope="team"))
    reader = using([Use("get_state", key=key, scope="team") for key in ("one", "two")])
    erase(first)
    seen = [
        e.fact.observation.text
        for e in do(requests.ReadEvents(room=reader))
        if e.kind == "observed"
    ]
    assert sorted(seen) == ["[erased]", '{"two": "keptword"}']
    assert (left("valueword"), verifies(reader)) == ([], True)


def test_memories_go_and_so_do_recollections_of_them(left):
    first = clerk("It is codeword", memory=True)[0].run_sync(GOAL).room
    team, model = clerk("It is as I said", memory=True)
    second = team.run_sync(GOAL).room
    assert "codeword" in model.prompts[0]
    erase(first)
    assert (left("codeword"), remembered()) == ([], ["It is as I said"])
    assert (do(requests.ReadResult(room=second)).answer, verifies(second)) == (
        "It is as I said",
        True,
    )


def test_an_outline_is_encrypted_like_a_body_and_survives_a_new_key(sql, left, monkeypatch):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    do(requests.Alert(room=room, seq=1, rule="ruleword", text="alertword"))
    erase(room)
    assert left("ruleword", "alertword") == ["ruleword"]
    assert moothall("rekey", env={"MOOTHALL_NEW_ENCRYPTION_KEY": "new"}).returncode == 0
    monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", "new")
    [alert] = do(requests.Audit(kinds=["alerted"])).events
    assert (left("ruleword"), alert.fact.rule, alert.fact.text) == ([], "ruleword", "[erased]")
    with pytest.raises(MoothallError, match="erased"):
        do(requests.Alert(room=room, seq=2, rule="late", text="alertword"))


def test_peoples_answers_to_its_goal_leave_a_study(left):
    rooms = [Team("t", [saying("x")], checks=[]).run_sync("Go").room for _ in range(3)]
    items = [{"room": rooms[0], "written": "givenword"}, *({"room": room} for room in rooms[1:])]
    plan = {"title": "t", "sides": ["a", "b"], "rubric": ["r"], "items": items}
    study = do(labelling.OpenStudy(key="k", plan=plan)).study
    for item, text in ((1, "writtenword"), (2, "keptword")):
        do(labelling.WriteAnswer(study=study, item=item, text=text))
    for room in rooms[:2]:
        erase(room)
    assert left("givenword", "writtenword", "keptword") == ["keptword"]
    assert do(labelling.ReadExhibit(study=study), "ann").item == 2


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


@asynccontextmanager
async def reading(home):
    """Another connection is in the middle of a read, as a backup is."""
    if url := Settings().postgres_url:
        import asyncpg

        db = await asyncpg.connect(url)
        await db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM events")
        yield
        await db.close()
    else:
        with closing(sqlite3.connect(home / "moothall.db")) as db:
            db.execute("BEGIN")
            db.execute("SELECT count(*) FROM events").fetchall()
            yield


async def test_a_reader_holds_up_only_the_erasure_which_a_later_hub_finishes(
    sql, home, monkeypatch
):
    monkeypatch.setattr(eraser, "READER_WAIT_SECONDS", 0)
    team = Team("t", [saying("Fine")], checks=[])
    room = (await team.run("goalword")).room
    later_hub = open_hub(Settings())
    async with reading(home):
        with pytest.raises(ErasureBlocked):
            await ask(requests.Erase(room=room))
        assert (await team.run("Go")).answer == "Fine"
        hub = await later_hub.__aenter__()
        assert await hub.logs.erasures.unfinished() == [room]
    async with asyncio.timeout(30):
        while await hub.logs.erasures.unfinished():
            await asyncio.sleep(0.05)
    files = [path for path in home.glob("moothall.db*") if not path.name.endswith("-shm")]
    assert not any(b"goalword" in path.read_bytes() for path in files)
    with Session(hub, LOCAL_ADMIN) as session:
        await session.request(requests.Erase(room=room))
    await later_hub.__aexit__(None, None, None)


def test_the_command_waits_for_a_reader_of_this_machines_memories(serve, spawn, home):
    hub = serve()
    room = clerk("It is codeword", memory=True)[0].run_sync(GOAL, **hub.access()).room
    with closing(sqlite3.connect(home / "memory.db")) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM memories").fetchall()
        command = spawn("erase", room, env=hub.env("root", "admin"))
        assert "another process is reading" in command.stderr.readline()
    assert "is erased" in finish(command).stdout
    assert b"codeword" not in stored_bytes(home) + stored_bytes(hub.home)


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
        until(lambda: b"oneword" not in b"".join(map(_read, home.glob("memory.db*"))))
        joined.kill()
        assert http.delete(f"/rooms/{rooms[1]}").status_code == 204
    assert remembered() == ["It is keptword", "It is twoword"]
    hub.join(desk)
    assert (remembered(), b"twoword" in stored_bytes(home)) == (["It is keptword"], False)


def _read(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:  # a write-ahead log comes and goes
        return b""


def test_a_recollection_that_was_on_its_way_is_taken_out_afterwards(left):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    erase(room)

    async def late(work):
        thought = requests.Think(lease=work.line.lease, key="k", text="codeword", recalls=[room])
        await work.line.client.hub.request(thought)
        return "Done"

    Team("t", [late], checks=[]).run_sync("Go")
    assert left("codeword") == ["codeword"]
    do(requests.ListRooms())
    assert left("codeword") == []


def test_the_redaction_map_forgets_its_originals_but_not_those_of_another_room():
    team = Team("t", [lambda work: work.prompt], checks=[], redact=["email"])
    first = team.run_sync("Write to ann@example.org and bob@example.org").room
    second = team.run_sync("Write to bob@example.org").room
    codes = list(find_codes(do(requests.ReadResult(room=first)).answer))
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
    [event] = do(requests.Audit(kinds=["assessed"])).events
    assert (left("evidenceword", "keptword"), event.fact.assessment.level) == (["keptword"], 3)
