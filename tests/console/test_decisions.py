"""An approval is decided only by a click that was meant for it."""

import pytest
from playwright.sync_api import expect
from support.machine import until


@pytest.fixture
def approvals(start_shared_hub, join_team, asker):
    """A hub on which three answers wait for an admin's approval, and a reader of its inbox."""
    hub = start_shared_hub(policy="approvals: [{answers: echo}]")
    join_team(hub, "echo", 'agents: {echo: {python: "STAGED:echo"}}\nchecks: []')
    for goal in ("one", "two", "three"):
        hub.http(asker).post("/rooms", json={"team": "echo", "goal": goal})

    def waiting():
        return hub.http("root", "admin").get("/inbox").json()

    until(lambda: len(waiting()) == 3)
    return hub, waiting


def test_a_click_decides_only_the_card_that_it_was_meant_for(approvals, page, sign_in, asker):
    hub, waiting = approvals
    sign_in(hub, "inbox", name="root", role="admin")
    cards = page.get_by_role("article")
    approve = page.get_by_role("button", name="Approve")
    expect(cards.first).to_contain_text(f"Asked by {asker}")
    expect(approve.first).to_be_enabled()
    places = [button.bounding_box() for button in approve.all()]

    page.mouse.move(places[0]["x"] + 5, places[0]["y"] + 5)
    for click_count in (1, 2):
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        expect(cards.first).to_contain_text("no longer waiting")
    assert [button.bounding_box() for button in approve.all()] == places

    # Something above it grows, just as the pointer comes down.
    approve.last.evaluate("""button => {
        document.querySelector('article').style.paddingTop = '90px'
        button.dispatchEvent(new MouseEvent('click', {detail: 1}))
    }""")
    approve.nth(1).press("Enter")
    expect(cards.nth(1)).to_contain_text("no longer waiting")
    assert len(waiting()) == 1


def test_a_reason_stays_when_someone_else_decides_first(approvals, page, sign_in):
    hub, waiting = approvals
    room = waiting()[0]["room"]["room"]
    sign_in(hub, f"rooms/{room}", name="root", role="admin")
    page.get_by_label("Reason").fill("It is rude")
    hub.http("rex", "admin").post(f"/rooms/{room}/approve", json={"question": 1})
    expect(page.get_by_role("button", name="Refuse")).to_be_disabled()
    expect(page.get_by_text("Approved by rex").first).to_be_visible()
    expect(page.get_by_label("Reason")).to_have_value("It is rude")
