"""Reading a room's log, with its child rooms and its uses of tools."""

import sqlite3
from contextlib import closing

import pytest
from support.teams import saying

from moothall import Agent, Team, checks
from moothall.client.room_log import RoomLog, read_tool_uses
from moothall.errors import StoreDamaged
from moothall.protocol import requests
from moothall.teams.run.connect import connect
from moothall.testing import ScriptedModel, Use


def look(what: str) -> str:
    return f"found {what}"


def looking_for(what, reply):
    """Return a team of one agent, which uses a tool once and then replies."""
    agent = Agent("a", model=ScriptedModel([Use("look", what=what), reply]), tools=[look])
    return Team(what, [agent], checks=[])


async def test_a_gap_in_a_long_log_is_found(home):
    async def counter(work):
        for number in range(510):
            await work.state.set("n", number)
        return "Done"

    room = (await Team("t", [counter], checks=[]).run("Go")).room
    async with connect() as client:
        assert len((await RoomLog.read(client.hub, room)).events) > 510
    with closing(sqlite3.connect(home / "moothall.db")) as db, db:
        db.execute("DELETE FROM events WHERE room = ? AND seq = 500", (room,))
    async with connect() as client:
        with pytest.raises(StoreDamaged):
            await RoomLog.read(client.hub, room)


async def test_an_unknown_or_erased_room_is_not_found():
    room = (await Team("t", [saying("x")], checks=[]).run("Go")).room
    async with connect() as client:
        await client.hub.request(requests.Erase(room=room))
        assert await RoomLog.find(client.hub, room) is None
        assert await RoomLog.find(client.hub, "nowhere") is None


async def test_tool_uses_come_from_authors_child_rooms_and_not_from_validators():
    validator = looking_for("faults", '{"outcome": "pass"}')
    team = Team("t", [looking_for("facts", "Done")], checks=[checks.Agent(validator)])
    result = await team.run("Go")
    assert (result.answer, len(result.children)) == ("Done", 2)
    async with connect() as client:
        uses = await read_tool_uses(client.hub, result.room)
    assert [use.observation.text for use in uses] == ["found facts"]
