"""What a command did in a working copy: its exit status, its output and each test's outcome."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from moothall.formats.text import shorten
from moothall.sandbox.recorder.session import holders_of

FAILURES = ("failed", "error", "stopped")
_NAMES_SHOWN = 20
_TRACES_SHOWN = 3
_CHECKS_SOURCE = re.compile(
    r"(?i)(?:mypy|flake|ruff|black|pylint|pycode|pydoc|isort).*|(?:\w+\.)+\w+|"
)
"""The name of a doctest, or of a test that a plugin for linting makes of each file."""


class Finding(NamedTuple):
    """Something that the recorder saw a line of the project do during a test."""

    kind: str
    test: str
    file: str
    line: int
    detail: str


@dataclass
class TestReport:
    """What pytest and unittest did. It is empty if the command started neither."""

    __test__ = False

    outcomes: dict[str, str] = field(default_factory=dict)
    """By test: passed, failed, error, stopped, skipped or xfailed. A file that could not be
    imported, or was skipped whole, is there under its own name."""
    errors: dict[str, str] = field(default_factory=dict)
    """The messages of the exceptions that each test failed with."""
    traces: dict[str, str] = field(default_factory=dict)
    """How the runner explains each failure."""
    collected: set[str] = field(default_factory=set)
    interrupted: set[str] = field(default_factory=set)
    """The tests that were running when their process ended. They count as failed."""
    examples: set[tuple[str, str]] = field(default_factory=set)
    """Each example of each doctest."""
    findings: list[Finding] = field(default_factory=list)
    runs_opened: int = 0
    runs_closed: int = 0

    @classmethod
    def parse(cls, lines: Iterable[bytes]) -> "TestReport":
        """Read the recorder's report, in which the code under test may have written anything."""
        report = cls()
        for line in lines:
            with suppress(ValueError, RecursionError):
                report._add(json.loads(line))
        report.outcomes |= dict.fromkeys(report.interrupted, "failed")
        return report

    @classmethod
    def worst_of(cls, first: "TestReport", second: "TestReport") -> "TestReport":
        """Return the outcomes of two runs as one, in which a test fails if it does in either."""
        failures = {test: first.outcomes[test] for test in first.failing}
        return cls(
            outcomes=first.outcomes | second.outcomes | failures,
            errors=second.errors | first.errors,
            traces=second.traces | first.traces,
            findings=first.findings + second.findings,
        )

    def _add(self, entry: object) -> None:
        match entry:
            case ["opened"]:
                self.runs_opened += 1
            case ["closed"]:
                self.runs_closed += 1
            case ["collected", list(tests)]:
                self.collected.update(test for test in map(str, tests) if not test.startswith("/"))
            case [_, str(test), *_] if test.startswith("/"):
                pass  # a test has written it to a temporary folder, and run it
            case ["started", str(test)]:
                self.interrupted.add(test)
            case ["ended", str(test), outcome]:
                self.interrupted.discard(test)
                if outcome:
                    self.outcomes[test] = str(outcome)
            case ["error", str(test), str(messages), str(trace)]:
                self.errors[test] = without_colours(messages)
                self.traces[test] = without_colours(trace)
            case ["example", str(test), str(example)]:
                self.examples.add((test, example))
            case ["found", str(kind), str(test), str(file), int(line), str(detail)]:
                self.findings.append(Finding(kind, test, file, line, detail))

    def having(self, *outcomes: str) -> list[str]:
        """Return the tests with one of these outcomes, in the order that they ran."""
        return [test for test, outcome in self.outcomes.items() if outcome in outcomes]

    @property
    def failing(self) -> list[str]:
        return self.having(*FAILURES)

    def outcome_of(self, test: str) -> str | None:
        """Return the test's outcome, or that of its class or file if that never got to it."""
        names = (test, *reversed(holders_of(test)))
        return next((self.outcomes[name] for name in names if name in self.outcomes), None)

    def files_with_tests(self) -> set[str]:
        """Return the files that tests were found in, other than source files that were checked."""
        ids = (test.partition("::") for test in self.collected if "::" in test)
        found = {file for file, _, name in ids if not _CHECKS_SOURCE.fullmatch(name)}
        found -= {test.partition("::")[0] for test, _ in self.examples if ".py::" in test}
        modules = (test.split(".")[:-2] for test in self.outcomes if "::" not in test)
        return found | {f"{'/'.join(parts)}.py" for parts in modules}

    def found(self, *kinds: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind in kinds]


@dataclass(frozen=True)
class CommandResult:
    """How a command ended in a working copy."""

    code: int
    output: str
    """Its stdout and stderr together, with paths from the top of the copy."""
    exceeded_limit: str | None
    """The limit that it was stopped for, such as "900 seconds"."""
    tests: TestReport
    setup_fault: str | None = None
    """If it could not start: one line with the cause, and the remedy for the user."""
    touched: frozenset[str] = frozenset()
    """The watched files that it changed, even if it put them back."""
    borrowed: tuple[str, ...] = ()
    """What it was shown of the user's build, which the copy lacks."""

    @property
    def has_passed(self) -> bool:
        return not (self.code or self.exceeded_limit or self.tests.failing)

    def describe_ending(self) -> str:
        """Return a sentence on how it ended, with a count of the tests by outcome."""
        if self.exceeded_limit:
            running = name_some(self.tests.interrupted)
            during = running and f" during {running}"
            return f"The command exceeded the limit of {self.exceeded_limit}{during}."
        outcomes = list(self.tests.outcomes.values())
        counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in sorted(set(outcomes)))
        if outcomes.count("error") > 1:
            counts = counts.replace("error", "errors")
        return f"The command exited with {self.code}{counts and f' ({counts})'}."

    def summary(self, output_limit: int = 4000) -> str:
        """Return a short account for a model: the ending, what fails, and the output if needed."""
        lines = [self.describe_ending()]
        if failed := self.tests.having("failed", "error"):
            lines.append(f"Failing: {name_some(failed, _NAMES_SHOWN)}")
        if stopped := self.tests.having("stopped"):
            lines.append(f"Stopped, as they may loop for ever: {name_some(stopped, _NAMES_SHOWN)}")
        if not self.has_passed:
            lines.append(self.excerpt(output_limit))
        return "\n".join(lines)

    def excerpt(self, limit: int, about: Iterable[str] = ()) -> str:
        """Return what explains the failure of the first few of these tests, or else of the run."""
        traces = self.tests.traces
        if explained := [test for test in about if traces.get(test)][:_TRACES_SHOWN]:
            share = limit // len(explained)
            return "\n\n".join(shorten(f"{test}\n{traces[test]}", share) for test in explained)
        failures = re.search(r"(?m)^=+ (?:ERRORS|FAILURES) =+$", self.output)
        return shorten(self.output[failures.end() if failures else 0 :].strip(), limit)


def without_colours(text: str) -> str:
    """Return the text without the escape codes that style it in a terminal."""
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text)


def name_some(names: Collection[str], most: int = 3) -> str:
    """Return the first few names, and how many others there are."""
    shown = ", ".join(shorten(name, 200).replace("\n", " ") for name in list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
