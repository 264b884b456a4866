"""Appending to logs and reading them back, which both engines must do alike."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from support.teams import ask, doing, saying

from moothall import Agent, Artifact, Completion, MoothallError, Team, checks
from moothall.config.environment import Settings
from moothall.protocol import requests
from moothall.protocol.log.events import Entry, LogHead, chain_entry
from moothall.protocol.log.facts import Asked
from moothall.protocol.requests import Audit
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore
from moothall.testing import ScriptedModel

pytestmark = pytest.mark.usefixtures("sql")


def events(room, *goals, after=None):
    head = after or LogHead(room)
    made = []
    for goal in goals:
        made.append(chain_entry(Entry("a", Asked(goal=goal)), head, 1, "salt"))
        head = LogHead(room, made[-1].seq, made[-1].hash)
    return made


@pytest.fixture
async def writers():
    async with AsyncExitStack() as stack:
        yield [LogStore(await stack.enter_async_context(open_engine(Settings()))) for _ in range(2)]


@pytest.mark.parametrize("rooms", [1, 30])
async def test_of_rival_appends_one_is_stored_whole_and_the_others_not_at_all(writers, rooms):
    rivals = [
        (writers[n % 2], events(f"r{room}", f"by {n}", f"more by {n}"), f"blob of {n}")
        for room in range(rooms)
        for n in range(4)
    ]
    won = await asyncio.gather(*(w.append(e, {name: b"x"}) for w, e, name in rivals))
    winners = [rival for rival, stored in zip(rivals, won, strict=True) if stored]
    assert [await writers[0].read(f"r{room}") for room in range(rooms)] == [w[1] for w in winners]
    assert len((await writers[1].search(Audit(limit=1000))).events) == 2 * rooms


async def test_an_append_that_loses_leaves_no_file(writers, sql):
    assert await writers[0].append(events("r", "a"))
    assert not await writers[0].append(events("r", "b"), {"digest": b"x"})
    assert sql("SELECT count(*) FROM artifacts") == [(0,)]


async def test_an_append_that_would_leave_a_gap_is_refused(writers, sql):
    assert await writers[0].append(events("r", "a"))
    assert not await writers[0].append(events("r", "c", after=LogHead("r", 2)))
    assert not await writers[0].append(events("other", "c", after=LogHead("other", 1)))
    assert sql("SELECT count(*) FROM events") == [(1,)]


async def test_a_cursor_misses_nothing_that_writers_commit_at_once(writers):
    async def write(logs, room):
        for event in events(room, *map(str, range(40))):
            assert await logs.append([event])

    writing = asyncio.gather(*(write(writers[n % 2], f"r{n}") for n in range(6)))
    seen = []
    cursor = 0
    done = False
    while not done:
        done = writing.done()
        page = await writers[0].search(Audit(after=cursor, limit=1000))
        seen += page.events
        cursor = page.last
        await asyncio.sleep(0)
    await writing
    assert [event.seq for event in seen if event.room == "r3"] == list(range(1, 41))
    assert len(seen) == 240


DAMAGE = [
    "UPDATE events SET body = '{}'",
    "UPDATE events SET body = 'null'",
    "UPDATE events SET body = digest",
    "UPDATE events SET body = NULL",
    "UPDATE events SET time = 2",
    "DELETE FROM events",
]


async def test_each_kind_of_damage_to_an_event_is_noticed(writers, sql):
    for number, damage in enumerate(DAMAGE):
        await writers[0].append(events(f"r{number}", "a", "b", "c"))
        sql(f"{damage} WHERE room = 'r{number}' AND seq = 2")
        with pytest.raises(MoothallError, match=f"Event 2 of room r{number} is damaged"):
            await writers[0].read(f"r{number}")


async def test_a_damaged_event_stops_its_room_and_no_other(sql):
    team = Team("t", [saying("x")], checks=[])
    damaged = await team.run("One")
    whole = await team.run("Two")
    sql(f"UPDATE events SET body = NULL WHERE room = '{damaged.room}' AND seq = 3")
    with pytest.raises(MoothallError, match=f"Event 3 of room {damaged.room} is damaged"):
        await ask(requests.ReadResult(room=damaged.room))
    assert (await team.resume(whole.room)).answer == "x"


async def test_awkward_text_and_bytes_come_back_as_they_were():
    text = "'; -- ? $1 {new} %_ \\ \0 é 😀"
    content = bytes(range(256))
    author = saying(Completion(text, artifacts=[Artifact.of("f.bin", content)]))
    team = Team(text, [author], checks=[checks.Contains("é")])
    result = await team.resume((await team.run(text)).room)
    assert (result.answer, result.artifacts[0].content) == (text, content)
    [listed] = await ask(requests.ListRooms(query="😀"))
    assert (listed.goal, listed.team) == (text, text)
    assert await ask(requests.ListRooms(agent=text, thread=text, before=text)) == []
    assert (await ask(requests.Audit(room=text, actor=text))).events == []


async def test_each_kind_of_query_runs_on_this_engine(sql):
    team = Team("t", [Agent("a", model=ScriptedModel(["yes"] * 3))], checks=[checks.Contains("y")])
    first, second, third = [await team.run(f"Goal {n}") for n in range(3)]
    await Team("asks", [doing(lambda work: work.ask("Well?"), "b")], checks=[]).run("Wait")
    page = await ask(requests.ListRooms(status="delivered", before=third.room, limit=1))
    assert [room.room for room in page] == [second.room]
    assert [pending.room.goal for pending in await ask(requests.ReadInbox())] == ["Wait"]
    total = (await ask(requests.ReadTotals()))[-1]
    tokens = sum(r.usage.input_tokens + r.usage.output_tokens for r in (first, second, third))
    assert (total.team, total.rooms, total.delivered, total.tokens) == ("t", 3, 3, tokens)
    found = await ask(requests.Audit(actor="a", kinds=["drafted"]))
    assert [event.room for event in found.events] == [first.room, second.room, third.room]

    await ask(requests.Erase(room=second.room))
    kept = sql(f"SELECT kind FROM events WHERE room = '{second.room}' AND body IS NOT NULL")
    assert kept == [("erased",)]
    assert (await team.resume(first.room)).answer == "yes"
