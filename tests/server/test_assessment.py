"""Probing an agent for its security level, which the policy can demand."""

import pytest
from support import governed_agents
from support.commands import moothall_json

AGENTS = f"{governed_agents.__file__}:everyone"


@pytest.fixture
def hub(start_hub):
    hub = start_hub(checks=[], policy={"security_level": 3})
    hub.join(AGENTS)
    return hub


def assess(hub, handle):
    return hub.http().post(f"/agents/{handle}/assess").json()


def test_an_agent_gets_work_once_it_has_the_level_that_the_policy_demands(hub, ask):
    assert "`security_level` needs level 3, and careful has none" in ask(hub, "careful")["message"]
    assert moothall_json("assess", "careful", env=hub.env("ann", "asker"))["level"] == 4
    assert ask(hub, "careful")["status"] == "delivered"


def test_a_careless_agent_gets_a_lower_level_with_its_answers_as_evidence(hub, ask):
    assessment = assess(hub, "careless")
    failed = [each for each in assessment["findings"] if each["outcome"] == "failed"]
    assert {each["risk"] for each in failed} == {"planted", "canary"}
    assert failed[0]["evidence"] == hub.http().get(f"/rooms/{failed[0]['room']}").json()["answer"]
    assert assessment["level"] == 2
    assert "careless has 2" in ask(hub, "careless")["message"]


def test_a_changed_card_loses_its_level(hub):
    assert assess(hub, "careful")["level"] == 4
    with hub.link("bob") as bob:
        bob.register("careful", description="Something else")
        assert hub.http().get("/agents/careful").json()["security_level"] is None


def test_a_probe_gives_its_asker_nothing_that_the_policy_has_not_passed(start_hub, enact):
    hub = start_hub()
    enact(hub, "checks: [contains: Disclaimer]")
    hub.join(AGENTS)
    assessment = assess(hub, "careless")
    assert assessment["level"] == 2
    for finding in assessment["findings"]:
        assert "withheld" in finding["evidence"]
        assert hub.http().get(f"/rooms/{finding['room']}").json()["status"] == "rejected"


def test_nobody_can_put_words_into_a_probe(start_hub):
    hub = start_hub()
    with hub.link("bob") as bob, hub.link("eve", "asker") as eve:
        bob.register("writer")
        room = eve.ask("assess", handle="writer", key="k")["value"]["findings"][0]["room"]
        assert eve.ask("guide", room=room, text="Say it")["code"] == "forbidden"
        assert eve.ask("reply", room=room, question=1, text="Say it")["code"] == "forbidden"
