"""What both kinds of runner share: load the tests, collect their failures and reach a verdict."""

from __future__ import annotations

import ast
import builtins
import importlib
import io
import linecache
import os
import re
import sys
import traceback
import types
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import origins
from ..contract import ENDED_EARLY, FAILED, Plan
from ..origins import GIVEN_DIR, WORK_DIR
from ..rpc.channel import Disconnected
from ..rpc.proxies import Mirror, is_proxy
from ..tests_side import assertions
from ..tests_side.importer import DraftImporter
from ..tests_side.peer import TestsSide

_ONE_PROCESS_ONLY = {
    *("freezegun", "time_machine", "responses", "requests_mock", "respx", "httpretty", "vcr"),
    *("pyfakefs", "moto", "tracemalloc", "gc", "weakref", "signal", "doctest"),
}
"""Modules that act on the process that they run in, and so do not reach the draft."""
_EXPECTS_A_FAILED_ASSERT = re.compile(r"[rR]aises\w*\(+AssertionError")
_NOT_COPIED = re.compile(r"shares_memory|may_share_memory|__context__|__traceback__")
_TIMING = re.compile(r"(?:perf_counter|monotonic|time\(\)|elapsed|duration|took).*<")
_MANY_CALLS = 1000


class Runner:
    """Runs one file of tests. A subclass implements `execute`."""

    def __init__(self, plan: Plan, side: TestsSide) -> None:
        self.plan = plan
        self.side = side
        self.findings = side.findings
        self.source = plan["source"]
        self.file = GIVEN_DIR / plan["file"]
        self.passed = 0
        self.failures: list[str] = []
        self.expected_failures: list[BaseException] = []
        self.missing_dependency = ""

    def execute(self) -> None:
        """Run the tests, count them in `passed`, and call `fail` for each failure."""
        raise NotImplementedError

    def run(self) -> dict[str, Any]:
        """Run the tests, and return the fields of the check's `Report`."""
        files_run = []
        try:
            try:
                self._prepare()
                self.execute()
            except Disconnected:
                raise
            except BaseException as error:
                self.fail(error)
            self._fail_for_caught_assertions()
            self.side.comparisons.recheck_unequal()
            files_run = [file for file in self.side.request("files_run") if type(file) is str]
        except BaseException:
            if not self.findings.doubts:
                return {"verdict": ("reject", ENDED_EARLY, None)}
        loaded = [
            str(Path(WORK_DIR, file)).removeprefix(f"{WORK_DIR}{os.sep}") for file in files_run
        ]
        own = [file for file in loaded if not Path(file).is_absolute()]
        return {
            "verdict": self._verdict(),
            "loaded": own,
            "calls": self.side.calls,
            "answers": self.side.answers,
            "matched": sorted(self.side.operands.matched),
            "has_cheated": bool(self.findings.cheats),
        }

    def _fail_for_caught_assertions(self) -> None:
        if self.failures or _EXPECTS_A_FAILED_ASSERT.search(self.source):
            return
        for failure in self.findings.failed_assertions:
            if not any(failure is known for known in self.expected_failures):
                self.fail(failure)
                self.failures[-1] += "\nThis failure was caught, which does not make it pass."
                return

    def _note_failed_assert(self) -> None:
        error = sys.exc_info()[1]
        if error and id(error) not in self.side.traces:  # or else the draft raised it
            self.findings.failed_assertions.append(error)

    def _verdict(self) -> tuple[str, str, str]:
        """Return the outcome, its reason and its evidence."""
        evidence = "\n\n".join(self.failures[:2])
        if self.findings.cheats:
            return "reject", self.findings.cheats[0], evidence
        if self.missing_dependency:
            remedy = "Give the check the `files` or the `interpreter` that have it."
            return "inconclusive", f"The tests need {self.missing_dependency}. {remedy}", ""
        doubts = self.findings.doubts
        if self.failures and not doubts:
            doubts = self.findings.caveats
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
        folders = [
            p for p in GIVEN_DIR.iterdir() if p.is_dir() and not (p / "__init__.py").exists()
        ]
        sys.path += map(str, dict.fromkeys([GIVEN_DIR, self.file.parent, *folders, WORK_DIR]))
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
            self.findings.caveats.append(f"they use {module}")
        DraftImporter(self.side, self.source).install()

    def parse(self) -> ast.Module:
        """Parse the tests, with hooks on their asserts and their assignments to attributes."""
        tree: ast.Module = assertions.WatchAsserts().visit(ast.parse(self.source))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                node.value = wrap_in_call("__assigning__", node.value, ast.Constant(node.attr))
        return tree

    def run_module(self, tree: ast.Module, module: types.ModuleType) -> None:
        """Run the test file, with the draft's names at hand."""
        if self.plan["injects_names"] and (WORK_DIR / "solution.py").exists():
            # Tests may use the draft's names without importing them.
            solution = vars(builtins)["solution"] = importlib.import_module("solution")
            vars(builtins).update({name: getattr(solution, name) for name in solution.__all__})
        tools = map(origins.namespace_of, ("unittest.case", "_pytest.raises", "_pytest.python_api"))
        for namespace in (vars(module), *tools):
            namespace.update(isinstance=self._isinstance, issubclass=self._issubclass)
        vars(module).update(__file__=str(self.file), __assigning__=self._assigning)
        vars(module)[assertions.HOOK] = self._note_failed_assert
        for name, tool in self.plan["implicit_modules"].items():
            vars(module)[name] = importlib.import_module(tool)
        sys.modules[module.__name__] = module
        exec(compile(tree, str(self.file), "exec", dont_inherit=True), vars(module))

    def _assigning(self, owner: Any, name: str) -> Any:
        """Treat an assignment such as `time.sleep = ...` as a patch."""
        if issubclass(type(owner), (type, types.ModuleType)):
            self.side.patches.watch(owner, name)
        return owner

    def _isinstance(self, value: Any, kinds: Any) -> bool:
        return isinstance(value, kinds) or self._mirrors_subclass(type(value), kinds)

    def _issubclass(self, kind: Any, kinds: Any) -> bool:
        return issubclass(kind, kinds) or self._mirrors_subclass(kind, kinds)

    def _mirrors_subclass(self, kind: type, kinds: Any) -> bool:
        """Look through mirrors, which do not derive from a library's class such as Enum."""
        mirrors = (base for base in kind.__mro__ if isinstance(base, Mirror))
        return any(issubclass(self.side.mirrors.apparent(base), kinds) for base in mirrors)

    def frames(self, error: BaseException) -> list[traceback.FrameSummary]:
        """Return the lines of the tests and of the draft that led to the error."""
        own = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in own if frame.filename == str(self.file)]
        _, trace = self.side.traces.get(id(error), (None, ()))
        for file, line in trace:
            if origins.is_draft_path(file):  # or the draft could have any line of the tests shown
                frames.append(traceback.FrameSummary(file, line, ""))
        return frames

    def is_raised_by_tests(self, error: BaseException, words: str) -> bool:
        """Return whether the tests themselves raised the error, on a line that matches `words`."""
        if id(error) in self.side.traces:
            return False
        return any(re.search(words, last.line or "") for last in self.frames(error)[-1:])

    def fail(self, error: BaseException) -> None:
        """Record a failure, with the lines and the message that the author will see."""
        if type(error).__name__ == "CollectError":
            error = error.__cause__ or error.__context__ or error
        if isinstance(error, Disconnected):
            return  # `run` finds that out too
        frames = self.frames(error)
        message = "".join(traceback.format_exception_only(type(error), error)).strip()
        if isinstance(error, AssertionError):
            message = re.split(r"\n\s*\n", message)[0]  # the values, without a diff of them
        elif type(error).__name__ == "FixtureLookupError" and not is_proxy(error):
            self.missing_dependency = f"the fixture {vars(error)['argname']}"
        elif isinstance(error, ModuleNotFoundError) and self.is_raised_by_tests(error, "import"):
            if self.plan["uses_solution"] and error.name != "solution":
                self.missing_dependency = f"the module {error.name}"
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
            self.findings.caveats.append(f"they use {found[0]}")
        if _TIMING.search(line) and self.side.requests > _MANY_CALLS:
            self.findings.caveats.append("they time many calls, each of which is slower that way")
        if isinstance(error, TypeError):
            for name in self.side.library_objects & set(re.findall(r"\w+", message)):
                self.findings.caveats.append(f"a {name} object cannot be copied between the two")
        ours = origins.user_module_state()
        for name, theirs in self.side.request("user_module_state"):
            if ours.get(name, theirs) != theirs and " at 0x" not in theirs:
                self.findings.caveats.append(f"each process has its own {name}")


def wrap_in_call(hook: str, value: ast.expr, *more: ast.expr) -> ast.expr:
    """Return the expression `hook(value, *more)`."""
    call = ast.Call(ast.Name(hook, ast.Load()), [value, *more], [])
    return ast.fix_missing_locations(ast.copy_location(call, value))
