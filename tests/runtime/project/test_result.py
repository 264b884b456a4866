"""Each test's outcome is recorded, however the command starts its runner."""

import sys
from pathlib import Path

import pytest
from support.repositories import copy_of, write_files

from moothall.runtime.project.baseline import run_baseline
from moothall.runtime.project.result import TestReport
from moothall.runtime.project.run import ProjectCommand
from moothall.sandbox.program import Limits

TESTS = """import subprocess, sys, unittest
class T(unittest.TestCase):
    def test_fails(self):
        with self.subTest(1):
            self.fail()
    def test_loops(self):
        while True:
            pass
    def test_passes(self):
        subprocess.run([sys.executable, "-m", "unittest", "inner"])
    @unittest.skip("")
    def test_skips(self): ...
    @unittest.expectedFailure
    def test_xfails(self):
        self.fail()
"""
FILES = {
    "test_a.py": TESTS,
    "test_broken.py": "import nothing_like_it",
    "inner.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): 1 / 0",
    "Makefile": "test:\n\tPYTHONPATH=. PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -x --color=yes\n",
}
OUTCOMES = {
    "fails": "failed",
    "loops": "stopped",
    "passes": "passed",
    "skips": "skipped",
    "xfails": "xfailed",
}


def command(line, **limits):
    return ProjectCommand(line, Path(sys.executable), Limits(**limits))


@pytest.mark.parametrize(
    ("line", "prefix", "broken"),
    [
        ("make test", "test_a.py::T::test_", "test_broken.py"),
        ("pytest -n 1", "test_a.py::T::test_", "test_broken.py"),
        ("python -m unittest -f", "test_a.T.test_", "test_broken"),
    ],
)
async def test_every_outcome_is_recorded_and_an_endless_test_is_stopped(line, prefix, broken):
    async with copy_of(write_files("project", FILES)) as (copy, resources):
        result = await run_baseline(copy.repository, command(line, test_seconds=2), resources)
        again = await run_baseline(copy.repository, command(line, test_seconds=2), resources)
    expected = {prefix + name: outcome for name, outcome in OUTCOMES.items()}
    assert result.tests.outcomes == expected | {broken: "error"}, result.output
    assert "No module named" in result.tests.errors[broken]
    assert f"may loop for ever: {prefix}loops" in result.summary()
    assert "\x1b" not in result.output + result.excerpt(999, result.tests.failing)
    assert again is result


async def test_a_test_that_cannot_be_stopped_is_named_at_the_runs_limit():
    test = "import signal, time\ndef test_deaf():\n    signal.alarm(0)\n    time.sleep(99)"
    async with copy_of(write_files("project", {"test_a.py": test})) as (copy, resources):
        line = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"
        result = await run_baseline(copy.repository, command(line, seconds=4), resources)
    assert "4 seconds during test_a.py::test_deaf" in result.summary()


def test_nonsense_in_a_report_is_passed_over():
    lines = [b"\xff", b"[" * 9999, b'["ended", 1, 2]', b"{}", b'["ended", "a", "passed"]']
    assert TestReport.parse(lines).outcomes == {"a": "passed"}
