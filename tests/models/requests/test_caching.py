"""Prompts are cached where that saves money, and cached tokens are priced as such."""

import json
from dataclasses import replace

import pytest
from genai_prices import Usage, calc_price
from support.hosted_models import WIRES, team
from support.provider import Answer
from support.provider_rules import PromptCache

from moothall import Agent, Team, checks

CLAUDE = "anthropic:claude-haiku-4-5"
INPUTS = {"report": "Sales rose again. " * 2000}


def share_of_plain_cost(provider, answers, agent=None, **options):
    """What a room costs, as a share of what it would with `cache: false`."""
    costs = []
    for settings in ({}, {"cache": False}):
        cache, script = PromptCache(), iter(answers)

        def answer(body, cache=cache, script=script):
            plain, *cached = cache.count(body)
            given = next(script)
            given = Answer(given) if isinstance(given, str) else given
            return replace(given, tokens=(max(plain, 1), 5), cached=tuple(cached))

        provider.will(answer)
        model = {"name": CLAUDE, "settings": settings}
        room = Team("t", [agent or Agent("a")], model=model, **{"checks": []} | options)
        result = room.run_sync("Go", inputs=INPUTS)
        assert result.status == "delivered"
        costs.append(result.usage.usd)
    return costs[0] / costs[1]


def look(page: int) -> str:
    """Look."""
    return f"Page {page}"


def test_a_prompt_that_is_sent_once_costs_no_more(provider, keys):
    assert share_of_plain_cost(provider, ["x"]) == pytest.approx(1, abs=0.01)


def test_rounds_of_tool_calls_are_read_from_the_cache(provider, keys):
    uses = [Answer(calls=(("look", json.dumps({"page": n})),)) for n in range(3)]
    assert share_of_plain_cost(provider, [*uses, "x"], Agent("a", tools=[look])) < 0.45


def test_later_drafts_read_the_files_from_the_cache(provider, keys):
    gate = {"checks": [checks.Contains("yes")], "attempts": 5}
    assert share_of_plain_cost(provider, [*"wxzq", "yes"], **gate) < 0.55


def test_the_steps_of_a_strategy_read_the_files_from_the_cache(provider, keys):
    steps = [{"thought": "On", "tool": "look", "arguments": {"page": n}} for n in range(5)]
    answers = [*map(json.dumps, steps), '{"thought": "", "tool": "none"}', "x"]
    agent = Agent("a", tools=[look], strategy="react")
    assert share_of_plain_cost(provider, answers, agent) < 0.6


def test_instructions_are_cached_from_the_first_call(provider, keys):
    provider.will("x")
    team(CLAUDE).run_sync("Go")
    assert "cache_control" in provider.requests[0].body["system"][-1]


def test_a_gateway_that_knows_no_caching_is_asked_without(provider):
    provider.rules = [lambda body: "cache_control" in str(body) and (400, "Extra: cache_control")]
    provider.will("x")
    assert team(provider.model(name=CLAUDE)).run_sync("Go").answer == "x"


@pytest.mark.parametrize("name", WIRES)
def test_cached_tokens_have_their_listed_price(name, provider, keys):
    provider.will(Answer("x", cached=(9000, 0)))
    used = Usage(input_tokens=9100, cache_read_tokens=9000, output_tokens=20)
    listed = calc_price(used, name.partition(":")[2]).total_price
    assert team(name).run_sync("Go").usage.usd == pytest.approx(float(listed))


@pytest.mark.parametrize(("own", "for_reading"), [({}, 1), ({"cached": 3}, 3)])
def test_a_price_of_ones_own_covers_cached_tokens(provider, keys, own, for_reading):
    provider.will(Answer("x", cached=(9000, 1000)))
    model = {"name": CLAUDE, "price": {"input": 10, "output": 0, **own}}
    expected = (100 * 10 + 9000 * for_reading + 1000 * 12.5) / 1e6
    usage = team(model).run_sync("Go").usage
    assert usage.usd == pytest.approx(expected)
    assert (usage.cache_read_tokens, usage.cache_write_tokens) == (9000, 1000)
