"""Rooms in a browser, against a real hub."""

import asyncio
import json
from pathlib import Path

from playwright.sync_api import expect
from support import staged
from support.commands import moothall, write
from support.governance import stored_bytes
from support.machine import until
from support.teams import saying

from moothall import Agent, Team, Verdict, checks, tools
from moothall.testing import ScriptedModel, Use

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


def start(hub, team, goal="Go", wait=0):
    return hub.http().post(f"/rooms?wait={wait}", json={"team": team, "goal": goal}).json()["room"]


def test_a_goal_is_rejected_and_then_delivered_with_its_receipt(serve, team, page, enter):
    hub = serve("--team", team("poems", POEMS))
    enter(hub)
    page.get_by_label("Goal").fill("A line about the moon")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("'place' is missing")
    page.get_by_label("place", exact=True).fill("Skerry")
    page.get_by_label("Files").set_input_files(write("notes.txt", "Tides, mostly"))
    page.get_by_role("button", name="Start").click()

    answer, rejected = page.locator(".answer"), page.locator(".rejected")
    expect(answer).to_contain_text("The moon over Skerry is silver.")
    expect(answer.locator("header")).to_contain_text("Checked answerrule")
    expect(answer.get_by_alt_text("moon.png")).to_have_js_property("naturalWidth", 1)
    expect(rejected).to_contain_text("It is no dairy product.")
    expect(rejected.get_by_text("word 6: cheese")).to_be_visible()
    rejected.get_by_text("Show what changed in draft 2").click()
    expect(rejected.locator("del, ins")).to_have_text(["cheese", "silver"])
    page.locator(".file", has_text="notes.txt").get_by_text("View").click()
    expect(page.get_by_text("Tides, mostly")).to_be_visible()
    with page.expect_download() as download:
        answer.get_by_role("button", name="Receipt").click()
    receipt = hub.http().get(f"/rooms/{hub.newest_room()}").json()["receipt"]
    assert json.loads(Path(download.value.path()).read_text()) == receipt

    details = page.get_by_role("complementary")
    expect(details.locator(".lit")).to_have_text("done")
    expect(details.locator(".panel", has_text="Shared state")).to_contain_text("tries2")
    page.get_by_role("button", name="Replay").click()
    seq = hub.events(receipt["room"], "rejected")[0]["seq"]
    page.get_by_role("slider").fill(str(seq - 1))
    expect(answer).to_have_count(0)
    expect(details.locator(".lit .name")).to_have_text("answer")
    expect(details.locator(".panel", has_text="Shared state")).to_contain_text("tries1")

    page.goto(f"{hub.url}/#/teams")
    expect(page.locator(".team")).to_contain_text("100%pass rate")
    page.goto(f"{hub.url}/#/rooms/{receipt['room']}/{seq}")
    expect(page.locator(".marked")).to_contain_text("draft 1 rejected")


def test_a_draft_streams_and_the_room_can_be_steered(serve, page, enter):
    hub = serve("--check", "none", "--lease-seconds", 600)
    with hub.link("bob") as bob:
        bob.register("writer")
        room = start(hub, "writer")
        lease = bob.notice("assignment")["lease"]
        with page.expect_response("**/events?*deltas=true"):
            enter(hub, at=f"rooms/{room}")
        expect(page.get_by_text("writer is working")).to_be_visible()
        for text in ("Once upon", " a time"):
            bob.ask("stream", lease=lease, text=text)
        expect(page.locator(".streaming")).to_have_text("Once upon a time")

        page.get_by_role("button", name="Pause").click()
        expect(page.locator(".streaming")).to_have_count(0)
        page.get_by_label("Guidance", exact=True).fill("Make it rhyme.")
        page.keyboard.press("Enter")
        expect(page.locator(".prose", has_text="Make it rhyme.")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        assert "Make it rhyme." in bob.notice("assignment")["brief"]["instruction"]
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("No answer was delivered: cancelled")).to_be_visible()


