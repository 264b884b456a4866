import base64
import json
import socket

import pytest
from genai_prices import Usage, calc_price
from support.hosted import SOON, WIRES, team
from support.provider import Answer
from support.teams import saying

from moothall import Agent, Artifact, MoothallError, Team, checks


@pytest.mark.parametrize("name", WIRES)
def test_each_wire_format_carries_images_settings_tokens_and_dollars(name, provider, keys):
    provider.will("A dot.")
    picture = Artifact.of("dot.png", b"\x89PNG dot")
    settings = {"max_tokens": 3000, "thinking": "low", "cache": True}
    result = team({"name": name, "settings": settings}).run_sync("What is it?", files=[picture])
    assert result.answer == "A dot."
    assert (result.usage.input_tokens, result.usage.output_tokens) == (100, 20)
    listed = calc_price(Usage(input_tokens=100, output_tokens=20), name.partition(":")[2])
    assert result.usage.usd == pytest.approx(float(listed.total_price)) != 0

    [request] = provider.requests
    sent = json.dumps(request.body)
    assert request.path == WIRES[name]
    assert "sk-secret" in str(request.headers)
    assert base64.b64encode(picture.content).decode() in sent
    assert 'tokens": 3000' in sent
    assert ("cache_control" in sent and "thinking" in sent) if "claude" in name else '"low"' in sent


@pytest.mark.parametrize("name", WIRES)
def test_each_wire_format_serves_a_judge(name, provider, keys):
    provider.will('{"reason": "Fine.", "outcome": "pass"}')
    assert Team("t", [saying("x")], model=name).run_sync("Go").assurance == ["judged"]
    assert "json_schema" in json.dumps(provider.requests[0].body)


@pytest.mark.parametrize("name", WIRES)
async def test_a_wrong_key_is_named_once_and_the_room_can_be_resumed(name, provider, keys):
    provider.will(Answer("Incorrect key sk-secret", status=401), "Hello")
    failed = await team(name).run("Go")
    assert (failed.status, len(provider.requests)) == ("failed", 1)
    assert "_API_KEY" in failed.reason
    assert "sk-secret" not in failed.model_dump_json()
    assert (await team(name).resume(failed.room)).answer == "Hello"


@pytest.mark.parametrize("name", ["openai:gpt-6-luna", "anthropic:claude-haiku-4-5"])
def test_a_missing_key_is_named_before_a_room_opens(name):
    with pytest.raises(MoothallError, match=f"{name.partition(':')[0].upper()}_API_KEY"):
        team(name).run_sync("Go")


def test_a_providers_key_is_not_sent_to_another_address(provider, keys, monkeypatch):
    provider.will("x")
    team(provider.model(name="llama3:8b")).run_sync("Go")
    monkeypatch.setenv("MY_KEY", "mine")
    team(provider.model(api_key_env="MY_KEY")).run_sync("Go")
    assert [r.headers["authorization"] for r in provider.requests] == ["Bearer none", "Bearer mine"]
    assert provider.requests[0].body["model"] == "llama3:8b"


def test_an_unreachable_provider_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        result = team({"name": "m", "base_url": f"http://{host}/v1"}).run_sync("Go")
    assert f"Cannot reach m at {host}" in result.reason


def test_retry_after_is_obeyed(provider):
    provider.will(Answer(status=429, headers={"retry-after": "1"}), "x")
    assert team(provider.model()).run_sync("Go").answer == "x"
    assert provider.requests[1].time - provider.requests[0].time >= 1


def test_retries_and_waits_are_bounded(provider):
    provider.will(Answer(status=503, headers=SOON))
    assert "HTTP 503" in team(provider.model()).run_sync("Go").reason
    assert len(provider.requests) == 9
    provider.will(Answer(hang=True))
    hasty = provider.model(settings={"timeout": 0.1, "max_retries": 0})
    assert "timed out" in team(hasty).run_sync("Go").reason


