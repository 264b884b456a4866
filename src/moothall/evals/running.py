"""Run a team on cases, several at once, until they are done or the budget is spent."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from moothall.client.address import Address
from moothall.errors import Refusal, SetupError
from moothall.evals.cases import Case
from moothall.evals.examining import open_bench
from moothall.evals.progress import Progress
from moothall.evals.reports import EvalReport, Trial
from moothall.evals.scorers import Exact, Scorers
from moothall.evals.spending import Purse, Total
from moothall.evals.trials import Run, Trials
from moothall.protocol.spending import Cost
from moothall.protocol.values import digest_of
from moothall.reading.inputs import gather
from moothall.reading.options import Options
from moothall.store.recording import Recording
from moothall.teams.blueprint import Blueprint
from moothall.teams.connect import connect
from moothall.teams.runs import inputs_in

USUAL_CONCURRENCY = 4
_MOST_FAULTS = 3
"""Cases in a row that stopped for a wrong key or the like. After that, no more are tried."""

Count = Annotated[int, Field(ge=1, le=1000)]


class Method(Options):
    score: Scorers = ()
    """In place of the cases' own."""
    repeats: Count = 1
    concurrency: Count | None = None
    budget: Total = Total()
    fresh: bool = False
    """Neither replay calls nor carry an unfinished run on."""
    recording: Path | None = None

    def after(self, paid: Cost) -> "Method":
        """For a second team, which has what the first has left of the budget."""
        left = {
            name: max(most - getattr(paid, name), 1e-9)
            for name in ("tokens", "usd")
            if (most := getattr(self.budget, name))
        }
        return self.changed(budget=self.budget.changed(**left))


async def run_eval(
    team: Blueprint,
    cases: Sequence[Case],
    method: Method,
    address: Address | None = None,
    on_trial: Callable[[Trial], object] = lambda trial: None,
) -> EvalReport:
    if method.budget.usd:  # so that a model with no price is refused
        team = team.with_budget({"usd": team.spec.budget.usd})
    cases = [_settled(case, team, method) for case in cases]
    todo = [Run(case, repeat) for repeat in range(1, method.repeats + 1) for case in cases]
    async with AsyncExitStack() as stack:
        recording = stack.enter_context(Recording(method.recording, afresh=method.fresh))
        client = await stack.enter_async_context(connect(address))
        bench = await stack.enter_async_context(open_bench(team, address))
        for case in cases:
            with case.named_in_errors():
                for check in filter(None, (scorer.vet(case) for scorer in case.score)):
                    await bench.vet(check, case)
        progress = Progress(_identity(team, todo, address), afresh=method.fresh)
        if progress.ended:
            done = f"{len(progress.ended)} of {len(todo)}"
            logging.getLogger("moothall").warning("Carrying on an eval that has run %s.", done)
        trials = Trials(team, client, address, bench, recording, progress, Purse(method.budget))
        crowd = _Crowd(trials, method.concurrency or team.slots or USUAL_CONCURRENCY, on_trial)
        spent = await crowd.see_through(todo)

    if not (unfinished := len(todo) - len(crowd.done)):
        progress.forget()
    return EvalReport.of(
        [crowd.done[run.name] for run in todo if run.name in crowd.done],
        team=team.spec.name,
        models=sorted(trials.models),
        repeats=method.repeats,
        scoring=trials.purse.scoring,
        paid=trials.purse.paid,
        unfinished=unfinished,
        stopped=("budget" if spent else "setup") if unfinished else None,
        problems=([spent] if spent else crowd.faults[:1]) if unfinished else [],
    )


def _settled(case: Case, team: Blueprint, method: Method) -> Case:
    """What is wrong with a case is found before any is paid for."""
    with case.named_in_errors():
        team.line_up(gather(team.spec.inputs, inputs_in(case.options)))
    usual = () if case.expected is None else (Exact(),)
    scorers = method.score or case.score or usual
    return case.with_goal(team.spec).model_copy(update={"score": scorers})


def _identity(team: Blueprint, todo: Sequence[Run], address: Address | None) -> str:
    """An unfinished eval is carried on only by one that would open the very same rooms."""
    charter = team.line_up(None).charter.model_dump(mode="json")
    models = [model.model_dump_json(fallback=repr) for model in team.models]
    return digest_of([charter, models, address and address.url, [run.name for run in todo]])


@dataclass
class _Crowd:
    trials: Trials
    at_once: int
    on_trial: Callable[[Trial], object]
    done: dict[str, Trial] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    _in_a_row: int = 0

    async def see_through(self, todo: Sequence[Run]) -> str | None:
        """Says which budget ran out, if one did. An answer that is in hand is still scored."""
        trials, ended = self.trials, self.trials.progress.ended
        await trials.count_earlier_spending()
        rest = iter([run for run in todo if run.name not in ended])
        await self._work_off(iter([run for run in todo if run.name in ended]))
        working = asyncio.create_task(self._work_off(rest, within_budget=True))
        running_out = asyncio.create_task(trials.purse.run_out())
        try:
            await asyncio.wait([working, running_out], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await trials.pause_the_rest()
            working.cancel()
            await asyncio.wait([working])
            running_out.cancel()
        if not working.cancelled():
            working.result()
        if not trials.purse.spent.is_set():
            return None
        await self._work_off(r for r in todo if r.name in ended and r.name not in self.done)
        return trials.purse.why

    async def _work_off(self, runs: Iterator[Run], *, within_budget: bool = False) -> None:
        async def work() -> None:
            for run in runs:
                if self._in_a_row >= _MOST_FAULTS or (within_budget and purse.spent.is_set()):
                    return
                try:
                    self.done[run.name], self._in_a_row = await self.trials.hold(run), 0
                except (SetupError, Refusal) as fault:
                    self.faults.append(f"Case {run.case.id}: {fault}")
                    self._in_a_row += 1
                else:
                    self.on_trial(self.done[run.name])

        purse, workers = (
            self.trials.purse,
            [asyncio.create_task(work()) for _ in range(self.at_once)],
        )
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
