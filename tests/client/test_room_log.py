"""Reading a room's log, with its child rooms and its uses of tools."""

from support.teams import events_of, saying

from moothall import Agent, Team, checks
from moothall.client import room_log
from moothall.client.room_log import RoomLog, read_tool_uses
from moothall.protocol import requests
from moothall.teams.run.connect import connect
from moothall.testing import ScriptedModel, Use


def look(what: str) -> str:
    return f"found {what}"


def looking_for(what, reply):
    """Return a team of one agent, which uses a tool once and then replies."""
    agent = Agent("a", model=ScriptedModel([Use("look", what=what), reply]), tools=[look])
    return Team(what, [agent], checks=[])


async def test_a_long_log_is_read_in_pages(monkeypatch):
    room = (await Team("t", [saying("x")], checks=[]).run("Go")).room
    monkeypatch.setattr(room_log, "_PAGE_SIZE", 2)
    async with connect() as client:
        assert (await RoomLog.read(client.hub, room)).events == await events_of(room)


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
