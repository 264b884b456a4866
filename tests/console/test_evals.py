import json
from pathlib import Path

from playwright.sync_api import expect
from support.commands import moothall, write
from support.teams import doing

from moothall import Team, evaluate

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_a_report_is_a_page_in_which_each_case_opens_its_room(page):
    write("app.py", "def echo(work):\n    return work.prompt")
    for name, checks in (("strict", "[max_words: 1]"), ("lax", "[]")):
        write(f"{name}.yaml", f"agents: {{a: {{python: app.py:echo}}}}\nchecks: {checks}")
    cases = [{"goal": goal, "expected": "paris"} for goal in ("paris", "lyon", HOSTILE)]
    write("cases.json", json.dumps(cases))
    moothall("eval", "strict.yaml", "cases.json", "--against", "lax.yaml", "--html", "out/r.html")
    page.goto(Path("out/r.html").absolute().as_uri())
    expect(page.locator(".interval").first).to_have_text("1 right33% 6% to 79%")
    expect(page.locator(".chart a")).to_have_count(6)
    expect(page.get_by_text("better on 0 and worse on 0")).to_be_visible()
    page.get_by_role("button", name="1 withheld").click()
    expect(page.get_by_role("link", name="lyon")).to_have_count(0)
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    expect(page.get_by_text("No draft passed")).to_be_visible()
    page.get_by_role("link", name="The report").click()
    page.get_by_role("link", name="wrong", exact=True).click()
    expect(page.get_by_text("lax · asked by local")).to_be_visible()


def open_study(page, enter, hub, against, rubric):
    team = Team("poets", [doing(lambda work: "By the team", "a")], checks=[])
    evaluate(team, [{"goal": "Write a line"}], hub=hub.url, token=hub.token("ann", "asker"))
    hub.token("bob", "asker")
    enter(hub, at="studies")
    page.get_by_label("Title").fill("Lines")
    page.get_by_label("Compared with").select_option(label=against)
    page.get_by_label("Rubric").fill(rubric)
    page.get_by_label("Other raters").fill("bob")
    page.get_by_role("button", name="Open study").click()
    expect(page.get_by_text("Write a line").last).to_be_visible()


def test_answers_are_rated_by_a_rubric(page, serve, enter):
    open_study(page, enter, serve(), "Nothing: rate them", "Clear\nKind")
    page.get_by_role("group", name="Clear").get_by_label("5 excellent").check()
    page.get_by_role("group", name="Kind").get_by_label("2").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    page.get_by_role("link", name="Findings").click()
    expect(page.get_by_text("1 item labelled by people: ann")).to_be_visible()
    expect(page.locator(".interval b")).to_have_text(["5.0", "2.0"])


def test_a_persons_answer_is_compared_blind_with_a_teams(page, serve, enter):
    open_study(page, enter, hub := serve(), "Answers that people write", "Better")
    page.get_by_label("Your own answer").fill("By a person")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    study = page.url.partition("#/")[2]

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Inbox")).to_have_count(0)
    enter(hub, "bob", at=study)
    first = page.get_by_role("region", name="Answer A").inner_text()
    expect(page.get_by_text("poets")).to_have_count(0)
    page.get_by_label("A is better" if "By a person" in first else "B is better").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    [standing] = hub.http("ann").get(f"/{study}").json()["standings"]
    assert (standing["by"], standing["counts"], standing["score"]["value"]) == (
        "person",
        {"2": 1},
        0,
    )
