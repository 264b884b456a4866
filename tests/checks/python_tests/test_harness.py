"""The draft runs in another process: it cannot reach the tests, and ordinary tests still work."""

from pathlib import Path

import pytest
from support.commands import write
from support.teams import verdict_on

from moothall import Artifact, Completion, checks

ORDINARY = Path(__file__).with_name("ordinary")


def run(draft, tests, sandbox="auto", **options):
    return verdict_on(draft, checks.PythonTests(source=tests, **options), sandbox=sandbox)


def test_ordinary_pytest_features_work(sandbox):
    draft = Completion("Code.", artifacts=[Artifact.read(ORDINARY / "draft.py.txt", "solution.py")])
    verdict = run(draft, (ORDINARY / "tests.py.txt").read_text(), sandbox, limits={"seconds": 200})
    assert (verdict.reason, verdict.evidence) == ("Tests passed: 50.", "")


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
    ],
)
def test_the_draft_cannot_turn_the_tests_own_means_against_them(draft, tests):
    assert run(draft, tests).outcome == "reject"


def test_a_draft_that_garbles_the_connection_is_inconclusive():
    draft = 'import os\ndef f():\n    os.write(4, b\'{"lane": "main"}\\n\' * 9); os._exit(0)'
    assert run(draft, "assert not f()").outcome == "inconclusive"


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
    assert verdict.outcome == "inconclusive"
    assert since in verdict.reason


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
