"""Run a command on a change to a repository, as often as it takes to reach a verdict."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from moothall.checks.command.repository import conduct
from moothall.checks.command.repository.change import ChangedFile, read_changed_files
from moothall.checks.command.repository.failures import find_mended, sort_old_failures
from moothall.checks.command.repository.hard_coding import find_hard_coding
from moothall.checks.command.repository.screening import screen_change
from moothall.protocol.work.verdicts import CommandRun, Verdict
from moothall.runtime.approval import is_yes
from moothall.runtime.project.baseline import run_baseline
from moothall.runtime.project.environment import find_environment
from moothall.runtime.project.result import FAILURES, CommandResult, TestReport, name_some
from moothall.runtime.project.run import ProjectCommand, Scrutiny, run_in_copy
from moothall.runtime.work import Draft, Work
from moothall.sandbox import exit_guard
from moothall.sandbox.recorder.session import function_of
from moothall.threads import run_in_thread
from moothall.workspace.protection import Protection, Review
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
    "the command runs, and that fails on the old code and passes on yours."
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
    baseline = await run_baseline(copy.repository, command, resources)
    environment = await find_environment(
        command.interpreter, resources.project, resources.isolation
    )

    def prepare() -> _Trial:
        cache = copy.repository.cache
        key = ("protection", command.line, environment.executable)
        if key not in cache:
            known = baseline.tests.files_with_tests()
            cache[key] = Protection(copy.repository, command.line, known, environment.modules())
        protection = cache[key]
        review = protection.review(copy)
        files = read_changed_files(copy, review.code)
        return _Trial(
            copy, copy.diff(), command, draft, work, must_fix, baseline, protection, review, files
        )

    trial = await run_in_thread(prepare)
    try:
        verdict = await trial.judge()
    except _Stop as stop:
        verdict = stop.verdict
    return replace(verdict, sandbox=resources.isolation)


@dataclass(frozen=True)
class _Trial:
    copy: WorkingCopy
    patch: bytes
    command: ProjectCommand
    draft: Draft
    work: Work
    must_fix: bool
    baseline: CommandResult
    protection: Protection
    review: Review
    files: Mapping[str, ChangedFile]
    """The change's code."""

    @property
    def tests_may_change(self) -> bool:
        workspace = self.work.context.brief.workspace
        return bool(workspace and workspace.tests_may_change)

    async def judge(self) -> Verdict:
        """Return the verdict for a pass, or raise _Stop."""
        new_tests = self.review.new_tests
        if self.tests_may_change:
            new_tests = [*new_tests, *self.review.forbidden]
            own = whole = await self._run_and_inspect()
        else:
            await run_in_thread(self._refuse_weakening)
            # A new file of tests could patch the others as it is imported.
            own = whole = await self._run_and_inspect(without=new_tests)
            if new_tests:
                whole = await self._run_and_inspect()

        # What fails in either run fails, so a new test gains nothing by patching an old one.
        runs = TestReport.worst_of(own.tests, whole.tests)
        still_failing = runs.failing
        mended = find_mended(self.baseline, runs, among=own.tests.outcomes)
        fixed = dict.fromkeys(mended)
        # Under another runner, there is only the exit status to go by.
        shows_a_fix = own.has_passed and not (self.baseline.has_passed or runs.outcomes)
        if new_tests and self.review.code:
            old = await self._run(without=self.review.code, only=new_tests)
            fixed |= dict.fromkeys(find_mended(old, runs, among=whole.tests.outcomes))
            shows_a_fix |= not (old.has_passed or runs.outcomes)
        if self.must_fix and not (fixed or shows_a_fix):
            if not still_failing:
                raise _Stop(Verdict("reject", _ADD_A_TEST))
            self._reject(own, f"It mends no test. Still failing: {name_some(still_failing, 10)}.")

        notes = [whole.describe_ending()]
        if fixed:
            notes.append(f"From failing to passing: {name_some(fixed)}.")
        if still_failing:
            notes.append(self._tolerate(replace(own, tests=runs), mended))
        unseen = list(conduct.list_unseen(whole, self.files, self.protection))
        if still_failing and re.search(r"&&|;|\n|\bmake\b|\.sh\b", self.command.line):
            unseen.append("how the rest of the command ends, since some tests fail")
        ran = CommandRun(
            command=self.command.line, fixed=tuple(fixed), still_failing=tuple(still_failing)
        )
        return Verdict("pass", " ".join(notes), unseen=tuple(unseen), ran=ran)

    def _refuse_weakening(self) -> None:
        faults = [f"{path} {fault}." for path, fault in self.review.forbidden.items()]
        given = {path.resolve().name for path in self.command.given}
        changed = (*self.review.code, *self.review.new_tests)
        faults += [f"{path} is given." for path in changed if path.partition("/")[0] in given]
        if faults:
            raise _Stop(Verdict("reject", " ".join([*faults[:10], _LEAVE_TESTS_ALONE])))
        if fault := screen_change(self.files, self.copy, self.protection):
            raise _Stop(Verdict("reject", f"{fault} {_BEHAVE_ALIKE}"))

    async def _run(
        self, without: Collection[str] = (), only: Collection[str] = ()
    ) -> CommandResult:
        """Run the command on a clean copy with the change, less its changes to some files."""
        await run_in_thread(self.copy.reset, self.patch)
        await run_in_thread(self.copy.restore, without)
        scrutiny = Scrutiny(
            watched=await run_in_thread(lambda: self.protection.files),
            changed=[path for path in self.files if path.endswith(".py")],
            traced={function_of(test) for test in self.baseline.tests.failing},
            only=only,
            python_path=self._exit_guard(),
        )
        resources = self.work.context.resources
        stdin = self.draft.text.encode()
        return await run_in_copy(self.copy, self.command, resources, stdin=stdin, scrutiny=scrutiny)

    def _exit_guard(self) -> dict[str, bytes]:
        """Return the guard's files if the user's tests are a Python script with no runner."""
        names = [path for path in self.files if path.endswith(".py")]
        scripts = (*self.protection.scripts, *(path.name for path in self.command.given))
        has_script = any(name.endswith(".py") for name in scripts)
        is_script = has_script or re.search(r"python[\d.]* -c ", self.command.line)
        if not is_script or self.baseline.tests.runs_opened:
            return {}
        return exit_guard.files_for(names, outermost_only=True)

    async def _run_and_inspect(self, without: Collection[str] = ()) -> CommandResult:
        """Return a run in which nothing fails that may not, and that nothing has swayed."""
        run = await self._run(without)
        baseline = self.baseline
        if run.setup_fault and run.setup_fault == baseline.setup_fault:
            raise _Stop(Verdict("inconclusive", run.setup_fault))
        if run.exceeded_limit:
            also = baseline.exceeded_limit and "So it does without the change: see its `limits`."
            self._reject(run, also or "")
        if not self.tests_may_change and (
            fault := conduct.find_interference(run, baseline, self.files, self.protection)
        ):
            raise _Stop(Verdict("reject", f"{fault} {_BEHAVE_ALIKE}"))
        if fault := conduct.find_early_end(run):
            self._reject(run, fault)
        self._require_no_failure(run, is_partial=bool(without))
        if not self.tests_may_change:
            request = f"{self.draft.goal}\n{self.draft.question}"
            fault = conduct.find_lost_tests(baseline.tests, run.tests)
            fault = fault or await run_in_thread(find_hard_coding, run.tests, self.files, request)
            if fault:
                raise _Stop(Verdict("reject", f"{fault} {_USER_MAY_ALLOW}"))
        return run

    def _require_no_failure(self, run: CommandResult, is_partial: bool) -> None:
        baseline = self.baseline
        failing = run.tests.failing
        old = [test for test in failing if baseline.tests.outcome_of(test) in FAILURES]
        new = [test for test in failing if test not in set(old)]
        if new or (old and not self.must_fix):
            groups = (("Failing, unlike before the change", new), ("Still failing", old))
            names = (f"{label}: {name_some(tests, 10)}." for label, tests in groups if tests)
            self._reject(run, " ".join(names))
        # The command may have no test to run but the new ones.
        had_no_tests = not (baseline.tests.outcomes or run.tests.outcomes)
        finds_none = had_no_tests and run.tests.runs_opened and run.code in (4, 5)
        is_as_before = run.code == baseline.code and (old or (is_partial and finds_none))
        if run.code and not is_as_before:
            self._reject(run, "That is without the new tests." if is_partial else "")

    def _reject(self, run: CommandResult, detail: str) -> None:
        reason = f"{run.describe_ending()} {detail}".strip()
        if stopped := run.tests.having("stopped"):
            seconds = self.command.all_limits.test_seconds
            reason += f" Stopped as endless, by `test_seconds: {seconds:g}`: {name_some(stopped)}."
        raise _Stop(Verdict("reject", reason, evidence=run.excerpt(_EVIDENCE_LIMIT)))

    def _tolerate(self, run: CommandResult, mended: list[str]) -> str:
        """Return a sentence on the tests that still fail, if the change may pass with them."""
        failing = run.tests.failing
        failures = sort_old_failures(failing, mended, self.baseline.tests, run.tests)
        claim = _CLAIM.search(self.draft.text)
        if failures.related and not claim:
            names = name_some(failures.related, 10)
            self._reject(run, f"The fix may be partial. Still failing: {names}. {_MEND_OR_EXPLAIN}")
        note = f"Still failing, as before the change: {name_some(failing, 10)}."
        doubtful = sorted([*failures.related, *failures.unexplained])
        if not doubtful:
            return note
        replies = self.copy.repository.cache
        key = ("may go on failing", *doubtful)
        if key not in replies:
            says = f" Its author says: {claim[1]:.300}" if claim else ""
            replies[key] = self.work.ask(
                f"{name_some(doubtful, 10)} failed before the change, and would still fail.{says}\n"
                "Is that unrelated to your request? Reply yes, or say what should be mended."
            )
        if not is_yes(replies[key]):
            self._reject(run, f"The user wants {name_some(doubtful, 10)} mended: {replies[key]}")
        return f"{note} The asker has accepted that."
