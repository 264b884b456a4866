"""Which edits to a user's file change a function's digest."""

import linecache
import runpy
import sys
from types import ModuleType

import pytest

from moothall.config.source_digest import source_digest
from moothall.config.user_code import load_object

SCRIPT = """
PROMPT = "Be brief."
LIMIT: int = 3
TONE = "dry"

class Shelf:
    size = 10

def helper(depth):
    return [PROMPT for _ in range(Shelf.size)] if depth else helper(1)

def unused():
    return "idle"

def agent(work, tone=TONE):
    result = helper(LIMIT)
    return result

result = "run"
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("return result", "return result * 2", True),
        ("helper(1)", "helper(2)", True),
        ("Be brief.", "Be kind.", True),
        ("= 3", "= 4", True),
        ("= 10", "= 11", True),
        ("dry", "warm", True),
        ("idle", "busy", False),
        ('"run"', '"resume"', False),
    ],
)
def test_an_edit_counts_if_the_function_uses_what_was_edited(tmp_path, old, new, counts):
    def digest(source):
        (tmp_path / "mine.py").write_text(source)
        return source_digest(load_object("mine.py:agent", tmp_path))

    assert (digest(SCRIPT) != digest(SCRIPT.replace(old, new))) == counts


CELL = """
from functools import partial
def helper(): return "old"
def plain(work): return helper()
class Agent:
    def __call__(self, work): return self.other()
    def other(self): return helper()
"""


@pytest.mark.parametrize("written", ["plain", "partial(plain)", "Agent()", "Agent().__call__"])
def test_an_edit_counts_in_any_callable_in_a_notebook(monkeypatch, written):
    def digest(cell):
        lines = f"{cell}result = await team.run()".splitlines(keepends=True)
        monkeypatch.setitem(linecache.cache, "cell.py", (0, None, lines, "cell.py"))
        monkeypatch.setitem(sys.modules, "cell", module := ModuleType("cell"))
        exec(compile(cell, "cell.py", "exec"), vars(module))
        return source_digest(eval(written, vars(module)))

    assert digest(CELL) == digest(CELL) != digest(CELL.replace("old", "new"))


HEIR = """
class Base:
    def run(self, work): return self.tone()
class Heir(Base):
    def tone(self): return "old"
agent = Heir().run
"""


def test_an_inherited_method_includes_the_class_that_it_is_called_on(tmp_path):
    def digest(source):
        (tmp_path / "mine.py").write_text(source)
        return source_digest(load_object("mine.py:agent", tmp_path))

    assert digest(HEIR) == digest(HEIR) != digest(HEIR.replace("old", "newer"))


def test_what_cannot_be_read_goes_by_its_name(tmp_path):
    class Bag(dict):
        __getattr__ = dict.__getitem__

    (tmp_path / "mine.py").write_text(SCRIPT)
    agent = runpy.run_path(str(tmp_path / "mine.py"))["agent"]
    (tmp_path / "mine.py").write_text(f"{SCRIPT}def unfinished(): break")
    assert (source_digest(agent), source_digest(Bag())) == ("agent", Bag.__qualname__)
