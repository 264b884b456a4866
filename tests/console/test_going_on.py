"""A room that has stopped says how to go on, and nothing that was typed is lost."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.commands import moothall, moothall_json, write
from support.machine import until
from support.provider import Answer

from moothall import Agent, Team

SHORT_OF_TURNS = """
agents: {poet: {python: "STAGED:poet"}}
checks: [python: "STAGED:is_serious"]
inputs: {place: {default: Skerry}}
budget: {turns: 1}
"""
SLOW = """
import pathlib, time
def slow(work):
    pathlib.Path("begun").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.02)
    return "Done"
"""


def open_room(hub, asker, team, wait=0):
    body = {"team": team, "goal": "Go"}
    return hub.http(asker).post(f"/rooms?wait={wait}", json=body).json()["room"]


@pytest.mark.parametrize(("name", "role"), [("root", "admin"), ("bob", "agent")])
def test_whoever_pays_raises_a_spent_budget(hub, join_team, page, sign_in, asker, name, role):
    join_team(hub, "short", SHORT_OF_TURNS)
    room = open_room(hub, asker, "short", wait=30)
    sign_in(hub, f"rooms/{room}")
    expect(page.get_by_text("Ask bob or an admin to raise it.")).to_be_visible()
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    refused = hub.http(asker).post(f"/rooms/{room}/resume", json={"budget": {"turns": 9}})
    assert "Ask bob or an admin" in refused.json()["message"]

    sign_in(hub, f"rooms/{room}", name=name, role=role)
    expect(page.get_by_label("Turns in all, now 1")).to_have_value("2")
    page.get_by_role("button", name="Raise the budget and resume").click()
    until(lambda: hub.http(asker).get(f"/rooms/{room}").json()["status"] == "delivered")


@pytest.mark.parametrize("payer", [("root", "admin"), ("bob", "agent")])
def test_the_command_raises_it_too_and_tells_the_asker_whom_to_ask(hub, join_team, asker, payer):
    join_team(hub, "short", SHORT_OF_TURNS)
    command = ("resume", open_room(hub, asker, "short", wait=30), "--budget", "turns=2")
    assert "Ask bob or an admin" in moothall(*command, env=hub.env(asker, "asker")).stderr
    assert moothall_json(*command, env=hub.env(*payer))["status"] == "delivered"


@pytest.fixture
def slow_room(hub, join_team, asker):
    """A room whose only draft is being written, until the file `go` exists."""
    write("slow.py", SLOW)
    join_team(hub, "slow", "agents: {slow: {python: slow.py:slow}}\nchecks: []")
    room = open_room(hub, asker, "slow")
    until(Path("begun").exists)
    return room


def test_guidance_that_comes_too_late_is_marked_or_kept(hub, slow_room, page, sign_in):
    sign_in(hub, f"rooms/{slow_room}")
    guidance = page.get_by_label("Guidance", exact=True)
    guidance.fill("Be brief")
    guidance.press("Enter")
    expect(page.get_by_text("not yet read")).to_be_visible()
    expect(guidance).to_have_value("")
    guidance.fill("And kind")
    write("go", "")
    expect(page.get_by_text("too late to be used")).to_be_visible()
    expect(page.locator("footer .copyable")).to_have_text("And kind")


def test_the_clock_runs_while_a_member_hangs(hub, slow_room, page, sign_in):
    sign_in(hub, f"rooms/{slow_room}")
    for title in ("Timeline", "Budget"):
        panel = page.locator(".panel", has_text=title)
        expect(panel).to_contain_text(" s")
        expect(panel).not_to_have_text(panel.text_content())
    write("go", "")


def test_only_those_who_can_lift_a_pause_are_offered_to(hub, slow_room, page, sign_in):
    hub.http("root", "admin").post(f"/rooms/{slow_room}/pause", json={})
    sign_in(hub, f"rooms/{slow_room}")
    expect(page.get_by_text("Only root or an admin can lift this pause.")).to_be_visible()
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    write("go", "")


def test_a_room_from_a_terminal_shows_the_command_that_goes_on(hub, page, sign_in, asker):
    write("app.py", "def a(work):\n    return 'Two words'")
    write(
        "team.yaml", "agents: {a: {python: app.py:a}}\nchecks: [max_words: 1]\nbudget: {turns: 1}"
    )
    room = moothall_json("run", "team.yaml", "Go", env=hub.env(asker, "asker"))["room"]
    sign_in(hub, f"rooms/{room}")
    expect(page.locator("footer .copyable")).to_have_text(
        f"moothall resume {room} --budget turns=2"
    )


def test_a_goal_outlasts_its_page_and_a_large_file_is_marked(hub, join_team, page, sign_in):
    join_team(hub, "short", SHORT_OF_TURNS)
    sign_in(hub, "new/short")
    page.get_by_label("Goal").fill("Half a thought")
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Goal")).to_have_value("Half a thought")

    files = page.get_by_label("Files to attach")
    files.set_input_files(write("large.txt", "x" * 17_000_000))
    page.get_by_role("button", name="Start").click()
    advice = "large.txt has 17.0 MB. Choose a file of up to 16.0 MB."
    expect(files).to_have_js_property("validationMessage", advice)

    Path("wide.txt").write_text("Größe", "utf-16")
    files.set_input_files("wide.txt")
    page.get_by_role("button", name="Start").click()
    page.locator(".file", has_text="wide.txt").get_by_text("View").click()
    expect(page.get_by_text("Größe")).to_be_visible()


def test_a_served_team_counts_only_its_own_rooms(hub, join_team, page, sign_in, asker):
    join_team(hub, "twin", 'agents: {echo: {python: "STAGED:echo"}}\nchecks: []')
    open_room(hub, asker, "twin", wait=30)
    moothall_json("run", "./twin.yaml", "Go", env=hub.env(asker, "asker"))
    sign_in(hub, "teams")
    expect(page.locator(".team", has_text="twin").locator(".stats")).to_contain_text("1rooms")


def test_an_agent_whose_owner_is_revoked_takes_no_goal(hub, spawn, page, sign_in, asker):
    write("app.py", "def orphan(work):\n    return 'Hello'")
    assert "Joined" in spawn("join", "app.py:orphan", env=hub.env("carol")).stderr.readline()
    hub.revoke("carol")
    sign_in(hub, "agents/orphan")
    expect(page.get_by_text("its owner has no valid token")).to_be_visible()
    expect(page.get_by_role("link", name="Give it a goal")).to_have_count(0)
    refused = hub.http(asker).post("/rooms", json={"team": "orphan", "goal": "Go"})
    assert "carol has no valid token" in refused.json()["message"]


def test_a_price_that_is_unknown_is_never_shown_as_a_sum(hub, page, sign_in, asker, provider):
    provider.will(Answer("Hello", tokens=None))
    team = Team("t", [Agent("a", model=provider.model())], checks=[])
    room = team.run_sync("Go", **hub.access(asker)).room
    sign_in(hub, f"rooms/{room}")
    for place in (".rooms", ".room > header", ".details"):
        expect(page.locator(place)).to_contain_text(re.compile(r"about \d+ tokens · price unknown"))
    page.goto(f"{hub.url}/#/oversight/trends")
    expect(page.locator(".stats")).to_contain_text("price unknownspent")
