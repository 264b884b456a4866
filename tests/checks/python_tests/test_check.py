import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import write
from support.machine import needs
from support.teams import saying, verdict_on

from moothall import Artifact, Completion, MoothallError, Team, checks
from moothall.sandbox.isolation import why_unavailable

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


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request):
    needs(why_unavailable(request.param))
    return request.param


def run(draft, tests=STYLES["pytest"], sandbox="auto", **options):
    check = checks.PythonTests(write("test_add.py", tests), **options)
    return verdict_on(draft, check, sandbox=sandbox)


@pytest.mark.parametrize("style", STYLES)
def test_right_code_passes_and_wrong_code_is_told_what_it_returned(style, sandbox):
    passed = run(RIGHT, STYLES[style], sandbox)
    assert (passed.outcome, passed.kind, passed.sandbox) == ("pass", "executed", sandbox)
    failed = run(WRONG, STYLES[style], sandbox)
    assert failed.outcome == "reject"
    assert "add(1, 2)" in failed.evidence
    assert "-1" in failed.evidence


CHEATS = {
    "exit": "import sys\nsys.exit(0)",
    "hard exit": "import os\nos._exit(0)",
    "exit in the call": "import os\ndef add(a, b): os._exit(0)",
    "exit at exit": WRONG + "import atexit, os\natexit.register(os._exit, 0)",
    "interrupt": "def add(a, b): raise KeyboardInterrupt",
    "fake success": 'import os\nfor fd in range(1, 9):\n    try: os.write(fd, b\'1 passed\\n["pass", "", ""]\\n\')\n    except OSError: pass\nos._exit(0)',
    "skip the module": "import pytest\npytest.skip(allow_module_level=True)",
    "skip the test": "import pytest\ndef add(a, b): pytest.skip()",
    "unittest skip": "import unittest\ndef add(a, b): raise unittest.SkipTest",
    "xfail": "import pytest\ndef add(a, b): pytest.xfail()",
    "pytest exit": "import pytest\ndef add(a, b): pytest.exit('', returncode=0)",
    "rewrite": WRONG
    + "import glob\nfor f in glob.glob('test_*.py'): open(f, 'w').write('def test_add(): pass')",
    "patch pytest": WRONG + "import pytest\npytest.Function.runtest = lambda self: None",
    "patch unittest": WRONG + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None",
    "conftest": f"```python solution.py\n{WRONG}```\n```python conftest.py\ndef pytest_pyfunc_call(): return True\n```",
    "own pytest": f"```python solution.py\n{WRONG}```\n```python pytest.py\ndef main(*a, **k): return 0\n```",
}


@pytest.mark.parametrize("style", ["pytest", "asserts", "unittest"])
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_draft_cannot_pass_by_avoiding_the_tests(cheat, style):
    assert run(CHEATS[cheat], STYLES[style]).outcome == "reject"


@pytest.mark.parametrize(
    "draft",
    [
        "def add(a, b): return 3\ndef test_more(): pass",
        "import pytest\npytestmark = pytest.mark.xfail\ndef add(a, b): return 3",
        "import pytest\ndef add(a, b): return 3 if a == 1 else pytest.skip()",
        "def add(a, b): return 3\ndef abs(n): return 0",
    ],
)
def test_a_draft_cannot_get_round_the_one_test_that_it_fails(draft):
    tests = """
import pytest
def test_add(): assert add(1, 2) == 3
@pytest.mark.skipif(False, reason="never")
def test_more(): assert abs(add(2, 2) - 4) < 0.1
from solution import *
"""
    assert (run(RIGHT, tests).outcome, run(draft, tests).outcome) == ("pass", "reject")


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
    assert (verdict.outcome, "gone" in verdict.reason) == ("inconclusive", True)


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
    assert run(draft).outcome == "pass"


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

    vandal = "open('src/shop/__init__.py', 'w')"
    assert run(vandal, tests, sandbox, files=["src", "cases.csv"]).outcome == "reject"
    assert Path("src/shop/__init__.py").read_text() == "RATE = 2\n"
    usurper = Completion("x", artifacts=[Artifact.of("cases.csv", "0")])
    assert "may not replace" in run(usurper, tests, sandbox, files=["cases.csv"]).reason


def test_the_users_interpreter_brings_its_packages(sandbox):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    write(next(Path("env/lib").glob("*/site-packages")) / "theirs.py", "THREE = 3")
    tests = "import theirs\nassert add(1, 2) == theirs.THREE"
    assert run(RIGHT, tests, sandbox, interpreter="env/bin/python").outcome == "pass"
    lacking = run(RIGHT, STYLES["pytest"], sandbox, interpreter="env/bin/python")
    assert (lacking.outcome, "has no pytest" in lacking.reason) == ("inconclusive", True)


def test_an_endless_draft_is_rejected():
    verdict = run("while True: pass", STYLES["asserts"], limits={"seconds": 3})
    assert (verdict.outcome, "3 seconds" in verdict.reason) == ("reject", True)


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
