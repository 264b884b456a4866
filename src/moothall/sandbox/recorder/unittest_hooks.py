"""Tell the session about each test that unittest runs."""

from __future__ import annotations

import re
from typing import Any

_OUTCOMES = {
    "skipped": "skipped",
    "expectedFailures": "xfailed",
    "unexpectedSuccesses": "failed",
    "failures": "failed",
    "errors": "error",
}
"""By the lists of a TestResult. If a test is in several, the last one counts."""
_STAND_IN = re.compile(r"unittest\.loader\.\w+\.(.+)|\w+ \((.+)\)")
"""The id under which unittest reports on a module that it could not load, or on a set-up."""


def attach(runner_class: Any) -> None:
    """Record what this class of runners does, and so its subclasses, such as Django's."""
    run = runner_class.run

    def run_and_record(runner: Any, suite: Any) -> Any:
        from .session import Session

        if Session.current is not None:
            return run(runner, suite)
        session = Session()
        make_result = runner._makeResult
        recorder = _Recorder(session)
        runner._makeResult = lambda: recorder.follow(make_result())
        runner.failfast = runner.failfast and not session.runs_all
        session.write("opened")
        if session.only_functions:
            suite = _selection(suite, session.only_functions)
        try:
            result = run(runner, suite)
            recorder.write_others(recorder.take_outcomes())
            session.write("closed")
            return result
        finally:
            runner._makeResult = make_result
            session.close()

    runner_class.run = run_and_record


def _selection(suite: Any, wanted: set[str]) -> Any:
    """Return a suite of the wanted tests. A special kind of suite is left whole."""
    import unittest

    if type(suite) is not unittest.TestSuite:
        return suite
    kept = (each for each in suite if not hasattr(each, "id") or each.id() in wanted)
    return unittest.TestSuite(_selection(each, wanted) for each in kept)


def _id_of(test: Any) -> str:
    name = str(getattr(test, "test_case", test).id())  # a subtest counts as its test
    stand_in = _STAND_IN.fullmatch(name)
    return (stand_in[1] or stand_in[2]) if stand_in else name


class _Recorder:
    def __init__(self, session: Any) -> None:
        self.session = session
        self.result: Any = None
        self.taken = dict.fromkeys(_OUTCOMES, 0)

    def follow(self, result: Any) -> Any:
        """Return the result, having it report each test's start and end."""
        self.result = result
        start = result.startTest
        stop = result.stopTest

        def start_test(test: Any) -> None:
            start(test)
            self.session.start(_id_of(test))
            if self.session.test == test.id():  # and not a module that could not be loaded
                self.session.write("collected", [self.session.test])

        def stop_test(test: Any) -> None:
            outcomes = self.take_outcomes()
            self.session.witness.look_for_patches()
            if self.session.test:
                self.session.finish(outcomes.pop(self.session.test, "passed"))
            self.write_others(outcomes)
            stop(test)

        result.startTest = start_test
        result.stopTest = stop_test
        return result

    def take_outcomes(self) -> dict[str, str]:
        """Return what has not passed since the last call."""
        outcomes = {}
        for name, outcome in _OUTCOMES.items():
            entries = getattr(self.result, name, [])
            for entry in entries[self.taken[name] :]:
                test, trace = entry if isinstance(entry, tuple) else (entry, "")
                outcomes[_id_of(test)] = outcome
                if outcome in ("failed", "error"):
                    messages = re.findall(r"(?m)^[\w.]+(?:: .*)?$", str(trace))
                    self.session.note_errors(_id_of(test), messages, str(trace))
            self.taken[name] = len(entries)
        return outcomes

    def write_others(self, outcomes: dict[str, str]) -> None:
        for test, outcome in outcomes.items():
            self.session.write("ended", test, outcome)
