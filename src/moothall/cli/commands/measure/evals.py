"""`eval` and `calibrate`."""

import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from moothall.cli.arguments import AsJson, Hub, Model, parse_pairs
from moothall.cli.display import output
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.client.address import HubAddress
    from moothall.teams.spec.loaded import LoadedTeam

T = TypeVar("T")
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Take only the first N.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Replay no call, and start from the first.")]


def evaluate(
    team: Annotated[
        str,
        typer.Argument(
            metavar="TEAM", help="A team file or its folder, a template, or a team on the hub."
        ),
    ],
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="JSONL, CSV, Excel or YAML.")],
    score: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SCORER", help="exact, numeric, f1, tests, CHECK=VALUE, FILE.py:NAME."
        ),
    ] = None,
    limit: Limit = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Runs of each case.")] = 1,
    concurrency: Annotated[int | None, typer.Option(metavar="N", help="Cases at once.")] = None,
    budget: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LIMIT", help="A total of tokens, usd or seconds for all cases."),
    ] = None,
    model: Model = None,
    against: Annotated[
        str | None, typer.Option(metavar="TEAM|REPORT", help="Compare with it, case by case.")
    ] = None,
    against_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Compare with the team on this model.")
    ] = None,
    min_right: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Fail if fewer are right.")
    ] = 0,
    max_wrong: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Fail if more are wrong.")
    ] = 1,
    fresh: Fresh = False,
    recording: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where model calls are recorded.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page.")] = None,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Run a team on cases, and count its right, wrong and withheld answers.

    \b
    moothall eval team.yaml cases.csv --score numeric --min-right 0.8 --html report.html
    """
    from moothall.cli.display import reports
    from moothall.cli.hub_requests import with_link
    from moothall.client.address import HubAddress
    from moothall.evals.cases.case import load_cases
    from moothall.evals.reports import EvalReport
    from moothall.evals.run.runner import EvalOptions, TeamCases, run_evals
    from moothall.server.console.shared_page import render_report_page

    address, totals = HubAddress.find(hub), parse_pairs(budget, "--budget")
    method = EvalOptions(
        score=score or (),
        repeats=repeats,
        concurrency=concurrency,
        budget=totals,
        fresh=fresh,
        recording=recording,
    )
    saved = EvalReport.read(against) if against and against.lower().endswith(".json") else None
    if saved and against_model:
        raise SetupError(f"{against} has been run already. Leave out --against-model.")
    teams = [_blueprint(team, model, address)]
    if (against or against_model) and not saved:
        teams.append(_blueprint(against or team, against_model or model, address))
    entrants = [TeamCases(each, load_cases(cases, each.spec.inputs, limit)) for each in teams]
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.touch()  # a bad path should fail before anything is spent

    again = f"The same command{', without --fresh,' * fresh} carries on"
    with _bar(sum(len(each.cases) for each in entrants) * repeats) as advance:
        grades = (lambda trial: advance()) if teams[1:] else (lambda trial: advance(trial.grade))
        report, *others = _until_stopped(run_evals(entrants, method, address, grades), again)
    faults = [
        *report.shortfalls(min_right, max_wrong),
        *(f for o in others for f in o.shortfalls()),
    ]
    if stopped := next(filter(None, (each.stopped for each in (report, *others))), None):
        remedy = "with a larger --budget" if stopped == "budget" else "once that is mended"
        faults.append(f"{again} {remedy}.")
    if other := saved or next(iter(others), None):
        try:
            report = report.compared_with(other)
        except SetupError as error:
            faults.append(str(error))

    if as_json:
        output.print_json(report)
    else:
        reports.print_report(report)
    if html:
        html.write_bytes(with_link(lambda link: render_report_page(link, report), hub).encode())
    for fault in faults:
        print(output.sanitize(fault), file=sys.stderr)
    raise typer.Exit(2 if stopped == "setup" else 1 if faults else 0)


def calibrate(
    drafts: Annotated[
        Path, typer.Argument(metavar="DRAFTS", help="Cases, each with a `draft` and a `label`.")
    ],
    check: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A check.")] = None,
    team: Annotated[str | None, typer.Option(help="A team, for its checks.")] = None,
    limit: Limit = None,
    model: Model = None,
    fresh: Fresh = False,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Count how often a check passes a wrong draft, and how often it rejects a right one.

    \b
    moothall calibrate drafts.csv --check judge --model anthropic:claude-haiku-4-5
    """
    from moothall.cli.display import reports
    from moothall.client.address import HubAddress
    from moothall.evals import calibration
    from moothall.teams.ask_team import build_ask_team
    from moothall.teams.team import load_team_file

    if bool(check) == bool(team):
        raise SetupError("Name what is to be checked, with either --check or --team.")
    own = (
        load_team_file(team, model)
        if team
        else build_ask_team(model, check or (), Path(), on_hub=False)
    )
    read = calibration.load_drafts(drafts, own, limit)
    with _bar(len(read)) as advance:
        found = _until_stopped(
            calibration.calibrate(own, read, HubAddress.find(hub), fresh=fresh, on_draft=advance),
            "The calls so far are recorded",
        )
    if as_json:
        output.print_json(found)
    else:
        reports.print_calibration(found)


def _blueprint(team: str, model: str | None, address: "HubAddress | None") -> "LoadedTeam":
    from moothall.teams.catalogue import is_hub_name
    from moothall.teams.spec.loaded import LoadedTeam
    from moothall.teams.spec.team_spec import TeamSpec
    from moothall.teams.team import load_team_file

    if not (address and is_hub_name(team)):
        return load_team_file(team, model)
    if model:
        raise SetupError(f"{team} is the hub's team, and has its own models. Name none.")
    name = team.removeprefix("@")
    return LoadedTeam(TeamSpec(name=name, agents=[{"hub": name}], checks=[]))


def _until_stopped(main: Coroutine[None, None, T], comfort: str) -> T:
    from moothall.cli.signals import run_until_stopped

    try:
        with redirect_stdout(sys.stderr):  # stdout is for the report
            return run_until_stopped(main)
    except KeyboardInterrupt:
        print(f"Interrupted. {comfort}.", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def _bar(total: int) -> Iterator[Callable[..., None]]:
    """Call what it gives for each step, with the step's outcome if that is to be counted."""
    from collections import Counter

    from tqdm import tqdm

    counts, live = Counter[str](), sys.stderr.isatty()
    seconds = 0.1 if live else 30
    with tqdm(total=total, unit="case", mininterval=seconds) as bar:

        def advance(*outcomes: str) -> None:
            counts.update(outcomes)
            bar.set_postfix(counts, refresh=False)
            bar.update()

        yield advance