def test_the_inbox_takes_a_reply_and_an_approval(serve, team, page, enter):
    asking = team("asking", 'agents: {curious: {python: "STAGED:curious"}}\nchecks: []')
    hub = serve("--team", asking, "--policy", write("p.yaml", "approvals: [{answers: '*'}]"))
    room = start(hub, "asking", wait=30)
    assert hub.http("root", "admin").get("/inbox").json() == []
    enter(hub, at="inbox")
    expect(page.get_by_role("link", name="Inbox")).to_contain_text("1")
    page.get_by_label("Your reply").fill("Skerry")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    enter(hub, "root", "admin", "inbox")
    expect(page.get_by_role("article")).to_contain_text("You said Skerry.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.goto(f"{hub.url}/#/rooms/{room}")
    expect(page.locator(".answer")).to_contain_text("approved, by root")


def test_a_restart_of_the_hub_loses_and_repeats_no_message(serve, team, page, enter):
    hub = serve("--team", team("chat", CHAT), "--lease-seconds", 3)
    enter(hub, at=f"rooms/{start(hub, 'chat', '10')}")
    until(Path("halfway").exists)
    lines = page.locator(".prose", has_text="Line ")
    expect(lines).to_have_count(4)
    hub.kill()
    expect(page.get_by_text("Reconnecting.")).to_be_visible()
    Path("go").touch()
    hub.start()
    expect(page.locator(".answer")).to_contain_text("Answer, not checked")
    expect(lines).to_have_text([f"Line {number}." for number in range(1, 11)])
    expect(page.get_by_text("Reconnecting.")).to_have_count(0)


def test_a_long_room_opens_at_its_end_and_draws_only_what_is_in_view(serve, team, page, enter):
    Path("go").touch()
    hub = serve("--team", team("chat", CHAT))
    room = start(hub, "chat", "400", wait=120)
    enter(hub, at=f"rooms/{room}")
    expect(page.locator(".answer")).to_be_in_viewport()
    assert page.locator(".entry").count() < 60
    page.get_by_role("region", name="Conversation").press("Home")
    expect(page.get_by_text("Line 1.")).to_be_in_viewport()
    page.get_by_role("button", name="Latest").click()
    expect(page.locator(".answer")).to_be_in_viewport()


def test_hostile_markup_stays_text_in_the_console_and_on_a_shared_page(serve, team, page, enter):
    name = "<b onclick=x>Eve"
    agents = f'agents: {{"{name}": {{python: "STAGED:hostile"}}}}'
    hub = serve("--team", team("evil", f'{agents}\nchecks: [{{python: "STAGED:echoing"}}]'))
    room, asked = start(hub, "evil", staged.MARKUP, wait=30), []
    shared = moothall("show", room, "--html", env=hub.env("ann", "asker")).stdout
    enter(hub)
    page.on("request", lambda request: asked.append(request.url))
    for address in (f"{hub.url}/#/rooms/{room}", write("room.html", shared).resolve().as_uri()):
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_have_text(staged.MARKUP)
        answer = page.locator(".answer")
        expect(answer.locator(".prose p").first).to_have_text(staged.MARKUP)
        expect(answer.locator(".verdict")).to_contain_text(staged.MARKUP)
        expect(page.locator(".who", has_text=name).first).to_be_visible()
        for file, text in (("<b>x.svg", "<svg xmlns"), ("page.html", staged.MARKUP)):
            (shown := page.locator(".file", has_text=file)).get_by_text("View").click()
            expect(shown.locator("pre")).to_contain_text(text)
        expect(page.get_by_alt_text("fake.png")).to_have_js_property("naturalWidth", 0)
        assert answer.locator("a[href]").evaluate_all("all => all.map(a => a.href)") == [
            "http://127.0.0.1:1/spy.png"
        ]
        assert page.evaluate("() => window.owned") is None
    assert all(url.startswith((hub.url, "blob:", "file:")) for url in asked)


def test_a_shared_page_folds_tools_and_child_rooms(page):
    model = ScriptedModel([Use("calculator", expression="6 * 7"), "It is 42."])
    inner = Team("inner", [Agent("a", model=model, tools=[tools.Calculator()])], checks=[])
    outer = Team("outer", [staged.lead, inner], flow="centralized", checks=[])
    shared = moothall("show", outer.run_sync("Count").room, "--html").stdout

    page.goto(write("room.html", shared).resolve().as_uri())
    expect(page.locator(".task")).to_contain_text("done")
    page.get_by_text("inner opened a child room").click()
    child = page.locator(".child")
    expect(child.locator(".answer")).to_contain_text("It is 42.")
    expect(page.get_by_text("6 * 7")).to_have_count(0)
    child.get_by_text("a used calculator").click()
    expect(child.get_by_text("6 * 7")).to_be_visible()
    expect(page.get_by_role("complementary")).to_contain_text("By purpose")


def test_a_shared_page_holds_nothing_hidden_and_nothing_unseen():
    async def examiner(work):
        secret = work.inputs["key"]
        work.ask(f"Is it {secret}?")
        await work.state.set("key", secret)
        await Team("inner", [saying("x")], checks=[]).run(secret, parent=work)
        return Verdict("pass", secret, evidence=secret)

    earlier = Team("t", [saying("x")], checks=[]).run_sync("My salary is hushword")
    gate, inputs = [checks.Agent(examiner, hidden=True)], {"key": {"hidden": True}}
    result = Team("t", [saying("plainword")], checks=gate, inputs=inputs).run_sync(
        "Go", inputs={"key": "hushword"}, after=earlier.room, on_question=lambda _: "hushword"
    )
    shared = moothall("show", result.room, "--html").stdout
    assert (result.answer in shared, "hushword" in shared) == (True, False)


def test_rivals_that_have_lost_are_not_shown_as_running(page):
    async def slow(work):
        await asyncio.sleep(60)

    team = Team("t", [saying("x"), slow], flow="competitive", checks=[checks.Contains("x")])
    shared = moothall("show", team.run_sync("Go").room, "--html").stdout
    page.goto(write("room.html", shared).resolve().as_uri())
    expect(page.locator(".task .badge")).to_have_text(["done", "cancelled"])
    expect(page.locator(".lit")).to_have_text("done")


def test_an_asker_sees_the_originals_in_a_redacted_rooms_question_and_answer(
    serve, team, page, enter
):
    write("app.py", "def clerk(work):\n    return work.ask(f'Is it {work.prompt}?')\n")
    desk = "redact: email\nagents: {clerk: {python: app.py:clerk}}\nchecks: [contains: '@']\n"
    hub = serve("--team", team("desk", desk))
    enter(hub)
    page.get_by_label("Goal").fill("ann@example.org")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".asking")).to_contain_text("Is it ann@example.org?")
    page.get_by_label("Your reply").fill("No, bo@example.org")
    page.get_by_role("button", name="Reply", exact=True).click()
    expect(page.locator(".answer")).to_contain_text("No, bo@example.org")
    assert b"@example.org" not in stored_bytes(hub.home)
