"""An unfinished eval is carried on only while the code behind it is the same."""

import sys
from pathlib import Path

import pytest
from support.commands import moothall, moothall_json

from moothall import Agent, Team, agent, evaluate, tools
from moothall.teams.version.inventory import Inventory

CASES = [{"goal": str(n), "expected": str(2 * n)} for n in (1, 2, 3)]
SOLVER = """
import importlib, os
import logic

def solver(work):
    if work.goal == "3" and os.path.exists("crash"):
        os._exit(9)
    with open("calls.log", "a") as log:
        log.write(work.goal)
    from package import lazy
    computed = importlib.import_module("comp" + "uted")
    with open("zero.txt") as file:
        zero = int(file.read())
    return str(logic.double(int(work.goal)) + lazy.ZERO + computed.ZERO + zero)
"""
FILES = {
    "f.py": SOLVER,
    "logic.py": "import deep\ndef double(n): return n * deep.two()",
    "deep.py": "def two(): return 2",
    "package/__init__.py": "",
    "package/lazy.py": "ZERO = 0",
    "computed.py": "ZERO = 0",
    "zero.txt": "0",
    "unused.py": "",
    "t.yaml": "agents:\n  solver: {python: 'f.py:solver'}\nchecks: []",
    "cases.csv": "goal,expected\n1,2\n2,4\n3,6",
    "crash": "",
}


@pytest.mark.parametrize(
    ("edits", "right", "calls"),
    [
        ({"deep.py": "def two(): return 2  # as ever", "unused.py": "x = 1"}, 3, "123"),
        ({"deep.py": "def two(): return 22"}, 0, "12123"),
        ({"package/lazy.py": "ZERO = 10"}, 0, "12123"),
        ({"computed.py": "ZERO = 10"}, 0, "12123"),
        ({"zero.txt": "1"}, 0, "12123"),
    ],
)
def test_after_a_crash_it_starts_anew_only_if_what_it_used_has_changed(edits, right, calls):
    Path("package").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    command = ("eval", "t.yaml", "cases.csv", "--concurrency", "1")
    assert moothall(*command).returncode == 9
    Path("crash").unlink()
    for name, text in edits.items():
        Path(name).write_text(text)
    assert moothall_json(*command)["right"] == right
    assert Path("calls.log").read_text() == calls


class StopError(Exception):
    pass


def stopped(team):
    def stop(trial):
        raise StopError

    with pytest.raises(StopError):
        evaluate(team, CASES, concurrency=1, on_trial=stop)


def multiplying(factor, seen):
    def solver(work):
        seen.append(work.goal)
        return str(int(work.goal) * factor)

    return Team("t", [agent(solver)], checks=[])


@pytest.mark.parametrize("wrap", [lambda team: team, lambda team: Team("o", [team], checks=[])])
def test_a_value_in_a_closure_counts(wrap):
    stopped(wrap(multiplying(2, [])))
    assert evaluate(wrap(multiplying(3, [])), CASES).right == 0


def test_what_an_agent_has_noted_down_does_not_keep_it_from_being_carried_on():
    seen = []
    stopped(multiplying(2, seen))
    assert evaluate(multiplying(2, seen), CASES, concurrency=1).right == 3
    assert seen == ["1", "2", "3"]


def test_what_a_command_imports_counts():
    Path("solve.py").write_text("import factor\nprint(int(input().split()[-1]) * factor.N)")
    Path("factor.py").write_text("N = 2")
    command = f"{sys.executable} -B solve.py"
    Path("t.yaml").write_text(f"agents:\n  a: {{command: {command}}}\nchecks: []")
    stopped(Team.load("t.yaml"))
    Path("factor.py").write_text("N = 3")
    assert evaluate(Team.load("t.yaml"), CASES).right == 0


def test_an_upgraded_package_counts(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sums-1.0.dist-info").mkdir()
    seen = []
    stopped(multiplying(2, seen))
    (tmp_path / "sums-1.0.dist-info").rename(tmp_path / "sums-1.1.dist-info")
    evaluate(multiplying(2, seen), CASES, concurrency=1)
    assert seen == ["1", "1", "2", "3"]


def test_the_files_that_a_team_names_count_unless_it_writes_them():
    for name in ("notes", "out"):
        Path(name).mkdir()
        Path(name, "a.md").write_text("Text")
    reader = Agent("a", tools=[tools.Knowledge("notes"), tools.Files("out", write=True)])
    team = Team("t", [reader], checks=[])
    assert Inventory(team.loaded).files == {Path("notes/a.md").absolute()}
