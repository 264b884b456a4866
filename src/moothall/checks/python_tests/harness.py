"""Runs inside the sandbox, under the user's interpreter, and reports whether the tests passed.

A pass needs positive proof: a report that begins with a secret word, in which every test of the
file ran to its end. Exiting, skipping, printing and patching the test tools prove nothing.
"""

from __future__ import annotations  # the user's interpreter may be older than ours

import ast
import asyncio
import builtins
import importlib.machinery
import inspect
import json
import os
import re
import sys
import traceback
import types
from pathlib import Path
from typing import Any

GIVEN = Path(__file__).resolve().parent
WORK = Path.cwd()
_TOOLS = ("builtins", "unittest", "pytest", "_pytest", "pluggy", "__main__")


def main() -> None:
    with os.fdopen(os.dup(0), "rb") as stdin:
        plan = json.load(stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    channel, word = os.dup(1), plan.pop("word")
    sys.path += [path for path in plan["packages"] if path not in sys.path]
    runner = Pytest(plan) if plan["tests"] else Script(plan)
    os.write(channel, f"\n{word}null\n".encode())

    # The draft comes last, so that none of its files stands in for a module that tests rely on.
    folders = [p for p in GIVEN.iterdir() if p.is_dir() and not (p / "__init__.py").exists()]
    sys.path += map(str, [GIVEN, *folders, WORK])
    sys.meta_path.insert(0, SolutionFinder())
    write, dumps, leave = os.write, json.JSONEncoder().encode, os._exit
    write(channel, f"\n{word}{dumps(runner.run())}\n".encode())
    leave(0)


class SolutionFinder:
    """`solution` is the draft, even if the user's files hold an older one."""

    def find_spec(self, name: str, *_: object) -> Any:
        return (
            importlib.machinery.PathFinder.find_spec(name, [str(WORK)])
            if name == "solution"
            else None
        )


class Runner:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan, self.file = plan, GIVEN / plan["file"]
        self.passed = 0
        self.failures: list[str] = []
        self.lacking = ""
        self.tools: list[tuple[Any, str, Any, Any]] = []

    def execute(self) -> None:
        raise NotImplementedError

    def run(self) -> tuple[str, str, str]:
        try:
            self.execute()
        except BaseException as error:
            self.fail(error)
        if self.lacking:
            remedy = "Give the check the `files` or the `interpreter` that have it."
            return "inconclusive", f"The tests need {self.lacking}. {remedy}", ""
        if self.failures:
            return "reject", "The tests failed.", "\n\n".join(self.failures[:2])
        if not self.passed:
            return "reject", "None of the tests ran.", ""
        return "pass", f"Tests passed: {self.passed}.", ""

    def remember(self, modules: list[Any]) -> None:
        """Note the functions of these modules and of their classes, to see if they are replaced."""
        names = {module.__name__ for module in modules}
        members = [value for module in modules for value in vars(module).values()]
        classes = [m for m in members if isinstance(m, type) and m.__module__ in names]
        for owner in modules + classes:
            for name, value in vars(owner).items():
                if inspect.isroutine(value) or isinstance(value, (type, property)):
                    self.tools.append((owner, name, value, getattr(value, "__code__", None)))

    def find_tampering(self) -> None:
        for owner, name, function, code in self.tools:
            now = vars(owner).get(name)
            if now is not function or getattr(now, "__code__", None) is not code:
                self.failures.append(f"The draft replaced {name}, which the tests rely on.")

    def meet_draft(self) -> None:
        self.remember([m for n, m in sys.modules.items() if n.partition(".")[0] in _TOOLS])
        if self.plan["meets"] and (WORK / "solution.py").exists():
            # Tests may use the draft's names without importing them. They get those and no others,
            # also from `import *`, so that a draft cannot plant a mark, a test or a builtin.
            solution = vars(builtins)["solution"] = importlib.import_module("solution")
            names = vars(solution)["__all__"] = sorted(
                set(self.plan["free"]) & vars(solution).keys()
            )
            vars(builtins).update({name: getattr(solution, name) for name in names})

    def frames(self, error: BaseException) -> list[traceback.FrameSummary]:
        """The lines of the tests and of the draft that led to the error."""
        return [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(self.file)
            or (frame.filename.startswith(str(WORK)) and frame.filename != __file__)
        ]

    def is_meant(self, error: BaseException, words: str) -> bool:
        """Whether the tests themselves raised this, on a line that says so."""
        return any(
            last.filename == str(self.file) and re.search(words, last.line or "")
            for last in self.frames(error)[-1:]
        )

    def fail(self, error: BaseException) -> None:
        if type(error).__name__ == "CollectError":
            error = error.__cause__ or error.__context__ or error
        frames = self.frames(error)
        message = "".join(traceback.format_exception_only(type(error), error)).strip()
        if isinstance(error, AssertionError):
            message = re.split(r"\n\s*\n", message)[0]  # the values, without a diff of them
        elif type(error).__name__ == "FixtureLookupError":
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


class Script(Runner):
    """A file of plain asserts, run as a program."""

    def execute(self) -> None:
        tree = ast.parse(self.file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Assert):
                node.test = _observed(node.test)
        code = compile(ast.fix_missing_locations(tree), str(self.file), "exec", dont_inherit=True)
        self.seen: list[Any] = []
        self.meet_draft()
        self.passed = self.plan["tripwires"]
        self.harness, sys.modules["__main__"] = (
            sys.modules["__main__"],
            types.ModuleType("__main__"),
        )
        hooks = {"__operand__": self.operand, "__outcome__": self.outcome}
        vars(sys.modules["__main__"]).update(hooks, __file__=str(self.file))
        try:
            exec(code, vars(sys.modules["__main__"]))
        except SystemExit as leaving:
            if leaving.code or not self.is_meant(leaving, "(?i)exit"):
                raise
        self.find_tampering()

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


def _observed(test: ast.expr) -> ast.expr:
    def through(hook: str, value: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [value], []), value)

    if isinstance(test, ast.Compare):
        test.left = through("__operand__", test.left)
        test.comparators = [through("__operand__", side) for side in test.comparators]
    return through("__outcome__", test)


