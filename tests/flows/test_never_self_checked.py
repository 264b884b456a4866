"""Ways in which an author could come to vouch for itself."""

import pytest
from support.teams import saying

from moothall import MoothallError, Team, checks


def test_an_agent_cannot_be_on_both_sides_by_way_of_a_sub_team():
    agent = saying("x")
    inner = Team("inner", [agent], checks=[])
    for member, validator in ((inner, agent), (agent, inner)):
        with pytest.raises(MoothallError, match="author would check its own drafts"):
            Team("outer", [member], checks=[checks.Agent(validator)])


@pytest.mark.parametrize(
    ("others", "outcome"),
    [([], ("rejected", [])), ([checks.Contains("mine")], ("delivered", ["rule"]))],
)
def test_a_person_does_not_approve_their_own_words(others, outcome):
    team = Team("t", [{"human": True}], checks=[checks.Approval(), *others], attempts=1)
    result = team.run_sync("Go", on_question=lambda q: "yes" if "approve" in q.text else "mine")
    assert (result.status, result.assurance) == outcome
