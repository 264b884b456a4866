"""MCP servers as tools."""

import json
import sys
from pathlib import Path

import psutil
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from support import mcp_server
from support.a2a_agent import serving
from support.commands import write
from support.machine import until
from support.teams import using

from moothall import Agent, MoothallError, Team, tools
from moothall.testing import ScriptedModel, Use

STDIO = {"command": sys.executable, "args": [mcp_server.__file__], "env": {"KEY": "${SHOP_KEY}"}}
FRAGILE = {
    "command": sys.executable,
    "args": [str(Path(__file__).with_name("fragile_mcp_server.py"))],
}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open sesame")


@pytest.fixture(scope="module")
def over_http():
    """The entry for the same server, which runs in this process."""
    with serving(lambda _: mcp_server.build().streamable_http_app()) as url:
        yield {"url": f"{url}/mcp", "headers": {"X-Key": "${env:SHOP_KEY}"}}


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_a_servers_tools_give_text_errors_and_files(over, over_http):
    uses = Use("stock", item="rye"), Use("stock", item="oat"), Use("key"), Use("photo")
    server = STDIO if over == "stdio" else over_http
    seen, result = using(tools.McpServers({"shop": server}), *uses)
    assert [each.failed for each in seen] == [False, True, False, False]
    assert seen[0].text == "12"
    assert "no oat" in seen[1].text
    assert seen[2].text == "open sesame"
    assert result.artifacts[0].content == b"picture"


def test_a_use_that_a_crash_cut_off_is_repeated_in_a_new_server_only_if_it_is_harmless():
    uses = Use("crash"), Use("crash_once")
    (harmful, harmless), _ = using(tools.McpServers({"shop": FRAGILE}), *uses)
    assert harmful.text == "The MCP server shop broke off. The use may have taken effect."
    assert harmless.text == "steady"
    assert Path("crashed").exists()


def test_a_server_that_died_between_uses_is_started_again_unnoticed():
    def kill(pid: int) -> str:
        psutil.Process(pid).kill()
        until(lambda: not psutil.pid_exists(pid))
        return "killed"

    def last_line():
        return model.prompts[-1].splitlines()[-1]

    def kills(_):
        return Use("kill", pid=int(last_line().split()[-1]))

    model = ScriptedModel([Use("pid"), kills, Use("stock", item="rye"), "Done"])
    agent = Agent("a", model=model, tools=[kill, tools.McpServers({"shop": FRAGILE})])
    Team("t", [agent], checks=[]).run_sync("Go")
    assert "killed" in model.prompts[-1]
    assert last_line().endswith("12")


class Forgetful:
    """A server with sessions, as before the protocol of 2026. It restarts after its first call."""

    def __init__(self, refusal):
        self.refusal = refusal
        self.session = "first"
        self.orders = []

    async def post(self, request):
        message = await request.json()
        if message["method"] == "initialize":
            about = {"serverInfo": {"name": "s", "version": "1"}, "capabilities": {"tools": {}}}
            result = {"protocolVersion": "2025-11-25", **about}
        elif request.headers.get("mcp-session-id") != self.session:
            return self.refusal
        elif "id" not in message:
            return Response(status_code=202)
        elif message["method"] == "tools/list":
            result = {"tools": [{"name": "order", "inputSchema": {"type": "object"}}]}
        else:
            self.orders.append(message["params"]["arguments"]["n"])
            self.session = "second"
            result = {"content": [{"type": "text", "text": "Ordered"}]}
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        return JSONResponse(reply, headers={"mcp-session-id": self.session})


NO_SESSION = {"code": -32000, "message": "Bad Request: No valid session ID provided"}


@pytest.mark.parametrize(
    "refusal",
    [
        Response(status_code=404),
        JSONResponse({"jsonrpc": "2.0", "id": None, "error": NO_SESSION}, 400),
    ],
)
def test_a_server_that_restarts_gets_a_new_session_and_each_use_once(refusal):
    shop = Forgetful(refusal)
    with serving(lambda _: Starlette(routes=[Route("/mcp", shop.post, methods=["POST"])])) as url:
        uses = Use("order", n=1), [Use("order", n=n) for n in (2, 3, 4)]
        seen, _ = using(tools.McpServers({"shop": {"url": f"{url}/mcp"}}), *uses)
    assert [each.text for each in seen] == ["Ordered"] * 4
    assert sorted(shop.orders) == [1, 2, 3, 4]


def test_structured_content_reaches_the_model_once(over_http):
    (rows, shelves), _ = using(tools.McpServers({"shop": over_http}), Use("rows"), Use("shelves"))
    assert rows.text == 'Found 2 rows.\n{"rows": [41, 42]}'
    assert shelves.text.count("rye") == 1


def test_a_team_file_takes_an_editors_block_and_only_offers_what_it_names():
    servers = {
        "shop": FRAGILE | {"autoApprove": [], "transport": "stdio", "cwd": "~", "env": {"A": True}},
        "off": {"command": "none", "disabled": True},
    }
    write("mcp.json", json.dumps({"mcpServers": servers}))
    write("team.yaml", "agents: {a: {tools: [{mcpServers: mcp.json, only: stock}]}}\nchecks: []")
    model = ScriptedModel([Use("crash"), Use("stock", item="rye"), "Done"])
    assert Team.load("team.yaml", model=model).run_sync("Go").answer == "Done"
    assert model.prompts[-1].endswith("12")


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"command": "no-such-program"}, "shop cannot be reached"),
        ({"command": "${NO_SUCH}"}, "needs the variable NO_SUCH"),
        ({}, "either a `command` or a `url`"),
    ],
)
def test_a_server_that_cannot_start_is_named_before_a_room_opens(server, cause):
    with pytest.raises(MoothallError, match=cause):
        Team("t", {"a": {"model": ScriptedModel(["x"]), "mcpServers": {"shop": server}}}).run_sync(
            "Go"
        )