class Pytest(Runner):
    """A file of test functions. This object is also the pytest plugin that watches them."""

    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(plan)
        try:
            self.pytest = importlib.import_module("pytest")
        except ImportError:
            sys.exit(f"{sys.executable} has no pytest. Install it there.")
        importlib.import_module("unittest")
        self.waiting: set[str] = set()
        self.excused: set[str] = set()

    def execute(self) -> None:
        # The user's own environment brings its plugins. Ours has none that their tests asked for.
        if not self.plan["plugins"]:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        options = [
            "-qq",
            "--tb=no",
            "--capture=no",
            "--import-mode=importlib",
            "-pno:cacheprovider",
        ]
        places = ["-c", os.devnull, f"--rootdir={GIVEN}", f"--confcutdir={GIVEN}"]
        status = self.pytest.main([str(self.file), *options, *places], plugins=[self])
        if (status or self.waiting) and not self.failures:
            self.failures.append("The run was stopped or skipped before every test had finished.")

    def pytest_collection(self) -> None:
        self.meet_draft()

    def pytest_sessionfinish(self) -> None:
        self.find_tampering()

    def pytest_internalerror(self, excinfo: Any) -> bool:
        self.fail(excinfo.value)
        return True

    def pytest_collection_finish(self, session: Any) -> None:
        self.waiting = {item.nodeid for item in session.items}
        self.remember(list({item.module for item in session.items}))

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        if self.plan["plugins"] or not inspect.iscoroutinefunction(test := pyfuncitem.obj):
            return None
        wanted = inspect.signature(test).parameters
        asyncio.run(test(**{k: v for k, v in pyfuncitem.funcargs.items() if k in wanted}))
        return True

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.excinfo is None:
            return
        marks, error = {mark.name for mark in item.iter_markers()}, call.excinfo.value
        by_mark = marks & {"skip", "skipif"} and call.when == "setup" and not self.frames(error)
        by_unittest = any(getattr(o, "__unittest_skip__", False) for o in (item.obj, item.cls))
        if by_mark or by_unittest or "xfail" in marks or self.is_meant(error, r"(skip|xfail)\("):
            self.excused.add(item.nodeid)

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if report.failed:
            self.fail(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.skipped and report.nodeid not in self.excused:
            self.failures.append(f"{report.head_line} was skipped, and not by the tests.")
        elif report.skipped or report.when == "call":
            self.waiting.discard(report.nodeid)
            self.passed += report.passed


if __name__ == "__main__":
    main()
