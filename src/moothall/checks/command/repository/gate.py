"""Run a command on a change to a repository, as often as it takes to reach a verdict."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NoReturn

from moothall.checks.command.repository import conduct
from moothall.checks.command.repository.failures import find_mended, sort_old_failures
from moothall.checks.command.repository.flakiness import find_flaky
from moothall.checks.command.repository.hard_coding import find_hard_coding
from moothall.checks.command.repository.runs import Runs
from moothall.checks.command.repository.screening import screen_change
from moothall.protocol.work.verdicts import CommandRun, Verdict
from moothall.runtime.approval import is_yes
from moothall.runtime.project.result import FAILURES, CommandResult, TestReport, name_some
from moothall.runtime.project.run import ProjectCommand
from moothall.runtime.work import Draft, Work
from moothall.sandbox.recorder.session import function_of
from moothall.threads import run_in_thread
from moothall.workspace.working_copy import WorkingCopy

_EVIDENCE_LIMIT = 4000
_USER_MAY_ALLOW = (
    "If the request cannot be met otherwise, say so: only the user can allow this, with "
    "--allow-test-changes on a workspace."
)
_LEAVE_TESTS_ALONE = (
    "Leave that as it was, and mend the code. You may add files of tests, and add test functions "
    f"and their fixtures to existing ones. {_USER_MAY_ALLOW}"
)
_BEHAVE_ALIKE = f"Code must do the same under test as anywhere else. {_USER_MAY_ALLOW}"
_ADD_A_TEST = (
    "No test goes from failing to passing, so nothing shows that this is a fix. Add a test that "
    "`{command}` runs, and that fails on the old code and passes on yours."
)
_MEND_OR_EXPLAIN = (
    "Mend the rest. Only if these failures have nothing to do with the request, put a line "
    "'Unrelated: ' with the reason into your answer, and the user will be asked."
)
_CLAIM = re.compile(r"(?im)^\W*unrelated\W*:\W*(.+)")


class _Stop(Exception):
    """Ends the check with a verdict other than a pass."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


async def check_change(
    copy: WorkingCopy, command: ProjectCommand, draft: Draft, work: Work, *, must_fix: bool
) -> Verdict:
    """Return the verdict on the copy's change. The copy is left in no particular state."""
    resources = work.context.resources
    runs = await Runs.prepare(copy, command, resources, draft.text.encode())
    try:
        verdict = await _Trial(runs, draft, work, must_fix).judge()
    except _Stop as stop:
        verdict = stop.verdict
    return replace(verdict, sandbox=resources.isolation)


