"""Rating and comparing answers in the console."""

import pytest
from playwright.sync_api import expect
from support.teams import doing

from moothall import Team, evaluate


@pytest.fixture
def open_study(page, hub, asker, sign_in):
    """Return a function that opens a study on one answer, with `rita` as a second rater."""

    def open_study(against, rubric):
        team = Team("poets", [doing(lambda work: "By the team", "a")], checks=[])
        evaluate(team, [{"goal": "Write a line"}], **hub.access(asker))
        hub.token("rita", "asker")
        sign_in(hub, "studies")
        page.get_by_label("Title").fill("Lines")
        page.get_by_label("Compared with").select_option(label=against)
        page.get_by_label("Rubric").fill(rubric)
        page.get_by_label("Other raters").fill("rita")
        page.get_by_role("button", name="Open study").click()
        expect(page.get_by_text("Write a line").last).to_be_visible()

    return open_study


def save_last_item(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()


def test_answers_are_rated_by_a_rubric(page, asker, open_study):
    open_study("Nothing: rate them", "Clear\nKind")
    page.get_by_role("group", name="Clear").get_by_label("5 excellent").check()
    page.get_by_role("group", name="Kind").get_by_label("2").check()
    save_last_item(page)
    page.get_by_role("link", name="Findings").click()
    expect(page.get_by_text(f"1 item labelled by people: {asker}")).to_be_visible()
    expect(page.locator(".interval b")).to_have_text(["5.0", "2.0"])


def test_a_persons_answer_is_compared_blind_with_a_teams(page, hub, asker, sign_in, open_study):
    open_study("Answers that people write", "Better")
    page.get_by_label("Your own answer").fill("By a person")
    save_last_item(page)
    study = page.url.partition("#/")[2]

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Inbox")).to_have_count(0)
    sign_in(hub, study, name="rita")
    first = page.get_by_role("region", name="Answer A").inner_text()
    expect(page.get_by_text("poets")).to_have_count(0)
    page.get_by_label("A is better" if "By a person" in first else "B is better").check()
    save_last_item(page)

    [standing] = hub.http(asker).get(f"/{study}").json()["standings"]
    assert standing["by"] == "person"
    assert standing["counts"] == {"2": 1}
    assert standing["score"]["value"] == 0


def test_an_answer_that_another_rater_has_just_written_is_refused_and_kept(page, hub, open_study):
    open_study("Answers that people write", "Better")
    page.get_by_label("Your own answer").fill("Mine, too late")
    study = page.url.rpartition("/")[2]
    hers = {"item": 0, "text": "Hers"}
    hub.http("rita").post(f"/studies/{study}/answers", json=hers).raise_for_status()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("group", name="Better")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.locator(".copyable")).to_have_text("Mine, too late")


def test_a_repeated_criterion_is_marked(page, hub, open_study):
    open_study("Nothing: rate them", "Clear")
    page.goto(f"{hub.url}/#/studies")
    rubric = page.get_by_label("Rubric")
    rubric.fill("Clear\nKind\n Clear")
    expect(rubric).to_have_js_property("validationMessage", '"Clear" stands twice. Remove one.')
