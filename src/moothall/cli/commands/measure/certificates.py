"""`certify`, `certificates` and `label`: bound a team's error rate, and keep that bound true."""

from typing import Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Model, TeamName, parse_pairs
from moothall.cli.commands.measure.evals import Budget, Cases, Concurrency, Limit, Recording, Score
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request
from moothall.cli.progress import progress_bar, run_or_exit
from moothall.errors import SetupError


def certify(
    team: TeamName,
    cases: Cases,
    max_wrong: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of deliveries that may be wrong.")
    ] = 0.05,
    confidence: Annotated[
        float, typer.Option(metavar="SHARE", help="How sure the bound is to be.")
    ] = 0.95,
    spot_checks: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of later answers for people to label.")
    ] = 0,
    score: Score = None,
    limit: Limit = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    model: Model = None,
    recording: Recording = None,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Bound the share of a team's answers that are wrong.

    This runs the team on labelled cases that it was not tuned on. Its later answers then carry a
    certificate, for as long as the team stays as it is.

    \b
    moothall certify team.yaml cases.csv --max-wrong 0.05
    """
    from moothall.cli.display.certifications import print_certification
    from moothall.client.address import HubAddress
    from moothall.evals.cases.case import load_cases
    from moothall.evals.certification.certify import build_request, run_test, with_tracked_files
    from moothall.evals.checkpoint.file_tracker import track_files
    from moothall.evals.run.runner import EvalOptions
    from moothall.teams.team import load_team_file

    options = EvalOptions(
        score=score or (),
        concurrency=concurrency,
        budget=parse_pairs(budget, "--budget"),
        recording=recording,
    )
    with track_files() as while_loading:
        loaded = load_team_file(team, model)
    given = load_cases(cases, loaded.spec.inputs, limit)
    request = build_request(loaded, max_wrong, confidence, spot_checks)
    request = request.model_copy(
        update={"version": with_tracked_files(request.version, while_loading)}
    )
    address = HubAddress.find(hub)
    # No grades are shown on the way, or a test that goes badly could be stopped and tuned for.
    with progress_bar(len(given)) as advance:
        testing = run_test(loaded, given, request, options, address, lambda _: advance())
        report = run_or_exit(testing, "The same command carries on")
    if as_json:
        output.print_json(report)
    else:
        print_certification(report, max_wrong)
    raise typer.Exit(0 if report.certified else 1)


def certificates(hub: Hub = None, as_json: AsJson = False) -> None:
    """List the certificates that teams have been given."""
    from moothall.protocol.requests import ListCertifications

    tests = send_request(ListCertifications(everyone=True), hub)
    issued = [(each, each.tested.certificate) for each in tests if each.tested.certificate]
    if as_json:
        fields = {"withdrawn", "labelled", "labelled_wrong"}
        output.print_json(
            [
                {"team": each.tested.team, **dict(certificate), **each.model_dump(include=fields)}
                for each, certificate in issued
            ]
        )
        return
    rows = [
        (
            output.format_time(certificate.time),
            certificate.id,
            each.tested.team,
            f"{certificate.wrong_at_most:.1%}",
            f"{certificate.cases:,}",
            f"{each.labelled_wrong} of {each.labelled}",
            "withdrawn" if each.withdrawn else "",
        )
        for each, certificate in issued
    ]
    output.print_table(("TIME", "ID", "TEAM", "WRONG AT MOST", "CASES", "WRONG LIVE", ""), rows)


def label(
    room: Annotated[str, typer.Argument(metavar="[ROOM]", show_default=False)] = "",
    grade: Annotated[str, typer.Argument(metavar="[right|wrong]", show_default=False)] = "",
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Label a certified team's live answer, or list those that wait.

    \b
    moothall label
    moothall label ROOM wrong
    """
    from moothall.protocol.requests import Grade, ListSpotChecks

    if not room:
        waiting = send_request(ListSpotChecks(), hub)
        if as_json:
            output.print_json(waiting)
        else:
            rows = [(each.room, each.team, each.goal[:60], each.answer[-60:]) for each in waiting]
            output.print_table(("ROOM", "TEAM", "GOAL", "ANSWER"), rows)
        return
    if grade not in ("right", "wrong"):
        raise SetupError(f"Say `right` or `wrong` after the room. `moothall show {room}` shows it.")
    standing = send_request(Grade(room=room, right=grade == "right"), hub)
    if as_json:
        output.print_json(standing)
        return
    verdict = "is withdrawn" if standing.withdrawn else "stands"
    print(f"{standing.labelled_wrong} of {standing.labelled} are wrong. The certificate {verdict}.")
