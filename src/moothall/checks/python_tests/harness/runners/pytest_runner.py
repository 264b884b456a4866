"""Run a file of test functions under pytest."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
import types
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..contract import Plan
from ..origins import GIVEN_DIR
from ..rpc.proxies import is_proxy
from ..tests_side.peer import TestsSide
from .runner import Runner


def _hide_test_names() -> None:
    """Keep a test's name, which holds its parameters, out of the environment and `tmp_path`."""
    runner: Any = importlib.import_module("_pytest.runner")
    runner._update_current_test_var = lambda item, when: None
    tmpdir: Any = importlib.import_module("_pytest.tmpdir")
    tmpdir._mk_tmp = lambda request, factory: factory.mktemp("test")


@cache
def _event_loop() -> Any:
    """Return the one loop of all async tests, so that they can use what fixtures have started."""
    return importlib.import_module("asyncio").new_event_loop()


def _as_plain_fixture(fixture: Any) -> Any:
    def plain(*arguments: Any, **fixtures: Any) -> Iterator[Any]:
        run = _event_loop().run_until_complete
        started = fixture(*arguments, **fixtures)
        if not inspect.isasyncgen(started):
            yield run(started)
            return
        yield run(anext(started))
        run(anext(started, None))

    return plain


class PytestRunner(Runner):
    """Runs pytest, and is also the plugin that loads the tests and watches them."""

    def __init__(self, plan: Plan, side: TestsSide) -> None:
        super().__init__(plan, side)
        try:
            self.pytest = importlib.import_module("pytest")
        except ImportError:
            sys.exit(f"{sys.executable} has no pytest. Install it there.")
        side.patches.follow_monkeypatch()
        _hide_test_names()
        self.unfinished: set[str] = set()
        self.excused: set[str] = set()
        """The tests that may be skipped or fail, because the test file itself says so."""
        self.failures_before = 0
        """How many assertions had failed when the current test began."""

    def execute(self) -> None:
        # The user's own environment brings its plugins. Ours has none that their tests asked for.
        if not self.plan["loads_plugins"]:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        options = ["-qq", "--tb=no", "--capture=no", "--import-mode=importlib"]
        paths = ["-c", os.devnull, f"--rootdir={GIVEN_DIR}", f"--confcutdir={GIVEN_DIR}"]
        arguments = [str(self.file), *options, "-pno:cacheprovider", *paths]
        status = self.pytest.main(arguments, plugins=[self])
        if (status or self.unfinished) and not self.failures:
            self.failures.append("The run was stopped or skipped before every test had finished.")

    def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
        """Make the module from the source in memory, since the file on disk is empty."""
        collector = self.pytest.Module.from_parent(parent, path=module_path)
        collector._getobj = lambda: self._load(parent.config)
        return collector

    def _load(self, config: Any) -> types.ModuleType:
        tree = self.parse()
        rewriter = importlib.import_module("_pytest.assertion.rewrite")
        rewriter.rewrite_asserts(tree, self.source.encode(), str(self.file), config)
        module = types.ModuleType(self.file.stem)
        self.run_module(tree, module)
        config.pluginmanager.consider_module(module)
        return module

    def pytest_internalerror(self, excinfo: Any) -> bool:
        self.fail(excinfo.value)
        return True

    def pytest_collection_finish(self, session: Any) -> None:
        self.unfinished = {item.nodeid for item in session.items}

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        test = pyfuncitem.obj
        if self.plan["loads_plugins"] or not inspect.iscoroutinefunction(test):
            return None
        wanted = inspect.signature(test).parameters
        fixtures = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}
        _event_loop().run_until_complete(test(**fixtures))
        return True

    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        fixture = getattr(fixturedef.func, "__func__", fixturedef.func)
        is_async = inspect.iscoroutinefunction(fixture) or inspect.isasyncgenfunction(fixture)
        if is_async and not self.plan["loads_plugins"]:
            owner = getattr(fixturedef.func, "__self__", None)
            plain = _as_plain_fixture(fixture)
            fixturedef.func = plain if owner is None else types.MethodType(plain, owner)

    def pytest_runtest_logstart(self) -> None:
        self.failures_before = len(self.findings.failed_assertions)
        self.side.callbacks = 0

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.excinfo is None:
            is_wrapped = call.when == "call" and is_proxy(getattr(item, "obj", None))
            if is_wrapped and not self.side.callbacks:
                self.failures.append(f"The draft's decorator never ran {item.originalname}.")
            return
        marks = {mark.name for mark in item.iter_markers()}
        error = call.excinfo.value
        by_mark = marks & {"skip", "skipif"} and call.when == "setup" and not self.frames(error)
        by_unittest = any(getattr(o, "__unittest_skip__", False) for o in (item.obj, item.cls))
        may_fail = "xfail" in marks or getattr(item.obj, "__unittest_expecting_failure__", False)
        if may_fail:
            self.expected_failures += self.findings.failed_assertions[self.failures_before :]
        if by_mark or by_unittest or may_fail or self.is_raised_by_tests(error, r"(skip|xfail)\("):
            self.excused.add(item.nodeid)

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if report.failed:
            self.fail(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.skipped and report.nodeid not in self.excused:
            self.failures.append(f"{report.head_line} was skipped, and not by the tests.")
        elif report.skipped or report.when == "call":
            self.unfinished.discard(report.nodeid)
            self.passed += report.passed
