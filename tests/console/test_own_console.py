"""Plain `moothall console` in an empty home, with embeddings on as a user has them."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.commands import moothall_json, write
from support.provider import Answer

ASKING = """
def curious(work):
    harbour = work.ask("Which harbour?")
    return harbour if work.feedback else f"It is {harbour}"
"""


@pytest.fixture
def console(spawn, page, provider, embeddings):
    env = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": provider.url}
    process = spawn("console", "--no-open", "--model", "openai-chat:house", env=env)
    link = process.stdout.readline().strip()
    assert link, process.stderr.read()
    page.goto(link)
    expect(page.get_by_role("heading", name="Templates")).to_be_visible()
    return link.partition("/#")[0]


def test_it_finds_agents_by_meaning_and_runs_a_template(console, page, provider):
    code = "```python\ndef double(n):\n    return 2 * n\n```"
    provider.will(Answer(code))
    expect(page.get_by_role("link", name="A team that forms itself")).to_be_visible()
    page.get_by_role("link", name="Writes Python code that passes your tests").click()
    tests = "\n".join(f"assert double({n}) == {2 * n}" for n in range(12))
    page.get_by_label("tests", exact=True).fill(tests)
    page.get_by_label("Goal").fill("Write double(n)")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".answer.checked")).to_contain_text("held_back_tests: passed")
    page.get_by_label("Next question").fill("Add a docstring")
    page.get_by_label("Next question").press("Enter")
    expect(page.locator(".answer.checked")).to_have_count(2)
    assert "Write double(n)" in json.dumps(provider.requests[-1].body)

    page.get_by_role("link", name="Agents").click()
    page.get_by_role("searchbox", name="Search agents").fill("assemble a group for an objective")
    expect(page.get_by_role("main").get_by_role("link").first).to_contain_text("ask")
    token = page.evaluate("() => localStorage.getItem('moothall:/')")
    found = page.request.get(
        f"{console}/api/v1/agents?q=group", headers={"Authorization": f"Bearer {token}"}
    )
    assert found.json()["method"] == "hybrid"


def test_a_room_from_the_terminal_takes_a_reply_and_a_budget_and_goes_on(console, page):
    write("app.py", ASKING)
    team = "agents: {a: {python: app.py:curious}}\nchecks: [max_words: 1]\nbudget: {turns: 1}"
    room = moothall_json("run", write("team.yaml", team), "Go")["room"]
    page.goto(f"{console}/#/rooms/{room}")
    page.get_by_label("Your reply").fill("Skerry")
    page.get_by_role("button", name="Reply").click()
    page.get_by_role("button", name="Raise the budget and resume").click()
    expect(page.locator(".answer.checked .content")).to_have_text("Skerry")

    page.get_by_role("button", name="Replay").click()
    page.get_by_role("button", name="Branch from here").click()
    expect(page.get_by_text("admin branched here")).to_be_visible()
    expect(page.locator(".answer.checked .content")).to_have_text("Skerry")

    room = moothall_json("run", "team.yaml", "Go")["room"]
    Path("team.yaml").unlink()
    page.goto(f"{console}/#/rooms/{room}")
    page.get_by_label("Your reply").fill("Skerry")
    page.get_by_role("button", name="Reply").click()
    expect(page.get_by_text("No process is running its agents")).to_be_visible()
    expect(page.locator("footer .copyable")).to_have_text(f"moothall resume {room}")
