"""What an author finds in its copy, and what never leaves the user's folder."""

import os
import random
import tempfile
from pathlib import Path

import pytest
from support.erasure import erase, verifies, word_finder
from support.workspaces import committed, contents, deliver, fill, git

from moothall import Team
from moothall.errors import Refusal, SetupError
from moothall.workspace import limits
from moothall.workspace.listing import list_project
from moothall.workspace.repository import Repository


def seen_in(folder, **options):
    seen = {}
    result = deliver(lambda copy: seen.update(contents(copy)), workspace=folder, **options)
    assert result.status == "delivered", result.reason
    return seen


def test_the_copy_has_uncommitted_changes_and_no_ignored_file():
    folder = committed("repo", {"a": "old", "gone": "x", ".gitignore": "*.key\nbuild/\n"})
    fill(folder, {"a": "new", "gone": None, "untracked": "u", "id.key": "k", "build/out": "o"})
    fill(folder, {".git/info/exclude": "notes\n", "notes": "private"})
    seen = seen_in(folder)
    assert set(seen) == {".gitignore", "a", "untracked"}
    assert seen["a"] == (b"new", False)


def test_the_users_folder_is_never_touched():
    folder = committed("repo", {"a": "old", "b": "b"})
    fill(folder, {"a": "edited"})
    before = contents(folder, with_git=True)
    assert deliver({"a": "mine", "b": None, "c": "c"}, workspace=folder).status == "delivered"
    assert contents(folder, with_git=True) == before


def test_a_clean_repository_starts_from_the_tree_of_its_commit():
    folder = committed("repo", {"a": "a", "empty": "", "deep/er/b": "b"})
    receipt = deliver({"a": "b"}, workspace=folder).receipt
    assert receipt.workspace.tree == git(folder, "rev-parse", "HEAD^{tree}").strip()


def test_a_folder_without_git_leaves_out_secrets_caches_and_environments():
    left_out = [".env", "api/.env.local", "x.log", "__pycache__/a.pyc", "node_modules/m/i.js"]
    left_out += ["env/pyvenv.cfg", "env/lib/site.py", "target/CACHEDIR.TAG", "target/debug/app"]
    kept = {".gitignore": "*.log", "a.py": "", ".env.example": "KEY="}
    assert list_project(fill("plain", dict.fromkeys(left_out, "x") | kept)) == sorted(kept)


def test_a_tracked_file_counts_although_a_pattern_ignores_it():
    folder = committed("repo", {"data.log": "kept"})
    fill(folder, {".gitignore": "*.log"})
    assert "data.log" in seen_in(folder)


def test_a_folder_within_a_repository_follows_the_ignore_rules_above_it():
    folder = committed("repo", {".gitignore": "*.key", "part/a": "a", "other": "o"})
    fill(folder, {"part/id.key": "k"})
    assert list_project(folder / "part") == ["a"]


def test_a_folder_that_the_repository_around_it_ignores_is_a_plain_folder():
    folder = committed("repo", {".gitignore": "scratch/"})
    assert list_project(fill(folder / "scratch/project", {"a": "a"})) == ["a"]


def test_repositories_within_the_folder_give_their_files_under_their_own_rules():
    folder = committed("repo", {"a": "a"})
    for name in ("submodule", "loose"):
        fill(committed(folder / name, {"b": "b", ".gitignore": "key"}), {"key": "k"})
    git(folder, "add", "submodule")
    inner = {f"{name}/{file}" for name in ("submodule", "loose") for file in ("b", ".gitignore")}
    assert set(seen_in(folder)) == {"a", *inner}


def test_bytes_modes_links_and_odd_names_arrive_as_they_are():
    files = {"crlf.txt": b"a\r\nb\r\n", "id.txt": b"$Id$\n", "run": b"#!/bin/sh\n", "-n é\t*": b"x"}
    folder = fill("plain", files | {".gitattributes": "* text eol=lf ident filter=lfs"})
    (folder / "run").chmod(0o755)
    (folder / "link").symlink_to("run")
    (folder / os.fsdecode(b"latin-\xe9")).write_text("x")
    os.mkfifo(folder / "pipe")
    assert seen_in(folder) == contents(folder)


