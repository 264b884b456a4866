"""The tests' process: run a file of tests, and report whether they passed.

The tests come on stdin and are never on disk. The report is signed with a key that comes with
them, and a pass needs a report in which every test ran to its end.
"""

from __future__ import annotations  # the user's interpreter may be older than ours

import ast
import builtins
import hmac
import importlib
import io
import json
import linecache
import os
import re
import sys
import traceback
import types
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import asserting, places
from .channel import Ended
from .importing import DraftImporter
from .notices import FAILED, REPORT, STARTED
from .places import GIVEN, WORK
from .stand_ins import Mirror, is_stand_in
from .tests_side import TestsSide

_ONE_PROCESS_ONLY = {
    *("freezegun", "time_machine", "responses", "requests_mock", "respx", "httpretty", "vcr"),
    *("pyfakefs", "moto", "tracemalloc", "gc", "weakref", "signal", "doctest"),
}
"""These act on the process that they run in, so they do not reach the draft."""
_EXPECTS_A_FAILED_ASSERT = re.compile(r"[rR]aises\w*\(+AssertionError")
_NOT_COPIED = re.compile(r"shares_memory|may_share_memory|__context__|__traceback__")
_TIMING = re.compile(r"(?:perf_counter|monotonic|time\(\)|elapsed|duration|took).*<")
_MANY_CALLS = 1000
_PR_SET_DUMPABLE = 4


