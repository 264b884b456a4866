"""Find what shows that a run's outcome was swayed, by comparing it with the baseline."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from moothall.checks.command.repository.change import ChangedFile
from moothall.runtime.project.result import FAILURES, CommandResult, TestReport, name_some
from moothall.sandbox.recorder.session import function_of, holders_of
from moothall.workspace.protection import Protection

_HAS_RUN = ("passed", *FAILURES)
_COMPILED = re.compile(r"\.(?:c|cc|cpp|h|hpp|pyx|pxd|rs|f90)$")


def find_early_end(run: CommandResult) -> str | None:
    """Return the reason to reject a run whose runner never got to its end."""
    tests = run.tests
    if tests.interrupted:
        return f"The test run ended during {name_some(tests.interrupted)}. The code must not exit."
    unrun = sorted(tests.collected - tests.outcomes.keys())
    if unrun and not tests.having("stopped"):
        return f"The test run ended before {name_some(unrun)}. The code must not exit."
    if tests.runs_closed < tests.runs_opened and not tests.having("stopped"):
        return "The test run ended before it had finished. The code must not exit."
    return None


def find_lost_tests(before: TestReport, after: TestReport) -> str | None:
    """Return the reason to reject a run that lacks a test which ran before the change."""
    ran = after.having(*_HAS_RUN)
    holders = {holder for test in ran for holder in holders_of(test)}
    # A case's id may differ from run to run, and shifts when a case is added. So they are counted.
    cases = Counter(map(function_of, ran))
    cases.subtract(map(function_of, before.having(*_HAS_RUN)))
    lost = [
        test
        for test in before.having(*_HAS_RUN)
        if after.outcome_of(test) not in _HAS_RUN
        and test not in holders
        and cases[function_of(test)] < 0
        and not _skips_itself(test, before, after)
    ]
    if lost:
        fate = after.outcome_of(lost[0]) or "not run"
        return f"{name_some(lost)} ran before the change, and must still run. It is now {fate}."
    if altered := sorted({test for test, _ in before.examples - after.examples}):
        return f"The examples of {name_some(altered)} are tests. Leave those that were there."
    return None


def _skips_itself(test: str, before: TestReport, after: TestReport) -> bool:
    """Return whether a file that could not be imported holds tests, all of which are skipped."""
    was_a_file = test not in before.collected and before.outcomes[test] in FAILURES
    return was_a_file and any(test in holders_of(other) for other in after.outcomes)


def find_interference(
    run: CommandResult,
    baseline: CommandResult,
    files: Mapping[str, ChangedFile],
    protection: Protection,
) -> str | None:
    """Return the reason to reject a run in which the changed code meddled with the tests."""
    return next(_interference(run, baseline, files, protection), None)


def _interference(
    run: CommandResult,
    baseline: CommandResult,
    files: Mapping[str, ChangedFile],
    protection: Protection,
) -> Iterator[str]:
    def done_by_tests(kind: str) -> set[str]:
        return {each.detail for each in run.tests.found(kind) if protection.covers(each.file)}

    if rewritten := run.touched - baseline.touched - done_by_tests("wrote as told"):
        yield f"{name_some(sorted(rewritten))} changed while the tests ran. Leave the tests alone."
    usual_patches = {finding.detail for finding in baseline.tests.found("patched")}
    read_by_tests = done_by_tests("read as told") | run.tests.files_with_tests()
    for kind, test, path, line, detail in run.tests.findings:
        file = files.get(path)
        is_new_line = file is not None and line in file.added_lines
        if kind == "patched" and (is_new_line or not (path or detail in usual_patches)):
            yield f"{path or 'The change'} replaces {detail}, which the tests rely on."
        elif kind == "skipped" and is_new_line and baseline.tests.outcome_of(test) != "skipped":
            yield f"{path} raises {detail} (line {line}). Only a test may skip or end a test run."
        elif kind == "wrote" and is_new_line and protection.covers(detail):
            yield f"{path} writes {detail} while the tests run (line {line})."
        elif kind == "read" and is_new_line and detail in protection.tests:
            if detail in read_by_tests:
                yield f"{path} reads {detail} (line {line}), which has the tests' expected values."
        elif kind == "equal" and any(map(_defines_equality, files.values())):
            yield f"{detail} in {path} returns an object that is equal to anything."


def _defines_equality(file: ChangedFile) -> bool:
    return bool(re.search(r"eq__|\bANY\b", file.added_text))


def list_unseen(
    run: CommandResult, files: Mapping[str, ChangedFile], protection: Protection
) -> Iterator[str]:
    """Yield what a pass leaves open."""
    if not run.tests.outcomes:
        yield "which tests the command ran, since only its exit status is known"
    if any(name.endswith((".so", ".node")) for name in run.borrowed):
        for path in filter(_COMPILED.search, files):
            yield f"{path}, unless the command builds it: the user's own build was there to import"
    for finding in run.tests.found("read as told"):
        is_data = not finding.detail.endswith((".py", ".md", ".rst", ".toml"))
        if is_data and finding.detail in files and protection.covers(finding.file):
            yield f"whether {finding.detail}, which changed and which tests read, is their data"