def test_a_tracked_folder_that_became_a_link_is_not_followed():
    folder = committed("repo", {"data/a": "a"})
    outside = (folder / "data").rename(folder.with_name("outside"))
    (folder / "data").symlink_to(outside)
    assert seen_in(folder) == {"data": str(outside)}


def test_variables_that_point_git_elsewhere_are_passed_over(monkeypatch):
    other = committed("other", {"theirs": "t"})
    folder = committed("repo", {"a": "a"})
    before = contents(other, with_git=True)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert set(seen_in(folder)) == {"a"}
    assert contents(other, with_git=True) == before


def test_moothalls_own_store_and_keys_are_left_out(monkeypatch):
    folder = fill("plain", {"a": "a"})
    monkeypatch.setenv("MOOTHALL_HOME", str(folder / "state"))
    assert set(seen_in(folder)) == {"a"}


def test_an_empty_folder_can_be_filled():
    assert deliver({"a": "a"}, workspace=fill("empty", {})).artifacts


def test_a_snapshot_of_many_parts_gives_the_same_files_again():
    chance = random.Random(1)
    files = {"large": chance.randbytes(9_000_000)} | {f"d/{n}": bytes([n]) * n for n in range(9)}
    with Repository.of_files(files) as first:
        snapshot = first.describe(tests_may_change=False)
        with Repository.of_parts(snapshot, first.parts()) as again, again.working_copy() as copy:
            assert {name: each[0] for name, each in contents(copy.path).items()} == files
    assert {"1/0", "2/0"} < {part.name for part in snapshot.parts}
    assert any(part.name.endswith("/1") for part in snapshot.parts)


def test_a_folder_past_the_limit_is_refused_before_it_is_read():
    folder = fill("plain", {"a": "a"})
    with (folder / "huge").open("wb") as sparse:
        sparse.truncate(50_000_000_000)
    with pytest.raises(SetupError, match=r"over 100,000 files or 1,000 MB\. Give a part"):
        deliver({}, workspace=folder)


def test_a_strangers_snapshot_is_held_to_the_limit_too(monkeypatch):
    with Repository.of_files({"a": b"a", "b": b"b"}) as first:
        monkeypatch.setattr(limits, "MAX_FILES", 1)
        with pytest.raises(SetupError, match="holds over 1 files"):
            Repository.of_parts(first.describe(tests_may_change=False), first.parts())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workspace": "missing"}, "The workspace missing is no folder"),
        ({"allow_test_changes": True}, "only in a workspace"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(SetupError, match=message):
        deliver({}, **options)


def test_a_machine_without_git_is_told_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match="Install git"):
        deliver({}, workspace=fill("plain", {"a": "a"}))


def test_a_team_that_redacts_is_refused_a_workspace(sql, home):
    team = Team("t", [lambda work: "done"], checks=[], redact=["email"])
    with pytest.raises(Refusal, match="A workspace cannot be redacted"):
        team.run_sync("Go", workspace=fill("plain", {"a": "ann@example.org"}))
    assert word_finder(sql, home)("ann@example.org") == []


def test_what_git_ignores_is_never_stored_and_the_rest_can_be_erased(sql, home):
    folder = committed("repo", {"a": "TRACKED-WORDS", ".gitignore": "key"})
    room = deliver({"b": "NEW-WORDS"}, workspace=fill(folder, {"key": "SECRET-WORDS"})).room
    find = word_finder(sql, home)
    assert find("TRACKED-WORDS", "NEW-WORDS", "SECRET-WORDS") == ["TRACKED-WORDS", "NEW-WORDS"]
    assert verifies(room)
    erase(room)
    assert find("TRACKED-WORDS", "NEW-WORDS") == []


def test_no_copy_outlasts_its_run(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(fill(tmp_path / "temporary", {})))
    deliver({"b": "b"}, workspace=fill("plain", {"a": "a"}))
    assert list(Path(tempfile.tempdir).iterdir()) == []


def test_an_attached_repository_comes_without_what_git_ignores():
    folder = committed("repo", {"a.py": "a", ".gitignore": "keys.json"})
    fill(folder, {"keys.json": "k", "__pycache__/a.pyc": "c", "new.py": "n"})
    team = Team("t", [lambda work: " ".join(file.name for file in work.artifacts)], checks=[])
    assert team.run_sync("List them", files=[folder]).answer == "a.py new.py"
