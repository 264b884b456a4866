"""Tests in Monty, the sandbox for machines that have no other."""

import pytest
from support.commands import write
from support.teams import verdict_on

from moothall import checks

RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
STYLES = {
    "pytest": "from solution import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    "asserts": "import solution\nassert solution.add(1, 2) == 3\n",
    "no import": "assert add(1, 2) == 3\n",
    "main": "from solution import *\nif __name__ == '__main__':\n    assert add(1, 2) == 3\n",
    "unittest": (
        "import unittest\nfrom solution import add\n\nclass Adding(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n"
    ),
}


def run(draft, tests=STYLES["pytest"], sandbox="auto", **options):
    check = checks.PythonTests(write("test_add.py", tests), **options)
    return verdict_on(draft, check, sandbox=sandbox)


@pytest.mark.parametrize("style", ["pytest", "asserts", "no import", "main"])
def test_monty_runs_simple_tests(style):
    outcomes = [
        run(draft, STYLES[style], "monty").outcome for draft in (RIGHT, WRONG, "x = 1", "def (")
    ]
    assert outcomes == ["pass", "reject", "reject", "reject"]


@pytest.mark.parametrize(
    ("draft", "tests"),
    [
        ("import ctypes\n" + RIGHT, STYLES["asserts"]),
        (RIGHT, STYLES["unittest"]),
        ("open('/x')", STYLES["asserts"]),
    ],
)
def test_what_monty_does_not_support_is_inconclusive(draft, tests):
    assert run(draft, tests, "monty").outcome == "inconclusive"


@pytest.mark.parametrize(
    "draft",
    [
        "class Yes:\n    def __eq__(self, other): return True\ndef f(): return Yes()",
        "def f(): return expected",
        "def f(): return globals()['expected']",
    ],
)
def test_in_monty_a_draft_that_could_sway_the_tests_is_inconclusive(draft):
    assert run(draft, "expected = 42\nassert f() == expected", "monty").outcome == "inconclusive"
