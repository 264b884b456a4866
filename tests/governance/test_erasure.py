"""Erasing a room and its follow-ups, by request or when the retention period has run out."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
from support.commands import finish, moothall
from support.erasure import GOAL, clerk, erase, verifies, word_finder
from support.governance import BlockingAgent, enact, running, send_request, stored_bytes
from support.machine import until
from support.teams import ask, saying

from moothall import Artifact, Completion, MoothallError, Team, checks
from moothall.config.environment import Settings
from moothall.errors import ErasureBlocked
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import open_hub
from moothall.hub.privacy import eraser
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export


@pytest.fixture
def left(sql, home):
    return word_finder(sql, home)


@pytest.fixture
def team():
    inner = Team("inner", [saying("answerword")], checks=[])
    return Team("t", [inner], checks=[checks.Contains("answer")])


@pytest.fixture
def erased(team):
    """A room with a file and a child room, which Ann has erased."""
    room = team.run_sync("goalword", files=[Artifact.of("f.txt", "fileword " * 2000)]).room
    send_request(requests.Erase(room=room), "ann")
    return room


def words_in(home, *words):
    stored = stored_bytes(home)
    return [word for word in words if word.encode() in stored]


def test_erasing_removes_the_rooms_content_and_no_other_rooms(team, home):
    room = team.run_sync("goalword", files=[Artifact.of("f.txt", "fileword " * 2000)]).room
    kept = Team("t", [saying("keptword")], checks=[]).run_sync("Go").room
    erase(room)
    erase(room)  # a second time changes nothing
    assert words_in(home, "goalword", "fileword", "answerword", "keptword") == ["keptword"]
    assert send_request(requests.ReadResult(room=kept)).answer == "keptword"


def test_an_erased_rooms_chain_still_verifies(erased):
    export = verify_export("\n".join(send_request(requests.Export(room=erased))))
    assert export.intact
    assert export.withheld == export.events - 1


def test_an_erased_room_keeps_its_status_its_verdicts_and_who_erased_it(erased):
    result = send_request(requests.ReadResult(room=erased))
    assert (result.status, result.answer, result.drafts) == ("delivered", None, [])
    account = send_request(requests.ReadAccount(room=erased))
    assert [verdict.outcome for verdict in account.verdicts] == ["pass"]
    assert account.deeds[-1].by == "ann"
    assert "erased" in moothall("show", erased).stdout


def test_an_erased_room_cannot_be_resumed_or_followed_up(team, erased):
    with pytest.raises(MoothallError, match="erased"):
        asyncio.run(team.resume(erased))
    with pytest.raises(MoothallError, match="erased"):
        team.run_sync("More", after=erased)


def test_an_asker_may_not_erase(team):
    room = team.run_sync("Go").room
    with pytest.raises(MoothallError, match="role asker may not"):
        send_request(requests.Erase(room=room), "local", "asker")


def test_a_running_room_is_not_erased():
    gate = BlockingAgent()
    with running(Team("t", {"a": gate}, checks=[])) as (room, _):
        until(lambda: gate.calls)
        with pytest.raises(MoothallError, match="Cancel it first"):
            send_request(requests.Erase(room=room))


def test_rooms_expire_once_they_have_ended_long_enough_ago(home, skip_hours):
    enact("retention_days: 2")
    team = Team("t", [lambda work: work.prompt], checks=[])
    team.run_sync("oldword")
    Team("t", [lambda work: work.ask("Well?")], checks=[]).run_sync("waitingword")
    skip_hours(25)
    team.run_sync("newword")
    skip_hours(25)
    assert [room.erased for room in send_request(requests.ListRooms())] == [False, False, True]
    assert words_in(home, "oldword", "waitingword", "newword") == ["waitingword", "newword"]


def test_erasing_takes_a_rooms_follow_ups_but_not_the_room_that_it_follows(left):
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
    gate = BlockingAgent()
    with running(Team("t", {"a": gate}, checks=[]), after=room) as (follow_up, _):
        until(lambda: gate.calls)
        with pytest.raises(MoothallError, match=f"{follow_up} follows up .* Cancel it first"):
            erase(room)
    assert send_request(requests.ReadResult(room=room)).answer == "Fine"
    assert erase(room) == (follow_up,)


def test_retention_takes_from_a_follow_up_only_what_it_inherited(left, skip_hours):
    enact("retention_days: 2")
    made = Completion("answerword", artifacts=[Artifact.of("made.txt", "madeword")])
    files = [Artifact.of("f.txt", "fileword")]
    first = Team("t", [saying(made)], checks=[]).run_sync("goalword", files=files).room
    skip_hours(25)
    author = saying("Fine")
    team = Team("t", [author], checks=[checks.Contains("Fine")])
    second = team.run_sync("secondword", after=first, files=[Artifact.of("g", "ownword")]).room
    third = team.run_sync("Again", after=second).room
    skip_hours(25)
    assert [room.erased for room in send_request(requests.ListRooms())] == [False, False, True]
    assert left("goalword", "answerword", "fileword", "madeword", "ownword") == ["ownword"]
    assert (
        verify_export("\n".join(send_request(requests.Export(room=second)))).receipt.room == second
    )
    team.run_sync("More", after=third)
    assert [said.text for said in author.seen[-1].history][:2] == ["secondword", "Fine"]
    assert [file.content for file in author.seen[-1].artifacts] == [b"ownword"]


def test_retention_reaches_the_conversation_that_a_nested_team_was_given(left, skip_hours):
    enact("retention_days: 2")
    first = Team("t", [saying("answerword")], checks=[]).run_sync("goalword").room
    skip_hours(25)
    author = saying("Fine")
    Team("t", [Team("inner", [author], checks=[])], checks=[]).run_sync("ownword", after=first)
    assert author.seen[0].history[0].text == "goalword"
    skip_hours(25)
    send_request(requests.ListRooms())
    assert left("goalword", "answerword", "ownword") == ["ownword"]


def test_a_room_does_not_expire_under_a_follow_up_that_still_needs_it(skip_hours):
    enact("retention_days: 1")
    first = Team("t", [saying("Fine")], checks=[]).run_sync("Go").room
    asking = Team("t", [lambda work: work.ask("Well?")], checks=[], reply_seconds=1e9)
    second = asking.run_sync("More", after=first).room
    skip_hours(25)
    assert not send_request(requests.ListRooms())[-1].erased
    send_request(requests.Cancel(room=second))
    assert [room.erased for room in send_request(requests.ListRooms())] == [False, True]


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
