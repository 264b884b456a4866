"""Calls are charged to the room's budget, and kept within it."""

import asyncio

import pytest
from support.hosted_models import team
from support.provider import Answer

from moothall import Agent, Completion, MoothallError, Team, checks


def test_calls_that_fit_the_budget_only_by_their_real_cost_take_turns(provider):
    async def majority(mind):
        thoughts = (mind.think(f"Way {number}", vary=True) for number in range(5))
        return Completion((await asyncio.gather(*thoughts))[0])

    provider.will(Answer("yes", tokens=(60, 5)))
    team = Team("t", [Agent("a", model=provider.model(), strategy=majority)], checks=[])
    result = team.run_sync("Go", budget={"tokens": 2000})
    assert (result.answer, result.usage.tokens, len(provider.requests)) == ("yes", 325, 5)


def test_missing_usage_is_a_marked_estimate(provider):
    provider.will(Answer("Hello there", tokens=None))
    usage = team(provider.model()).run_sync("Go").usage
    assert usage.estimated
    assert usage.unpriced
    assert min(usage.input_tokens, usage.output_tokens) > 0


async def test_a_room_that_spent_its_budget_resumes_only_with_more(provider):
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


def test_a_dollar_limit_refuses_an_unpriced_model(provider):
    with pytest.raises(MoothallError, match="price of served is unknown"):
        team(provider.model(), budget={"usd": 0.2}).run_sync("Go")


def test_a_dollar_limit_ends_the_room(provider):
    provider.will("a", "b", "c")
    priced = provider.model(price={"input": 1000, "output": 1000})
    result = team(priced, checks=[checks.Contains("z")], budget={"usd": 0.2}).run_sync("Go")
    assert (result.status, result.usage.usd) == ("exhausted", 0.24)
