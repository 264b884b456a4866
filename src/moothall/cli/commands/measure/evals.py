"""`eval` and `calibrate`: measure a team on cases, or its checks on labelled drafts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Model, TeamName, parse_pairs
from moothall.cli.display import output
from moothall.cli.progress import progress_bar, run_or_exit
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.client.address import HubAddress
    from moothall.teams.spec.loaded import LoadedTeam

Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Take only the first N.")]
Cases = Annotated[
    Path, typer.Argument(metavar="CASES", help="A file of cases: JSONL, CSV, Excel or YAML.")
]
Score = Annotated[
    list[str] | None,
    typer.Option(metavar="SCORER", help="exact, numeric, f1, tests, CHECK=VALUE, FILE.py:NAME."),
]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="How many cases run at once.")]
Budget = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=LIMIT", help="A total of tokens, usd or seconds for all cases."),
]
Recording = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Where model calls are recorded.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Start anew, and replay no model call.")]


def evaluate(
    team: TeamName,
    cases: Cases,
    score: Score = None,
    limit: Limit = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="How often to run each case.")] = 1,
    concurrency: Concurrency = None,
    budget: Budget = None,
    model: Model = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="TEAM|REPORT", help="Compare with this team or saved report, case by case."
        ),
    ] = None,
    against_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Compare with the team on this model.")
    ] = None,
    min_right: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Fail if a smaller share is right.")
    ] = 0,
    max_wrong: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Fail if a larger share is wrong.")
    ] = 1,
    fresh: Fresh = False,
    recording: Recording = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as a web page.")
    ] = None,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Run a team on cases, and count its right and wrong answers.

    \b
    moothall eval team.yaml cases.csv --score numeric --min-right 0.8 --html report.html
    """
    from moothall.cli.display import reports
    from moothall.cli.hub_requests import with_link
    from moothall.client.address import HubAddress
    from moothall.evals.cases.case import load_cases
    from moothall.evals.reports import EvalReport, Trial
    from moothall.evals.run.runner import EvalOptions, TeamCases, run_evals
    from moothall.server.console.shared_page import render_report_page

    address = HubAddress.find(hub)
    options = EvalOptions(
        score=score or (),
        repeats=repeats,
        concurrency=concurrency,
        budget=parse_pairs(budget, "--budget"),
        fresh=fresh,
        recording=recording,
    )
    saved = EvalReport.read(against) if against and against.lower().endswith(".json") else None
    if saved and against_model:
        raise SetupError(f"{against} has been run already. Leave out --against-model.")
    teams = [_load_team(team, model, address)]
    if (against or against_model) and not saved:
        teams.append(_load_team(against or team, against_model or model, address))
    evals = [TeamCases(each, load_cases(cases, each.spec.inputs, limit)) for each in teams]
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.touch()  # a bad path should fail before anything is spent

    how_to_resume = f"The same command{', without --fresh,' if fresh else ''} carries on"
    with progress_bar(sum(len(each.cases) for each in evals) * repeats) as advance:

        def on_trial(trial: Trial) -> None:
            advance(trial.grade if len(teams) == 1 else None)  # two teams' grades do not add up

        report, *others = run_or_exit(run_evals(evals, options, address, on_trial), how_to_resume)

    problems = report.shortfalls(min_right, max_wrong)
    for other in others:
        problems += other.shortfalls()
    stopped = (others[0] if others else report).stopped  # only the last can be unfinished
    if stopped:
        remedy = "with a larger --budget" if stopped == "budget" else "once that is mended"
        problems.append(f"{how_to_resume} {remedy}.")
    baseline = others[0] if others else saved
    if baseline:
        try:
            report = report.compared_with(baseline)
        except SetupError as error:
            problems.append(str(error))

    if as_json:
        output.print_json(report)
    else:
        reports.print_report(report)
    if html:
        html.write_bytes(with_link(lambda link: render_report_page(link, report), hub).encode())
    for problem in problems:
        print(output.sanitize(problem), file=sys.stderr)
    if stopped == "setup":
        raise typer.Exit(2)
    raise typer.Exit(1 if problems else 0)


def calibrate(
    drafts: Annotated[
        Path, typer.Argument(metavar="DRAFTS", help="Cases, each with a `draft` and a `label`.")
    ],
    check: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A check to measure.")
    ] = None,
    team: Annotated[str | None, typer.Option(help="A team whose checks to measure.")] = None,
    limit: Limit = None,
    model: Model = None,
    fresh: Fresh = False,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Count a check's mistakes on drafts labelled right or wrong.

    This reports how often the check passes a wrong draft, and how often it rejects a right one.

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
    if team:
        loaded = load_team_file(team, model)
    else:
        loaded = build_ask_team(model, check or (), Path(), on_hub=False)
    labelled = calibration.load_drafts(drafts, loaded, limit)
    address = HubAddress.find(hub)
    with progress_bar(len(labelled)) as advance:
        calibrating = calibration.calibrate(
            loaded, labelled, address, fresh=fresh, on_draft=advance
        )
        report = run_or_exit(calibrating, "The calls so far are recorded")
    if as_json:
        output.print_json(report)
    else:
        reports.print_calibration(report)


def _load_team(team: str, model: str | None, address: "HubAddress | None") -> "LoadedTeam":
    """Load a team file, or make a team whose only member is this team or agent on the hub."""
    from moothall.teams.catalogue import is_hub_name
    from moothall.teams.team import Team, load_team_file

    if not (address and is_hub_name(team)):
        return load_team_file(team, model)
    if model:
        raise SetupError(f"{team} is the hub's team, and has its own models. Name none.")
    handle = team.removeprefix("@")
    return Team(handle, [{"hub": handle}], checks=[]).loaded
