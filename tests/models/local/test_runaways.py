"""A small model's reply is stopped once it keeps repeating itself."""

import pytest

from moothall import Agent, Team
from moothall.models.local.runaways import has_run_away

LOOP = "".join(f"Step {number} follows from the one before it. " for number in range(8)) * 6


@pytest.mark.parametrize(
    "text", ["", "-" * 80, "".join(f"| {number} | 0 | 0 | 0 |\n" for number in range(200))]
)
def test_rules_and_tables_are_no_runaways(text):
    assert not any(has_run_away(text[:end]) for end in range(len(text) + 1))


@pytest.mark.parametrize(("small", "answer"), [(True, "Short"), (False, LOOP.strip())])
def test_only_a_small_model_is_stopped_and_asked_again(provider, small, answer):
    provider.will(LOOP, "Short")
    team = Team("t", [Agent("a", model=provider.model(small=small))], checks=[])
    assert team.run_sync("Go").answer == answer
