"""A workspace across attempts, members, rooms, machines and crashes."""

from pathlib import Path

import pytest
from support.commands import finish, moothall, moothall_json, write
from support.erasure import erase, word_finder
from support.governance import send_request
from support.machine import until
from support.workspaces import accepts, committed, contents, deliver, fill, git, patch_of, writer

from moothall import Assign, Conclude, Task, Team, Wait, agent
from moothall.errors import Refusal, SetupError
from moothall.protocol import requests
from moothall.protocol.work.content import Artifact


@pytest.fixture
def folder():
    return committed("repo", {"a": "a\n", "b": "b\n"})


def texts_after(result, folder):
    git(folder, "apply", stdin=patch_of(result))
    return texts_in(folder)


def texts_in(folder):
    return {name: content.decode() for name, (content, _) in contents(folder).items()}


def test_a_further_attempt_goes_on_from_the_rejected_one_without_the_checks_traces(folder):
    def author(work):
        assert not (work.workspace / "trace").exists()
        fill(work.workspace, {f"attempt {work.attempt}": "x"})

    def has_both(draft):
        fill(draft.workspace, {"trace": "x", "a": "spoilt"})
        return len(list(draft.workspace.glob("attempt*"))) == 2

    result = Team("t", [author], checks=[has_both]).run_sync("Go", workspace=folder)
    assert texts_after(result, folder) == {"a": "a\n", "b": "b\n"} | {
        "attempt 1": "x",
        "attempt 2": "x",
    }


def test_competing_authors_do_not_see_each_others_changes(folder):
    def is_right(draft):
        return texts_in(draft.workspace) == {"a": "right\n", "b": "b\n"}

    rivals = [writer({"b": "wrong\n"}, "wrong"), writer({"a": "right\n"}, "right")]
    team = Team("t", rivals, flow="competitive", pick="first", checks=[is_right])
    assert texts_after(team.run_sync("Go", workspace=folder), folder)["a"] == "right\n"


def led_team(tasks, *members, says="All is done."):
    def lead(work):
        if not work.tasks:
            return Assign(tasks)
        if any(task.status != "done" for task in work.tasks.values()):
            return Wait()
        return Conclude(work.feedback or says)

    return Team("t", [lead, *members], flow="centralized", checks=[accepts])


@pytest.mark.parametrize("says", ["All is done.", ""])
def test_a_conclusion_has_the_changes_of_all_its_tasks(folder, says):
    members = [writer({"a": "1\n"}, "one"), writer({"b": "2\n"}, "two")]
    team = led_team({"one": "A", "two": "B"}, *members, says=says)
    result = team.run_sync("Go", workspace=folder)
    assert texts_after(result, folder) == {"a": "1\n", "b": "2\n"}


def test_a_task_goes_on_from_the_change_of_the_one_before_it(folder):
    def two(work):
        fill(work.workspace, {"a": (work.workspace / "a").read_text().strip() + "2\n"})

    tasks = {"one": Task("A", name="first"), "two": Task("B", after=["first"])}
    result = led_team(tasks, writer({"a": "1\n"}, "one"), two).run_sync("Go", workspace=folder)
    assert texts_after(result, folder)["a"] == "12\n"


def test_conflicting_changes_are_not_delivered_until_they_are_resolved(folder):
    members = [writer({"a": "1\n"}, "one"), writer({"a": "2\n"}, "two")]
    result = led_team({"one": "A", "two": "B"}, *members).run_sync("Go", workspace=folder)
    assert result.status == "failed"
    assert "Resolve the conflicts that are marked in a." in result.reason


def test_a_file_that_one_task_changes_and_another_deletes_costs_neither_its_other_changes(folder):
    members = [writer({"a": "1\n", "c": "c"}, "one"), writer({"a": None, "d": "d"}, "two")]
    result = led_team({"one": "A", "two": "B"}, *members).run_sync("Go", workspace=folder)
    assert "Earlier changes conflict. Resolve the marks in: a." in result.answer
    assert texts_after(result, folder).keys() == {"a", "b", "c", "d"}


