"""Signing in, and the console's pages for agents and oversight."""

import httpx2
import pytest
from playwright.sync_api import expect
from support import governed_agents


@pytest.fixture(scope="module")
def hub(start_shared_hub):
    """A hub with no team, exactly two rooms and one alert, since an admin sees all of a hub."""
    hub = start_shared_hub()
    hub.join(f"{governed_agents.__file__}:everyone")
    for goal in ("Ferry times", "Tide tables"):
        room = hub.http().post("/rooms?wait=30", json={"team": "expert", "goal": goal}).json()
    with hub.link("audrey", "auditor") as auditor:
        auditor.ask("alert", room=room["room"], seq=2, rule="odd", text="Hm.", member="expert")
    return hub


@pytest.fixture
def open_as_admin(hub, sign_in):
    return lambda at: sign_in(hub, at, name="root", role="admin")


def test_a_link_signs_in_only_once(hub, page):
    link = next(word for word in hub.said.split() if "/#/enter/" in word)
    page.goto(link)
    expect(page.get_by_text("This hub offers no team yet")).to_be_visible()
    assert "mh_" not in page.url
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("That link has been used")


def test_a_typed_token_signs_in_until_it_is_revoked_without_being_stored(hub, page, asker):
    token = hub.token(asker, "asker")
    page.goto(hub.url)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Inbox")).to_be_visible()
    assert token not in page.evaluate("() => JSON.stringify(localStorage)")
    hub.revoke(asker)
    expect(page.get_by_label("Token")).to_be_visible()


def test_an_asker_gets_only_the_pages_that_the_role_allows(hub, page, sign_in):
    sign_in(hub, "oversight")
    expect(page.locator(".tabs a")).to_have_text(["Spend and pass rate"])
    room = hub.newest_room()
    page.goto(f"{hub.url}/#/rooms/{room}")
    expect(page.get_by_text(f"There is no room {room} for you.")).to_be_visible()


def test_rooms_are_searched_by_their_goals(page, open_as_admin):
    open_as_admin("agents")
    page.get_by_label("Search rooms").fill("TIDE")
    rooms = page.get_by_role("navigation", name="Rooms")
    expect(rooms.locator("bdi")).to_have_text(["Tide tables"])


def test_an_agent_is_found_then_quarantined_from_its_alert(hub, page, open_as_admin):
    open_as_admin("agents")
    page.get_by_label("Search agents").fill("documents for lawyers")
    expect(page.locator(".grid a").first).to_contain_text("expert")
    page.locator(".grid a").first.click()
    expect(page.get_by_role("main").locator(".rooms a")).to_have_count(2)

    page.get_by_role("link", name="Oversight").click()
    page.get_by_role("button", name="Quarantine").click()
    page.get_by_role("link", name="See the agent").click()
    expect(page.get_by_text("quarantined")).to_be_visible()

    page.goto(f"{hub.url}/#/oversight/audit")
    page.get_by_label("Kind").fill("quarantined")
    page.keyboard.press("Enter")
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(["@root"])


def test_trends_count_the_rooms_that_delivered(page, open_as_admin):
    open_as_admin("oversight/trends")
    expect(page.locator(".stats")).to_contain_text("2rooms100%pass rate")


def test_a_token_that_an_admin_creates_works_until_it_is_revoked(hub, page, open_as_admin):
    open_as_admin("oversight/tokens")
    page.get_by_label("Name").fill("carl")
    page.get_by_role("button", name="Create token").click()
    headers = {"Authorization": f"Bearer {page.locator('.copyable code').inner_text()}"}
    assert httpx2.get(f"{hub.url}/api/v1/hub", headers=headers).json()["name"] == "carl"
    row = page.get_by_role("row", name="carl")
    row.get_by_role("button").click()
    expect(row).to_have_count(0)
    assert httpx2.get(f"{hub.url}/api/v1/hub", headers=headers).status_code == 401


def test_the_pages_fit_a_phones_width(page, open_as_admin):
    open_as_admin("new")
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Agents", "Teams", "Inbox", "Oversight"):
        page.get_by_role("button", name="Menu").click()
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        assert page.get_by_role("main").evaluate("main => main.scrollWidth") == 360
