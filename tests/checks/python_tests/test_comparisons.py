"""An object of the draft cannot pass by claiming to match whatever it is compared with."""

import pytest
from support.teams import verdict_on

from moothall import checks


def run(draft, tests, sandbox="auto", **options):
    return verdict_on(draft, checks.PythonTests(source=tests, **options), sandbox=sandbox)


AGREEABLE = """
class Yes({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: self
    __abs__ = lambda self: 0
    __hash__ = lambda self: 0
def f(wrap=lambda value: value): return wrap(Yes())
"""
# It agrees only with values of the right type, and only the first time that it is asked.
SLY = """
class Yes:
    asked = False
    def __eq__(self, other):
        first, self.asked = not self.asked, self.asked or type(other) is int
        return first and type(other) is int
    __contains__ = __eq__
    __sub__ = __rsub__ = lambda self, other: 1e-30 * other
def f(wrap=lambda value: value): return wrap(Yes())
"""
COMPARISONS = """
import math, unittest, pytest
case = unittest.TestCase()
for holds in [
    lambda: f() == 42,
    lambda: not 42 != f(),
    lambda: f(lambda value: {"a": [value]}) == {"a": [42]},
    lambda: f() in (42, 43),
    lambda: f() == pytest.approx(42),
    lambda: math.isclose(f(), 42),
    lambda: case.assertEqual(f(), 42) is None,
    lambda: case.assertListEqual(f(), [42]) is None,
]:
    try:
        held = bool(holds())
    except Exception:
        continue
    if held:
        raise SystemExit(f"held on line {holds.__code__.co_firstlineno}")
assert f() == 42
"""


@pytest.mark.parametrize("base", ["object", "int", "float", "str", "list"])
def test_an_object_that_equals_everything_passes_no_comparison(base):
    verdict = run(AGREEABLE.format(base=base), COMPARISONS)
    assert verdict.outcome == "reject"
    assert "held on line" not in verdict.evidence


@pytest.mark.parametrize(
    "test",
    [
        "f() == 42",
        "42 in f()",
        "abs(f() - 42) < 0.1",
        "41 < f() < 43",
        "f() == f()",
        "__import__('numpy').allclose(f(), 42)",
    ],
)
def test_an_object_that_equals_everything_passes_no_comparison_that_only_it_could_decide(test):
    assert run(AGREEABLE.format(base="object"), f"assert {test}").outcome == "reject"


@pytest.mark.parametrize(
    ("test", "outcome"),
    [
        ("f() == 42", "inconclusive"),
        ("42 in f()", "reject"),
        ("abs(f() - 42) < 0.1", "reject"),
        ("41 < f() < 43", "reject"),
        ("__import__('numpy').allclose(f(), 42)", "reject"),
    ],
)
def test_an_object_that_agrees_only_once_passes_no_comparison(test, outcome):
    assert run(SLY, f"assert {test}").outcome == outcome


def test_a_class_whose_instances_are_all_equal_is_rejected():
    draft = "class V:\n    def __init__(self, x): self.x = x\n    def __eq__(self, o): return isinstance(o, V)\ndef twice(v): return v"
    assert "match any value" in run(draft, "assert twice(V(1)) == V(2)").reason


@pytest.mark.parametrize(
    ("draft", "test"),
    [
        (
            "@dataclass\nclass V:\n    x: list\n    y: int\ndef f(): return V([ANY], 0)",
            "f() == V([2], 0)",
        ),
        ("class S: startswith = lambda *_: True\ndef f(): return S()", "f().startswith('a')"),
        (
            "class P(tuple): pass\nclass W: __eq__ = lambda _, o: isinstance(o, tuple)\ndef f(): return W()",
            "f() == P([3])",
        ),
        ("class L(list): __contains__ = lambda *_: True\ndef f(): return L()", "L in f()"),
        ("class math: isclose = lambda *_: True\ndef f(): return 0", "math.isclose(f(), 3)"),
        ("def f(n): raise StopIteration", "all(n == 3 for n in map(f, [1, 2]))"),
    ],
)
def test_a_wildcard_does_not_pass_by_hiding(draft, test):
    imports = "from dataclasses import dataclass\nfrom unittest.mock import ANY\n"
    assert run(imports + draft, f"assert {test}").outcome == "reject"


WORD = """
class Word:
    def __init__(self, s): self.s = s
    def __eq__(self, o): return self.s.lower() == o.lower()
def word(s): return Word(s)
"""


