"""A fault that only a person can mend is named once, with its remedy."""

import socket

import pytest
from support.hosted_models import WIRES, team
from support.provider import Answer
from support.teams import saying

from moothall import Team

FILTERED = "The response was filtered due to the prompt triggering the content management policy."


@pytest.fixture
def azure(provider, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", provider.root)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "secret")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    return "azure:gpt-4o"


@pytest.mark.parametrize("name", WIRES)
def test_a_refusal_is_paid_for_once(name, provider, keys):
    provider.will(Answer("I cannot help.", refuses=True))
    result = team(name).run_sync("Go")
    assert (result.status, result.usage.calls, result.drafts) == ("failed", 1, [])
    assert "refused to answer. Reword" in result.reason


def test_a_judges_refusal_is_paid_for_once(provider):
    provider.will(Answer("I cannot help.", refuses=True))
    result = Team("t", [saying("x")], model=provider.model()).run_sync("Go")
    assert (result.status, len(provider.requests)) == ("inconclusive", 1)
    assert "refused to answer" in result.reason


@pytest.mark.parametrize(
    "answer",
    [
        Answer("Well", finish="content_filter"),
        Answer(FILTERED, status=400, code="content_filter"),
        Answer("Your input was flagged for violence", status=403),
    ],
)
def test_a_content_filter_is_named_once(provider, azure, answer):
    provider.will(answer)
    for model in (azure, provider.model()):
        assert "content filter blocked" in team(model).run_sync("Go").reason
    assert len(provider.requests) == 2


def test_a_wrong_key_names_the_variable_that_the_provider_reads(provider, azure):
    provider.will(Answer(status=401))
    assert "Check AZURE_OPENAI_API_KEY." in team(azure).run_sync("Go").reason


@pytest.mark.parametrize("name", WIRES)
async def test_a_room_that_a_wrong_key_stopped_can_be_resumed(name, provider, keys):
    provider.will(Answer("Incorrect key sk-secret", status=401), "Hello")
    failed = await team(name).run("Go")
    assert (failed.status, len(provider.requests)) == ("failed", 1)
    assert "_API_KEY" in failed.reason
    assert "sk-secret" not in failed.model_dump_json()
    assert (await team(name).resume(failed.room)).answer == "Hello"


def test_an_unreachable_provider_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        result = team({"name": "m", "base_url": f"http://{host}/v1"}).run_sync("Go")
    assert f"Cannot reach m at {host}" in result.reason
