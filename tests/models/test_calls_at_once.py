"""A call holds back its estimate, which must not cost the calls beside it their turn."""

import asyncio

import pytest
from support.provider import Answer

from moothall import Agent, Completion, Team


def test_calls_that_fit_the_budget_only_by_their_real_cost_take_turns(provider):
    async def majority(mind):
        thoughts = (mind.think(f"Way {number}", vary=True) for number in range(5))
        return Completion((await asyncio.gather(*thoughts))[0])

    provider.will(Answer("yes", tokens=(60, 5)))
    team = Team("t", [Agent("a", model=provider.model(), strategy=majority)], checks=[])
    result = team.run_sync("Go", budget={"tokens": 2000})
    assert (result.answer, result.usage.tokens, len(provider.requests)) == ("yes", 325, 5)


@pytest.mark.parametrize(("status", "again", "calls"), [(400, "true", 2), (500, "false", 3)])
def test_a_server_may_say_whether_a_call_is_worth_repeating(provider, status, again, calls):
    refusal = Answer("No", status=status, headers={"x-should-retry": again})
    provider.will(*([refusal, "yes"] if again == "true" else [refusal]))
    Team("t", [Agent("a", model=provider.model())], checks=[]).run_sync("Go")
    assert len(provider.requests) == calls  # three are the hub's own tries
