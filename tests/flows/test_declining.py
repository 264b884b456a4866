"""A member's reason for declining is checked like anything else that it says."""

import pytest
from support.governance import enact
from support.teams import doing, run, saying

from moothall import Assign, Conclude, Decline, Team, checks

CLEAN = r"(?s)^(?!.*FORBIDDEN)"


@pytest.fixture(params=["messages", "policy"])
def guards(request):
    if request.param == "messages":
        return [checks.Regex(CLEAN, scope="messages")]
    enact(f"checks: [regex: '{CLEAN}']")
    return []


def test_a_reason_that_passes_is_passed_on(guards):
    result, _ = run("qav", saying(Decline("Too hard.")), checks=guards)
    assert result.status == "failed"
    assert result.reason == "author declined. Too hard."


def test_a_reason_that_does_not_pass_is_withheld_and_the_decline_stands(guards):
    author = saying(Decline("FORBIDDEN"), "Second thoughts")
    result, _ = run("qav", author, checks=guards)
    assert result.status == "failed"
    assert len(author.seen) == 1
    assert result.reason.startswith("author declined. Its reason is withheld")


async def test_a_room_resumes_after_a_checked_decline(guards):
    team = Team("t", [saying(Decline("FORBIDDEN"), "Second thoughts")], checks=guards)
    assert (await team.resume((await team.run("Go")).room)).answer == "Second thoughts"


def heard_by_lead(helper, guards, to="helper", flow="centralized"):
    lead = doing(lambda work: Conclude("None") if work.tasks else Assign({to: "Help"}), "lead")
    result, _ = run(flow, lead, helper, checks=guards)
    assert result.tasks
    return f"{lead.seen[-1].feedback} {list(lead.seen[-1].history)} {result.tasks}"


def test_no_other_member_hears_an_unchecked_reason(guards):
    heard = heard_by_lead(saying(Decline("FORBIDDEN"), name="helper"), guards)
    assert "withheld" in heard
    assert "FORBIDDEN" not in heard


def test_no_other_member_hears_an_unchecked_reason_for_not_bidding(guards):
    helper = doing(lambda work: "x", "helper", bids=lambda work: Decline("FORBIDDEN"))
    assert "FORBIDDEN" not in heard_by_lead(helper, guards, "anyone")


def test_no_other_member_hears_an_error_where_messages_are_checked():
    guards = [checks.Regex(CLEAN, scope="messages")]
    heard = heard_by_lead(saying(ValueError("FORBIDDEN"), name="helper"), guards)
    assert "withheld" in heard
    assert "FORBIDDEN" not in heard
