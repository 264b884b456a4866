"""The `repair` strategy: where it looks, and how it puts a model's code in place."""

# ruff: noqa: E501

import pytest

from moothall.agents.strategies.repair.functions import find_functions, splice
from moothall.agents.strategies.repair.suspects import find_suspects
from moothall.tools.workspace.tree import Tree
from moothall.workspace.repository import Repository

SOURCE = '''\
import re


class Cart:
    @property
    def total(self):
        """The sum."""
        return 1

    def note(self):
        return """a
b"""
'''
PROJECT = {
    "shop/cart.py": SOURCE,
    "shop/dates.py": "def format_date(day):\n    return day\n\ndef parse_date(text):\n    return 0\n",
    "shop/tax.py": "def rate():\n    return 1\n\ndef apply(price):\n    return price / 0\n",
    "web/price.js": "function roundPrice(x) { return x }\n",
    "tests/test_it.py": "from shop.tax import rate\n\ndef test_it():\n    assert rate() == 2\n",
}


def spliced(code):
    return splice(SOURCE, code, find_functions(SOURCE)[0])


@pytest.mark.parametrize(
    "code",
    [
        "def total(self):\n    return 2\n",
        "    def total(self):\n        return 2\n",
        "import re\nclass Cart:\n    @property\n    def total(self):\n        return 2\n",
        "def total(self):\n    return 2\n\ndef test_total():\n    pass\nprint(total(1))\n",
    ],
)
def test_only_the_function_changes_and_it_keeps_its_decorator_and_docstring(code):
    assert spliced(code) == SOURCE.replace("return 1", "return 2")


@pytest.mark.parametrize("code", ["def total(self):\n  return (1)  # fixed", "def total(", ""])
def test_code_that_does_the_same_or_is_invalid_changes_nothing(code):
    assert spliced(code) == SOURCE


def test_new_imports_and_helpers_are_added_and_strings_are_not_indented():
    code = 'import math\ndef text():\n    return math.e\ndef total(self):\n    return text(), """\nx"""'
    names = {}
    exec(spliced(code), names)
    assert names["Cart"]().total == (pytest.approx(2.718, abs=0.001), "\nx")


def test_the_goal_a_traceback_or_a_failing_tests_own_text_points_to_the_suspect():
    expected = {
        ("Dates before 1970 are parsed wrongly", ""): "parse_date in shop/dates.py",
        ("roundPrice does not round", ""): "web/price.js",
        ("Mend it", 'File "shop/tax.py", line 5\nZeroDivisionError'): "apply in shop/tax.py",
        ("Mend it", "Failing: tests/test_it.py::test_it"): "rate in shop/tax.py",
    }
    with Repository.of_files({name: text.encode() for name, text in PROJECT.items()}) as repository:
        tree = Tree(repository.take_copy())
        assert {clues: str(find_suspects(tree, *clues)[0]) for clues in expected} == expected
        assert find_suspects(tree, "Mend it", "") == []
