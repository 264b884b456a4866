"""Run a team on cases, several at once, until they are done or the budget is spent."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from moothall.client.address import HubAddress
from moothall.config.inputs import resolve_inputs
from moothall.config.options import Options
from moothall.errors import Refusal, SetupError
from moothall.evals.budget import EvalBudget, SpendingTracker
from moothall.evals.cases.case import Case
from moothall.evals.check_runner import CheckRunner, open_check_runner
from moothall.evals.checkpoint.file_tracker import track_files
from moothall.evals.checkpoint.progress import Progress
from moothall.evals.reports import EvalReport, Trial
from moothall.evals.run.trials import PlannedTrial, TrialRunner
from moothall.evals.scoring.scorers import Exact, Scorers
from moothall.protocol.values import digest_of
from moothall.protocol.work.spending import Usage
from moothall.store.local.recording import Recording
from moothall.teams.run.connect import connect
from moothall.teams.run.options import load_inputs
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import gather_or_cancel

log = logging.getLogger("moothall")

DEFAULT_CONCURRENCY = 4
_MAX_FAULTS_IN_A_ROW = 3
"""After this many cases in a row have stopped for a wrong key or the like, no more are tried."""

Count = Annotated[int, Field(ge=1, le=1000)]


class EvalOptions(Options):
    """How to run an eval, from `moothall eval` or from `evaluate`."""

    score: Scorers = ()
    """Scorers that replace the cases' own."""
    repeats: Count = 1
    concurrency: Count | None = None
    budget: EvalBudget = EvalBudget()
    fresh: bool = False
    """Neither replay calls nor resume an unfinished eval."""
    recording: Path | None = None


class TeamCases(NamedTuple):
    """A team, with the cases as they were read for its declared inputs."""

    team: LoadedTeam
    cases: Sequence[Case]


async def run_evals(
    evals: Sequence[TeamCases],
    options: EvalOptions,
    address: HubAddress | None,
    on_trial: Callable[[Trial], object],
) -> list[EvalReport]:
    """Run evals one after another on one budget. If one is unfinished, its report is the last.

    Every case of every eval is validated before the first is run.
    """
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(connect(address))
        spending = SpendingTracker(options.budget)
        runs: list[_EvalRun] = []
        for position, (team, given_cases) in enumerate(evals):
            if options.budget.usd:  # a limit that is set explicitly refuses a model with no price
                team = team.with_budget({"usd": team.spec.budget.usd})
            check_runner = await stack.enter_async_context(open_check_runner(team, address))
            cases = [await _prepare_case(case, check_runner, options) for case in given_cases]
            _warn_of_unscored(cases)
            repeats = range(1, options.repeats + 1)
            planned = [PlannedTrial(case, repeat) for repeat in repeats for case in cases]

            identity = digest_of([position, _identify(team, planned, address)])
            tracker = stack.enter_context(track_files())
            progress = Progress(identity, team, tracker, afresh=options.fresh)
            stack.callback(progress.provenance.save_current_values)
            recording = stack.enter_context(Recording(options.recording, afresh=progress.is_fresh))

            runner = TrialRunner(team, client, address, check_runner, recording, progress, spending)
            concurrency = options.concurrency or team.local_model_slots or DEFAULT_CONCURRENCY
            runs.append(_EvalRun(runner, planned, concurrency, on_trial))

        reports = []
        for run in runs:
            reports.append(await run.report())
            if reports[-1].unfinished:
                return reports
        for run in runs:
            run.runner.progress.delete()
        return reports


def completed_case(case: Case, team: LoadedTeam, options: EvalOptions) -> Case:
    """Return the case with its goal and its scorers."""
    default_scorers = () if case.expected in (None, "") else (Exact(),)
    scorers = options.score or case.score or default_scorers
    return case.with_goal(team.spec).model_copy(update={"score": scorers})


async def _prepare_case(case: Case, check_runner: CheckRunner, options: EvalOptions) -> Case:
    """Return the completed case. Raise a SetupError if it could not be run."""
    team = check_runner.team
    case = completed_case(case, team, options)
    with case.named_in_errors():
        team.compile(resolve_inputs(team.spec.inputs, load_inputs(case.run_options)))
        for scorer in case.score:
            if check := scorer.validate_case(case):
                await check_runner.validate(check, case)
    return case