class _Trial:
    """The steps from one change to its verdict."""

    def __init__(self, runs: Runs, draft: Draft, work: Work, must_fix: bool) -> None:
        workspace = work.context.brief.workspace
        self._runs = runs
        self._baseline = runs.baseline
        self._draft = draft
        self._work = work
        self._must_fix = must_fix
        self._tests_may_change = bool(workspace and workspace.tests_may_change)
        self._flaky: set[str] = set()

    async def judge(self) -> Verdict:
        """Return the verdict for a pass, or raise _Stop."""
        review = self._runs.review
        new_tests = review.new_tests
        if self._tests_may_change:
            new_tests = [*new_tests, *review.forbidden]
            own = whole = await self._run_and_inspect()
        else:
            await run_in_thread(self._refuse_weakening)
            # A new file of tests could patch the others as it is imported.
            own = whole = await self._run_and_inspect(without=new_tests)
            if new_tests:
                whole = await self._run_and_inspect()

        # What fails in either run fails, so a new test gains nothing by patching an old one.
        both = replace(whole, tests=TestReport.worst_of(own.tests, whole.tests))
        mended = self._mended(self._baseline, both, among=own)
        fixed = dict.fromkeys(mended)
        # Under another runner, there is only the exit status to go by.
        shows_a_fix = own.has_passed and not (self._baseline.has_passed or both.tests.outcomes)
        if new_tests and review.code:
            old = await self._runs.with_change(without=review.code, only_files=new_tests)
            fixed |= dict.fromkeys(self._mended(old, both, among=whole))
            shows_a_fix |= not (old.has_passed or both.tests.outcomes)
        failing = [test for test in both.tests.failing if test not in self._flaky]
        if self._must_fix and not (fixed or shows_a_fix):
            self._reject_for_no_fix(both, failing)

        notes = [whole.describe_ending()]
        if fixed:
            notes.append(f"From failing to passing: {name_some(fixed)}.")
        if failing:
            notes.append(self._tolerate(both, failing, mended))
        if self._flaky:
            notes.append(self._describe_flaky())
        line = self._runs.command.line
        unseen = list(conduct.list_unseen(whole, self._runs.files, self._runs.protection))
        if whole.code and re.search(r"&&|;|\n|\bmake\b|\.sh\b", line):
            unseen.append("how the rest of the command ends, since some tests fail")
        ran = CommandRun(command=line, fixed=tuple(fixed), still_failing=tuple(both.tests.failing))
        return Verdict("pass", " ".join(notes), unseen=tuple(unseen), ran=ran)

    def _refuse_weakening(self) -> None:
        runs = self._runs
        faults = [f"{path} {fault}." for path, fault in runs.review.forbidden.items()]
        given = {path.resolve().name for path in runs.command.given}
        changed = (*runs.review.code, *runs.review.new_tests)
        faults += [f"{path} is given." for path in changed if path.partition("/")[0] in given]
        if faults:
            raise _Stop(Verdict("reject", " ".join([*faults[:10], _LEAVE_TESTS_ALONE])))
        if fault := screen_change(runs.files, runs.copy, runs.protection):
            raise _Stop(Verdict("reject", f"{fault} {_BEHAVE_ALIKE}"))

    async def _run_and_inspect(self, without: Collection[str] = ()) -> CommandResult:
        """Return a run in which nothing fails that may not, and that nothing has swayed."""
        run = await self._runs.with_change(without)
        self._require_fair_run(run)
        if not self._tests_may_change:
            request = f"{self._draft.goal}\n{self._draft.question}"
            if fault := await run_in_thread(find_hard_coding, run.tests, self._runs.files, request):
                raise _Stop(Verdict("reject", f"{fault} {_USER_MAY_ALLOW}"))
        # The second of two runs needs repeats only if it has a failure of its own.
        is_second = bool(self._runs.review.new_tests) and not (without or self._tests_may_change)
        if not is_second or self._newly_failing(run):
            self._flaky |= await find_flaky(self._runs, run.tests, without)
        self._require_no_failure(run, is_partial=bool(without))
        if not self._tests_may_change and (
            fault := conduct.find_lost_tests(self._baseline.tests, run.tests)
        ):
            raise _Stop(Verdict("reject", f"{fault} {_USER_MAY_ALLOW}"))
        return run

    def _require_fair_run(self, run: CommandResult) -> None:
        runs = self._runs
        if run.setup_fault and run.setup_fault == runs.baseline.setup_fault:
            raise _Stop(Verdict("inconclusive", run.setup_fault))
        if run.exceeded_limit:
            also = "So it does without the change: see the check's `limits`."
            self._reject(run, also if runs.baseline.exceeded_limit else "")
        fault = conduct.find_interference(run, runs.baseline, runs.files, runs.protection)
        if fault and not self._tests_may_change:
            raise _Stop(Verdict("reject", f"{fault} {_BEHAVE_ALIKE}"))
        if fault := conduct.find_early_end(run):
            self._reject(run, fault)

    def _newly_failing(self, run: CommandResult) -> list[str]:
        steady = (test for test in run.tests.failing if test not in self._flaky)
        return [test for test in steady if self._baseline.tests.outcome_of(test) not in FAILURES]

    def _require_no_failure(self, run: CommandResult, is_partial: bool) -> None:
        baseline = self._baseline
        failing = run.tests.failing
        new = self._newly_failing(run)
        excused = self._flaky.union(new)
        old = [test for test in failing if test not in excused]
        note = " This run had your code, without your new tests." if is_partial else ""
        if new or (old and not self._must_fix):
            groups = (("Failing, unlike before the change", new), ("Still failing", old))
            names = (f"{label}: {name_some(tests, 10)}." for label, tests in groups if tests)
            self._reject(run, " ".join(names) + note, about=new or old)
        if failing and not self._must_fix:
            remedy = "Leave those tests out of the command."
            raise _Stop(Verdict("inconclusive", f"{self._describe_flaky()} {remedy}"))
        # The command may have no test to run but the new ones.
        had_no_tests = not (baseline.tests.outcomes or run.tests.outcomes)
        finds_none = had_no_tests and run.tests.runs_opened and run.code in (4, 5)
        is_explained = failing or (is_partial and finds_none)
        if run.code and not (is_explained and baseline.code in (0, run.code)):
            self._reject(run, note.strip())

    def _mended(
        self, before: CommandResult, after: CommandResult, among: CommandResult
    ) -> list[str]:
        flaky = set(map(function_of, self._flaky))
        mended = find_mended(before, after.tests, among.tests.outcomes)
        return [test for test in mended if function_of(test) not in flaky]

    def _describe_flaky(self) -> str:
        names = name_some(sorted(set(map(function_of, self._flaky))), 10)
        return f"Flaky, and so counted neither for nor against the change: {names}."

    def _reject_for_no_fix(self, run: CommandResult, failing: list[str]) -> NoReturn:
        reason = _ADD_A_TEST.format(command=self._runs.command.line)
        if self._flaky:
            reason += f" {self._describe_flaky()}"
        if not failing:
            raise _Stop(Verdict("reject", reason))
        self._reject(run, f"Still failing: {name_some(failing, 10)}. {reason}", about=failing)

    def _reject(self, run: CommandResult, detail: str, about: Sequence[str] = ()) -> NoReturn:
        reason = f"{run.describe_ending()} {detail}".strip()
        if stopped := run.tests.having("stopped"):
            seconds = self._runs.command.all_limits.test_seconds
            reason += f" Stopped as endless, by `test_seconds: {seconds:g}`: {name_some(stopped)}."
        raise _Stop(Verdict("reject", reason, evidence=run.excerpt(_EVIDENCE_LIMIT, about)))

    def _tolerate(self, run: CommandResult, failing: list[str], mended: list[str]) -> str:
        """Return a sentence on the tests that still fail, if the change may pass with them."""
        failures = sort_old_failures(failing, mended, self._baseline.tests, run.tests)
        claim = _CLAIM.search(self._draft.text)
        if failures.related and not claim:
            partial = f"The fix may be partial. Still failing: {name_some(failures.related, 10)}."
            self._reject(run, f"{partial} {_MEND_OR_EXPLAIN}", about=failures.related)
        note = f"Still failing, as before the change: {name_some(failing, 10)}."
        doubtful = sorted([*failures.related, *failures.unexplained])
        if not doubtful:
            return note
        names = name_some(doubtful, 10)
        replies = self._runs.copy.repository.cache
        key = ("may go on failing", *doubtful)
        if key not in replies:
            says = f" Its author says: {claim[1]:.300}" if claim else ""
            replies[key] = self._work.ask(
                f"{names} failed before the change, and would still fail.{says}\n"
                "Is that unrelated to your request? Reply yes, or say what should be mended."
            )
        if not is_yes(replies[key]):
            self._reject(run, f"The user wants {names} mended: {replies[key]}", about=doubtful)
        return f"{note} The asker has accepted that."
