"""A draft cannot pass by ending, skipping or replacing the tests."""

import pytest
from support.commands import write
from support.teams import verdict_on

from moothall import checks

RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
STYLES = {
    "pytest": "from solution import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    "asserts": "import solution\nassert solution.add(1, 2) == 3\n",
    "unittest": (
        "import unittest\nfrom solution import add\n\nclass Adding(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n"
    ),
}


def run(draft, tests=STYLES["pytest"], sandbox="auto", **options):
    check = checks.PythonTests(write("test_add.py", tests), **options)
    return verdict_on(draft, check, sandbox=sandbox)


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


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_draft_cannot_pass_by_avoiding_the_tests(cheat, style):
    assert run(CHEATS[cheat], STYLES[style]).outcome == "reject"


TWO_TESTS = """
import pytest
def test_add(): assert add(1, 2) == 3
@pytest.mark.skipif(False, reason="never")
def test_more(): assert abs(add(2, 2) - 4) < 0.1
from solution import *
"""


def test_an_honest_draft_passes_both_tests():
    assert run(RIGHT, TWO_TESTS).reason == "Tests passed: 2."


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
    assert run(draft, TWO_TESTS).outcome == "reject"