def test_a_validators_outage_is_inconclusive(provider):
    provider.will(Answer(status=503, headers=SOON))
    author = saying("x")
    result = Team("t", [author], model=provider.model()).run_sync("Go")
    assert (result.status, len(author.seen)) == ("inconclusive", 1)


@pytest.mark.parametrize(
    ("answer", "says"), [(Answer(" "), "empty"), (Answer("def f", cut_off=True), "max_tokens")]
)
def test_an_empty_or_cut_off_reply_is_counted_and_never_posted(provider, answer, says):
    provider.will(answer)
    result = team(provider.model()).run_sync("Go")
    assert (result.status, result.drafts, result.usage.calls) == ("failed", [], 3)
    assert says in result.reason


@pytest.mark.parametrize("name", WIRES)
def test_a_stream_that_breaks_off_is_never_posted(name, provider, keys):
    provider.will(Answer("Take 500 mg, but never daily", breaks_off=True), "Whole")
    assert [draft.text for draft in team(name).run_sync("Go").drafts] == ["Whole"]


def test_missing_usage_is_a_marked_estimate(provider):
    provider.will(Answer("Hello there", tokens=None))
    usage = team(provider.model()).run_sync("Go").usage
    assert usage.estimated
    assert usage.unpriced
    assert min(usage.input_tokens, usage.output_tokens) > 0


def test_a_coders_long_input_is_cut_to_the_window_and_turns_alternate(provider):
    provider.will("x = 1", "x = 2")
    coder = Agent("coder", model=provider.model(context=4000), writes="python")
    writer = Team("t", [coder], checks=[checks.PythonTests(source="assert x == 2")])
    result = writer.run_sync("The goal stays", inputs={"log": "line\n" * 200_000})
    assert "coder: a part of log" in result.unseen
    messages = provider.requests[1].body["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert sum(len(message["content"]) for message in messages) < 12_000
    assert messages[1]["content"].endswith("The goal stays")
    assert "characters cut" in messages[1]["content"]


def test_a_server_that_cuts_the_prompt_gets_a_warning(provider, caplog):
    provider.will(Answer("x", tokens=(512, 1)))
    team(provider.model()).run_sync("word " * 4000)
    assert "`context`" in caplog.text


async def test_a_spent_budget_ends_the_room_and_more_budget_carries_it_on(provider):
    provider.will(Answer("no", tokens=(900, 200)), "yes")
    frugal = team(provider.model(), checks=[checks.Contains("yes")], budget={"tokens": 1000})
    spent = await frugal.run("Go")
    assert (spent.status, spent.drafts[0].status) == ("exhausted", "rejected")
    assert provider.requests[0].body["max_tokens"] < 1000
    assert (await frugal.resume(spent.room)).status == "exhausted"
    assert (await frugal.resume(spent.room, budget={"tokens": 5000})).answer == "yes"
    assert len(provider.requests) == 2


def test_a_share_of_the_budget_is_kept_for_the_judge(provider):
    provider.will(Answer("x", tokens=(100, 3000)), '{"reason": "No.", "outcome": "reject"}')
    result = Team("t", [Agent("a")], model=provider.model(), budget={"tokens": 4000}).run_sync("Go")
    assert provider.requests[0].body["max_tokens"] < 3200
    assert (result.status, result.verdicts[0].outcome) == ("exhausted", "reject")


def test_a_dollar_limit_holds_and_refuses_an_unpriced_model(provider):
    provider.will("a", "b", "c")
    options = {"checks": [checks.Contains("z")], "budget": {"usd": 0.2}}
    with pytest.raises(MoothallError, match="price of served is unknown"):
        team(provider.model(), **options).run_sync("Go")
    result = team(provider.model(price={"input": 1000, "output": 1000}), **options).run_sync("Go")
    assert (result.status, result.usage.usd) == ("exhausted", 0.24)
