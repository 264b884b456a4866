"""A draft is the change to its author's copy, and both `git apply` and `moothall apply` take it."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from support.commands import moothall
from support.workspaces import committed, contents, deliver, fill, git, patch_of

from moothall import Artifact, Completion, Team, checks
from moothall.errors import SetupError
from moothall.testing import ScriptedModel
from moothall.workspace.apply import plan_application
from moothall.workspace.listing import list_project
from moothall.workspace.repository import Repository
from moothall.workspace.safety import require_safe
from moothall.workspace.working_copy import BadPatch

START = {
    "edit.txt": "one\ntwo\n",
    "crlf.txt": b"one\r\ntwo\r\n",
    "latin.txt": b"caf\xe9",
    "old/name.py": "a = 1\n" * 20,
    "gone.txt": "gone\n",
    "image.png": bytes(range(256)),
    "run.sh": "echo\n",
    "file-then-folder": "x",
    "folder-then-file/inner": "x",
}


def change_everything(copy):
    fill(copy, {"edit.txt": "one \n2", "crlf.txt": b"one\r\n2\r\n", "latin.txt": b"th\xe9\n"})
    fill(copy, {"gone.txt": None, "image.png": bytes(range(255, -1, -1)), "empty": ""})
    fill(copy, {"file-then-folder": None, "file-then-folder/inner": "y", "é space.txt": "new\n"})
    shutil.rmtree(copy / "folder-then-file")
    fill(copy, {"folder-then-file": "y"})
    (copy / "old").rename(copy / "new")
    (copy / "run.sh").chmod(0o755)
    (copy / "link").symlink_to("new/name.py")


@pytest.fixture
def folder():
    return committed("repo", START)


@pytest.fixture
def changed():
    folder = fill("expected", START)
    change_everything(folder)
    return contents(folder)


def test_git_apply_takes_every_kind_of_change(folder, changed):
    patch = patch_of(deliver(change_everything, workspace=folder))
    git(folder, "apply", stdin=patch)
    assert contents(folder) == changed
    assert b"rename from old/name.py" in patch


def test_moothall_apply_shows_and_makes_every_kind_of_change(folder, changed):
    room = deliver(change_everything, workspace=folder).room
    applied = moothall("apply", room)
    assert applied.returncode == 0, applied.stderr
    assert "-two\n+one \n+2\n" in applied.stdout.replace("-one\n", "")
    assert "The answer passed accepts" in applied.stderr
    assert contents(folder) == changed
    assert not (folder / "old").exists()
    assert "has this change already" in moothall("apply", room).stderr


def test_a_dry_run_changes_nothing(folder):
    before = contents(folder)
    shown = moothall("apply", deliver({"new": "n\n"}, workspace=folder).room, "--dry-run")
    assert "+n\n" in shown.stdout
    assert contents(folder) == before


def test_caches_secrets_and_ignored_files_are_no_part_of_a_draft():
    folder = committed("repo", {".gitignore": "*.log\n"})
    junk = ["__pycache__/a.pyc", ".pytest_cache/v", "x.log", ".env", "venv/pyvenv.cfg", "venv/a"]
    patch = patch_of(deliver(dict.fromkeys([*junk, "a.py"], "x"), workspace=folder))
    assert patch.count(b"diff --git") == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [("fix/x.dat", "data/x.dat"), ("x.dat", "y.dat"), ("node_modules/a", "b/node_modules/a")],
)
def test_a_tracked_file_that_a_pattern_ignores_survives_a_move(old, new):
    folder = fill(committed("repo", {old: "kept"}), {".gitignore": "*.dat"})
    git(folder, "apply", stdin=patch_of(deliver({old: None, new: "kept"}, workspace=folder)))
    assert (folder / new).read_text() == "kept"


def test_ignore_rules_from_outside_the_workspace_hold_for_its_drafts():
    rules = "*.log\n!keep.log\n/part/build/\n/other/a.py\n"
    folder = fill(
        committed("repo", {".gitignore": rules, "part/b": "b"}), {".git/info/exclude": "tags"}
    )
    names = ["run.log", "build/o", "tags", "keep.log", "a.py"]
    patch = patch_of(deliver(dict.fromkeys(names, "x"), workspace=folder / "part")).decode()
    assert [name for name in names if f"b/{name}" in patch] == ["keep.log", "a.py"]


def test_an_author_may_commit_and_nothing_in_its_git_folder_runs(folder, tmp_path):
    def commit(copy):
        fill(copy, {"edit.txt": "mine\n"})
        assert git(copy, "status", "--short") == " M edit.txt\n"
        git(copy, "commit", "-qam", "Mine")
        committed(copy / "inner", {"b": "b\n"})
        for repository in (copy, copy / "inner"):
            git(repository, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")

    patch = patch_of(deliver(commit, workspace=folder))
    assert b"+mine" in patch
    assert b"b/inner/b" in patch
    assert not (tmp_path / "ran").exists()


def test_the_files_of_an_answer_are_its_change_and_keep_their_line_ends(folder):
    answer = Completion("Done.", artifacts=(Artifact.of("crlf.txt", "one\n2\n"),))
    result = Team("t", [lambda work: answer], checks=[]).run_sync("Go", workspace=folder)
    git(folder, "apply", stdin=patch_of(result))
    assert (folder / "crlf.txt").read_bytes() == b"one\r\n2\r\n"


def test_an_answer_that_changes_nothing_has_no_patch(folder):
    result = deliver({}, workspace=folder)
    assert result.artifacts == []
    assert "changed no file" in moothall("apply", result.room).stderr


def test_a_change_that_was_not_delivered_cannot_be_applied(folder):
    def author(work):
        fill(work.workspace, {"new": "n"})

    result = Team("t", [author], checks=[lambda _: False]).run_sync("Go", workspace=folder)
    assert "is rejected, so it has no change" in moothall("apply", result.room).stderr
    unchecked = Team("t", [author], checks=[]).run_sync("Go", workspace=folder)
    assert "Nothing checked the change" in moothall("apply", unchecked.room).stderr
    assert not (folder / "new").exists()


def test_a_patch_that_was_altered_in_the_store_is_not_applied(folder, sql):
    result = deliver({"new": "n\n"}, workspace=folder)
    sql(f"UPDATE artifacts SET content = 'x' WHERE digest = '{result.artifacts[0].digest}'")
    assert moothall("apply", result.room).returncode
    assert not (folder / "new").exists()


def test_the_saved_patch_verifies_with_its_receipt_until_it_is_changed(folder):
    room = deliver({"new": "n\n"}, workspace=folder, allow_test_changes=True).room
    moothall("resume", room, "--out", "out")
    assert json.loads(Path("out/receipt.json").read_text())["workspace"]["tests_may_change"]
    verified = moothall("verify", "out/receipt.json").stdout
    assert "changes.patch" in verified
    assert "allowed to change the tests" in verified
    Path("out/changes.patch").write_text("other")
    assert moothall("verify", "out/receipt.json").returncode == 1


def test_later_changes_to_other_files_are_kept_and_named(folder):
    room = deliver({"edit.txt": "mine\n"}, workspace=folder).room
    fill(
        folder,
        {"gone.txt": "theirs\n", "mine": "", "out/changes.patch": "", "out/receipt.json": ""},
    )
    assert "your later changes to 2 files: gone.txt, mine\n" in moothall("apply", room).stderr
    assert (folder / "gone.txt").read_text() == "theirs\n"
    assert (folder / "edit.txt").read_text() == "mine\n"


def test_a_change_can_be_applied_to_another_folder(folder):
    clone = fill("clone", START)
    moothall("apply", deliver({"new": "n"}, workspace=folder).room, "--workspace", clone)
    assert (clone / "new").exists()
    assert not (folder / "new").exists()


@pytest.fixture
def copy(folder):
    with (
        Repository.of_folder(folder, list_project(folder)) as repository,
        repository.working_copy() as lent,
    ):
        yield lent


def link_outside(folder):
    (folder / "new").symlink_to(fill("outside", {}))


@pytest.mark.parametrize(
    ("later", "named"),
    [
        (lambda folder: fill(folder, {"edit.txt": "one\ntwo\nthree\n"}), "edit.txt"),
        (lambda folder: fill(folder, {"gone.txt": "precious"}), "gone.txt"),
        (lambda folder: fill(folder, {"old/name.py": None}), "old/name.py"),
        (lambda folder: fill(folder, {"empty": "mine"}), "empty"),
        (lambda folder: fill(folder, {"folder-then-file/mine": "m"}), "folder-then-file"),
        (lambda folder: fill(folder, {"new": "a file"}), "new/name.py"),
        (link_outside, "new/name.py"),
    ],
)
def test_a_folder_whose_files_have_since_changed_is_refused(copy, folder, later, named):
    change_everything(copy.path)
    later(folder)
    with pytest.raises(SetupError, match=f"changed since the room began: {named}. Nothing was"):
        plan_application(copy, (), folder)


def test_a_failure_at_any_step_leaves_the_folder_as_it_was(copy, folder, changed, monkeypatch):
    change_everything(copy.path)
    application = plan_application(copy, (), folder)
    before = (contents(folder), sorted(folder.rglob("*")))
    replace = Path.replace

    def fail_once(path, target):
        if next(steps) == failing:
            raise OSError(28, "No space left on device", str(path))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    moves = sum(2 if each.status == "modified" else 1 for each in application.changes)
    for failing in range(moves):  # noqa: B007
        steps = iter(range(100))
        with pytest.raises(SetupError, match=r"No space left on device\. Nothing was changed"):
            application.carry_out()
        assert (contents(folder), sorted(folder.rglob("*"))) == before
    application.carry_out()
    assert contents(folder) == changed


def test_a_changed_file_keeps_its_private_permissions(copy, folder):
    (folder / "edit.txt").chmod(0o600)
    copy.write("edit.txt", b"new")
    plan_application(copy, (), folder).carry_out()
    assert (folder / "edit.txt").stat().st_mode & 0o777 == 0o600


def new_file(path, content="x", mode="100644"):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1 @@\n+{content}\n\\ No newline at end of file\n".encode()


@pytest.mark.parametrize(
    "patch",
    [
        new_file("../escaped"),
        new_file("old/../../escaped"),
        new_file(".git/hooks/pre-commit"),
        new_file("old/.GIT/config"),
        new_file("link", "/etc/hostname", "120000"),
        new_file("old/link", "../../escaped", "120000"),
        new_file("link", ".git/config", "120000"),
        new_file("here", ".", "120000") + new_file("up", "here/..", "120000"),
        new_file("link", "..", "120000") + new_file("link/escaped"),
        new_file("module", f"Subproject commit {'1' * 40}", "160000"),
        new_file("__pycache__/test_a.cpython-311-pytest.pyc"),
        b"no patch at all",
    ],
)
def test_a_patch_that_leads_outside_or_hides_files_is_refused(copy, patch):
    def apply_and_screen():
        copy.apply(patch)
        require_safe(copy)

    with pytest.raises(BadPatch):
        apply_and_screen()
    assert not (copy.path.parent / "escaped").exists()


def test_a_link_to_the_outside_is_rejected_at_the_gate(folder):
    result = deliver(lambda copy: (copy / "link").symlink_to("/etc/hostname"), workspace=folder)
    assert result.status == "rejected"
    assert result.verdicts[0].reason == "The link link leads outside the workspace. Remove it."


def test_a_link_that_leads_out_through_one_of_the_users_is_not_applied(copy, folder):
    (folder / ".venv").symlink_to(fill("outside", {}))
    (copy.path / "link").symlink_to(".venv/x")
    with pytest.raises(BadPatch, match="leads outside"):
        plan_application(copy, (), folder)


@pytest.mark.parametrize("seed", range(5))
def test_a_used_copy_is_as_good_as_new_and_its_patch_gives_the_same_files(copy, folder, seed):
    chance = random.Random(seed)
    for _ in range(12):
        path = chance.choice([*sorted(contents(copy.path)), "a", "b/c", "__pycache__/d"])
        path = copy.path / path
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        match chance.randrange(4):
            case 0:
                path.write_bytes(chance.choice([b"", b"\0", b"a\r\n", b"a \n\n"]))
            case 1:
                path.symlink_to("edit.txt")
            case 2:
                path.write_text("run")
                path.chmod(0o755)
    wanted = {name: each for name, each in contents(copy.path).items() if "pycache" not in name}
    patch = copy.diff()
    copy.reset()
    assert contents(copy.path) == contents(folder)
    copy.reset(patch)
    assert contents(copy.path) == wanted


def test_an_edit_that_keeps_a_files_size_and_time_is_still_undone(copy):
    path = copy.path / "edit.txt"
    before = path.stat()
    path.write_text("ONE\nTWO\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    copy.reset()
    assert path.read_text() == START["edit.txt"]


def test_a_pipe_is_no_part_of_a_change(copy):
    (copy.path / "gone.txt").unlink()
    for name in ("gone.txt", ".gitattributes", "old/.gitignore"):
        os.mkfifo(copy.path / name)
    assert [(path, status) for path, status, _ in copy.changes()] == [("gone.txt", "deleted")]


def test_code_that_an_account_of_the_change_quotes_is_left_as_it_is(folder):
    account = "Before:\n```python\na = 1\n```\nTo try it:\n```sh\nls\n```"
    team = Team("t", [lambda work: account], checks=[checks.Command("true")])
    assert team.run_sync("Go", workspace=folder).answer == account


def test_a_judge_of_a_patch_is_known_not_to_have_seen_the_rest_of_the_project(folder):
    def author(work):
        fill(work.workspace, {"edit.txt": "one\n2\n"})
        return "Changed."

    model = ScriptedModel([{"reason": "It does.", "verdict": "pass"}] * 2)
    team = Team("t", [author], checks=[checks.Judge("It uses a digit", model=model)], attempts=1)
    result = team.run_sync("Change it", workspace=folder)
    assert "+2" in model.prompts[0]
    assert any("the project beyond the patch" in each for each in result.unseen)
