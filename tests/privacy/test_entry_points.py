"""Redaction holds whichever way text comes in, and the asker gets the originals back."""

import asyncio
import base64
import json
import os
import re
import uuid

import httpx2
import openai
import pytest
from support.commands import Processes, moothall, moothall_json, write
from support.governance import BlockingAgent, running, send_request, stored_bytes
from support.hub import RunningHub
from support.machine import until

from moothall import Artifact, Assign, Conclude, MoothallError, Task, Team, checks
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked, Given

EMAIL = "ann.lee@example.org"
STAFF = "E-204817"
APP = """
from moothall import Artifact, Completion

def clerk(work):
    print(work.prompt, work.data, work.inputs, work.history, file=open("seen.txt", "a"))
    said = work.ask(f"Really {work.prompt}?") if "Ask" in work.prompt else work.prompt
    files = [Artifact.of("copy.txt", file.content) for file in work.artifacts]
    return Completion(said, artifacts=files)

def has_no_placeholder(draft):
    return "_" not in draft.text
"""
FINDER = f"def finder(work):\n    return 'It is {EMAIL}'\n"
TEAM = r"""
name: desk
redact: [email, {staff: 'E-\d{6}'}]
agents:
  clerk: {python: app.py:clerk}
checks: [python: app.py:has_no_placeholder]
"""


@pytest.fixture(scope="module")
def shared_hub(tmp_path_factory):
    """A hub that serves the team, and the file in which its agent notes all that it sees."""
    folder = tmp_path_factory.mktemp("desk")
    with pytest.MonkeyPatch.context() as patch, Processes() as processes:
        patch.chdir(folder)
        for name in set(os.environ) - {"MOOTHALL_CACHE"}:  # `home` has not yet done this
            if name.startswith(("MOOTHALL_", "OPENAI_", "ANTHROPIC_", "OTEL_")):
                patch.delenv(name)
        patch.setenv("MOOTHALL_HOME", str(folder / "owner"))
        patch.setenv("MOOTHALL_REDACTION_KEY_FILE", str(folder / "keys" / "redaction.key"))
        patch.setenv("MOOTHALL_EMBEDDINGS", "none")
        write("app.py", APP)
        write("seen.txt", "")
        hub = RunningHub(processes, folder / "hub", ("--check", "none"))
        hub.join(write("desk.yaml", TEAM))
        patch.undo()
        yield hub, folder / "seen.txt"


@pytest.fixture
def hub(shared_hub):
    """After each test, no original may have reached the agent or the hub's store."""
    hub, seen = shared_hub
    yield hub
    places = seen.read_bytes() + stored_bytes(hub.home)
    assert [each for each in (EMAIL, STAFF, r"E-\d") if each.encode() in places] == []


def ask(hub, goal, name="ann", **more):
    with hub.http(name) as http:
        return http.post("/rooms?wait=30", json={"team": "desk", "goal": goal, **more})


def test_files_questions_and_replies_over_http_are_redacted_and_restored(hub):
    table = {"name": "to.csv", "base64": base64.b64encode(f"to\n{EMAIL}\n".encode()).decode()}
    asked = ask(hub, f"Ask {STAFF}", files=[table], data={"to": EMAIL}).json()
    assert asked["questions"][0]["text"] == f"Really Ask {STAFF}?"
    room = f"/rooms/{asked['room']}"
    with hub.http() as http:
        assert http.get("/inbox").json()[0]["question"]["text"] == f"Really Ask {STAFF}?"
        result = http.post(f"{room}/reply?wait=30", json={"text": f"No, {EMAIL}"}).json()
        copy = http.get(f"{room}/artifacts/{result['artifacts'][0]['digest']}")
    assert (result["answer"], copy.text) == (f"No, {EMAIL}", f"to\n{EMAIL}\n")
    assert result["unseen"] == []  # the team's check had the originals
    with hub.http("audrey", "auditor") as http:
        assert re.fullmatch("No, EMAIL_[A-Z]+", http.get(room).json()["answer"])


def test_each_bridge_and_the_command_restore_the_answer(hub):
    text, token = f"{EMAIL} {STAFF}", hub.token("ann", "asker")
    with openai.OpenAI(base_url=f"{hub.url}/v1", api_key=token) as client:
        messages = [{"role": role, "content": text} for role in ("system", "assistant", "user")]
        reply = client.chat.completions.create(model="desk", messages=messages)
    assert reply.choices[0].message.content == text

    def call(path, method, params, **headers):
        headers |= {"Authorization": f"Bearer {token}"}
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return httpx2.post(hub.url + path, json=body, headers=headers, timeout=60).text

    arguments = {"name": "ask", "arguments": {"goal": text, "team": "desk"}}
    accept = {"Accept": "application/json, text/event-stream"}
    assert f'"answer":"{text}"' in call("/mcp", "tools/call", arguments, **accept)

    message = {"messageId": str(uuid.uuid4()), "contextId": EMAIL, "role": "ROLE_USER"}
    params = {"message": message | {"parts": [{"text": text}]}}
    sent = call("/a2a/desk", "SendMessage", params, **{"A2A-Version": "1.0"})
    task = json.loads(sent)["result"]["task"]
    said = (task["artifacts"][0]["parts"][0]["text"], task["history"][0]["parts"][0]["text"])
    assert (*said, task["contextId"]) == (text, text, EMAIL)

    assert moothall("run", "desk", text, env=hub.env("ann", "asker")).stdout == f"{text}\n"


