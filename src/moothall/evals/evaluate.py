"""`evaluate`: run an eval from Python."""

from collections.abc import Callable, Mapping
from os import PathLike

from moothall.client.address import HubAddress
from moothall.evals.cases.case import CaseSource, load_cases
from moothall.evals.reports import EvalReport, Trial
from moothall.evals.run.runner import EvalOptions, TeamCases, run_evals
from moothall.teams.team import Team
from moothall.threads import run_blocking


def evaluate(
    team: Team,
    cases: CaseSource,
    *,
    score: object = (),
    repeats: int = 1,
    limit: int | None = None,
    concurrency: int | None = None,
    budget: Mapping[str, float] | None = None,
    fresh: bool = False,
    recording: str | PathLike[str] | None = None,
    hub: str | None = None,
    token: str | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> EvalReport:
    """Run the team on a file of cases or a list of them, and score what it delivers.

    The options are those of `moothall eval`. A scorer may also be a check or a function.
    `on_trial` gets each trial as it is graded. The call blocks until the eval is over.
    """
    options = EvalOptions(
        score=score,
        repeats=repeats,
        concurrency=concurrency,
        budget=budget or {},
        fresh=fresh,
        recording=recording,
    )
    evals = [TeamCases(team.loaded, load_cases(cases, team.loaded.spec.inputs, limit))]
    address = HubAddress.find(hub, token)
    [report] = run_blocking(run_evals(evals, options, address, on_trial or (lambda _: None)))
    return report
