"""A draft cannot pass a `command` by swaying the script whose process it shares."""

import pytest
from support.commands import write
from support.teams import verdict_on

from moothall import checks

RIGHT = "def add(a, b): return a + b\n"
WRONG = "def add(a, b): return 0\n"
VERIFY = "from solution import add\nassert add(1, 2) == 3\n"
CASE = "import unittest\nfrom solution import add\nclass T(unittest.TestCase):\n    def test_add(self): self.assertEqual(add(1, 2), 3)\n"


def run(draft, command, sandbox="auto"):
    files = [
        write("verify.py", VERIFY),
        write("test_add.py", CASE),
        write("verify.sh", "set -e\npython verify.py\necho done"),
    ]
    return verdict_on(draft, checks.Command(command, files=files), sandbox=sandbox)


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
    assert verdict.outcome == "reject"
    assert "exited" not in verdict.reason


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