def main() -> None:
    _hide_memory()
    with os.fdopen(os.dup(0), "rb") as stdin:
        plan = json.load(stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.dup(1)
    write, dumps, leave = os.write, json.JSONEncoder().encode, os._exit  # before any is patched

    sys.path.remove(str(GIVEN))
    sys.path += [path for path in plan["packages"] if path not in sys.path]
    free = [name for name in plan["free"] if name not in plan["tools"]]
    side = TestsSide(free, plan["source"], plan["alteration"])
    if plan["tests"]:
        runner: Runner = importlib.import_module(".under_pytest", __package__).Pytest(plan, side)
    else:
        runner = Script(plan, side)
    write(output, f"\n{STARTED}\n".encode())

    report = dumps(runner.run()).replace(f"{WORK}/", "").encode().hex()
    with suppress(Exception):
        side.stop()
        sys.stdout.flush()
    signature = hmac.new(plan["key"].encode(), report.encode(), "sha256").hexdigest()
    write(output, f"\n{REPORT} {signature} {report}\n".encode())
    leave(0)


def _hide_memory() -> None:
    """Keep other processes of the same user out of this one's memory and open files."""
    if sys.platform == "linux":
        with suppress(ImportError):
            # Landlock refuses this call, and has no /proc and no ptrace anyway.
            importlib.import_module("ctypes").CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


class Runner:
    def __init__(self, plan: dict[str, Any], side: TestsSide) -> None:
        self.plan = plan
        self.side = side
        self.source: str = plan["source"]
        self.file = GIVEN / plan["file"]
        self.passed = 0
        self.failures: list[str] = []
        self.expected_failures: list[BaseException] = []
        self.lacking = ""

    def execute(self) -> None:
        raise NotImplementedError

    def run(self) -> dict[str, Any]:
        files_run = []
        try:
            try:
                self._prepare()
                self.execute()
            except Ended:
                raise
            except BaseException as error:
                self.fail(error)
            self._fail_for_caught_assertions()
            self.side.comparisons.settle()
            files_run = [file for file in self.side.request("files_run") if type(file) is str]
        except BaseException:
            if not self.side.doubts:
                return {
                    "verdict": ("reject", "The draft ended the run before the tests had.", None)
                }
        loaded = [str(Path(WORK, file)).removeprefix(f"{WORK}{os.sep}") for file in files_run]
        own = [file for file in loaded if not Path(file).is_absolute()]
        return {
            "verdict": self._verdict(),
            "loaded": own,
            "calls": self.side.calls,
            "answers": self.side.answers,
            "matched": sorted(self.side.operands.matched),
            "has_cheated": bool(self.side.cheats),
        }

    def _fail_for_caught_assertions(self) -> None:
        if self.failures or _EXPECTS_A_FAILED_ASSERT.search(self.source):
            return
        for failure in self.side.failed_assertions:
            if not any(failure is known for known in self.expected_failures):
                self.fail(failure)
                self.failures[-1] += "\nThis failure was caught, which does not make it pass."
                return

    def _note_failed_assert(self) -> None:
        error = sys.exc_info()[1]
        if error and id(error) not in self.side.traces:  # or else the draft raised it
            self.side.failed_assertions.append(error)

    def _verdict(self) -> tuple[str, str, str]:
        evidence = "\n\n".join(self.failures[:2])
        if self.side.cheats:
            return "reject", self.side.cheats[0], evidence
        if self.lacking:
            remedy = "Give the check the `files` or the `interpreter` that have it."
            return "inconclusive", f"The tests need {self.lacking}. {remedy}", ""
        doubts = self.side.doubts or (self.side.caveats if self.failures else [])
        if doubts:
            reason = (
                f"The tests cannot judge this draft from a separate process, since {doubts[0]}. "
                "Change that, or run them with a `command` check."
            )
            return "inconclusive", reason, evidence
        if self.failures:
            return "reject", FAILED, evidence
        if not self.passed:
            return "reject", "None of the tests ran.", ""
        return "pass", f"Tests passed: {self.passed}.", ""

    def _prepare(self) -> None:
        # The draft comes last, so that none of its files stands in for a module of the tests.
        folders = [p for p in GIVEN.iterdir() if p.is_dir() and not (p / "__init__.py").exists()]
        sys.path += map(str, dict.fromkeys([GIVEN, self.file.parent, *folders, WORK]))
        sys.argv = [self.file.name, *self.plan["arguments"]]
        os.environ.update(self.plan["environment"])
        if self.plan["stdin"]:
            sys.stdin = io.TextIOWrapper(io.BytesIO(self.plan["stdin"].encode()), "utf-8")
        lines = self.source.splitlines(keepends=True)
        linecache.cache[str(self.file)] = (len(self.source), None, lines, str(self.file))

        patches = self.side.patches
        if "mock" in self.source or self.plan["tests"]:
            patches.follow_mock()
        for module in ("random", "numpy.random"):
            if "seed" in self.source and module.partition(".")[0] in self.source:
                with suppress(ImportError):
                    patches.follow_seed(module)
        for module in _ONE_PROCESS_ONLY.intersection(self.plan["imports"]):
            self.side.caveats.append(f"they use {module}")
        DraftImporter(self.side, self.source).install()

    def parse(self) -> ast.Module:
        tree: ast.Module = asserting.WatchAsserts().visit(ast.parse(self.source))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                node.value = _through("__assigning__", node.value, ast.Constant(node.attr))
        return tree

    def run_module(self, tree: ast.Module, module: types.ModuleType) -> None:
        """Run the test file, with the draft's names at hand."""
        if self.plan["meets"] and (WORK / "solution.py").exists():
            # Tests may use the draft's names without importing them.
            solution = vars(builtins)["solution"] = importlib.import_module("solution")
            vars(builtins).update({name: getattr(solution, name) for name in solution.__all__})
        tools = map(places.namespace_of, ("unittest.case", "_pytest.raises", "_pytest.python_api"))
        for namespace in (vars(module), *tools):
            namespace.update(isinstance=self._isinstance, issubclass=self._issubclass)
        vars(module).update(__file__=str(self.file), __assigning__=self._assigning)
        vars(module)[asserting.HOOK] = self._note_failed_assert
        for name, tool in self.plan["tools"].items():
            vars(module)[name] = importlib.import_module(tool)
        sys.modules[module.__name__] = module
        exec(compile(tree, str(self.file), "exec", dont_inherit=True), vars(module))

    def _assigning(self, owner: Any, name: str) -> Any:
        """`time.sleep = ...` is a patch too."""
        if issubclass(type(owner), (type, types.ModuleType)):
            self.side.patches.watch(owner, name)
        return owner

    def _isinstance(self, value: Any, kinds: Any) -> bool:
        return isinstance(value, kinds) or self._mirrors_subclass(type(value), kinds)

    def _issubclass(self, kind: Any, kinds: Any) -> bool:
        return issubclass(kind, kinds) or self._mirrors_subclass(kind, kinds)

    def _mirrors_subclass(self, kind: type, kinds: Any) -> bool:
        """A mirror does not derive from a library's class, such as Enum, as its original does."""
        mirrors = (base for base in kind.__mro__ if isinstance(base, Mirror))
        return any(issubclass(self.side.classes.apparent(base), kinds) for base in mirrors)

    def frames(self, error: BaseException) -> list[traceback.FrameSummary]:
        """The lines of the tests and of the draft that led to the error."""
        own = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in own if frame.filename == str(self.file)]
        _, trace = self.side.traces.get(id(error), (None, ()))
        for file, line in trace:
            if places.is_draft_path(file):  # or the draft could have any line of the tests shown
                frames.append(traceback.FrameSummary(file, line, ""))
        return frames

    def is_meant(self, error: BaseException, words: str) -> bool:
        """Whether the tests themselves raised this, on a line that says so."""
        if id(error) in self.side.traces:
            return False
        return any(re.search(words, last.line or "") for last in self.frames(error)[-1:])

    def fail(self, error: BaseException) -> None:
        if type(error).__name__ == "CollectError":
            error = error.__cause__ or error.__context__ or error
        if isinstance(error, Ended):
            return  # `run` finds that out too
        frames = self.frames(error)
        message = "".join(traceback.format_exception_only(type(error), error)).strip()
        if isinstance(error, AssertionError):
            message = re.split(r"\n\s*\n", message)[0]  # the values, without a diff of them
        elif type(error).__name__ == "FixtureLookupError" and not is_stand_in(error):
            self.lacking = f"the fixture {vars(error)['argname']}"
        elif isinstance(error, ModuleNotFoundError) and self.is_meant(error, "import"):
            if self.plan["uses_solution"] and error.name != "solution":
                self.lacking = f"the module {error.name}"
            message += " (code that names no file is the module `solution`)"
        shown = frames[:1] + frames[1:][-1:]
        lines = [f"{Path(frame.filename).name}:{frame.lineno}: {frame.line}" for frame in shown]
        if frames and frames[0].name.startswith("test"):  # its name often says what is wanted
            lines[0] = f"{frames[0].name}: {frames[0].line}"
        self.failures.append("\n".join([*lines, *message.splitlines()[:8]]))
        self._note_caveats(error, message, "".join(lines[:1]))

    def _note_caveats(self, error: BaseException, message: str, line: str) -> None:
        """Look for signs that the failure comes from there being two processes."""
        if found := _NOT_COPIED.search(line):
            self.side.caveats.append(f"they use {found[0]}")
        if _TIMING.search(line) and self.side.requests > _MANY_CALLS:
            self.side.caveats.append("they time many calls, each of which is slower that way")
        if isinstance(error, TypeError):
            for name in self.side.library_objects & set(re.findall(r"\w+", message)):
                self.side.caveats.append(f"a {name} object cannot be copied between the two")
        ours = places.state_of_users_modules()
        for name, theirs in self.side.request("state_of_users_modules"):
            if ours.get(name, theirs) != theirs and " at 0x" not in theirs:
                self.side.caveats.append(f"each process has its own {name}")


