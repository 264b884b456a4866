"""The reference of commands and flags, from their help."""

import inspect
import re
import textwrap

import typer

from moothall.cli import app
from references.markdown import table


def commands(command=None, path="moothall"):
    """Yield each command and group of commands, with the words that call it."""
    command = command or typer.main.get_command(app)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def blocks():
    yield "Every command and flag. [Command line](../cli.md) has the exit status and the settings."
    for path, command in commands():
        if hasattr(command, "commands"):
            continue
        context = typer.Context(command)
        about, _, examples = inspect.cleandoc(command.help).partition("\b")
        usage = (each.metavar for each in command.params if each.param_type_name == "argument")
        yield f"## {path}"
        yield about.strip()
        yield f"```sh\n{' '.join([path, *usage])}{textwrap.dedent(examples)}\n```"
        helps = (each.get_help_record(context) for each in command.params if each.help)
        rows = [[f"`{re.sub(r' <[a-z ]+>$', '', name)}`", text] for name, text in helps]
        yield table(["Argument", "Meaning"], rows)
