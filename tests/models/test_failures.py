"""Faults are waited out, and refusals are named once."""

from itertools import pairwise

import pytest
from pydantic_ai.models.fallback import FallbackModel
from support.hosted import WIRES, team
from support.provider import Answer
from support.teams import saying

from moothall import Team

FILTERED = "The response was filtered due to the prompt triggering the content management policy."


def gaps(provider):
    return [later.time - earlier.time for earlier, later in pairwise(provider.requests)]


@pytest.fixture
def azure(provider, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", provider.root)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "secret")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    return "azure:gpt-4o"


@pytest.mark.parametrize("name", WIRES)
def test_an_error_inside_a_stream_is_charged_and_tried_again_after_a_wait(name, provider, keys):
    provider.will(Answer("Take 500 mg, but never daily", fails=True), "Whole")
    result = team(name).run_sync("Go")
    assert (result.answer, result.usage.calls, result.usage.estimate.calls) == ("Whole", 2, 1)
    assert provider.requests[0].body == provider.requests[1].body
    assert gaps(provider)[0] > 0.3


@pytest.mark.parametrize("fault", [Answer(status=503), Answer("Half of it", breaks_off=True)])
def test_the_hubs_tries_do_not_come_at_once(provider, fault):
    provider.will(fault, "x")
    assert team(provider.model(settings={"max_retries": 0})).run_sync("Go").answer == "x"
    assert gaps(provider)[0] > 0.7


def test_retry_after_holds_between_the_hubs_tries(provider):
    provider.will(Answer(status=429, headers={"retry-after": "2"}), "x")
    assert team(provider.model(settings={"max_retries": 0})).run_sync("Go").answer == "x"
    assert gaps(provider)[0] >= 2


@pytest.mark.parametrize("name", WIRES)
def test_a_refusal_is_named_and_paid_for_once(name, provider, keys):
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


def test_a_model_object_may_fall_back_to_another(provider, keys):
    provider.will(Answer(status=503), "x")
    either = FallbackModel("openai:gpt-6-luna", "anthropic:claude-haiku-4-5")
    assert team(either).run_sync("Go").answer == "x"
    assert [request.path for request in provider.requests] == ["/v1/responses", "/v1/messages"]
