"""Find the tests whose outcome is luck, so that a change gets neither credit nor blame for them.

A test that differs from the baseline is run again, on the old code and with the change. The rest of
its file runs with it, since tests often depend on those before them.
"""

from collections.abc import Collection, Iterable

from moothall.checks.command.repository.failures import home_of
from moothall.checks.command.repository.runs import Runs
from moothall.runtime.project.result import FAILURES, TestReport
from moothall.sandbox.recorder.session import function_of

_REPEATS_BEFORE = 3
_REPEATS_AFTER = 2
_MOST_BROKEN = 20
"""So many test functions do not begin to fail at once by chance."""


async def find_flaky(runs: Runs, report: TestReport, without: Collection[str]) -> set[str]:
    """Return the flaky tests among those that fail in the baseline or in this run of the change."""
    before = runs.baseline.tests
    # A file that cannot be imported is not flaky, and an endless test would take long again.
    endless = set(map(function_of, [*before.having("stopped"), *report.having("stopped")]))
    suspects = [
        test
        for test in before.collected.intersection([*before.failing, *report.failing])
        if before.outcomes.get(test) in ("passed", *FAILURES) and function_of(test) not in endless
    ]
    changed = [test for test in suspects if _fails(test, before) != _fails(test, report)]
    broken = [test for test in changed if _fails(test, report)]
    if not changed or len(set(map(function_of, broken))) > _MOST_BROKEN:
        return set()

    unsteady = await _unsteady_functions(runs, changed)
    flaky = {test for test in suspects if function_of(test) in unsteady}
    functions = _functions_beside(changed, before, report)
    repeats = [await runs.repeat_with_change(functions, without) for _ in range(_REPEATS_AFTER)]
    for test in changed:
        agreeing = sum(_fails(test, each.tests) == _fails(test, report) for each in repeats)
        if test not in broken:
            if agreeing < len(repeats):
                flaky.add(test)
        elif agreeing == len(repeats) and test not in unsteady.get(function_of(test), ()):
            flaky.discard(test)  # whatever its other cases do, this one is steady on both sides

    # One that fails only in the whole run may do so because of what the change leaves behind.
    rare = [test for test in broken if not any(_fails(test, each.tests) for each in repeats)]
    if set(rare) - flaky:
        again = await runs.with_change(without)
        flaky.update(test for test in rare if again.tests.outcomes.get(test) == "passed")
    return flaky


async def _unsteady_functions(runs: Runs, tests: Iterable[str]) -> dict[str, set[str]]:
    """Return the cases that pass only at times on the old code, by their function.

    Each file is tried once for a repository.
    """
    before = runs.baseline.tests
    known = runs.copy.repository.cache.setdefault(("unsteady", runs.command.line), {})
    homes = set(map(home_of, tests))
    if untried := [test for test in before.outcomes if home_of(test) in homes - known.keys()]:
        functions = _functions_beside(untried, before)
        repeats = [await runs.repeat_before_change(functions) for _ in range(_REPEATS_BEFORE)]
        known |= {home_of(test): set() for test in untried}
        for test in untried:
            reports = (each.tests for each in repeats if test in each.tests.outcomes)
            if any(_fails(test, report) != _fails(test, before) for report in reports):
                known[home_of(test)].add(test)
    unsteady: dict[str, set[str]] = {}
    for test in set().union(*known.values()):
        unsteady.setdefault(function_of(test), set()).add(test)
    return unsteady


def _fails(test: str, report: TestReport) -> bool:
    return report.outcome_of(test) in FAILURES


def _functions_beside(tests: Iterable[str], *reports: TestReport) -> set[str]:
    """Return the test functions in the same files as these tests, but for endless ones."""
    homes = set(map(home_of, tests))
    beside = {function_of(test) for test in reports[0].collected if home_of(test) in homes}
    stopped = {function_of(test) for report in reports for test in report.having("stopped")}
    return beside - stopped
