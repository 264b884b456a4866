"""A reply's cap reaches the server, and fits what is left of the budget."""

import pytest
from support import provider_rules
from support.hosted_models import WIRES, team
from support.provider import Answer

from moothall import checks


def as_long_as_allowed(body):
    cap = provider_rules.cap_of(body) or 128_000
    return Answer("On and on", tokens=(20, cap))


@pytest.mark.parametrize("name", WIRES)
@pytest.mark.parametrize("budget", [{"usd": 0.03}, {"tokens": 20_000}])
def test_one_call_cannot_spend_more_than_the_budget(name, budget, provider, keys):
    provider.will(as_long_as_allowed)
    result = team(name, budget=budget).run_sync("Go")
    [(limit, most)] = budget.items()
    assert 0.9 * most < getattr(result.usage, limit) <= most


def test_a_server_of_ones_own_gets_the_field_that_ollama_reads(provider):
    provider.will("x")
    team(provider.model(settings={"max_tokens": 100, "extra_body": {"top_k": 3}})).run_sync("Go")
    team(provider.model(context=8192)).run_sync("Go")
    first, second = (request.body for request in provider.requests)
    assert (first["max_tokens"], first["top_k"], second["max_tokens"]) == (100, 3, 8192)
    assert "max_completion_tokens" not in first


def test_a_server_that_wants_the_new_field_gets_it_from_then_on(provider):
    provider.rules = [provider_rules.openai]
    provider.will("no", "yes")
    team(provider.model(settings={"max_tokens": 100}), checks=[checks.Contains("yes")]).run_sync(
        "Go"
    )
    assert [request.body["max_completion_tokens"] for request in provider.requests] == [100, 100]
    assert len(provider.refused) == 1


@pytest.mark.parametrize(
    "service", [provider_rules.openai, provider_rules.vllm, provider_rules.taciturn]
)
def test_a_cap_above_the_servers_own_is_seldom_tried_again(provider, service):
    provider.rules = [service]
    provider.will(*"abcde", "yes")
    patient = team(provider.model(), checks=[checks.Contains("yes")], attempts=6)
    result = patient.run_sync("Go", budget={"tokens": 50_000})
    assert (result.answer, result.usage.calls) == ("yes", 6)
    assert len(provider.refused) <= 3


def test_a_cap_of_the_users_own_is_never_dropped(provider):
    provider.rules = [provider_rules.vllm]
    provider.will("x")
    result = team(provider.model(settings={"max_tokens": 9000})).run_sync("Go")
    assert (result.status, provider.requests) == ("failed", [])


def test_a_budget_that_leaves_no_room_to_think_is_called_spent(provider, keys):
    provider.will("x")
    thinking = {"anthropic_thinking": {"type": "enabled", "budget_tokens": 10_000}}
    model = {"name": "anthropic:claude-haiku-4-5", "settings": thinking}
    result = team(model, budget={"tokens": 8000}).run_sync("Go")
    assert (result.status, provider.requests) == ("exhausted", [])
    assert "less than the thinking budget" in result.reason


def test_a_server_that_ignores_the_cap_is_hung_up_on(provider):
    provider.will(Answer("a" * 10_000 + "b" * 10_000, breaks_off=True, stalls=True))
    result = team(provider.model(), budget={"tokens": 1000}).run_sync("Go")
    assert (result.status, result.drafts) == ("exhausted", [])
    assert provider.hung_up.wait(10)
