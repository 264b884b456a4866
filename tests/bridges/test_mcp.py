"""The official MCP client, against a running hub."""

import sys
from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from moothall.protocol.log.signing import has_valid_signature


@asynccontextmanager
async def connected(hub, over="http", name="ann"):
    """Gives a function that calls a tool. A tool's error comes back as its text."""

    async def call(tool, progress=None, **arguments):
        result = await client.call_tool(tool, arguments, progress_callback=progress)
        return result.content[0].text if result.is_error else result.structured_content

    headers = {"Authorization": f"Bearer {hub.token(name, 'asker')}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
        stdio = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "moothall", "mcp"], env=hub.env(name)
        )
        remote = streamable_http_client(f"{hub.url}/mcp", http_client=http)
        async with mcp.Client(remote if over == "http" else stdio) as client:
            yield call


@pytest.mark.parametrize("over", ["http", "stdio"])
async def test_an_assistant_finds_a_team_follows_it_and_gets_a_checked_answer(hub, over):
    lines = []

    async def note(progress, total, message):
        lines.append(message)

    async with connected(hub, over) as call:
        found = await call("find_agents", query="upper case")
        report = await call("ask", note, goal="hello", team=found["agents"][0]["handle"])
        own = await call("check_draft", goal="Shout", draft="HEY", team="loud")
    assert (report["answer"], report["assurance"]) == ("HELLO", ["rule"])
    assert has_valid_signature(report["receipt"])
    assert "regex: reject." in lines
    assert "unchecked" not in str([report, lines])
    assert (own["status"], own["receipt"]["author"]) == ("delivered", "author")


async def test_an_assistants_own_draft_is_checked_by_others(hub):
    async with connected(hub) as call:
        quiet = await call("check_draft", goal="Shout", draft="hey", team="loud")
        long = await call("check_draft", goal="Talk", draft="word " * 201)
        tests = [{"check": "python_tests", "source": "from solution import n\nassert n == 1"}]
        right, wrong = [
            await call("check_draft", goal="Set n", draft=f"n = {n}", checks=tests) for n in (1, 2)
        ]
        assert "your own draft" in await call("check_draft", goal="Go", draft="A", team="signed")
        assert "is empty" in await call("check_draft", goal="Shout", draft=" ", team="loud")
    assert [each["status"] for each in (quiet, long, wrong)] == ["rejected"] * 3
    assert "200" in long["feedback"]
    assert "assert n == 1" in wrong["feedback"]
    assert right["receipt"]["verdicts"][0]["independence"] == "operator"


async def test_a_room_can_be_followed_replied_to_and_cancelled_by_its_asker_alone(hub):
    async with connected(hub) as call, connected(hub, name="eve") as eve:
        asked = await call("ask", goal="Paint", team="curious")
        assert asked["status"] == "waiting"
        assert "Which colour?" in asked["reason"]
        assert "no room" in await eve("reply", room=asked["room"], text="blue")
        assert "RED DOOR" in (await call("reply", room=asked["room"], text="red"))["answer"]

        slow = await call("ask", goal="600", team="slow", wait=0)
        again = await call("follow", room=slow["room"], after=slow["cursor"], wait=0)
        assert (again["status"], again["progress"]) == ("running", [])
        assert "no room" in await eve("cancel", room=slow["room"])
        assert (await call("cancel", room=slow["room"]))["status"] == "cancelled"
        assert "no agent nobody" in await call("ask", goal="Go", team="nobody")


async def test_text_files_go_both_ways(hub):
    async with connected(hub) as call:
        report = await call("ask", goal="Copy", team="mirror", files={"a.txt": "é"})
        assert "plain relative" in await call("ask", goal="Go", team="mirror", files={"../a": "b"})
    assert report["files"] == {"copy-a.txt": "é"}
