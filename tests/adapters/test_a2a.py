"""Remote A2A agents as members."""

import socket
from itertools import product

import pytest
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route
from support.a2a_agent import Parrot, card_for, remote
from support.commands import moothall
from support.teams import doing

from moothall import Artifact, MoothallError, Team, checks
from moothall.adapters.a2a.runner import parse_card


def run(url, goal, entry=None, **options):
    team = Team("t", {"far": {"a2a": url, **(entry or {})}}, checks=[checks.Regex("[A-Z]")])
    return team.run_sync(goal, **options)


@pytest.fixture(scope="module", params=product(["JSONRPC", "HTTP+JSON"], ["1.0", "0.3"]), ids=str)
def parrot_url(request):
    with remote(None, *request.param) as url:
        yield url


def test_files_go_to_a_remote_agent_and_come_back(parrot_url):
    result = run(parrot_url, "copy", files=[Artifact.of("a.bin", b"\0\1\xff")])
    assert result.answer.endswith("COPY")
    assert result.artifacts[0].content == b"\0\1\xff"


def test_a_remote_agent_may_answer_with_a_message_and_no_task(parrot_url):
    assert run(parrot_url, "chat").answer == "Hi"


def test_a_remote_agents_question_goes_to_the_asker(parrot_url):
    result = run(parrot_url, "ask", on_question=lambda question: f"red {question.text}")
    assert result.answer == "RED WHICH?"


def test_a_remote_agent_that_is_too_slow_is_cancelled():
    parrot = Parrot()
    with remote(parrot) as url:
        assert "no answer within 4 seconds" in run(url, "hang", {"seconds": 4}).reason
        assert parrot.cancelled.wait(10)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "ended as failed. Out of seed."),
        (PlainTextResponse("<html>"), "127.0.0.1"),
        (PlainTextResponse("", 503), "503"),
        (JSONResponse({"jsonrpc": "2.0", "id": 1, "result": {"task": 5}}), "127.0.0.1"),
        ("down", "gave no agent card"),
    ],
)
def test_a_remote_agent_that_fails_loses_its_task_and_the_room_goes_on(reply, cause):
    routes = [Route("/", reply, methods=["POST"])] if callable(reply) else []
    with remote(routes=routes) as url, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}" if reply == "down" else url
        steps = {
            "try": {"agent": "far", "on_pass": "done", "on_error": "mend"},
            "mend": {"agent": "near", "on_pass": "done"},
        }
        members = {"far": {"a2a": url}, "near": doing(lambda work: work.feedback, "near")}
        assert cause in Team("t", members, steps=steps, checks=[]).run_sync("fail").answer


def test_join_registers_a_remote_agent_under_its_own_card(serve):
    hub = serve("--check", "regex=[A-Z]")
    with remote() as url:
        hub.join(url)
        assert moothall("run", "parrot", "hey", env=hub.env("ann", "asker")).stdout == "HEY\n"
    card = hub.http().get("/agents?q=repeats").json()["agents"][0]
    assert card["name"] == "Parrot"
    assert card["skills"] == ["Shouting"]
    assert card["examples"] == ["hey"]


@pytest.mark.parametrize(
    ("version", "change", "field"),
    [
        ("1.0", {"name": " "}, "`name`"),
        ("1.0", {"skills": 5}, "skills"),
        ("1.0", {"supportedInterfaces": []}, "`supportedInterfaces`"),
        ("0.3", {"url": ""}, "`url`"),
        ("0.3", {"preferredTransport": "GRPC"}, "`preferredTransport`"),
        ("0.3", {"protocolVersion": "0.1"}, "`protocolVersion`"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused_with_its_field(version, change, field):
    with pytest.raises(MoothallError, match=field):
        parse_card(card_for("http://127.0.0.1", "JSONRPC", version) | change, "it")


@pytest.mark.parametrize("card", [None, [], "text", 5, {"name": "a", "url": 5, "security": 5}])
def test_json_that_is_no_card_is_refused(card):
    with pytest.raises(MoothallError, match="agent card"):
        parse_card(card, "it")
