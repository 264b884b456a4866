"""The policy of a served hub, which no asker can get round."""

import pytest
from support import governed_agents
from support.commands import moothall, write

from moothall import Team

POLICY = "checks: [agent: is_polite, max_words: 9]\nagents: ['*', '!care*']"


@pytest.fixture
def hub(start_hub):
    return start_hub(checks=[])


@pytest.fixture
def governed_hub(hub, enact):
    """The policy is in force, and the operator's validator has joined."""
    enact(hub, POLICY)
    hub.join(f"{governed_agents.__file__}:everyone")
    hub.join(f"{governed_agents.__file__}:validator", owner="root")
    return hub


def test_only_an_admin_sets_the_policy(hub):
    policy = write("policy.yaml", POLICY)
    assert "may not" in moothall("policy", "set", policy, env=hub.env("ann", "asker")).stderr
    assert moothall("policy", "set", policy, env=hub.env("root", "admin")).returncode == 0
    assert hub.http("root").get("/policy").json()["agents"] == ["*", "!care*"]


def test_no_room_opens_while_the_policys_validator_is_missing(hub, enact, ask):
    enact(hub, POLICY)
    with hub.link("bob") as bob:
        bob.register("expert")
        assert "needs the operator's validator is_polite" in ask(hub, "expert")["message"]


def test_the_policy_cannot_name_a_validator_whose_owner_is_no_admin(hub, admin):
    with hub.link("bob") as bob:
        bob.register("lenient", kind="validator")
    refusal = admin(hub).put("/policy", json={"checks": [{"check": "agent", "handle": "lenient"}]})
    assert refusal.status_code == 422
    assert "who is no admin" in refusal.text


def test_the_policys_checks_are_on_every_receipt(governed_hub, ask):
    verdicts = ask(governed_hub, "expert")["receipt"]["verdicts"]
    assert [(verdict["check"], verdict["independence"]) for verdict in verdicts] == [
        ("policy: is_polite", "operator"),
        ("policy: max_words", "operator"),
    ]


def test_an_asker_cannot_leave_out_or_replace_the_policys_validator(governed_hub, ask):
    unchecked = Team("t", [{"hub": "bungler"}], checks=[])
    assert unchecked.run_sync("Go", **governed_hub.access()).status == "rejected"
    room = ask(governed_hub, "sleeper", wait=0)["room"]
    refusal = governed_hub.http().put(f"/rooms/{room}/members/is_polite", json={"agent": "lenient"})
    assert "`checks` needs is_polite" in refusal.text


def test_an_agent_that_the_policy_excludes_gets_no_room(hub, enact, ask):
    enact(hub, "agents: ['*', '!care*']")
    with hub.link("bob") as bob:
        bob.register("careful")
        assert "`agents` does not allow careful" in ask(hub, "careful")["message"]


def test_lifting_a_stop_names_the_waiting_rooms_that_a_new_policy_keeps_paused(hub, admin):
    with hub.link("bob") as bob, hub.link("ann", "asker") as ann:
        bob.register("writer")
        room = ann.open("writer")["value"]["room"]
        question = {"type": "ask", "text": "Which?", "key": "k"}
        bob.ask("complete", lease=bob.notice("assignment")["lease"], move=question)
    assert hub.http().get(f"/rooms/{room}").json()["status"] == "waiting"
    assert admin(hub).put("/stop").json() == {}
    admin(hub).put("/policy", json={"agents": ["*", "!writer"]})
    assert "`agents`" in admin(hub).delete("/stop").json()[room]


def test_force_does_not_keep_a_budget_above_a_new_ceiling(hub, admin):
    with hub.link("ann", "asker") as ann:
        room = ann.open(None)["value"]["room"]
        ann.ask("pause", room=room)
        admin(hub).put("/policy", json={"budget": {"usd": 1}})
        charter = hub.events(room, "opened")[0]["body"]["charter"]
        ann.ask("resume", room=room, charter=charter, force=True)
    assert hub.events(room, "resumed")[0]["body"]["budget"]["usd"] == 1
