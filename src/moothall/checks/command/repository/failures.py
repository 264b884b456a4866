"""Decide which of the tests that failed before a change it has mended, and which may still fail.

Real suites have failures of their own, and more in a sandbox. But a test that still fails may also
be the rest of the bug, and a partial fix must not pass for a whole one.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from moothall.runtime.project.result import FAILURES, CommandResult, TestReport
from moothall.sandbox.recorder.session import function_of, holders_of

_NO_NETWORK = re.compile(
    r"gaierror|Network is unreachable|name resolution|Name or service not known|Failed to resolve"
    r"|Connection ?[Rr]efused|Could not resolve host|Failed to establish a new connection"
    r"|urlopen error|\[Errno 1\] Operation not permitted|Cannot assign requested address"
)
_NOT_INSTALLED = re.compile(r"No module named|No such file or directory: '[\w-]+'")


@dataclass
class OldFailures:
    """The tests that still fail and cannot simply be tolerated, in two groups."""

    related: list[str] = field(default_factory=list)
    """They run code in a changed file, or stand beside a test that the change has mended."""
    unexplained: list[str] = field(default_factory=list)
    """Nothing ties them to the change. But it mends no existing test, so they may be the bug."""


def find_mended(before: CommandResult, after: TestReport, among: Collection[str]) -> list[str]:
    """Return those of these tests that pass, and did not in the run before."""
    tests = before.tests
    # As when conftest.py imports a module that is broken.
    has_crashed = before.code and not tests.outcomes and "Error" in before.output
    return [
        test
        for test in after.having("passed")
        if test in among and (has_crashed or tests.outcome_of(test) in (*FAILURES, "xfailed"))
    ]


def sort_old_failures(
    failing: Sequence[str], mended: Sequence[str], before: TestReport, after: TestReport
) -> OldFailures:
    """Sort the `failing` tests. `mended` are the existing tests that the change has made pass."""
    runs_the_change = {finding.test for finding in after.found("ran", "untraced")}
    mended_homes = set(map(home_of, mended))
    failures = OldFailures()
    for test in failing:
        errors = [_errors_of(test, report) for report in (before, after)]
        if all(map(_NO_NETWORK.search, errors)):
            continue
        if test in runs_the_change or home_of(test) in mended_homes:
            failures.related.append(test)
        elif not mended and not all(map(_NOT_INSTALLED.search, errors)):
            failures.unexplained.append(test)
    return failures


def _errors_of(test: str, report: TestReport) -> str:
    return "\n".join(report.errors.get(name, "") for name in (test, *holders_of(test)))


def home_of(test: str) -> str:
    """Return the test's file, or under unittest its class."""
    name = function_of(test)
    return name.partition("::")[0] if "::" in name or "/" in name else name.rpartition(".")[0]
