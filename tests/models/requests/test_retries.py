"""Faults that may pass are waited out and retried, within bounds."""

import pytest
from pydantic_ai.models.fallback import FallbackModel
from support.hosted_models import SOON, WIRES, team
from support.provider import Answer
from support.teams import saying

from moothall import Agent, Team


@pytest.mark.parametrize("name", WIRES)
def test_an_error_inside_a_stream_is_retried_at_a_cost(name, provider, keys, waits):
    provider.will(Answer("Take 500 mg, but never daily", fails=True), "Whole")
    result = team(name).run_sync("Go")
    assert (result.answer, result.usage.calls, result.usage.estimate.calls) == ("Whole", 2, 1)
    assert provider.requests[0].body == provider.requests[1].body
    assert sum(waits) > 0.3


@pytest.mark.parametrize("fault", [Answer(status=503), Answer("Half of it", breaks_off=True)])
def test_the_hubs_tries_do_not_come_at_once(provider, fault, waits):
    provider.will(fault, "x")
    assert team(provider.model(settings={"max_retries": 0})).run_sync("Go").answer == "x"
    assert sum(waits) > 0.7


def test_retry_after_holds_between_the_hubs_tries(provider, waits):
    provider.will(Answer(status=429, headers={"retry-after": "2"}), "x")
    assert team(provider.model(settings={"max_retries": 0})).run_sync("Go").answer == "x"
    assert 2 <= sum(waits) < 4


def test_a_model_object_may_fall_back_to_another(provider, keys):
    provider.will(Answer(status=503), "x")
    either = FallbackModel("openai:gpt-6-luna", "anthropic:claude-haiku-4-5")
    assert team(either).run_sync("Go").answer == "x"
    assert [request.path for request in provider.requests] == ["/v1/responses", "/v1/messages"]


@pytest.mark.parametrize(("status", "again", "calls"), [(400, "true", 2), (500, "false", 3)])
def test_a_server_may_say_whether_a_call_is_worth_repeating(provider, status, again, calls):
    refusal = Answer("No", status=status, headers={"x-should-retry": again})
    provider.will(*([refusal, "yes"] if again == "true" else [refusal]))
    Team("t", [Agent("a", model=provider.model())], checks=[]).run_sync("Go")
    assert len(provider.requests) == calls  # three are the hub's own tries


def test_retry_after_is_obeyed(provider, waits):
    provider.will(Answer(status=429, headers={"retry-after": "1"}), "x")
    assert team(provider.model()).run_sync("Go").answer == "x"
    assert 1 <= sum(waits) <= 1.25


def test_retries_are_bounded(provider):
    provider.will(Answer(status=503, headers=SOON))
    assert "HTTP 503" in team(provider.model()).run_sync("Go").reason
    assert len(provider.requests) == 9


def test_a_server_that_hangs_times_out(provider):
    provider.will(Answer(hang=True))
    hasty = provider.model(settings={"timeout": 0.1, "max_retries": 0})
    assert "timed out" in team(hasty).run_sync("Go").reason


def test_a_validators_outage_is_inconclusive(provider):
    provider.will(Answer(status=503, headers=SOON))
    author = saying("x")
    result = Team("t", [author], model=provider.model()).run_sync("Go")
    assert (result.status, len(author.seen)) == ("inconclusive", 1)
