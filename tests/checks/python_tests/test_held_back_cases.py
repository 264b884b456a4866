"""Some of the tests' cases are hidden from the author, so that it cannot copy them all."""

import pytest

from moothall import Team
from moothall.parsing.code.held_back_tests import hold_back_cases
from moothall.testing import ScriptedModel


def test_a_table_of_cases_that_the_author_never_saw_is_a_real_one():
    tests = "assert f('red') == 'green'\nassert f('green') == 'amber'\nassert f('amber') == 'red'"
    draft = "def f(light): return {'red': 'green', 'green': 'amber', 'amber': 'red'}[light]"
    model = ScriptedModel([draft, "f('red')", draft, draft])
    team = Team.load("code", model={"name": "scripted", "backend": model})
    result = team.run_sync("Write f, a traffic light's next colour", inputs={"tests": tests})
    assert (result.status, result.attempts) == ("delivered", 1)


@pytest.mark.parametrize(
    ("tests", "visible"),
    [
        (
            "assert f(1)  # é\nassert f(2)\n# about 3\nassert f(3)  # 3\nprint('ok')\n",
            "assert f(1)  # é\nassert f(2)\nprint('ok')\n",
        ),
        (
            "def test_a(): assert f(1)\ndef test_b(): assert f(2)\n@mark\ndef test_g(): assert g(1)\n\ndef test_c():\n    assert f(3)",
            "def test_a(): assert f(1)\ndef test_b(): assert f(2)\n@mark\ndef test_g(): assert g(1)\n",
        ),
        (
            "@pytest.mark.parametrize('n', [\n    1,\n    2,\n    3,  # 3\n])\ndef test_a(n): assert f(n)\n",
            "@pytest.mark.parametrize('n', [\n    1,\n    2])\ndef test_a(n): assert f(n)\n",
        ),
        (
            "CASES = [(1, 2), (2, 4), (3, 6)]\nfor n, m in CASES:\n    assert f(n) == m\n",
            "CASES = [(1, 2), (2, 4)]\nfor n, m in CASES:\n    assert f(n) == m\n",
        ),
        (
            "class T(TestCase):\n  def test(self):\n    self.assertTrue(f(1))\n    self.assertTrue(f(2))\n    self.assertFalse(f(3))\n",
            "class T(TestCase):\n  def test(self):\n    self.assertTrue(f(1))\n    self.assertTrue(f(2))\n",
        ),
        (
            "C = {1: 2, 2: 4, 3: 6}\nfor n, m in C.items():\n  with t.subTest(n): np.assert_equal(f(n), m)",
            "C = {1: 2, 2: 4}\nfor n, m in C.items():\n  with t.subTest(n): np.assert_equal(f(n), m)",
        ),
        (
            "@pytest.mark.parametrize('n', [1, 2, 3], ids=['a', 'b', 'c'])\ndef test(n): assert f(n)",
            "@pytest.mark.parametrize('n', [1, 2], ids=['a', 'b'])\ndef test(n): assert f(n)",
        ),
        (
            "def test_a():\n assert f(1)\n assert f(2)\ndef test_b():\n assert f(3)\n assert f(4)\n",
            "def test_a():\n assert f(1)\n assert f(2)\ndef test_b():\n assert f(3)\n",
        ),
        ("for n in 2, 3, 5: assert f(n)", "for n in 2, 3: assert f(n)"),
        ("assert f(1)\nassert f(2)\n", None),
        ("assert f(1)\nassert f(2)\nassert g(3)\n", None),
        ("assert s.pop()\nassert s.pop()\nassert s.pop()\ns.close()\n", None),
        ("assert (", None),
    ],
)
def test_cases_are_held_back_where_others_like_them_stay(tests, visible):
    assert hold_back_cases(tests) == visible


def test_the_code_template_neither_shows_nor_leaks_the_cases_that_it_holds_back():
    tests = "assert is_leap(2024)\nassert not is_leap(2023)\nassert not is_leap(1900)\n"
    drafts = ["y > 0", "y % 4 == 0", "y % 4 == 0 and y % 100"]
    programs = [f"def is_leap(y): return {rule}" for rule in drafts]
    model = ScriptedModel([*programs, "is_leap(2021)", programs[-1], programs[-1]])
    team = Team.load("code", model={"name": "scripted", "backend": model})
    result = team.run_sync("Write is_leap", inputs={"tests": tests})
    assert (result.status, result.attempts) == ("delivered", 3)
    assert "held_back_tests" in [verdict.check for verdict in result.receipt.verdicts]
    assert "is_leap(2023)" in model.prompts[0]
    assert not any("1900" in prompt for prompt in model.prompts)