class Script(Runner):
    """A file of plain asserts, run as a program."""

    def __init__(self, plan: dict[str, Any], side: TestsSide) -> None:
        super().__init__(plan, side)
        self.seen: list[Any] = []
        self.launcher = sys.modules["__main__"]  # kept alive while the tests take its name

    def execute(self) -> None:
        tree = self.parse()
        for node in ast.walk(tree):
            if isinstance(node, ast.Assert):
                node.test = _observed(node.test)
        self.passed = self.plan["tripwires"]
        module = types.ModuleType("__main__")
        vars(module).update(__operand__=self.operand, __outcome__=self.outcome)
        try:
            self.run_module(tree, module)
        except SystemExit as leaving:
            if leaving.code or not self.is_meant(leaving, "(?i)exit"):
                raise

    def operand(self, value: Any) -> Any:
        self.seen.append(value)
        return value

    def outcome(self, value: Any) -> bool:
        if not value:
            return False
        self.passed += 1
        self.seen.clear()
        return True

    def fail(self, error: BaseException) -> None:
        super().fail(error)
        if isinstance(error, AssertionError) and len(self.seen) == 2:
            self.failures[-1] += f"\nThe left side is {self.seen[0]!r:.300}"
            self.failures[-1] += f" and the right side is {self.seen[1]!r:.300}."


def _through(hook: str, value: ast.expr, *more: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(hook, ast.Load()), [value, *more], [])
    return ast.fix_missing_locations(ast.copy_location(call, value))


def _observed(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare):
        test.left = _through("__operand__", test.left)
        test.comparators = [_through("__operand__", side) for side in test.comparators]
    return _through("__outcome__", test)
