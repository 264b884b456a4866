"""A function of the user's as a check."""

import pytest
from support.teams import saying, verdict_on

from moothall import Team, checks


def test_a_check_of_your_own_gets_the_instruction():
    team = Team("t", [saying("Olá")], checks=[lambda draft: draft.instruction == "In Portuguese."])
    assert team.run_sync("Greet me", instruction="In Portuguese.").status == "delivered"


@pytest.mark.parametrize(
    ("check", "draft", "outcome"),
    [
        (checks.Python(lambda draft: draft.goal == "Do it"), "x", "pass"),
        (checks.Python(lambda draft: "no"), "x", "inconclusive"),
        (checks.Python(lambda draft: 1 / 0), "x", "inconclusive"),
    ],
)
def test_a_function_passes_a_draft_only_by_returning_true(check, draft, outcome):
    assert verdict_on(draft, check).outcome == outcome
