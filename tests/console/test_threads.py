"""Conversations, branches, patches and certificates in the console."""

from pathlib import Path

from playwright.sync_api import expect
from support.commands import moothall, moothall_json, write
from support.repositories import write_files

from moothall import Team, checks

APP = """
def counter(work):
    return f"Answer {sum(each.kind == 'goal' for each in work.history)} {work.instruction}".strip()
"""
COUNTER = "agents: {a: {python: app.py:counter}}\nchecks: [max_words: 9]"


def ask_counter(hub, join_team, asker):
    write("app.py", APP)
    join_team(hub, "counter", COUNTER)
    body = {"team": "counter", "goal": "First question"}
    return hub.http(asker).post("/rooms?wait=30", json=body).json()["room"]


def test_a_thread_reads_as_one_conversation_with_a_receipt_for_each_answer(
    hub, join_team, page, sign_in, asker
):
    first = ask_counter(hub, join_team, asker)
    sign_in(hub, f"rooms/{first}")
    for number, question in ((2, "Second question"), (3, "Third question")):
        page.get_by_label("Next question").fill(question)
        page.get_by_label("Next question").press("Enter")
        expect(page.locator(".answer .content")).to_have_text(
            [f"Answer {each + 1}" for each in range(number)]
        )
    expect(page.get_by_role("button", name="Receipt")).to_have_count(3)
    expect(page.get_by_label("Conversation")).to_contain_text("First question")

    page.get_by_role("link", name="How that was worked out").first.click()
    expect(page.get_by_role("link", name="Followed by: Second question")).to_be_visible()
    sign_in(hub, f"rooms/{first}", name="audrey", role="auditor")
    expect(page.get_by_role("link", name="Followed by: Second question")).to_be_visible()
    expect(page.get_by_label("Next question")).to_have_count(0)


def test_two_branches_from_a_replay_are_compared_side_by_side(hub, join_team, page, sign_in, asker):
    first = ask_counter(hub, join_team, asker)
    before = hub.events(first)
    sign_in(hub)
    for guidance in ("in verse", "in prose"):
        page.goto(f"{hub.url}/#/rooms/{first}")
        expect(page.locator(".answer .content")).to_have_text("Answer 1")
        page.get_by_role("button", name="Replay").click()
        page.get_by_label("Replay to an event").fill("2")
        page.get_by_label("Guidance for the branch").fill(guidance)
        page.get_by_role("button", name="Branch from here").click()
        expect(page.locator(".answer.checked .content")).to_have_text(f"Answer 1 {guidance}")
        expect(page.get_by_text(f"branched here from room {first[:8]}")).to_be_visible()
    assert hub.events(first) == before

    expect(page.get_by_role("link", name="Compare with")).to_have_count(2)
    page.get_by_role("link", name="Compare with").last.click()
    expect(page.locator(".answer .content")).to_have_text(
        ["Answer 1 in verse", "Answer 1 in prose"]
    )
    page.get_by_role("button", name="How the answers differ").click()
    expect(page.locator(".diff ins")).to_have_text("prose")


def test_a_patch_is_a_diff_by_file_with_its_test_results(hub, page, sign_in, asker):
    tests = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_two(self):\n"
    tests += "        self.assertEqual([calc.double(n) for n in (2, 5)], [4, 10])\n"
    files = {"calc.py": "def double(n):\n    return n\n", "old.txt": "--x\n", "test_calc.py": tests}
    project = write_files("project", files)

    def author(work):
        changes = {
            "calc.py": "def double(n):\n    return 2 * n\n",
            "old.txt": None,
            "né w.md": "Hi\n",
        }
        write_files(work.workspace, changes)
        return "Mended"

    team = Team("t", [author], checks=[checks.Command("python -m unittest")])
    result = team.run_sync("Mend double", workspace=project, **hub.access(asker))
    sign_in(hub, f"rooms/{result.room}")
    expect(page.locator(".patch summary")).to_have_text(
        ["calc.py+1−1", "né w.md (new)+1−0", "old.txt (deleted)+0−1"]
    )
    expect(page.locator(".patch ins").first).to_have_text("+    return 2 * n")
    expect(page.get_by_text("Failed before, and pass now")).to_contain_text("test_two")
    expect(page.locator("footer .copyable")).to_have_text(f"moothall apply {result.room}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download changes.patch").click()
    assert Path(download.value.path()).read_bytes() == result.artifacts[0].content


def test_a_certified_team_shows_its_bound_and_its_answers_wait_for_labels(
    start_shared_hub, spawn, page, sign_in
):
    hub = start_shared_hub()
    root = hub.env("root", "admin")
    write("agents.py", "def echo(work): return work.goal")
    team = write("sure.yaml", "agents: {a: {python: agents.py:echo}}\nchecks: [{max_words: 3}]")
    cases = write("cases.csv", "goal,expected\n" + "".join(f"{n},{n}\n" for n in range(9)))
    moothall("certify", team, cases, "--max-wrong", "0.3", "--spot-checks", "1", env=root)
    assert "Joined" in spawn("join", team, env=root).stderr.readline()
    hub.http().post("/rooms?wait=30", json={"team": "sure", "goal": "A live one"})

    sign_in(hub, "teams", name="root", role="admin")
    expect(page.locator(".team")).to_contain_text("Certified: at most 30% wrong")
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_role("article")).to_contain_text("A live one")
    page.get_by_role("button", name="Wrong").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert moothall_json("certificates", env=root)[0]["labelled_wrong"] == 1
