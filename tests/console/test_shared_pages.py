"""The pages that `show --html` and `eval --html` write, which work without a hub."""

import asyncio
import base64
import json
import re
from pathlib import Path

from playwright.sync_api import expect
from support import console_agents
from support.commands import moothall, write
from support.teams import doing, saying

from moothall import Agent, Team, Verdict, checks, tools
from moothall.testing import ScriptedModel, Use

HOSTILE = "</script><img src=x onerror=alert(1)>"


def open_shared_page(page, result):
    html = moothall("show", result.room, "--html").stdout
    page.goto(write("room.html", html).resolve().as_uri())


def test_child_rooms_and_tool_calls_stay_collapsed_until_they_are_opened(page):
    model = ScriptedModel([Use("calculator", expression="6 * 7"), "It is 42."])
    inner = Team("inner", [Agent("a", model=model, tools=[tools.Calculator()])], checks=[])
    outer = Team("outer", [console_agents.lead, inner], flow="centralized", checks=[])
    open_shared_page(page, outer.run_sync("Count"))

    expect(page.locator(".task")).to_contain_text("done")
    expect(page.get_by_role("complementary")).to_contain_text("By agentinner")
    expect(page.get_by_role("complementary")).to_contain_text("By purposework")
    page.get_by_text("inner opened a child room").click()
    child = page.locator(".child")
    expect(child.locator(".answer")).to_contain_text("It is 42.")
    expect(page.get_by_text("6 * 7")).to_have_count(0)
    child.get_by_text("a used calculator").click()
    expect(child.get_by_text("6 * 7")).to_be_visible()


def test_rivals_are_shown_as_running_only_until_one_has_won(page):
    async def slow(work):
        await asyncio.sleep(60)

    events = []
    team = Team("t", [saying("x"), slow], flow="competitive", checks=[checks.Contains("x")])
    open_shared_page(page, team.run_sync("Go", on_event=events.append))
    expect(page.locator(".task .badge")).to_have_text(["done", "cancelled"])
    expect(page.locator(".node.active")).to_have_text("done")
    expect(page.get_by_text("slow is working")).to_have_count(0)

    page.get_by_role("button", name="Replay").click()
    page.get_by_role("slider").fill(str([event.kind for event in events].index("drafted")))
    expect(page.locator(".task .badge")).to_have_text(["running", "running"])
    expect(page.get_by_text("slow is working")).to_be_visible()


def test_a_shared_page_holds_nothing_from_hidden_checks_or_earlier_rooms():
    async def examiner(work):
        secret = work.inputs["key"]
        work.ask(f"Is it {secret}?")
        await work.state.set("key", secret)
        await Team("inner", [saying("x")], checks=[]).run(secret, parent=work)
        return Verdict("pass", secret, evidence=secret)

    earlier = Team("t", [saying("x")], checks=[]).run_sync("My salary is hushword")
    team = Team(
        "t",
        [saying("plainword")],
        checks=[checks.Agent(examiner, hidden=True)],
        inputs={"key": {"hidden": True}},
    )
    result = team.run_sync(
        "Go", inputs={"key": "hushword"}, after=earlier.room, on_question=lambda _: "hushword"
    )
    html = moothall("show", result.room, "--html").stdout
    assert "plainword" in html
    assert "hushword" not in html


def test_each_case_in_an_evals_report_opens_its_room(page):
    write("app.py", "def echo(work):\n    return work.prompt")
    write("strict.yaml", "agents: {a: {python: app.py:echo}}\nchecks: [max_words: 1]")
    write("lax.yaml", "agents: {a: {python: app.py:echo}}\nchecks: []")
    cases = [{"goal": goal, "expected": "paris"} for goal in ("paris", "lyon", HOSTILE)]
    write("cases.json", json.dumps(cases))
    moothall("eval", "strict.yaml", "cases.json", "--against", "lax.yaml", "--html", "out/r.html")

    page.goto(Path("out/r.html").absolute().as_uri())
    expect(page.locator(".interval").first).to_have_text("1 right33% 6% to 79%")
    expect(page.locator(".chart a")).to_have_count(6)
    expect(page.get_by_text("better on 0 and worse on 0")).to_be_visible()
    expect(page.get_by_role("heading", level=2)).to_contain_text(
        ["First: strict", "Second: lax", "The difference could be chance"]
    )
    page.get_by_role("button", name="1 withheld").click()
    expect(page.get_by_role("link", name="lyon")).to_have_count(0)
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    expect(page.locator(".note", has_text="No draft passed")).to_be_visible()
    page.get_by_role("link", name="The report").click()
    page.get_by_role("link", name="wrong", exact=True).click()
    expect(page.get_by_text("lax · asked by local")).to_be_visible()
    expect(page.get_by_role("note")).to_contain_text(re.compile("graded wrong.*Expected: paris"))


def test_a_shared_follow_up_holds_nothing_that_it_took_over(page):
    team = Team("t", [saying("One", "Two")], checks=[])
    first = team.run_sync("First", files=[write("earlier.txt", "PRIVATE")])
    second = team.run_sync("Second", files=[write("own.txt", "Public")], after=first.room)
    open_shared_page(page, second)
    expect(page.locator(".file bdi")).to_have_text(["own.txt"])
    assert base64.b64encode(b"PRIVATE").decode() not in Path("room.html").read_text()


def test_a_replay_shows_a_child_room_as_it_was_then(page):
    inner = Team("inner", [saying("Seven boats")], checks=[])
    outer = Team("outer", [console_agents.lead, inner], flow="centralized", checks=[])
    result = outer.run_sync("Count")
    open_shared_page(page, result)
    page.get_by_role("button", name="Replay").click()
    slider = page.get_by_label("Replay to an event")
    slider.fill("0")
    while "spawned" not in slider.get_attribute("aria-valuetext"):
        slider.press("ArrowRight")
    page.get_by_text("opened a child room").click()
    expect(page.locator(".child header .badge")).to_have_text("running")
    expect(page.get_by_text("Seven boats")).to_have_count(0)


def test_a_vote_shows_who_chose_whom_and_the_winners_verdicts(page):
    def rival(name, choice):
        return doing(lambda work: choice if work.poll else f"By {name}", name)

    rivals = [rival("a", "By b"), rival("b", "By a"), rival("c", "By b")]
    team = Team("t", rivals, flow="competitive", pick="vote", checks=[checks.Contains("By")])
    open_shared_page(page, team.run_sync("Write"))
    expect(page.locator(".note", has_text="a votes for the draft of b")).to_be_visible()
    expect(page.locator(".answer")).to_contain_text("By b")
    expect(page.locator(".answer .verdict")).to_contain_text(["contains: passed"])
    expect(page.get_by_text(re.compile(r"draft \d, which is draft \d"))).to_be_visible()
