"""An owner who is out of storage is told the remedy, whichever way they ask."""

import pytest
from support import agents
from support.threaded_hub import threaded_hubs

from moothall import Team
from moothall.errors import Refusal

GOAL = "x" * 20_000
MESSAGE = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": GOAL}]}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@pytest.fixture
def hub(spawn, home):
    with threaded_hubs(spawn, home.with_name("hub")) as start_hub:
        yield start_hub(storage_mb=0.01, checks=[])


def test_every_entry_names_the_limit_and_the_remedy(hub):
    hub.join(f"{agents.__file__}:shouter")
    chat = {"model": "shouter", "messages": [{"role": "user", "content": GOAL}]}
    tool = rpc("tools/call", name="ask", arguments={"goal": GOAL, "team": "shouter"})
    headers = {"A2A-Version": "1.0", "Accept": "application/json, text/event-stream"}
    for path, body, status in [
        ("/api/v1/rooms", {"team": "shouter", "goal": GOAL}, 413),
        ("/v1/chat/completions", chat, 413),
        ("/v1/chat/completions", {**chat, "stream": True}, 413),
        ("/a2a/shouter/", rpc("SendMessage", message=MESSAGE), 413),
        ("/a2a/shouter/", rpc("SendStreamingMessage", message=MESSAGE), 413),
        ("/a2a/shouter/message:send", {"message": MESSAGE}, 413),
        ("/mcp", tool, 200),  # a tool's error is its result
    ]:
        response = hub.http().post(hub.url + path, json=body, headers=headers)
        assert response.status_code == status, (path, response.text)
        assert "storage_mb=0.01" in response.text, path
        assert "moothall erase" in response.text, path
    with pytest.raises(Refusal, match=r"storage_mb=0\.01.*moothall erase"):
        Team("t", [{"hub": "shouter"}], checks=[]).run_sync(GOAL, **hub.access())
    assert hub.http().get("/rooms").json()["rooms"] == []
