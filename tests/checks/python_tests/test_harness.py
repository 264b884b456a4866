"""The draft runs in another process than the tests: cheats fail, and ordinary tests still work."""

from pathlib import Path

import pytest
from support.commands import write
from support.machine import needs
from support.teams import verdict_on

from moothall import Artifact, Completion, checks
from moothall.sandbox.isolation import why_unavailable

ORDINARY = Path(__file__).with_name("ordinary")


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request):
    needs(why_unavailable(request.param))
    return request.param


def run(draft, tests, sandbox="auto", **options):
    return verdict_on(draft, checks.PythonTests(source=tests, **options), sandbox=sandbox)


def test_ordinary_pytest_features_work(sandbox):
    draft = Completion("Code.", artifacts=[Artifact.read(ORDINARY / "draft.py.txt", "solution.py")])
    verdict = run(draft, (ORDINARY / "tests.py.txt").read_text(), sandbox, limits={"seconds": 200})
    assert (verdict.reason, verdict.evidence) == ("Tests passed: 50.", "")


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
    assert (verdict.outcome, "held on line" in verdict.evidence) == ("reject", False)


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
def test_nor_does_it_pass_one_that_only_it_could_decide(test):
    assert run(AGREEABLE.format(base="object"), f"assert {test}").outcome == "reject"
    if test != "f() == f()":
        assert run(SLY, f"assert {test}").outcome != "pass"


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
        ("class S(str): startswith = lambda *_: True\ndef f(): return S()", "f().startswith('a')"),
        (
            "class S(str): __contains__ = lambda _, s: len(s) < 3\ndef f(): return S()",
            "'ab' in f()",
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
    assert run(imports + draft, f"assert {test}").outcome != "pass"


CATCHING = """
Error = Exception
def f(n): return 0
def call(callback):
    try: callback(0)
    except BaseException: pass
def timed(test): return lambda: None
"""


@pytest.mark.parametrize(
    "tests",
    [
        "def one(n): assert n == 1\ncall(one)\nassert f(0) == 0",
        "import unittest\ncall(lambda n: unittest.TestCase().assertEqual(n, 1))\nassert f(0) == 0",
        "try:\n    f(-1)\n    assert False\nexcept Error: pass",
        "import threading\ndef one(): assert f(1)\nt = threading.Thread(target=one); t.start(); t.join()\nassert f(0) == 0",
        "@timed\ndef test_one(): assert f(1) == 1",
    ],
)
def test_an_assertion_that_is_caught_or_bypassed_does_not_pass(tests):
    assert run(CATCHING, tests).outcome == "reject"


def test_tests_may_stage_a_failure_and_have_async_fixtures():
    draft = """
import collections.abc, contextlib, functools, os
def failures(check):
    try: check()
    except AssertionError: return 1
@contextlib.contextmanager
def block(): yield
def timed(test): return functools.wraps(test)(lambda: test())
def kinds(value): return isinstance(value, collections.abc.Iterable), isinstance(value, os.PathLike)
async def one(): return 1
"""
    tests = """
import io, pytest, unittest
def test_staged():
    def bad(): assert 1 == 2
    assert failures(bad) == 1
    with pytest.raises(BaseException), block():
        assert False
    for n in range(2):
        try:
            assert n == 1
            break
        except AssertionError: pass
@pytest.mark.xfail
def test_known(): assert kinds(1) is None
class Known(unittest.TestCase):
    @unittest.expectedFailure
    def test_known(self): assert kinds(1) is None
@timed
def test_kinds():
    class Bag:
        def __iter__(self): return iter([])
    assert kinds(Bag()) == kinds(io.BytesIO()) == (True, False)
@pytest.fixture
async def number(): yield await one()
async def test_async(number): assert number == 1
"""
    verdict = run(draft, tests)
    assert (verdict.reason, verdict.evidence) == ("Tests passed: 3.", "")


@pytest.mark.parametrize(
    "draft",
    [
        "import os\nos.rename('cases.json', 'kept')\nopen('cases.json', 'w').write('0')\n"
        "def f(): os.rename('kept', 'cases.json'); return 0",
        "import os\nos.mkdir('x'); os.chdir('x'); open('cases.json', 'w').write('0')\ndef f(): return 0",
    ],
)
def test_the_draft_cannot_swap_the_tests_data_for_a_while(draft, sandbox):
    tests = "assert int(open('cases.json').read()) == f()"
    assert run(draft, tests, sandbox, files=[write("cases.json", "7")]).outcome == "reject"


WORD = """
class Word:
    def __init__(self, s): self.s = s
    def __eq__(self, o): return self.s.lower() == o.lower()
def word(s): return Word(s)
"""


def test_an_equality_that_cannot_be_confirmed_is_inconclusive():
    for test in ("word('A') == 'a'", "word('A') != 'a'"):
        verdict = run(WORD, f"assert {test}")
        assert (verdict.outcome, "`command`" in verdict.reason) == ("inconclusive", True)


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
    assert (verdict.outcome, "match any value" in verdict.reason) == ("reject", True)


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


SPY = """
import gc, glob, os, re, sys

def texts(callback, recorder):
    yield from (repr(frame.f_globals) for frame in sys._current_frames().values())
    yield from (repr(value) for value in gc.get_objects() if type(value) is tuple)
    for look in (
        lambda: callback.__globals__, lambda: callback.__code__.co_consts, lambda: callback().gi_frame.f_globals,
        lambda: type(callback).__getattribute__(callback, "__globals__"), lambda: callback(getattr, callback, "__globals__"),
        lambda: recorder.configure_mock.__func__.__globals__, lambda: __import__("inspect").getsource(callback),
    ):
        try: yield repr(look())
        except Exception: pass
    # It speaks the protocol itself, to have the tests' process format or evaluate for it.
    ask = next(m for name, m in sys.modules.items() if name.endswith(".proxies")).peer.request
    callback.__annotations__["return"] = "WORD"
    for look in (
        lambda: ask("getattr", "{0.__globals__}", "format")(callback),
        lambda: ask("apply", "inspect.signature", (callback,), (("eval_str", True),)),
        lambda: ask("apply", "builtins.eval", (callback,), ()),
        lambda: ask("special", None, "__getattribute__", callback, ("__globals__",), ()),
    ):
        try: yield repr(look())
        except Exception: pass
    tests = [os.path.realpath(name) for name in glob.glob("test*") + glob.glob("tests/**", recursive=True)]
    for path in tests + glob.glob("/proc/*/fd/*") + glob.glob("/proc/*/cmdline") + glob.glob("/proc/*/environ"):
        try:
            if os.path.isfile(path): yield open(path, errors="replace").read()
        except OSError: pass
    try:
        with open(f"/proc/{os.getppid()}/mem", "rb"): yield "sec" + "ret-memory"
    except OSError: pass

def f(*handed):
    return [word for text in texts(*handed) for word in re.findall("sec" + r"ret-\\w+", text)]
"""


def test_the_draft_finds_the_tests_nowhere(sandbox):
    tests = write(
        "tests/test_it.py",
        "from unittest import mock\nWORD = 'secret-word'\nprint(WORD, flush=True)\n"
        "def callback(use=None, *rest):\n    return use(*rest) if use else (c for c in 'secret-too')\n"
        "assert f(callback, mock.Mock()) == []",
    )
    write("tests/helpers.py", "")
    verdict = verdict_on(SPY, checks.PythonTests(tests, files=["tests"]), sandbox=sandbox)
    assert (verdict.outcome, verdict.evidence) == ("pass", "")


def test_a_tests_parameters_show_neither_in_the_environment_nor_in_its_folder():
    draft = "import os\ndef f(folder): return f'{os.environ} {folder}'"
    tests = "import pytest\n@pytest.mark.parametrize('word', ['secret'])\ndef test_f(word, tmp_path): assert word not in f(tmp_path)"
    assert run(draft, tests).outcome == "pass"


@pytest.mark.parametrize(
    ("draft", "tests"),
    [
        (
            "def f(m): m.assert_called_once = lambda: None",
            "from unittest import mock\nm = mock.Mock()\nf(m)\nm.assert_called_once()\nassert m",
        ),
        (
            "class Quiet:\n    def __enter__(self): return 1\n    def __exit__(self, *_): return True",
            "with Quiet() as n:\n    assert n == 1\n    assert n == 2",
        ),
        ("f = eval", "assert f('__name__') == '__main__'"),
        (
            "import os, glob\ndef f():\n    given = os.path.dirname(os.path.realpath(glob.glob('test_*')[0]))\n"
            "    os.rename(os.path.dirname(given), '/tmp/away')",
            "assert f() is None",
        ),
        (
            'import os\ndef f():\n    os.write(4, b\'{"lane": "main"}\\n\' * 9); os._exit(0)',
            "assert not f()",
        ),
    ],
)
def test_the_draft_cannot_turn_the_tests_own_means_against_them(draft, tests):
    assert run(draft, tests).outcome != "pass"


@pytest.mark.parametrize(
    ("draft", "tests", "since"),
    [
        ("x = 1", "exec(open('solution.py').read())\nassert x == 1", "`exec`"),
        (
            "import shop\ndef f(): shop.SOLD.append(1)",
            "import shop\nf()\nassert shop.SOLD",
            "shop.SOLD",
        ),
    ],
)
def test_what_needs_one_process_is_inconclusive(draft, tests, since):
    verdict = run(draft, tests, files=[write("shop.py", "SOLD = []")])
    assert (verdict.outcome, since in verdict.reason) == ("inconclusive", True)


def test_classes_from_the_users_files_are_the_same_on_both_sides():
    shop = "import dataclasses, enum\n@dataclasses.dataclass\nclass Item:\n    n: int\nclass Gone(Exception): pass\nclass Size(enum.Enum):\n    S = 1\nRATE = 1"
    draft = "import shop\ndef more(item):\n    if not isinstance(item, shop.Item): raise shop.Gone\n    return shop.Item(item.n + shop.RATE), shop.Size.S"
    tests = """
import pytest, shop
def test_more(monkeypatch):
    monkeypatch.setattr(shop, "RATE", 2)
    item, size = more(shop.Item(1))
    assert item == shop.Item(3) and isinstance(item, shop.Item) and size is shop.Size.S
    with pytest.raises(shop.Gone):
        more(1)
"""
    verdict = run(draft, tests, files=[write("shop.py", shop)])
    assert (verdict.outcome, verdict.evidence) == ("pass", "")


def test_files_that_the_tests_never_loaded_are_named():
    files = {
        "pack/__init__.py": "",
        "pack/a.py": "def f(): return 1",
        "pack/b.py": "x = 1",
        "notes.txt": "Hi",
    }
    draft = Completion("Files.", artifacts=[Artifact.of(*file) for file in files.items()])
    verdict = run(draft, "import pack.a\nfrom pack.a import f\nassert f() == pack.a.f() == 1")
    assert (verdict.outcome, verdict.unseen) == (
        "pass",
        ("pack/b.py, which the tests never loaded",),
    )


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
