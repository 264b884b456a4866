"""`python_tests` tells right code from wrong, with tests of every ordinary kind."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import write
from support.teams import saying, verdict_on

from moothall import Artifact, Completion, MoothallError, Team, checks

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


@pytest.mark.parametrize("style", STYLES)
def test_right_code_passes(style, sandbox):
    passed = run(RIGHT, STYLES[style], sandbox)
    assert (passed.outcome, passed.kind, passed.sandbox) == ("pass", "executed", sandbox)


@pytest.mark.parametrize("style", STYLES)
def test_wrong_code_is_told_what_it_returned(style, sandbox):
    failed = run(WRONG, STYLES[style], sandbox)
    assert failed.outcome == "reject"
    assert "add(1, 2)" in failed.evidence
    assert "-1" in failed.evidence


@pytest.mark.parametrize(
    "tests",
    [
        "import sys\ndef main():\n    assert add(1, 2) == 3\nsys.exit(main())",
        STYLES["unittest"] + "unittest.main()",
        "try:\n    add('a', 'b')\nexcept TypeError:\n    assert False",
        "def test_case(a, b, c):\n    assert add(a, b) == c\ntest_case(1, 2, 3)",
        STYLES["pytest"] + "def test_extra():\n    import pytest; pytest.importorskip('gone')",
        "import pickle\nclass A: pass\npickle.dumps(A())\nassert add(1, 2) == 3",
        "s = '''\n\n# encoding: utf-8'''\nassert add(len(s), 1) == 20",
        "async def test_add():\n    assert add(1, 2) == 3",
    ],
)
def test_ordinary_test_files_tell_right_from_wrong(tests):
    assert (run(RIGHT, tests).outcome, run(WRONG, tests).outcome) == ("pass", "reject")


@pytest.mark.parametrize("tests", ["import gone\nassert add(1, 2)", "def test_a(gone): add(1, 2)"])
def test_what_the_tests_lack_is_not_the_drafts_fault(tests):
    verdict = run(RIGHT, tests)
    assert verdict.outcome == "inconclusive"
    assert "gone" in verdict.reason


def test_the_delivered_text_is_the_code_that_was_run():
    draft = Completion(WRONG, artifacts=[Artifact.of("solution.py", RIGHT)])
    assert "two different contents" in run(draft).reason


def test_the_users_own_marks_fixtures_and_parameters_work(sandbox):
    tests = """
import pytest
from unittest import mock
from solution import add

@pytest.mark.parametrize("a", [1, 2])
def test_add(a, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda: "1")
    (tmp_path / "f").write_text("x")
    assert add(a, int(input())) == a + 1

@mock.patch("builtins.print")
def test_quiet(printed):
    add(1, 1)
    printed.assert_not_called()

@pytest.mark.skip
def test_later(): assert False

@pytest.mark.xfail
def test_known(): assert False

class TestErrors:
    def test_types(self):
        with pytest.raises(TypeError):
            add(1, "")
"""
    verdict = run(RIGHT, tests, sandbox)
    assert (verdict.reason, verdict.evidence) == ("Tests passed: 4.", "")


def test_tests_that_never_run_pass_nothing():
    assert (
        run(RIGHT, "def check():\n    assert add(1, 2) == 3\n").reason == "None of the tests ran."
    )


@pytest.mark.parametrize(
    ("tests", "says"),
    [
        ("x = 1", "no test_ function"),
        ("\nassert (", "line 2"),
        ("assert pow(2, 3) == 8", "never uses the draft"),
        (
            "def test_a(): add(1, 1)\nif __name__ == '__main__':\n    assert add(1, 2)",
            "would not run",
        ),
    ],
)
def test_unfit_tests_are_refused_before_any_draft(tests, says):
    author = saying(RIGHT)
    with pytest.raises(MoothallError, match=says):
        Team("t", [author], checks=[checks.PythonTests(write("t.py", tests))]).run_sync("Go")
    assert not author.seen


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_test_file_works_however_it_was_saved(encoding):
    text = f"# -*- coding: {encoding} -*-\r\nassert add('caf', 'é') == 'caf\\xe9'\r\n"
    Path("t.py").write_bytes(text.encode(encoding))
    assert verdict_on(RIGHT, checks.PythonTests("t.py")).outcome == "pass"


@pytest.mark.parametrize(
    "draft",
    [
        f"Here:\n```python\n{RIGHT}```\nUse it so:\n```python\nadd(input(), 1)\n```\n",
        f"```python\n{RIGHT}```\n```python\ndef main(): input()\nmain()\n```",
        "```python\nONE = 1\n```\nThen:\n```python\ndef add(a, b): return ONE * a + b\n```",
        f"**add.py**\n```python\n{RIGHT}```",
    ],
)
def test_code_is_found_among_prose_and_examples(draft):
    assert run(draft, STYLES["asserts"]).outcome == "pass"


def test_tests_import_the_users_project_and_a_draft_of_several_files(sandbox):
    write("src/shop/__init__.py", "RATE = 2\n")
    write("src/solution.py", "raise SystemExit('an old stub')")
    write("cases.csv", "3")
    tests = (
        "from pathlib import Path\nfrom solution import price\n"
        "def test_price():\n    assert price(int((Path(__file__).parent / 'cases.csv').read_text())) == 6\n"
    )
    files = {
        "solution.py": "from parts.tax import price",
        "parts/tax.py": "from shop import RATE\nprice = lambda n: n * RATE",
    }
    draft = Completion("Two files.", artifacts=[Artifact.of(*file) for file in files.items()])
    assert run(draft, tests, sandbox, files=["src", "cases.csv"]).outcome == "pass"


def test_a_draft_cannot_change_the_users_files(sandbox):
    write("src/shop/__init__.py", "RATE = 2\n")
    vandal = RIGHT + "open('src/shop/__init__.py', 'w')"
    assert run(vandal, STYLES["asserts"], sandbox, files=["src"]).outcome == "reject"
    assert Path("src/shop/__init__.py").read_text() == "RATE = 2\n"


def test_a_draft_cannot_bring_a_file_in_place_of_the_users():
    write("cases.csv", "3")
    usurper = Completion("x", artifacts=[Artifact.of("cases.csv", "0")])
    assert "may not replace" in run(usurper, files=["cases.csv"]).reason


def test_the_users_interpreter_brings_its_packages(sandbox):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    write(next(Path("env/lib").glob("*/site-packages")) / "theirs.py", "THREE = 3")
    tests = "import theirs\nassert add(1, 2) == theirs.THREE"
    assert run(RIGHT, tests, sandbox, interpreter="env/bin/python").outcome == "pass"
    lacking = run(RIGHT, STYLES["pytest"], sandbox, interpreter="env/bin/python")
    assert lacking.outcome == "inconclusive"
    assert "has no pytest" in lacking.reason


def test_an_endless_draft_is_rejected():
    verdict = run("while True: pass", STYLES["asserts"], limits={"seconds": 3})
    assert verdict.outcome == "reject"
    assert "3 seconds" in verdict.reason


def test_the_receipt_records_that_there_was_no_sandbox():
    check = checks.PythonTests(write("t.py", STYLES["asserts"]))
    result = Team("t", [saying(RIGHT)], checks=[check], sandbox="none").run_sync("Go")
    assert result.receipt.verdicts[0].sandbox == "none"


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
