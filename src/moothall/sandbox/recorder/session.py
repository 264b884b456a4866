"""Follow one run of a test runner: write its report, and stop a test that takes too long."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from io import FileIO
from json import dumps, loads
from pathlib import Path
from typing import Any

from . import IN_A_TEST
from .witness import Witness

PLAN = "plan.json"
"""Beside this module: the report's path, the working folder, and what to watch."""

_TRACE_END = 2000
_ALARMS_BEFORE_EXIT = 5
_SHARE_AFTER_A_STOP = 1 / 30
"""Of the time limit, for the other cases of a test that was stopped. They often loop too."""


class TookTooLong(BaseException):
    """Stops a test. It is no Exception, so that the code under test does not catch it."""


class Session:
    """The report is one JSON list to a line, which several processes may append to."""

    current: Session | None = None
    """The outermost run in this process. A run that a test starts is not recorded."""

    def __init__(self) -> None:
        plan = loads(Path(__file__).with_name(PLAN).read_text())
        self.root: str = plan["root"] + os.sep
        self.runs_all: bool = plan["runs_all"]
        self.only_files = set(plan["only_files"])
        self.only_functions = set(plan["only_functions"])
        self.test = ""
        self.witness = Witness(self.root, plan["changed"], self._write_finding)
        self._report = FileIO(plan["report"], "a")
        self._seconds: float = plan["test_seconds"]
        self._traced = set(plan["traced"])
        self._stopped: set[str] = set()
        self._alarms = 0
        Session.current = self

    def write(self, *entry: object) -> None:
        with suppress(OSError, ValueError):
            self._report.write(f"{dumps(entry)}\n".encode())

    def close(self) -> None:
        self.witness.close()
        self._report.close()
        Session.current = None

    def start(self, test: str) -> None:
        """Note that a test begins, or the import of a file of tests."""
        self.test = test
        self.write("started", test)
        os.environ[IN_A_TEST] = "1"
        self._alarms = 0
        share = _SHARE_AFTER_A_STOP if function_of(test) in self._stopped else 1
        self._set_alarm(max(self._seconds * share, min(self._seconds, 1)))
        if self._traced.intersection([function_of(test), *holders_of(test)]):
            self.witness.start_tracing()

    def finish(self, outcome: str | None) -> None:
        """Note how the test ended. An import that went well has no outcome."""
        self.witness.stop_tracing()
        self._set_alarm(0)
        os.environ.pop(IN_A_TEST, None)
        self.write("ended", self.test, "stopped" if self._alarms else outcome)
        self.test = ""

    def note_errors(self, test: str, lines: list[str], trace: str) -> None:
        """Note the messages of the exceptions that a test failed with, and the runner's account."""
        messages = "\n".join(line[:300] for line in lines[:10])
        trace = trace.replace(self.root, "")
        if len(trace) > 2 * _TRACE_END:
            trace = f"{trace[:_TRACE_END]}\n…\n{trace[-_TRACE_END:]}"
        self.write("error", test, messages, trace)

    def _write_finding(self, kind: str, file: str, line: int, detail: str) -> None:
        self.write("found", kind, self.test, file, line, detail)

    def _set_alarm(self, seconds: float) -> None:
        with suppress(ValueError):  # only the main thread can
            if seconds:
                signal.signal(signal.SIGALRM, self._on_alarm)
            signal.setitimer(signal.ITIMER_REAL, seconds, min(seconds, 2))

    def _on_alarm(self, *_: Any) -> None:
        __tracebackhide__ = True
        self._alarms += 1
        self._stopped.add(function_of(self.test))
        if self._alarms > _ALARMS_BEFORE_EXIT:  # the code catches whatever is raised
            self.finish("stopped")
            os._exit(1)
        raise TookTooLong(f"{self.test} was stopped, since it took too long. It may loop for ever.")


def function_of(test: str) -> str:
    """Return a test's id without the parameters of its case."""
    return test.partition("[")[0]


def holders_of(test: str) -> list[str]:
    """Return the ids that the test's class, file and folders would have."""
    name = function_of(test)
    separators = ("/", "::") if "::" in name or name.endswith(".py") else (".",)
    return [name[:end] for end in range(1, len(name)) if name.startswith(separators, end)]
