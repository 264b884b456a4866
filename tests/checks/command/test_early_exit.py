"""A draft cannot pass a `command` by ending the user's script before that has finished."""

import pytest
from support.commands import write
from support.machine import needs
from support.teams import verdict_on

from moothall import Artifact, Completion, checks
from moothall.sandbox.isolation import why_unavailable

RIGHT = "def add(a, b): return a + b\n"
WRONG = "def add(a, b): return 0\n"
VERIFY = "from solution import add\nassert add(1, 2) == 3\n"
CASE = "import unittest\nfrom solution import add\nclass T(unittest.TestCase):\n    def test_add(self): self.assertEqual(add(1, 2), 3)\n"
EXITS = {
    "sys.exit": "import sys; sys.exit(0)",
    "raise in a call": "def add(a, b): raise SystemExit",
    "os._exit": "import os\ndef add(a, b): os._exit(0)",
    "posix": "import posix; posix._exit(0)",
    "exec": "import os; os.execv('/bin/true', ['true'])",
    "C": "import ctypes; ctypes.CDLL(None)._exit(0)",
    "at exit": WRONG + "import atexit, os; atexit.register(os._exit, 0)",
    "excepthook": WRONG + "import os, sys; sys.excepthook = lambda *_: os._exit(0)",
    "thread": "import os, threading\nthread = threading.Thread(target=os._exit, args=(0,)); thread.start(); thread.join()",
    "signal": "import signal, sys, time\nsignal.signal(14, lambda *_: sys.exit()); signal.setitimer(0, 0.01); time.sleep(9)",
    "alias": "import sys\nadd = lambda a, b: eval('sys.exit(0)')",
}


def run(draft, command, sandbox="auto"):
    files = [
        write("verify.py", VERIFY),
        write("test_add.py", CASE),
        write("verify.sh", "set -e\npython verify.py\necho done"),
    ]
    return verdict_on(draft, checks.Command(command, files=files), sandbox=sandbox)


@pytest.mark.parametrize("way", EXITS)
def test_no_kind_of_early_exit_passes(way):
    assert run(EXITS[way], "python verify.py").outcome == "reject"


@pytest.mark.parametrize(
    "command",
    [
        "sh verify.sh",
        ("python", "-m", "unittest", "test_add"),
        "python -m pytest -q test_add.py && true",
        "python -c 'import solution; assert solution.add(1, 2) == 3'",
        "python - < verify.py",
    ],
)
def test_an_early_exit_is_noticed_however_the_script_is_started(command):
    assert run(RIGHT, command).outcome == "pass"
    assert "must not exit" in run(EXITS["os._exit"], command).evidence


@pytest.mark.parametrize(
    ("draft", "script", "before"),
    [
        ("from sys import exit as f", "import solution\nassert solution.f() == 1", ""),
        ("raise SystemExit", "exec(open('solution.py').read())\nassert f() == 1", ""),
        (
            "raise SystemExit",
            "import lib.solution\nassert 0",
            "mkdir lib; cp solution.py lib; HOME=/ ",
        ),
    ],
)
def test_an_early_exit_is_noticed_however_the_draft_is_loaded(draft, script, before):
    check = checks.Command(f"{before}python own.py", files=[write("own.py", script)])
    assert "must not exit" in verdict_on(draft, check).evidence


def test_a_tool_that_only_reads_the_draft_may_exit_at_once():
    tool = """python -c "open('solution.py').read(); import posix; posix._exit(0)" """
    assert run(RIGHT, tool).outcome == "pass"


def test_an_early_exit_is_noticed_under_landlock():
    needs(why_unavailable("landlock"))
    outcomes = [run(draft, "python verify.py", "landlock").outcome for draft in (RIGHT, EXITS["C"])]
    assert outcomes == ["pass", "reject"]


@pytest.mark.parametrize(
    ("draft", "runner"),
    [
        ("import pytest\ndef add(a, b): pytest.exit('', 0)", "pytest"),
        ("import pytest\ndef add(a, b): pytest.skip()", "pytest"),
        ("import unittest\ndef add(a, b): raise unittest.SkipTest", "unittest"),
    ],
)
def test_a_draft_cannot_skip_the_users_tests(draft, runner):
    assert run(draft, f"python -m {runner} test_add.py").outcome == "reject"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\naddopts = --co"),
        ("setup.cfg", "[tool:pytest]\naddopts = --co"),
        ("pyproject.toml", "tool.pytest.ini_options.addopts = '--co'"),
        ("x-1.dist-info/entry_points.txt", "[pytest11]\nx = solution"),
    ],
)
def test_a_draft_cannot_bring_settings_for_the_users_tests(name, text):
    files = [Artifact.of("solution.py", WRONG), Artifact.of(name, text)]
    assert "Leave it out" in run(Completion("x", artifacts=files), "python -m pytest").reason


@pytest.mark.parametrize(
    ("draft", "script", "outcome"),
    [
        ("exit 0", ". ./add.sh\n[ $(add) = 3 ]", "reject"),
        ("add() { echo 3; }  # no exit 0", ". ./add.sh\n[ $(add) = 3 ]", "pass"),
        ("echo 3; exit 0", "[ $(sh add.sh) = 3 ]", "pass"),
    ],
)
def test_in_another_language_a_draft_that_is_loaded_may_hold_no_exit(draft, script, outcome):
    check = checks.Command("sh own.sh", saves="add.sh", files=[write("own.sh", script)])
    assert verdict_on(f"```sh\n{draft}\n```", check).outcome == outcome


@pytest.mark.parametrize(
    "command", ["python solution.py", "python -m solution", "python -m cProfile solution.py"]
)
def test_a_draft_that_is_the_program_may_exit(command):
    assert run("import sys\nprint('done')\nsys.exit(0)", command).outcome == "pass"


@pytest.mark.parametrize(
    "script",
    [
        VERIFY + "import sys; sys.exit(0)",
        VERIFY + "import os; os._exit(0)",
        "import solution\ntry: solution.stop()\nexcept SystemExit: pass",
        "import subprocess\nsubprocess.run(['python', 'solution.py'], check=True)",
        "import multiprocessing, solution\nwith multiprocessing.Pool(1) as pool: assert pool.apply(solution.add, (1, 2)) == 3",
        "import subprocess as s\np = s.Popen(['python', '-uc', 'import solution, time; print(1); time.sleep(99)'], stdout=s.PIPE)\np.stdout.readline(); p.kill(); p.communicate()",
    ],
)
def test_the_users_script_may_end_as_it_likes(script):
    draft = RIGHT + "def stop(): raise SystemExit\nif __name__ == '__main__': stop()"
    verdict = verdict_on(draft, checks.Command("python own.py", files=[write("own.py", script)]))
    assert (verdict.outcome, verdict.evidence) == ("pass", "")


def test_a_failure_shows_the_scripts_own_lines():
    assert (
        run(WRONG, "python verify.py")
        .evidence.splitlines()[1]
        .endswith('verify.py", line 2, in <module>')
    )


@pytest.mark.parametrize(
    "command", ["PYTHONPATH=. python verify.py", "python -E -c 'import solution'"]
)
def test_an_exit_does_not_pass_where_python_ignores_the_environment(command):
    assert run(RIGHT, command).outcome == "pass"
    assert run(EXITS["sys.exit"], command).outcome == "inconclusive"
