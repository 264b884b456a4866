"""The entry point of the `moothall` command. The commands themselves are in `commands/`."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from moothall.cli.commands import GROUPS
from moothall.cli.display.output import sanitize
from moothall.errors import MoothallError
from moothall.telemetry import logs


class _GroupedHelp(TyperGroup):
    """Lists commands under their groups' headings. Typer's own panels would import Rich."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        name_width = max(map(len, self.commands))
        help_width = formatter.width - name_width - 4
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    (name.ljust(name_width), self.commands[name].get_short_help_str(help_width))
                    for name in names
                )


app = typer.Typer(
    cls=_GroupedHelp,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in GROUPS.values():
    for name, command in group.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("moothall"))
        raise typer.Exit


@app.callback()
def _(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Agents that work as a team, where no answer is delivered until someone else has checked it.

    Exit status: 0 delivered, 1 not delivered, 2 bad call or input, 3 waiting for your reply.
    """


def main() -> None:
    """Run the command in `sys.argv`. An error that the user can mend is one line and status 2."""
    # Imports and turns make many objects, and few that form cycles. At exit none needs collecting.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    is_service = sys.argv[1:2] in (["serve"], ["join"])
    logs.configure(f"moothall-{sys.argv[1]}" if is_service else "moothall")
    try:
        try:
            app(prog_name="moothall")
        finally:
            sys.stdout.flush()
    except (MoothallError, OSError) as error:
        print(sanitize(f"error: {_explain(error)}"), file=sys.stderr)
        # If stdout could not be written, Python would try to flush it again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(2)


def _explain(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    remedy = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its rights"
    return f"{error.filename or 'Cannot write'}: {error.strerror}. {remedy}, and try again."