@pytest.mark.parametrize("later", ["2\n", "a\n"], ids=["changed again", "undone"])
def test_a_change_that_two_tasks_go_on_from_is_no_conflict(folder, later):
    members = [
        writer({"a": "1\n"}, "one"),
        writer({"a": later}, "two"),
        writer({"b": "3"}, "three"),
    ]
    tasks = {name: Task(name, after=["first"]) for name in ("two", "three")}
    team = led_team({"one": Task("A", name="first"), **tasks}, *members)
    assert texts_after(team.run_sync("Go", workspace=folder), folder) == {"a": later, "b": "3"}


def test_a_rejected_lead_gets_the_changes_of_its_further_tasks(folder):
    def lead(work):
        if any(task.status != "done" for task in work.tasks.values()):
            return Wait()
        if len(work.tasks) < work.attempt:
            return Assign({("one", "two")[len(work.tasks)]: "Change it"})
        return Conclude("Done.")

    def has_both(draft):
        return texts_in(draft.workspace) == {"a": "1", "b": "2"}

    members = [lead, writer({"a": "1"}, "one"), writer({"b": "2"}, "two")]
    team = Team("t", members, flow="centralized", checks=[has_both])
    assert team.run_sync("Go", workspace=folder).status == "delivered"


def test_a_vote_for_one_of_several_drafts_with_the_same_words_goes_to_its_patch(folder):
    def rival(name):
        @agent(name=name)
        def work_or_vote(work):
            if work.poll:
                others = [o for o in work.poll.options if b"+" + name.encode() not in patch(o)]
                return max(others, key=lambda option: b"+best" in patch(option))
            fill(work.workspace, {"a": name})
            return "Fixed."

        return work_or_vote

    def patch(option):
        return option.artifacts[0].content

    rivals = [rival(name) for name in ("one", "two", "best")]
    team = Team("t", rivals, flow="competitive", pick="vote", checks=[accepts])
    assert texts_after(team.run_sync("Go", workspace=folder), folder)["a"] == "best"


def test_a_sub_team_works_on_its_members_copy(folder):
    inner = Team("inner", [writer({"a": "inner\n"})], checks=[accepts])
    result = Team("outer", [inner], checks=[accepts]).run_sync("Go", workspace=folder)
    assert texts_after(result, folder) == {"a": "inner\n", "b": "b\n"}


@pytest.mark.parametrize("applied", [0, 1, 2])
@pytest.mark.parametrize("names_the_folder", [False, True])
def test_follow_ups_go_on_from_the_delivered_change(folder, applied, names_the_folder):
    def append(copy):
        fill(copy, {"a": (copy / "a").read_text() + "more\n"})

    rooms = [deliver({"a": "first\n", "b": None}, workspace=folder).room]
    for number in range(2):
        if applied > number:
            assert moothall("apply", rooms[-1]).returncode == 0
        result = deliver(append, after=rooms[-1], workspace=folder if names_the_folder else None)
        rooms.append(result.room)
    assert patch_of(result).count(b"+more") == 1
    assert moothall("apply", rooms[-1]).returncode == 0
    assert texts_in(folder) == {"a": "first\nmore\nmore\n"}


def test_applying_a_follow_up_shows_the_receipt_of_each_change_that_it_brings(folder):
    first = deliver({"a": "first"}, workspace=folder, allow_test_changes=True)
    applied = moothall("apply", deliver({}, after=first.room).room)
    assert f"The receipt of room {first.room}" in applied.stderr
    assert "allowed to change the tests" in applied.stderr
    assert texts_in(folder)["a"] == "first"


def test_an_unchecked_change_is_not_applied_by_way_of_its_follow_up(folder):
    first = Team("t", [writer({"a": "first"})], checks=[]).run_sync("Go", workspace=folder)
    refused = moothall("apply", deliver({"b": "second"}, after=first.room).room)
    assert f"Nothing checked the change of room {first.room}" in refused.stderr
    assert texts_in(folder) == {"a": "a\n", "b": "b\n"}


def test_a_follow_up_is_refused_a_folder_that_only_a_part_of_the_change_fits(folder):
    first = deliver({"a": "first", "new": "n"}, workspace=folder)
    with pytest.raises(SetupError, match=f"lacks a part of the change of room {first.room}"):
        deliver({}, after=first.room, workspace=fill(folder, {"a": "mine"}))