def test_a_placeholder_gives_its_original_to_nobody_but_the_asker_and_the_teams_owner(hub):
    result = ask(hub, EMAIL).json()
    placeholder = result["drafts"][0]["text"]
    theirs = ask(hub, placeholder, "eve").json()
    assert EMAIL not in str(theirs)

    def originals(name, role, room):
        with hub.link(name, role) as raw:
            return EMAIL in str(raw.ask("read_originals", room=room, codes=[placeholder[-10:]]))

    ours = result["room"]
    readers = [("ann", "asker"), ("bob", "agent"), ("eve", "asker"), ("root", "admin")]
    assert [originals(*reader, ours) for reader in readers] == [True, True, False, False]
    assert not originals("bob", "agent", theirs["room"])


def test_a_picture_is_refused(hub):
    picture = {"name": "scan.png", "base64": base64.b64encode(b"\x89PNG").decode()}
    assert "cannot be redacted" in ask(hub, EMAIL, files=[picture]).text


def test_nothing_is_kept_of_a_goal_that_is_refused(sql):
    charter = Team("t", [print], checks=[], redact=["email"]).loaded.compile(None).charter
    lost = Given(name="a", artifact=Artifact.of("a", "never sent"))
    with pytest.raises(MoothallError, match="must be sent along"):
        send_request(
            requests.Open(key="k", charter=charter, asked=Asked(goal=EMAIL), inputs=(lost,))
        )
    assert sql("SELECT * FROM originals WHERE length(original) > 0") == []


def test_another_owners_agent_is_redacted_too(serve):
    hub = serve()
    hub.join(f"{write('far.py', FINDER)}:finder")
    team = "redact: email\nagents: {a: {hub: finder}}\nchecks: [contains: '@example.org']\n"
    result = moothall_json("run", write("t.yaml", team), "Who?", env=hub.env("ann", "asker"))
    assert (result["answer"], result["unseen"]) == (f"It is {EMAIL}", [])
    assert EMAIL.encode() not in stored_bytes(hub.home)


def test_a_hub_elsewhere_is_not_told_an_askers_patterns_and_refuses_what_needs_them(serve):
    write("app.py", APP)
    hub = serve()
    env = hub.env("ann", "asker")
    room = moothall_json("run", write("desk.yaml", TEAM), "Ask", env=env)["room"]
    with hub.http() as http:
        refused = http.post(f"/rooms/{room}/reply", json={"text": STAFF})
    assert "patterns of its own" in refused.text
    assert moothall("guide", room, f"Mind {STAFF}", env=env).returncode == 0
    assert moothall("reply", room, STAFF, env=env).stdout == f"{STAFF}\n"
    assert STAFF.encode() not in stored_bytes(hub.home)


@pytest.mark.parametrize("by", ["command", "admin"])
def test_guidance_and_alerts_are_redacted(by, home, sql):
    gate = BlockingAgent(lambda work: work.instruction or "not yet")
    redact = ["email", {"staff": r"E-\d{6}"}]
    team = Team("t", {"a": gate}, checks=[checks.Contains(EMAIL)], redact=redact)
    with running(team) as (room, result):
        until(lambda: gate.calls)
        if by == "command":
            moothall("guide", room, f"Write to {EMAIL}, {STAFF}")
        else:
            send_request(requests.Guide(room=room, text=f"Write to {EMAIL}, {STAFF}"), by="root")
        send_request(
            requests.Alert(room=room, seq=1, rule="mine", text=f"It names {EMAIL}"), by="root"
        )
        gate.open.set()
        assert f"{EMAIL}, {STAFF}" in result().answer
    seen = str([sql("SELECT body FROM events"), [work.instruction for work in gate.calls]])
    assert "STAFF_" in seen
    assert [
        each for each in (EMAIL, STAFF) if each in seen or each.encode() in stored_bytes(home)
    ] == []

    send_request(requests.Erase(room=room))
    assert sql("SELECT * FROM originals WHERE length(original) > 0") == []


def test_a_tasks_own_check_is_redacted_and_still_holds(home):
    def lead(work):
        if work.tasks:
            return Conclude(next(iter(work.tasks.values())).answer)
        return Assign({"helper": Task(f"Say {EMAIL}", checks=checks.Regex(f"{EMAIL}$"))})

    def helper(work):
        return work.prompt if work.attempt > 1 else "nothing"

    team = Team("t", [lead, helper], flow="centralized", checks=[], redact=["email"])
    assert team.run_sync("Go").answer == f"Say {EMAIL}"
    assert EMAIL.encode() not in stored_bytes(home)


def test_a_secret_that_one_process_found_is_hidden_by_the_next(home):
    team = Team("t", [lambda work: work.ask("Again?")], checks=[], redact=["secret"])
    room = team.run_sync("My password is hunter22").room
    assert asyncio.run(team.resume(room, reply="hunter22")).answer == "hunter22"
    assert b"hunter22" not in stored_bytes(home)
