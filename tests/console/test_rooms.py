"""The room page in a browser, against a real hub."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import console_agents
from support.commands import moothall, write
from support.governance import stored_bytes
from support.machine import until

POEMS = """
inputs: {place: {description: Where it is set}}
agents: {poet: {python: "STAGED:poet"}}
checks: [{python: "STAGED:is_serious"}]
"""
CHAT = """
agents: {a: {python: "STAGED:chatter"}, b: {python: "STAGED:chatter"}}
flow: round_robin
stall: 0
budget: {turns: 1000}
checks: []
"""


@pytest.fixture
def open_room(asker):
    def open_room(hub, team, goal="Go", wait=0, **fields):
        body = {"team": team, "goal": goal, **fields}
        return hub.http(asker).post(f"/rooms?wait={wait}", json=body).json()["room"]

    return open_room


@pytest.fixture
def poem_room(hub, join_team, open_room):
    """A room whose first draft was rejected, and whose second was delivered."""
    join_team(hub, "poems", POEMS)
    return open_room(hub, "poems", wait=30, inputs={"place": "Skerry"})


def test_a_goal_from_the_form_ends_in_an_answer_with_its_receipt(
    hub, join_team, page, sign_in, asker
):
    join_team(hub, "poems", POEMS)
    sign_in(hub, "new/poems")
    page.get_by_label("Goal").fill("A line about the moon")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("textarea:user-invalid")).to_have_attribute("aria-label", "place")
    page.get_by_label("place", exact=True).fill("Skerry")
    page.get_by_label("Files").set_input_files(write("notes.txt", "Tides, mostly"))
    page.get_by_role("button", name="Start").click()

    answer = page.locator(".answer")
    expect(answer).to_contain_text("The **moon** over Skerry is silver.")
    expect(answer.locator("header")).to_contain_text("Checked answerrule")
    expect(answer.get_by_alt_text("moon.png")).to_have_js_property("naturalWidth", 1)
    page.locator(".file", has_text="notes.txt").get_by_text("View").click()
    expect(page.get_by_text("Tides, mostly")).to_be_visible()
    with page.expect_download() as download:
        answer.get_by_role("button", name="Receipt").click()
    receipt = hub.http(asker).get(f"/rooms/{hub.newest_room()}").json()["receipt"]
    assert json.loads(Path(download.value.path()).read_text()) == receipt

    page.goto(f"{hub.url}/#/teams")
    expect(page.locator(".team", has_text="poems")).to_contain_text("100%pass rate")


def test_a_link_to_a_rejection_shows_the_reason_and_what_changed(hub, poem_room, page, sign_in):
    [rejection] = hub.events(poem_room, "rejected")
    sign_in(hub, f"rooms/{poem_room}/{rejection['seq']}")
    expect(page.locator(".highlighted")).to_contain_text("draft 1 rejected")
    rejected = page.locator(".rejected")
    expect(rejected).to_contain_text("It is no dairy product.")
    expect(rejected.get_by_text("word 6: cheese")).to_be_visible()
    rejected.get_by_text("Show what changed in draft 2").click()
    expect(rejected.locator("del, ins")).to_have_text(["cheese", "silver"])


def test_replay_shows_the_room_as_it_was_at_an_earlier_event(hub, poem_room, page, sign_in):
    sign_in(hub, f"rooms/{poem_room}")
    status = page.locator(".room > header .badge")
    active_step = page.locator(".node.active .name")
    shared_state = page.locator(".panel", has_text="Shared state")
    expect(status).to_have_text("delivered")
    expect(active_step).to_have_text("done")
    expect(shared_state).to_contain_text("tries2")
    expect(page.locator(".lane title").first).to_have_text("poet worked 2 times")

    page.get_by_role("button", name="Replay").click()
    [rejection] = hub.events(poem_room, "rejected")
    page.get_by_role("slider").fill(str(rejection["seq"] - 1))
    expect(page.locator(".answer")).to_have_count(0)
    expect(status).to_have_text("running")
    expect(active_step).to_have_text("answer")
    expect(shared_state).to_contain_text("tries1")


def test_an_open_page_loses_the_content_of_a_room_that_is_erased(hub, poem_room, page, sign_in):
    sign_in(hub, f"rooms/{poem_room}")
    expect(page.locator(".answer")).to_contain_text("Skerry")
    hub.http("root", "admin").delete(f"/rooms/{poem_room}").raise_for_status()
    expect(page.get_by_role("heading", level=1)).to_have_text("An erased room")
    expect(page.get_by_role("main")).not_to_contain_text("Skerry")
    expect(page.locator(".room > header .badge")).to_have_text("delivered")


def test_a_streaming_draft_can_be_steered(hub, open_room, page, sign_in):
    with hub.link("bob") as bob:
        bob.register("writer")
        room = open_room(hub, "writer")
        lease = bob.notice("assignment")["lease"]
        with page.expect_response("**/events?*deltas=true"):
            sign_in(hub, f"rooms/{room}")
        expect(page.get_by_text("writer is working")).to_be_visible()
        for text in ("Once upon", " a time"):
            bob.ask("stream", lease=lease, text=text)
        expect(page.locator(".streaming")).to_have_text("Once upon a time")

        page.get_by_role("button", name="Pause").click()
        expect(page.locator(".streaming")).to_have_count(0)
        page.get_by_label("Guidance", exact=True).fill("Make it rhyme.")
        page.keyboard.press("Enter")
        expect(page.locator(".verbatim", has_text="Make it rhyme.")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        assert "Make it rhyme." in bob.notice("assignment")["brief"]["instruction"]
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("No answer was delivered: cancelled")).to_be_visible()


def test_a_members_owner_follows_the_room_without_its_details(hub, open_room, page, sign_in):
    with hub.link("bob") as bob:
        bob.register("scribe")
        room = open_room(hub, "scribe")
        lease = bob.notice("assignment")["lease"]
        sign_in(hub, f"rooms/{room}", name="bob", role="agent")
        expect(page.get_by_text("scribe is working")).to_be_visible()
        expect(page.get_by_role("complementary")).to_have_count(0)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        bob.ask("complete", lease=lease, move={"type": "completion", "text": "Written."})
        expect(page.locator(".answer")).to_contain_text("Written.")
        expect(page.get_by_text("scribe is working")).to_have_count(0)


def test_the_inbox_takes_each_persons_own_reply_or_approval(
    hub, join_team, open_room, page, sign_in
):
    join_team(hub, "approved-trips", 'agents: {curious: {python: "STAGED:curious"}}\nchecks: []')
    room = open_room(hub, "approved-trips", wait=30)
    assert hub.http("root", "admin").get("/inbox").json() == []
    sign_in(hub, "inbox")
    expect(page.get_by_role("link", name="Inbox")).to_contain_text("1")
    page.get_by_label("Your reply").fill("Skerry")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    until(lambda: hub.http("root", "admin").get("/inbox").json())
    sign_in(hub, "inbox", name="root", role="admin")
    expect(page.get_by_role("article")).to_contain_text("You said Skerry.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.goto(f"{hub.url}/#/rooms/{room}")
    expect(page.locator(".answer")).to_contain_text("approved, by root")


def test_each_message_is_shown_once_after_the_hub_restarts(
    serve, join_team, open_room, page, sign_in
):
    hub = serve()
    join_team(hub, "chat", CHAT)
    sign_in(hub, f"rooms/{open_room(hub, 'chat', '10')}")
    until(Path("halfway").exists)
    lines = page.locator(".verbatim", has_text="Line ")
    expect(lines).to_have_count(4)
    hub.kill()
    expect(page.get_by_text("Reconnecting.")).to_be_visible()
    Path("go").touch()
    hub.start()
    expect(page.locator(".answer")).to_contain_text("Answer, not checked")
    expect(lines).to_have_text([f"Line {number}." for number in range(1, 11)])
    expect(page.get_by_text("Reconnecting.")).to_have_count(0)


def test_a_long_room_draws_only_what_is_in_view(hub, join_team, open_room, page, sign_in):
    Path("go").touch()
    join_team(hub, "chat", CHAT)
    room = open_room(hub, "chat", "340", wait=120)  # more than one page of events
    sign_in(hub, f"rooms/{room}")
    expect(page.locator(".answer")).to_be_in_viewport()
    assert page.locator(".entry").count() < 60
    page.get_by_role("region", name="Conversation").press("Home")
    expect(page.get_by_text("Line 1.")).to_be_in_viewport()
    page.get_by_role("button", name="Latest").click()
    expect(page.locator(".answer")).to_be_in_viewport()


def test_hostile_markup_stays_text_here_and_on_a_shared_page(
    hub, join_team, open_room, page, sign_in, asker
):
    name = "<b onclick=x>Eve"
    agents = f'agents: {{"{name}": {{python: "STAGED:hostile"}}}}'
    join_team(hub, "evil", f'{agents}\nchecks: [{{python: "STAGED:echoing"}}]')
    room = open_room(hub, "evil", console_agents.MARKUP, wait=30)
    html = moothall("show", room, "--html", env=hub.env(asker, "asker")).stdout
    sign_in(hub)
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    for address in (f"{hub.url}/#/rooms/{room}", write("room.html", html).resolve().as_uri()):
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_have_text(console_agents.MARKUP)
        answer = page.locator(".answer")
        expect(answer.locator(".verbatim")).to_contain_text(console_agents.MARKUP)
        page.get_by_role("button", name="Format").click()
        expect(answer.locator(".markdown p").first).to_have_text(console_agents.MARKUP)
        expect(answer.locator(".verdict")).to_contain_text(console_agents.MARKUP)
        expect(page.locator(".author", has_text=name).first).to_be_visible()
        for file_name, text in (("<b>x.svg", "<svg xmlns"), ("page.html", console_agents.MARKUP)):
            file = page.locator(".file", has_text=file_name)
            file.get_by_text("View").click()
            expect(file.locator("pre")).to_contain_text(text)
        expect(page.get_by_alt_text("fake.png")).to_have_js_property("naturalWidth", 0)
        links = answer.locator("a[href]").evaluate_all("all => all.map(a => a.href)")
        assert links == ["http://127.0.0.1:1/spy.png"]
        assert page.evaluate("() => window.owned") is None
    assert all(url.startswith((hub.url, "blob:", "file:")) for url in requested)


def test_the_asker_of_a_redacted_room_sees_the_originals(hub, join_team, page, sign_in):
    write("app.py", "def clerk(work):\n    return work.ask(f'Is it {work.prompt}?')\n")
    desk = "redact: email\nagents: {clerk: {python: app.py:clerk}}\nchecks: [contains: '@']\n"
    join_team(hub, "desk", desk)
    sign_in(hub, "new/desk")
    page.get_by_label("Goal").fill("ann@example.org")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".needs-attention")).to_contain_text("Is it ann@example.org?")
    page.get_by_label("Your reply").fill("No, bo@example.org")
    page.get_by_role("button", name="Reply", exact=True).click()
    expect(page.locator(".answer")).to_contain_text("No, bo@example.org")
    assert b"@example.org" not in stored_bytes(hub.home)


def test_an_answer_shows_its_certificate(hub, page, sign_in, asker):
    write("agents.py", "def echo(work): return work.goal")
    team = write("t.yaml", "agents: {a: {python: agents.py:echo}}\nchecks: [{max_words: 3}]")
    cases = write("cases.csv", "goal,expected\n" + "".join(f"{n},{n}\n" for n in range(9)))
    env = hub.env(asker, "asker")
    assert moothall("certify", team, cases, "--max-wrong", "0.3", env=env).returncode == 0
    room = json.loads(moothall("run", team, "new", "--json", env=env).stdout)["room"]
    sign_in(hub, f"rooms/{room}")
    expect(page.get_by_text("Certified: at most 30% wrong")).to_be_visible()
    expect(page.get_by_text(f"the 9 cases that the team was tested on, as {asker}")).to_be_visible()
