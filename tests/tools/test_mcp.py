"""MCP servers as tools."""

import json
import sys

import pytest
from support import mcp_server
from support.a2a_agent import serving
from support.commands import write
from support.teams import using

from moothall import MoothallError, Team, tools
from moothall.testing import ScriptedModel, Use

STDIO = {"command": sys.executable, "args": [mcp_server.__file__], "env": {"KEY": "${SHOP_KEY}"}}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open sesame")


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_a_servers_tools_give_text_errors_and_files(over):
    uses = Use("stock", item="rye"), Use("stock", item="oat"), Use("key"), Use("photo")
    with serving(lambda _: mcp_server.build().streamable_http_app()) as url:
        remote = {"url": f"{url}/mcp", "headers": {"X-Key": "${env:SHOP_KEY}"}}
        seen, result = using(
            tools.McpServers({"shop": STDIO if over == "stdio" else remote}), *uses
        )
    assert [each.failed for each in seen] == [False, True, False, False]
    assert (seen[0].text, "no oat" in seen[1].text, seen[2].text) == ("12", True, "open sesame")
    assert result.artifacts[0].content == b"picture"


def test_a_server_that_dies_is_started_again():
    seen, _ = using(tools.McpServers({"shop": STDIO}), Use("crash"), Use("stock", item="rye"))
    assert (seen[0].failed, seen[1].text) == (True, "12")


def test_a_team_file_takes_an_editors_block_and_only_offers_what_it_names():
    servers = {
        "shop": STDIO | {"autoApprove": [], "transport": "stdio", "cwd": "~", "env": {"A": True}},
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
