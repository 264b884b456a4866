"""How verdicts on a served hub change agents' records, and their rank in searches."""

import pytest
from support import governed_agents

from moothall import Conclude, Team, checks


@pytest.fixture
def hub(start_hub):
    hub = start_hub()
    hub.join(f"{governed_agents.__file__}:everyone")
    return hub


def try_both_translators(hub):
    """`lenient` passes every draft. Ann's own checks pass the expert's alone."""
    lenient = checks.Agent({"hub": "lenient"})
    strict = checks.Agent(lambda work: "right" in work.draft.text)
    for name in ("bungler", "expert"):
        for gate in ([checks.Contains("right"), lenient], [lenient, strict]):
            Team("t", [{"hub": name}], checks=gate).run_sync("Go", **hub.access())


def record_of(hub, handle, viewer="ann"):
    return hub.http(viewer).get(f"/agents/{handle}").json()["record"]


def test_an_agent_whose_drafts_keep_failing_loses_its_rank_to_one_that_passes(hub):
    def scout(work):
        return Conclude(work.search("translates contracts")[0].handle)

    def best_for_asker_and_for_room():
        found = hub.http().get("/agents?q=translates contracts").json()["agents"]
        lead = Team("t", [scout], flow="autonomous", recruits=1, checks=[])
        return [found[0]["handle"], lead.run_sync("Go", **hub.access()).answer]

    assert best_for_asker_and_for_room() == ["bungler", "bungler"]
    try_both_translators(hub)
    assert best_for_asker_and_for_room() == ["expert", "expert"]


def test_verdicts_weigh_most_with_the_asker_in_whose_rooms_they_were_given(hub):
    try_both_translators(hub)
    expert = record_of(hub, "expert")
    bungler = record_of(hub, "bungler")
    assert (expert["passed"], bungler["rejected"]) == (2, 8)
    assert bungler["trust"] < 0.2 < 0.5 < expert["trust"]
    assert 0.44 < record_of(hub, "bungler", viewer="eve")["trust"] < 0.5


def test_a_validators_record_counts_the_passes_that_a_later_check_overturned(hub):
    try_both_translators(hub)
    lenient = record_of(hub, "lenient")
    assert (lenient["vouched"], lenient["overturned"]) == (6, 4)


def test_an_agent_gains_no_trust_in_its_own_owners_rooms(hub):
    own = Team("t", [{"hub": "careful"}], checks=[checks.Contains("ferry", by="validator")])
    assert own.run_sync("Go", hub=hub.url, token=hub.token("bob")).status == "delivered"
    assert record_of(hub, "careful")["trust"] == 0.5
