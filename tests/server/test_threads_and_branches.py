"""Follow-ups and branches over HTTP, and rooms whose agents are in a terminal."""

import base64

import pytest
from support.commands import moothall, moothall_json, write
from support.machine import until

APP = """
def teller(work):
    said = " / ".join(message.text for message in work.history)
    return f"{said} | {sorted(work.inputs)} | {work.instruction}"

def curious(work):
    return work.ask("Which?")
"""


@pytest.fixture
def hub(start_hub):
    write("app.py", APP)
    team = """
inputs: {notes: {required: false}, key: {required: false, hidden: true}}
agents: {a: {python: app.py:teller}}
checks: [max_words: 99]
"""
    other = "agents: {a: {python: app.py:teller}}\nchecks: [max_words: 99]"
    return start_hub(teams=[write("teller.yaml", team), write("other.yaml", other)])


def post(hub, path, name="ann", **body):
    return hub.http(name).post(f"{path}?wait=30", json=body)


def test_a_follow_up_has_the_conversation_and_inputs_of_a_room_that_you_may_read(hub):
    file = {"name": "a.txt", "base64": base64.b64encode(b"A").decode()}
    given = {"inputs": {"notes": "N", "key": "K"}, "files": [file]}
    first = post(hub, "/rooms", team="teller", goal="One", **given).json()
    second = post(hub, "/rooms", team="other", goal="Two", after=first["room"]).json()
    assert second["answer"] == f"One / {first['answer']} / Two | ['a.txt', 'notes'] | "
    assert [each["body"]["name"] for each in hub.events(second["room"], "given")] == [
        "notes",
        "a.txt",
    ]
    offshoots = hub.http().get(f"/rooms/{first['room']}/offshoots").json()
    assert [each["room"] for each in offshoots["follow_ups"]] == [second["room"]]

    refused = post(hub, "/rooms", "eve", team="teller", goal="Two", after=first["room"])
    assert refused.status_code == 404
    command = ("run", "@teller", "Three", "--after", second["room"])
    assert " / Two / " in moothall_json(*command, env=hub.env("ann", "asker"))["answer"]


def test_a_follow_up_that_does_not_redact_still_gives_its_asker_the_originals(hub):
    text = "agents: {a: {python: app.py:teller}}\nchecks: [max_words: 99]\nredact: [email]"
    hub.join(write("private.yaml", text))
    first = post(hub, "/rooms", team="private", goal="Mail zed@example.org").json()
    second = post(hub, "/rooms", team="other", goal="Again", after=first["room"]).json()
    assert second["answer"].startswith("Mail zed@example.org")


def test_a_branch_of_a_hubs_team_is_its_askers_and_the_budget_stays_its_owners(hub):
    room = post(hub, "/rooms", team="teller", goal="One").json()["room"]
    path = f"/rooms/{room}/branches"
    assert post(hub, path, guidance="Shout").json()["answer"] == "One | [] | Shout"
    assert post(hub, path, "eve").status_code == 404
    assert hub.http("root", "admin").post(path, json={}).status_code == 403
    assert "does not offer big" in post(hub, path, model="big").json()["message"]
    assert "Ask an admin" in post(hub, path, budget={"turns": 99}).json()["message"]
    branches = hub.http().get(f"/rooms/{room}/offshoots").json()["branches"]
    assert [each["status"] for each in branches] == ["delivered", "cancelled"]

    again = [hub.http().post(path, json={}, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert [each.status_code for each in again] == [201, 200]
    hub.http("root", "admin").put("/agents/teller/quarantine", json={"reason": "Odd"})
    assert post(hub, path).status_code == 403


def test_a_branch_adds_nothing_to_records_or_metrics_for_what_it_copied(hub):
    def counted():
        lines = hub.http("root", "admin").get(f"{hub.url}/metrics").text.splitlines()
        return [line for line in lines if 'moothall_events_total{kind="asked"}' in line]

    room = post(hub, "/rooms", team="teller", goal="One").json()["room"]
    before = counted()
    post(hub, f"/rooms/{room}/branches", at=len(hub.events(room)) - 3)
    assert counted() == before != []


def test_a_room_whose_command_has_ended_takes_a_reply_and_waits_for_its_agents(hub):
    write(
        "own.yaml", "agents: {a: {python: app.py:curious}}\nchecks: [max_words: 1]\npatience: 0.3"
    )
    env = hub.env("ann", "asker")
    room = moothall_json("run", "own.yaml", "Go", env=env)["room"]
    post(hub, f"/rooms/{room}/reply", text="That")
    result = until(lambda: (each := hub.http().get(f"/rooms/{room}").json())["paused"] and each)
    assert "No process is running its agents" in result["reason"]
    assert moothall("resume", room, env=env).stdout == "That\n"
