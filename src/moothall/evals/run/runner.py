"""Run a team on cases, several at once, until they are done or the budget is spent."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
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
_MOST_FAULTS = 3
"""Cases in a row that stopped for a wrong key or the like. After that, no more are tried."""

Count = Annotated[int, Field(ge=1, le=1000)]


class EvalOptions(Options):
    score: Scorers = ()
    """In place of the cases' own."""
    repeats: Count = 1
    concurrency: Count | None = None
    budget: EvalBudget = EvalBudget()
    fresh: bool = False
    """Neither replay calls nor carry an unfinished run on."""
    recording: Path | None = None


class TeamCases(NamedTuple):
    team: LoadedTeam
    cases: Sequence[Case]


async def run_evals(
    entrants: Sequence[TeamCases],
    method: EvalOptions,
    address: HubAddress | None,
    on_trial: Callable[[Trial], object],
) -> list[EvalReport]:
    """One after another and on one budget. If one stops unfinished, its report is the last."""
    async with AsyncExitStack() as stack:
        client, purse = (
            await stack.enter_async_context(connect(address)),
            SpendingTracker(method.budget),
        )
        crowds: list[_Crowd] = []
        for team, given in entrants:
            if method.budget.usd:  # so that a model with no price is refused
                team = team.with_budget({"usd": team.spec.budget.usd})
            bench = await stack.enter_async_context(open_check_runner(team, address))
            cases = [await _settled(case, bench, method) for case in given]
            _warn_of_unscored(cases)
            todo = [PlannedTrial(case, n) for n in range(1, method.repeats + 1) for case in cases]
            identity = digest_of([len(crowds), _identity(team, todo, address)])
            watch = stack.enter_context(track_files())
            progress = Progress(identity, team, watch, afresh=method.fresh)
            stack.callback(progress.provenance.save_current_values)
            recording = stack.enter_context(Recording(method.recording, afresh=progress.is_fresh))
            trials = TrialRunner(team, client, address, bench, recording, progress, purse)
            at_once = method.concurrency or team.local_model_slots or DEFAULT_CONCURRENCY
            crowds.append(_Crowd(trials, todo, at_once, on_trial))

        reports = []
        for crowd in crowds:
            reports.append(await crowd.report())
            if reports[-1].unfinished:
                return reports
        for crowd in crowds:
            crowd.trials.progress.delete()
        return reports


async def _settled(case: Case, bench: CheckRunner, method: EvalOptions) -> Case:
    """With its goal and its scorers. What is wrong with a case is found before any is paid for."""
    team, usual = bench.team, () if case.expected in (None, "") else (Exact(),)
    scorers = method.score or case.score or usual
    case = case.with_goal(team.spec).model_copy(update={"score": scorers})
    with case.named_in_errors():
        team.compile(resolve_inputs(team.spec.inputs, load_inputs(case.run_options)))
        for check in filter(None, (scorer.validate_case(case) for scorer in scorers)):
            await bench.validate(check, case)
    return case


def _warn_of_unscored(cases: Sequence[Case]) -> None:
    if bare := [case for case in cases if not case.score]:
        others = f" Their other keys: {', '.join(bare[0].extra):.100}." * bool(bare[0].extra)
        log.warning("%d cases have no scorer and no `expected`.%s", len(bare), others)


def _identity(team: LoadedTeam, todo: Sequence[PlannedTrial], address: HubAddress | None) -> str:
    """An unfinished eval is carried on only by one that would open the very same rooms.

    Whether the code behind them is the same too is for `Provenance` to say.
    """
    charter = team.compile(None).charter.model_dump(mode="json")
    models = [model.model_dump_json(fallback=repr) for model in team.models]
    return digest_of([charter, models, address and address.url, [run.name for run in todo]])


@dataclass
class _Crowd:
    trials: TrialRunner
    todo: Sequence[PlannedTrial]
    at_once: int
    on_trial: Callable[[Trial], object]
    done: dict[str, Trial] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    _in_a_row: int = 0

    async def report(self) -> EvalReport:
        purse = self.trials.spending
        earlier, purse.scoring = purse.paid, Usage()
        spent = await self._see_through(self.todo)
        unfinished = len(self.todo) - len(self.done)
        return EvalReport.from_trials(
            [self.done[run.name] for run in self.todo if run.name in self.done],
            team=self.trials.team.spec.name,
            models=sorted(self.trials.models),
            repeats=self.todo[-1].repeat,
            scoring=purse.scoring,
            paid=purse.paid - earlier,
            unfinished=unfinished,
            stopped=("budget" if spent else "setup") if unfinished else None,
            problems=([spent] if spent else self.faults[:1]) if unfinished else [],
        )

    async def _see_through(self, todo: Sequence[PlannedTrial]) -> str | None:
        """Says which budget ran out, if one did. An answer that is in hand is still scored."""
        trials, ended = self.trials, self.trials.progress.ended
        await trials.count_earlier_spending()
        if ended:
            log.warning("Carrying on an eval that has run %d of %d cases.", len(ended), len(todo))
        rest = iter([run for run in todo if run.name not in ended])
        await self._work_off(iter([run for run in todo if run.name in ended]))
        working = asyncio.create_task(self._work_off(rest, within_budget=True))
        running_out = asyncio.create_task(trials.spending.wait_until_spent())
        try:
            await asyncio.wait([working, running_out], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await trials.pause_unfinished()
            working.cancel()
            await asyncio.wait([working])
            running_out.cancel()
        if not working.cancelled():
            working.result()
        if not trials.spending.spent.is_set():
            return None
        await self._work_off(r for r in todo if r.name in ended and r.name not in self.done)
        return trials.spending.reason

    async def _work_off(self, runs: Iterator[PlannedTrial], *, within_budget: bool = False) -> None:
        async def work() -> None:
            for run in runs:
                if self._in_a_row >= _MOST_FAULTS or (within_budget and purse.spent.is_set()):
                    return
                try:
                    self.done[run.name], self._in_a_row = await self.trials.run(run), 0
                except (SetupError, Refusal) as fault:
                    self.faults.append(f"Case {run.case.id}: {fault}")
                    self._in_a_row += 1
                else:
                    self.on_trial(self.done[run.name])

        purse = self.trials.spending
        await gather_or_cancel(work() for _ in range(self.at_once))
