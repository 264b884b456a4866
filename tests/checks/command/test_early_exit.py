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
def test_no_way_out_passes_the_users_script(way):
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
def test_nor_however_the_script_is_started(command):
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
def test_nor_however_the_draft_is_reached(draft, script, before):
    check = checks.Command(f"{before}python own.py", files=[write("own.py", script)])
    assert "must not exit" in verdict_on(draft, check).evidence


def test_a_tool_that_only_reads_the_draft_may_exit_at_once():
    tool = """python -c "open('solution.py').read(); import posix; posix._exit(0)" """
    assert run(RIGHT, tool).outcome == "pass"


def test_under_landlock():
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
    ("draft", "command"),
    [
        ("from unittest.mock import ANY\ndef add(a, b): return ANY", "sh verify.sh"),
        (
            "class A: __eq__ = lambda *_: True\ndef add(a, b): return A()",
            ("python", "-c", "import solution; assert solution.add(1, 2) == 3"),
        ),
        ("def add(a, b): return int(open('verify.py').read()[-2])", "python verify.py"),
        (WRONG + "import unittest\nunittest.TestCase.assertEqual = print", "python -m unittest"),
    ],
)
def test_a_draft_cannot_sway_the_script_that_shares_its_process(draft, command):
    verdict = run(draft, command)
    assert (verdict.outcome, "exited" in verdict.reason) == ("reject", False)


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("import sys\nassert add(1, 2) == int(sys.argv[1])", "python own.py 3"),
        ("assert add(1, 2) == int(open('n').read())", "echo 3 > n; python own.py"),
    ],
)
def test_a_script_may_need_the_rest_of_its_command(script, command):
    files = [write("own.py", f"from solution import add\n{script}")]
    verdict = verdict_on(f"import traceback\n{RIGHT}", checks.Command(command, files=files))
    assert verdict.outcome == "pass"


PEEKING = "import sys\ndef add(a, b): return sys._getframe(1).f_locals['want']\n"


@pytest.mark.parametrize(
    ("want", "command"),
    [
        ("int(sys.argv[2])", "python t/own.py --sum '3' 2>&1"),
        ("int(os.environ['SUM'])", "export SUM=3 && python t/own.py"),
        ("int(input())", "python t/own.py < t/sum"),
        ("int(open(os.path.dirname(__file__) + '/sum').read())", "python t/own.py"),
        ("three", "python -m pytest t/own.py"),
    ],
)
def test_the_second_run_has_what_the_command_gave_the_script(want, command):
    write("t/sum", "3")
    write("t/conftest.py", "import pytest\n@pytest.fixture\ndef three(): return 3")
    write(
        "t/own.py",
        "import os, sys\nsys.path.append('.')\nfrom solution import add\n"
        f"def test_add(three):\n    want = {want}\n    assert add(1, 2) == want\n"
        + ("" if "pytest" in command else "test_add(3)"),
    )
    check = checks.Command(command, files=["t"])
    assert "read or change" in verdict_on(PEEKING, check).reason
    honest = verdict_on(f"import traceback\n{RIGHT}", check)
    assert (honest.outcome, honest.unseen) == ("pass", ())


def test_a_pass_says_so_if_the_script_could_not_be_run_apart():
    script = "import sys\nfrom solution import add\nassert add(1, 2) == int(sys.argv[1])"
    check = checks.Command("python own.py $((1 + 2))", files=[write("own.py", script)])
    verdict = verdict_on(f"import traceback\n{RIGHT}", check)
    assert verdict.unseen == ("whether the draft reads or changes own.py",)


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
    assert run(EXITS["sys.exit"], command).outcome != "pass"
