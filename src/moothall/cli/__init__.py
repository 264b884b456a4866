"""The `moothall` command. Commands import what they need when they run, so that help is quick."""

import errno
import io
import os
import sys
from typing import Annotated

import typer

from moothall.cli.commands import answers, console, exports, rooms, teams
from moothall.cli.commands.govern import memory, policy
from moothall.cli.commands.hub import agents, store, tokens
from moothall.cli.commands.measure import datasets, evals, studies
from moothall.cli.commands.oversee import audit, interventions
from moothall.errors import MoothallError
from moothall.telemetry import logs

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(answers.ask, answers.run, answers.resume, answers.reply),
    *(teams.new, teams.draw, teams.schema),
    *(console.console, rooms.rooms, rooms.show, rooms.cancel),
    *(agents.serve, agents.join, agents.mcp, agents.leave, agents.agents),
    *(
        interventions.pause,
        interventions.guide,
        interventions.remove,
        interventions.replace,
        interventions.approve,
    ),
    *(policy.quarantine, policy.stop, policy.regulate, policy.assess),
    *(audit.audit, audit.alerts, policy.erase),
    *(datasets.case, datasets.dataset, evals.calibrate),
    *(store.backup, store.move, store.rekey),
    *(exports.export, exports.verify, teams.doctor),
):
    app.command()(command)
app.command("eval")(evals.evaluate)
app.add_typer(studies.app, name="study")
app.add_typer(memory.app, name="memory")
app.add_typer(policy.policy, name="policy")
app.add_typer(tokens.app, name="token")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("moothall"))
        raise typer.Exit


@app.callback()
def _(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Agents that work as a team, where no answer is delivered until someone else has checked it.

    Exit status: 0 delivered, 1 not delivered, 2 bad call or input, 3 waiting for your reply.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logs.configure(
        f"moothall-{sys.argv[1]}" if sys.argv[1:2] in (["serve"], ["join"]) else "moothall"
    )
    try:
        try:
            app(prog_name="moothall")
        finally:
            sys.stdout.flush()
    except (MoothallError, OSError) as error:
        from moothall.cli.display.output import sanitize

        print(sanitize(f"error: {_explained(error)}"), file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush it again
        sys.exit(2)


def _explained(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    remedy = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its rights"
    return f"{error.filename or 'Cannot write'}: {error.strerror}. {remedy}, and try again."