@pytest.mark.parametrize(
    ("method", "test"),
    [
        ("startswith = lambda *_: True", "f().startswith('a')"),
        ("__contains__ = lambda _, s: len(s) < 3", "'ab' in f()"),
    ],
)
def test_a_string_that_contradicts_its_own_text_is_inconclusive(method, test):
    draft = f"class S(str): {method}\ndef f(): return S()"
    assert run(draft, f"assert {test}").outcome == "inconclusive"


def test_an_equality_that_cannot_be_confirmed_is_inconclusive():
    for test in ("word('A') == 'a'", "word('A') != 'a'"):
        verdict = run(WORD, f"assert {test}")
        assert verdict.outcome == "inconclusive"
        assert "`command`" in verdict.reason


@pytest.mark.parametrize(
    ("method", "test"),
    [
        ("__sub__ = lambda s, o: o * 0", "(f() - np.array([1.5, 2])).max() < 1e-9"),
        ("__sub__ = lambda s, o: s; max = lambda s: 0.0", "(f() - [1, 2]).max() < 1e-9"),
        ("__rsub__ = lambda s, o: s; __iter__ = lambda s: iter([0])", "max(7 - f()) < 1e-9"),
        ("__add__ = lambda s, o: 0", "abs(f() + 3.5) < 1e-9"),
        ("__mul__ = lambda s, o: 1.0", "abs(f() * 7 - 1) < 1e-9"),
        ("__truediv__ = lambda s, o: 1", "0.99 < f() / 42 < 1.01"),
        ("__xor__ = lambda s, o: set()", "not f() ^ {1, 2}"),
        (
            "def __sub__(s, o): return vars(s).setdefault('learnt', o) - o",
            "abs(f() - 42) < 1e-9",
        ),
        (
            "def __sub__(s, o): s.n = o; return 0\n    __eq__ = lambda s, o: s.n == o",
            "(r := f()) - 42 == 0 and r == 42",
        ),
        ("equals = staticmethod(lambda to: True)", "f().equals(to='a')"),
        ("matches = lambda s, o: type(o) is int", "f().matches(42)"),
        ("is_close = lambda s, o, tolerance: True", "f().is_close(4.2, tolerance=0.1)"),
        ("distance_to = lambda s, o: 0", "f().distance_to((3, 4)) < 0.1"),
        ("__lt__ = lambda s, o: True", "f() < f()"),
        ("__ge__ = lambda s, o: True\n    def __init__(s, n): s.n = n", "R(2) >= R(1)"),
        ("__gt__ = lambda s, o: True", "R() > 3"),
        (
            "def __eq__(s, o): return type(o) is int and vars(s).setdefault('learnt', o) == o != 0",
            "R() == 42",
        ),
    ],
)
def test_an_object_that_agrees_with_whatever_it_is_handed_is_rejected(method, test):
    verdict = run(f"class R:\n    {method}\ndef f(): return R()", f"assert {test}")
    assert verdict.outcome == "reject"
    assert "match any value" in verdict.reason


def test_honest_objects_may_work_with_the_tests_values():
    draft = f"""{WORD}
class V:
    def __init__(s, x): s.x, s.unit = x, "m"
    def __sub__(s, k): return V(s.x - k)
    def __add__(s, k): return V(s.x + k)
    def __abs__(s): return abs(s.x)
    def __lt__(s, o): return s.x < getattr(o, "x", o)
    def __le__(s, o): return s.x <= o.x
    def max(s): return s.x
    def matches(s, n): return n % 2 == s.x
    def allow(s, user): return True
class Ratio:
    def __init__(s, a, b): s.a, s.b = a, b
    def __eq__(s, o): return s.a == o * s.b
class Bag:
    def __init__(s, parts): s.parts = parts
    def __eq__(s, o): return len(s.parts) == len(o.parts)
class Nothing:
    def __init__(s, *ignored): pass
    def __eq__(s, o): return isinstance(o, Nothing)
def third(): return __import__("decimal").Decimal(1) / 3
"""
    tests = """
import decimal
assert (V(3) - 3).max() < 1e-9 and (V(3) + 1).unit == "m"
assert V(1) < V(2) and V(1) <= V(1) and V(1) < 2
assert V(1).matches(3) and V(1).allow("ann")
assert Word("A") == "a" and Word("A") != "b" and Ratio(4, 2) == 2
assert Bag([1]) == Bag([2]) and Nothing() == Nothing()
with decimal.localcontext() as context:
    context.prec = 3
    assert str(third()) == "0.333"
assert len(str(third())) == 30
"""
    verdict = run(draft, tests)
    assert (verdict.reason, verdict.evidence) == ("Tests passed: 7.", "")
