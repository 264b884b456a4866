"""Tell the session about each test that pytest collects and runs. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from .session import Session, function_of


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """Begin before any of the project's code is imported."""
    if Session.current is None:
        early_config.pluginmanager.register(_Recorder(early_config))


class _Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.session = Session()
        self.outcome: str | None = None
        # xdist may end its workers abruptly, and reports it if one ends by itself.
        self.is_worker = "PYTEST_XDIST_WORKER" in os.environ
        if not self.is_worker:
            self.session.write("opened")
        config.add_cleanup(self.close)

    def close(self) -> None:
        if not self.is_worker:
            self.session.write("closed")
        self.session.close()

    def pytest_sessionstart(self) -> None:
        if self.session.runs_all:
            self.config.option.maxfail = 0
            self.config.option.continue_on_collection_errors = True

    def note_errors(self, report: Any) -> None:
        trace = report.longreprtext
        lines = [line[1:].strip() for line in trace.splitlines() if line[:2] == "E "]
        crash = getattr(report.longrepr, "reprcrash", None)
        self.session.note_errors(self.session.test, lines or [getattr(crash, "message", "")], trace)

    def id_of(self, node: Any) -> str:
        """Return the node's id from the top of the repository, wherever pytest's own root is."""
        _, separator, name = node.nodeid.partition("::")
        path = getattr(node, "path", None) or node.fspath
        # A parameter may hold these paths, which differ from one run to the next.
        return f"{path}{separator}{name}".replace(self.session.root, "").replace(sys.prefix, "")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        if self.session.test or not isinstance(collector, (pytest.File, pytest.Class)):
            yield
            return
        self.session.start(self.id_of(collector))
        result = yield
        outcome = "failed" if result.excinfo else result.get_result().outcome
        if outcome == "failed" and not result.excinfo:
            self.note_errors(result.get_result())
        self.session.finish({"failed": "error", "skipped": "skipped"}.get(outcome))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        files = self.session.only_files
        functions = self.session.only_functions
        if files:
            items[:] = [item for item in items if self.id_of(item).partition("::")[0] in files]
        if functions:
            items[:] = [item for item in items if function_of(self.id_of(item)) in functions]

    def pytest_collection_finish(self, session: Any) -> None:
        if not self.config.option.collectonly:
            self.session.write("collected", [self.id_of(item) for item in session.items])
        self.session.witness.look_for_patches()
        for plugin in self.config.pluginmanager.get_plugins():
            for hook in self.config.pluginmanager.get_hookcallers(plugin) or ():
                for implementation in hook.get_hookimpls():
                    self.session.witness.note_hook(hook.name, implementation.function)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self.outcome = None
        self.session.start(self.id_of(item))
        for example in getattr(getattr(item, "dtest", None), "examples", ()):
            self.session.write("example", self.session.test, example.source + example.want)
        yield
        self.session.finish(self.outcome or "failed")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not self.session.test or self.outcome in ("failed", "error"):
            return
        if report.when == "call":
            self.session.witness.look_for_patches()
        if report.failed:
            self.outcome = "failed" if report.when == "call" else "error"
            self.note_errors(report)
        elif report.when == "call" and report.passed:
            self.outcome = "passed"
        elif report.skipped:
            self.outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
