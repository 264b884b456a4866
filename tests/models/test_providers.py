"""Each provider's wire format carries a call, and gets only its own key."""

import base64
import json

import pytest
from genai_prices import Usage, calc_price
from support.hosted_models import WIRES, team
from support.teams import saying

from moothall import Artifact, MoothallError, Team


@pytest.mark.parametrize("name", WIRES)
def test_each_wire_format_carries_a_whole_call(name, provider, keys):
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