def _warn_of_unscored(cases: Sequence[Case]) -> None:
    if unscored := [case for case in cases if not case.score]:
        other_keys = ", ".join(unscored[0].extra)
        hint = f" Their other keys: {other_keys:.100}." if other_keys else ""
        log.warning("%d cases have no scorer and no `expected`.%s", len(unscored), hint)


def _identify(team: LoadedTeam, planned: Sequence[PlannedTrial], address: HubAddress | None) -> str:
    """Return a digest that two evals share only if they would open the very same rooms.

    Whether the code behind those rooms is the same too is for `Provenance` to say.
    """
    charter = team.compile(None).charter.model_dump(mode="json")
    models = [model.model_dump_json(fallback=repr) for model in team.models]
    url = address.url if address else None
    trials = [trial.name for trial in planned]
    return digest_of([charter, models, url, trials, team.version_under_test])


@dataclass
class _EvalRun:
    """One team's trials, run several at once."""

    runner: TrialRunner
    planned: Sequence[PlannedTrial]
    concurrency: int
    on_trial: Callable[[Trial], object]
    _graded: dict[str, Trial] = field(default_factory=dict)
    _faults: list[str] = field(default_factory=list)
    _faults_in_a_row: int = 0

    async def report(self) -> EvalReport:
        """Run the trials, and report on those that could be graded."""
        spending = self.runner.spending
        paid_before = spending.paid
        spending.scoring = Usage()
        await self._run_all()

        unfinished = len(self.planned) - len(self._graded)
        stopped = None
        problems = []
        if unfinished and spending.spent.is_set():
            stopped = "budget"
            problems = [spending.reason]
        elif unfinished:
            stopped = "setup"
            problems = self._faults[:1]
        return EvalReport.from_trials(
            [self._graded[trial.name] for trial in self.planned if trial.name in self._graded],
            team=self.runner.team.spec.name,
            models=sorted(self.runner.models),
            repeats=self.planned[-1].repeat,
            scoring=spending.scoring,
            paid=spending.paid - paid_before,
            unfinished=unfinished,
            stopped=stopped,
            problems=problems,
        )

    async def _run_all(self) -> None:
        """Run trials until all are graded or the budget is spent."""
        runner = self.runner
        await runner.count_earlier_spending()
        ended = runner.progress.ended
        if ended:
            log.warning(
                "Carrying on an eval that has run %d of %d cases.", len(ended), len(self.planned)
            )
        await self._grade_ended()

        remaining = [trial for trial in self.planned if trial.name not in ended]
        running = asyncio.create_task(self._run_trials(remaining, within_budget=True))
        running_out = asyncio.create_task(runner.spending.wait_until_spent())
        try:
            await asyncio.wait([running, running_out], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await runner.pause_unfinished()
            running.cancel()
            await asyncio.wait([running])
            running_out.cancel()
        if not running.cancelled():
            running.result()
        if runner.spending.spent.is_set():
            await self._grade_ended()

    async def _grade_ended(self) -> None:
        """Grade the answers that are in hand, even if the budget is spent."""
        ungraded = self.runner.progress.ended - self._graded.keys()
        await self._run_trials([trial for trial in self.planned if trial.name in ungraded])

    async def _run_trials(self, trials: list[PlannedTrial], *, within_budget: bool = False) -> None:
        queue = iter(trials)

        async def take_trials() -> None:
            for trial in queue:
                is_spent = within_budget and self.runner.spending.spent.is_set()
                if is_spent or self._faults_in_a_row >= _MAX_FAULTS_IN_A_ROW:
                    return
                try:
                    self._graded[trial.name] = await self.runner.run(trial)
                except (SetupError, Refusal) as fault:
                    self._faults.append(f"Case {trial.case.id}: {fault}")
                    self._faults_in_a_row += 1
                else:
                    self._faults_in_a_row = 0
                    self.on_trial(self._graded[trial.name])

        await gather_or_cancel(take_trials() for _ in range(self.concurrency))
