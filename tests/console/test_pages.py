"""Signing in, and the pages around rooms."""

import httpx2
from playwright.sync_api import expect
from support import governed


def test_a_link_signs_in_once_and_a_token_as_often_as_it_is_valid(serve, page):
    hub = serve()
    link = next(word for word in hub.said.split() if "/#/enter/" in word)
    page.goto(link)
    expect(page.get_by_text("This hub offers no team yet")).to_be_visible()
    assert "mh_" not in page.url
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("That link has been used")

    page.get_by_label("Token").fill(token := hub.token("ann", "asker"))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Oversight").click()
    expect(page.locator(".tabs a")).to_have_text(["Spend and pass rate"])
    assert token not in page.evaluate("() => JSON.stringify(localStorage)")
    page.goto(f"{hub.url}/#/rooms/nowhere")
    expect(page.get_by_text("There is no room nowhere for you.")).to_be_visible()
    hub.revoke("ann")
    expect(page.get_by_label("Token")).to_be_visible()


def test_an_admin_finds_an_agent_follows_an_alert_and_manages_tokens(serve, page, enter):
    hub = serve("--check", "none")
    hub.join(f"{governed.__file__}:everyone")
    for goal in ("Ferry times", "Tide tables"):
        room = hub.http().post("/rooms?wait=30", json={"team": "expert", "goal": goal}).json()
    with hub.link("audrey", "auditor") as auditor:
        auditor.ask("alert", room=room["room"], seq=2, rule="odd", text="Hm.", member="expert")
    enter(hub, "root", "admin", "agents")
    page.get_by_label("Search rooms").fill("TIDE")
    expect(page.get_by_role("navigation", name="Rooms").locator("bdi")).to_have_text(
        ["Tide tables"]
    )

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
    page.get_by_role("link", name="Spend and pass rate").click()
    expect(page.locator(".figures")).to_contain_text("2rooms100%pass rate")

    page.get_by_role("link", name="Tokens", exact=True).click()
    page.get_by_label("Name").fill("carl")
    page.get_by_role("button", name="Create token").click()
    headers = {"Authorization": f"Bearer {page.locator('.copyable code').inner_text()}"}
    assert httpx2.get(f"{hub.url}/api/v1/hub", headers=headers).json()["name"] == "carl"
    (row := page.get_by_role("row", name="carl")).get_by_role("button").click()
    expect(row).to_have_count(0)
    assert httpx2.get(f"{hub.url}/api/v1/hub", headers=headers).status_code == 401

    page.set_viewport_size({"width": 360, "height": 700})
    for place in ("Agents", "Teams", "Inbox", "Oversight"):
        page.get_by_role("button", name="Menu").click()
        page.get_by_role("link", name=place, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(place)
        assert page.get_by_role("main").evaluate("main => main.scrollWidth") == 360
