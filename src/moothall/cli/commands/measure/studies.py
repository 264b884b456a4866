"""The `study` commands: have people or a model rate an eval's answers, or compare two blind."""

import secrets
import sys
from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import AsJson, Hub
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request, with_link
from moothall.errors import SetupError

Study = Annotated[str, typer.Argument(metavar="STUDY", help="As `moothall study list` has it.")]

app = typer.Typer(no_args_is_help=True, help="Have people rate answers, or compare two blind.")


@app.command("open")
def open_study(
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="From `moothall eval --json`.")],
    against: Annotated[
        str | None,
        typer.Option(metavar="REPORT|CASES|people", help="The answers to compare its own with."),
    ] = None,
    criterion: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A line of the rubric.")
    ] = None,
    rater: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A token that may take part.")
    ] = None,
    title: Annotated[str, typer.Option(help="Raters see it.", show_default=False)] = "",
    hub: Hub = None,
) -> None:
    """Put an eval's answers before raters. It prints the study's id."""
    from moothall.config.problems import as_setup_error
    from moothall.evals.reports import EvalReport
    from moothall.protocol.log.studies import Plan
    from moothall.studies.pairing import count_unanswered, pair_answers
    from moothall.studies.requests import OpenStudy

    with as_setup_error():
        eval_report = EvalReport.read(report)
        sides, items = pair_answers(eval_report, against)
        if not items:
            raise SetupError("No case has an answer from every side. Check the files.")
        plan = Plan(
            title=title or report.stem,
            sides=[side[:200] for side in sides],
            rubric=criterion or ["It meets the goal"],
            items=items,
            raters=rater or (),
            unanswered=count_unanswered(eval_report, against),
        )
    opened = send_request(OpenStudy(key=secrets.token_hex(16), plan=plan), hub)
    print(opened.study)
    cases = len({trial.digest for trial in eval_report.trials})
    print(
        f"{opened.items} of {cases} cases are in it. Label them in `moothall console`.",
        file=sys.stderr,
    )


@app.command("list")
def list_studies(hub: Hub = None, as_json: AsJson = False) -> None:
    """List studies, newest first."""
    from moothall.studies.requests import ListStudies

    studies = send_request(ListStudies(), hub)
    if as_json:
        output.print_json(studies)
        return
    rows = [
        (each.study, each.owner, str(each.items), str(each.left), each.title) for each in studies
    ]
    output.print_table(("STUDY", "OWNER", "ITEMS", "LEFT", "TITLE"), rows)


@app.command()
def show(study: Study, hub: Hub = None, as_json: AsJson = False) -> None:
    """Print a study's ratings or win rates, and how far its raters agree."""
    from moothall.cli.display.reports import print_findings
    from moothall.studies.requests import ReadFindings

    findings = send_request(ReadFindings(study=study), hub)
    if as_json:
        output.print_json(findings)
    else:
        print_findings(findings)


@app.command()
def label(
    study: Study,
    model: Annotated[str, typer.Option(help="local, local:SOURCE or PROVIDER:NAME.")],
    hub: Hub = None,
) -> None:
    """Have a model label a study too. Its labels are marked as a model's."""
    from moothall.studies.model_rater import label_by_model
    from moothall.teams.spec.loaded import parse_models

    [spec] = parse_models(model) or ()
    outcome = with_link(lambda link: label_by_model(link, study, spec), hub)
    print(f"{model} labelled {outcome.labelled} items, for {output.format_cost(outcome.usage)}.")
    if failures := outcome.failures:
        note = f"{len(failures)} more are left for another try. {failures[0]}"
        print(output.sanitize(note), file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def shelve(study: Study, hub: Hub = None) -> None:
    """Close a study to everyone."""
    from moothall.studies.requests import ShelveStudy

    send_request(ShelveStudy(study=study), hub)
    print(f"Study {study} is shelved.")
