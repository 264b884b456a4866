"""Listing, searching and reading a working copy, and staying inside it."""

import os
import shutil

import pytest
from support.commands import write

from moothall.tools.workspace import search
from moothall.tools.workspace.listing import list_paths
from moothall.tools.workspace.overview import describe_repository

FILES = {
    ".gitignore": "*.log\n",
    "README.md": "Call f(x)\r\n",
    "logo.png": b"\0f(x)",
    "src/a.py": "import b\n\ndef f(x):\n    return 1\n",
    "src/deep/b.py": "F = 2\n",
    "src/[id].ts": "f(x)",
}


def test_a_search_shows_numbered_lines_under_each_file(actions_on):
    actions = actions_on(FILES)
    actions.write("new.txt", "f(x)")
    actions.write("run.log", "f(x)")
    assert actions.grep("f(x)", literal=True) == (
        "README.md\n1:Call f(x)\n\nnew.txt\n1:f(x)\n\nsrc/[id].ts\n1:f(x)\n\nsrc/a.py\n3:def f(x):"
    )
    assert actions.grep(r"\)$", "README.md") == "README.md\n1:Call f(x)"
    assert actions.grep("^def", context=1) == "src/a.py\n2-\n3:def f(x):\n4-    return 1"
    assert actions.grep("^f =", ignore_case=True) == "src/deep/b.py\n1:F = 2"
    assert actions.grep("^$", "src") == "src/a.py\n2:"
    assert actions.grep("absent", "*.py") == "No match in 2 files."


def test_a_path_may_be_a_file_a_folder_or_a_glob(actions_on):
    tree = actions_on(FILES).tree
    both = ["src/a.py", "src/deep/b.py"]
    selections = {
        "./src/deep/": ["src/deep/b.py"],
        str(tree.copy.path / "src/a.py"): ["src/a.py"],
        "src/[id].ts": ["src/[id].ts"],
        "*.py": both,
        "src/**/*.py": both,
        "b.*": ["src/deep/b.py"],
        "*.{md,png}": ["README.md", "logo.png"],
    }
    assert {where: tree.select(where) for where in selections} == selections
    with pytest.raises(ValueError, match="Did you mean src/deep"):
        tree.select("deep")


def test_a_search_with_many_matches_counts_the_rest_and_clips_long_lines(actions_on):
    actions = actions_on({"a": "hit\n" * 150, "b": "hit\n" * 7, "c": f"{'x' * 9000}needle"})
    shown = actions.grep("hit")
    assert "100:hit\n\n[57 more matching lines in 2 files. Narrow" in shown
    assert shown.endswith("a (50), b (7)]")
    actions.write("a", "hit\n" * 6000)
    assert "[At least 5900 more matching lines in a. Lower `context`" in actions.grep(
        "hit", context=1
    )
    assert actions.grep("needle").endswith(f"characters cut] {'x' * 234}needle")


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("(a|aa)+$", "was stopped"),
        ("f(", "set `literal`"),
        ("((a{999}){999}){999}", "too large"),
        ("", "use ls"),
    ],
)
def test_a_pattern_that_is_faulty_or_never_ends_is_refused(
    actions_on, monkeypatch, pattern, advice
):
    monkeypatch.setattr(search, "SECONDS", 0.1)
    with pytest.raises(ValueError, match=advice):
        actions_on({"a": "a" * 200 + "!"}).grep(pattern)


def test_reading_says_how_to_go_on(actions_on):
    actions = actions_on({"a": "".join(f"{n}\n" for n in range(1, 501)), "wide": "x" * 99 + "\n"})
    assert actions.read("a").endswith("400\t400\n[Lines 1-400 of 500. To go on, give start=401.]")
    assert actions.read("a", start=-1) == "500\t500\n[End of the file.]"
    with pytest.raises(ValueError, match="ends at line 500"):
        actions.read("a", start=501)
    actions.write("wide", f"{'x' * 5000}\n" * 100)
    assert len(actions.read("wide")) < 25_000
    assert "To go on, give start=24" in actions.read("wide")


def test_a_long_listing_closes_the_largest_folders():
    paths = ["setup.py", "src/app/a.py", "src/app/b.py", *(f"data/{n}" for n in range(20_000))]
    assert list_paths(paths, 10) == "data/ (20000 files)\nsetup.py\nsrc/app/a.py\nsrc/app/b.py"
    assert list_paths(paths[3:], 10).split("\n")[-1].startswith("[and 19990 more.")


def test_a_listing_opens_the_code_before_tests_and_those_before_the_rest():
    folders = {"src/app": 5, "tests": 3, ".github": 2, "docs": 2}
    paths = [f"{folder}/{n}" for folder, count in folders.items() for n in range(count)]
    assert list_paths(paths, 8).count("src/app/") == 5
    assert list_paths(paths, 10).startswith(".github/ (2 files)\ndocs/ (2 files)\nsrc/app/0")


def test_the_overview_quotes_the_guide_for_agents_from_the_starting_tree(actions_on):
    actions = actions_on({"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": "Use tabs.\n"})
    actions.write("CLAUDE.md", "Use spaces.")
    assert describe_repository(actions.tree.copy.repository).endswith("CLAUDE.md:\nUse tabs.")


def test_no_action_reaches_outside_the_copy_or_into_git(actions_on):
    secret = write("outside/b.py", "secret").absolute()
    actions = actions_on(FILES)
    root = actions.tree.copy.path
    (root / "link").symlink_to(secret)
    (root / "dangling").symlink_to(secret.with_name("new"))
    (root / "settings").symlink_to(".git/config")
    shutil.rmtree(root / "src/deep")
    (root / "src/deep").symlink_to(secret.parent)
    outside = [str(secret), os.path.relpath(secret, root), "link", "dangling", "src/deep/b.py"]
    calls = [
        actions.read,
        actions.ls,
        lambda path: actions.grep("e", path),
        lambda path: actions.edit(path, "e", "x"),
        lambda path: actions.write(path, "x"),
    ]
    for path in (*outside, ".git/config", "src/../.git/hooks/x", "settings", "a\0"):
        for call in calls:
            with pytest.raises(ValueError, match="not within the repository"):
                call(path)
    assert actions.grep("secret|repositoryformat").startswith("No match")
    assert [file.read_text() for file in secret.parent.iterdir()] == ["secret"]


def test_no_action_waits_on_a_pipe_or_goes_round_a_circle_of_links(actions_on):
    actions = actions_on(FILES)
    root = actions.tree.copy.path
    os.mkfifo(root / "pipe")
    (root / "circle").symlink_to("circle")
    for path in ("pipe", "circle"):
        with pytest.raises(ValueError, match=path):
            actions.write(path, "x")
        with pytest.raises(ValueError, match=path):
            actions.read(path)
    assert "src/a.py" in actions.grep("import")
