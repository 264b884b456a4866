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
    expect(page.get_by_text("in quarantine now")).to_be_visible()
    page.get_by_role("button", name="Lift the quarantine").click()
    expect(page.get_by_text("in quarantine now")).to_be_hidden()

    page.goto(f"{hub.url}/#/oversight/audit")
    page.get_by_label("Agent or person").fill("expert")
    page.get_by_label("Room", exact=True).fill("hub")
    page.keyboard.press("Enter")
    expect(page.locator("tbody summary")).to_have_text(
        [
            "Lifted the quarantine of expert",
            "Quarantined expert: As a test",
            "Raised the alert odd about expert",
        ]
    )


def test_an_audit_search_is_fresh_and_is_kept_in_the_address(hub, page, open_as_admin):
    room = hub.newest_room()
    open_as_admin("oversight/audit")
    page.get_by_label("Room", exact=True).fill(f"{room[:8]} #2")
    page.get_by_label("Kind").fill("ended")
    page.keyboard.press("Enter")
    expect(page.locator("tbody summary")).to_have_text(["Ended the room as delivered"])
    page.reload()
    expect(page.get_by_label("Kind")).to_have_value("ended")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.goto(f"{hub.url}/#/oversight/audit?kind=issued")
    expect(page.locator("tbody summary").first).to_have_text("Signed in")
    hub.token("newcomer", "asker")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody summary").first).to_contain_text("Gave newcomer a token")


def test_the_audit_pages_back_and_forth(hub, page, open_as_admin):
    admin = hub.http("root", "admin")
    for number in range(101):
        admin.post("/tokens", json={"name": f"t{number}", "role": "asker"})
    open_as_admin("oversight/audit")
    newest = page.locator("tbody summary", has_text="Gave t100 ")
    expect(newest).to_be_visible()
    page.get_by_role("link", name="Older events").click()
    expect(page.locator("tbody summary", has_text="Gave t0 ")).to_be_visible()
    expect(newest).to_be_hidden()
    page.get_by_role("link", name="Newer events").click()
    expect(newest).to_be_visible()


def test_rooms_are_filtered_by_status(page, open_as_admin):
    open_as_admin("agents")
    rooms = page.get_by_role("navigation", name="Rooms")
    page.get_by_label("Status of rooms").select_option("failed")
    expect(rooms).to_have_text("No room matches.")
    page.get_by_label("Status of rooms").select_option("delivered")
    expect(rooms.locator("bdi")).to_have_count(2)


def test_an_expired_token_says_so(hub, page, open_as_admin):
    hub.http("root", "admin").post(
        "/tokens", json={"name": "old", "role": "asker", "seconds": 0.01}
    )
    open_as_admin("oversight/tokens")
    expect(page.get_by_role("row", name="old")).to_contain_text("expired")


def test_trends_count_the_rooms_that_delivered(page, open_as_admin):
    open_as_admin("oversight/trends")
    expect(page.locator(".stats")).to_contain_text("2rooms100%pass rate")
    expect(page.locator(".scale").first).to_have_text("100%50%0%")
    expect(page.locator("tbody tr")).to_contain_text(["expert2100%", "2100%"])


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
    for tab in ("audit", "tokens"):
        page.evaluate("tab => location.hash = `#/oversight/${tab}`", tab)
        last_cell = page.locator("tbody td:last-child").first
        expect(page.locator(".tabs [aria-current=true]")).to_have_text(tab.title())
        expect(last_cell).to_be_attached()
        assert page.locator(".table").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_last_admin_is_warned_before_revoking_themselves(hub, page, open_as_admin):
    hub.revoke("admin")
    open_as_admin("oversight/tokens")
    page.evaluate("() => { window.confirm = (question) => { window.asked = question } }")
    page.get_by_role("row", name="root").first.get_by_role("button").click()
    assert page.evaluate("window.asked").startswith("root is the last admin.")
    page.reload()
