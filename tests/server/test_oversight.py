"""Stepping in on a served hub, and reading afterwards who did what."""

from pathlib import Path

import pytest
from support import governed_agents
from support.commands import moothall, moothall_json
from support.machine import until

from moothall import checks


@pytest.fixture
def hub(start_hub):
    hub = start_hub(checks=[checks.MaxWords(9)])
    hub.token("root", "admin")
    hub.join(f"{governed_agents.__file__}:everyone")
    return hub


@pytest.fixture
def room(hub, ask):
    """Ann's room, in which `sleeper` is at work until the file `go` exists."""
    room = ask(hub, "sleeper", wait=0)["room"]
    until(Path("started").exists)
    return room


@pytest.fixture
def replaced(hub, room):
    """The room, delivered after an admin has put `expert` in the place of `sleeper`."""
    root = hub.http("root")
    root.post(f"/rooms/{room}/pause").raise_for_status()
    root.put(f"/rooms/{room}/members/sleeper", json={"agent": "expert"}).raise_for_status()
    assert root.post(f"/rooms/{room}/resume?wait=30").json()["answer"] == "right"
    return room


def test_an_admin_pauses_replaces_and_resumes_by_command(hub, room):
    root = hub.env("root")
    assert moothall("pause", room, env=root).returncode == 0
    assert moothall("replace", room, "sleeper", "expert", env=root).returncode == 0
    assert moothall("resume", room, env=root).stdout == "right\n"


def test_an_asker_cannot_lift_an_admins_pause(hub, room):
    assert hub.http("root").post(f"/rooms/{room}/pause").json()["status"] == "waiting"
    assert hub.http().post(f"/rooms/{room}/resume").status_code == 403


def test_a_validator_cannot_replace_an_author(hub, room):
    refusal = hub.http("root").put(f"/rooms/{room}/members/sleeper", json={"agent": "lenient"})
    assert "only checks" in refusal.text


def test_the_account_tells_a_member_from_its_successor(hub, replaced):
    contributions = hub.http().get(f"/rooms/{replaced}/account").json()["contributions"]
    in_seat = [each for each in contributions if each["member"] == "sleeper"]
    assert [(each["agent"], each["passed"]) for each in in_seat] == [
        ("sleeper", []),
        ("expert", [1]),
    ]
    printed = moothall("audit", replaced, env=hub.env("root")).stdout
    assert "ann asked" in printed
    assert "replaced sleeper with expert" in printed


def test_a_members_owner_does_not_see_the_account(hub, room):
    assert hub.http("bob").get(f"/rooms/{room}/account").status_code == 403


def test_the_audit_filters_by_agent_kind_and_time(hub, replaced):
    filters = ("--agent", "expert", "--kind", "drafted", "--since", "1h")
    drafts = moothall_json("audit", *filters, env=hub.env("root"))
    assert [(event["room"], event["actor"]) for event in drafts] == [(replaced, "sleeper")]
    assert hub.http("root").get("/audit", params={"until": 1}).json()["events"] == []


def test_the_audit_pages_backwards_through_rooms_and_the_hubs_own_log(hub, replaced):
    root = hub.http("root")
    root.put("/agents/sleeper/quarantine")
    root.delete("/agents/sleeper/quarantine")
    latest = root.get("/audit", params={"actor": "root", "limit": 2}).json()
    older = root.get("/audit", params={"actor": "root", "before": latest["first"]}).json()
    kinds = [event["kind"] for event in older["events"] + latest["events"]]
    assert kinds == ["paused", "replaced", "resumed", "quarantined", "quarantined"]


def test_a_quarantined_agent_gets_no_new_room_and_is_not_listed(hub, ask):
    assert moothall("quarantine", "sleeper", env=hub.env("root")).returncode == 0
    assert "in quarantine" in ask(hub, "sleeper")["message"]
    assert "sleeper" not in hub.http().get("/agents").text


def test_a_room_that_a_quarantine_stopped_resumes_once_that_is_lifted(hub, room):
    hub.http("root").put("/agents/sleeper/quarantine")
    assert "in quarantine" in hub.http().get(f"/rooms/{room}?wait=30").json()["reason"]
    hub.http("root").delete("/agents/sleeper/quarantine")
    Path("go").touch()
    assert hub.http().post(f"/rooms/{room}/resume?wait=30").json()["answer"] == "done"


def test_a_stop_from_the_hubs_own_machine_reaches_the_hub(hub, room, ask):
    here = {"MOOTHALL_HOME": str(hub.home)}
    assert moothall("stop", env=here).returncode == 0
    assert "has been stopped" in ask(hub, "expert")["message"]
    Path("go").touch()
    assert moothall("stop", "--lift", env=here).returncode == 0
    assert hub.http().get(f"/rooms/{room}?wait=30").json()["answer"] == "done"


def test_an_approval_from_the_hubs_own_machine_reaches_the_hub(hub, enact, ask):
    enact(hub, "approvals: [answers: '*']")
    room = ask(hub, "expert")["room"]
    here = {"MOOTHALL_HOME": str(hub.home)}
    shown = moothall("approve", room, env=here)
    assert shown.returncode == 3
    assert "    right" in shown.stdout
    assert moothall("approve", room, 1, env=here).returncode == 0
    assert "approved" in hub.http().get(f"/rooms/{room}?wait=30").json()["assurance"]