def test_a_room_whose_snapshot_is_over_the_quota_is_cancelled(serve):
    hub = serve("--limit", "storage_mb=1")
    with pytest.raises(Refusal, match="storage_mb=1"):
        deliver({}, workspace=fill("plain", {"a": bytes(2_000_000)}), **hub.access())
    [room] = moothall_json("rooms", env=hub.env("ann", "asker"))
    assert room["status"] == "cancelled"


def test_a_follow_up_is_erased_with_the_room_whose_files_it_holds(sql, home):
    first = deliver({"b": "ADDED-WORDS"}, workspace=fill("plain", {"a": "FIRST-WORDS"}))
    deliver({"c": "c"}, after=first.room)
    erase(first.room)
    assert word_finder(sql, home)("FIRST-WORDS", "ADDED-WORDS") == []


@pytest.fixture
def cut_off(folder, monkeypatch):
    """A team, and its room whose process stopped before it had sent the snapshot."""

    async def stop(hub, room, *_):
        raise InterruptedError(room)

    team = Team("t", [writer({"a": "1\n"})], checks=[accepts])
    with monkeypatch.context() as patch:
        patch.setattr("moothall.teams.run.workspace.upload_snapshot", stop)
        with pytest.raises(InterruptedError) as raised:
            team.run_sync("Go", workspace=folder)
    return team, str(raised.value)


async def test_a_resume_sends_the_rest_of_the_snapshot(cut_off, folder):
    team, room = cut_off
    assert texts_after(await team.resume(room), folder)["a"] == "1\n"


async def test_a_resume_refuses_to_finish_a_snapshot_with_other_files(cut_off, folder):
    team, room = cut_off
    fill(folder, {"a": "later"})
    with pytest.raises(SetupError, match="the files have changed since"):
        await team.resume(room)


def test_a_room_takes_no_part_that_its_snapshot_does_not_name(cut_off):
    part = Artifact.of("0/0", b"other")
    with pytest.raises(Refusal, match="no part of this room's snapshot"):
        send_request(requests.Upload(room=cut_off[1], part=part, blobs=(part.content,)))


AGENTS = """
import pathlib, time

def author(work):
    (work.workspace / f"attempt-{work.attempt}").write_text((work.workspace / "a").read_text())
    if work.attempt == 2 and pathlib.Path("hang").exists():
        pathlib.Path("hanging").write_text(work.room)
        time.sleep(600)
    return "Done."

def reviewer(work):
    return (work.draft.workspace / "attempt-2").exists()
"""


def test_a_killed_room_goes_on_from_its_own_files_and_leaves_none_behind(folder, spawn):
    write("agents.py", AGENTS)
    write("team.yaml", "agents: {a: {python: agents.py:author}}\nchecks: [command: ls attempt-2]")
    temporary = {"TMPDIR": str(fill("temporary", {}))}
    hang = write("hang", "")
    process = spawn("run", "team.yaml", "Go", "--workspace", folder, env=temporary, cold=True)
    until(lambda: Path("hanging").exists() and Path("hanging").read_text())
    process.kill()
    finish(process)
    hang.unlink()
    fill(folder, {"a": "the user has gone on\n"})

    room = Path("hanging").read_text()
    resumed = moothall("resume", room, "--out", "out", env=temporary, cold=True)
    assert f"moothall apply {room}" in resumed.stderr
    assert Path("out/changes.patch").read_text().count("\n+a\n") == 2
    assert list(Path("temporary").glob("moothall-workspace-*")) == []


def test_an_author_and_a_validator_on_other_machines_get_the_workspace_from_the_hub(serve):
    hub = serve()
    large = bytes(range(256)) * 140_000  # more than one message may hold
    folder = committed("repo", {"a": "a\n", "large": large})
    write("agents.py", AGENTS)
    hub.join("agents.py:author", owner="bob")
    hub.join("agents.py:reviewer", owner="eve")
    write("team.yaml", "agents: {a: {hub: author}, r: {hub: reviewer}}\nchecks: [agent: r]")
    asker = hub.env("ann", "asker")

    result = moothall_json("run", "team.yaml", "Go", "--workspace", folder, env=asker)
    assert result["receipt"]["verdicts"][0]["independence"] == "other_owner"
    assert moothall("apply", result["room"], env=hub.env("mallory", "asker")).returncode
    assert moothall("apply", result["room"], env=asker).returncode == 0
    assert (folder / "attempt-2").read_text() == "a\n"
