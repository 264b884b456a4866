"""`new`, `draw` and `schema`: help with writing a team file."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.display import output
from moothall.teams.catalogue import copy_template, list_templates


def new(
    template: Annotated[str, typer.Argument(metavar="TEMPLATE", help=", ".join(list_templates()))],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
) -> None:
    """Copy a template into a folder, to make it your own.

    \b
    moothall new code my-team
    """
    print(f"Wrote {copy_template(template, folder)}. Its first lines say how to run it.")


def draw(team: Annotated[str, typer.Argument(metavar="TEAM")]) -> None:
    """Print a team's flow as a Mermaid flowchart.

    TEAM is a team file or a template.

    \b
    moothall draw counsel > counsel.mmd
    """
    from moothall.teams.team import Team

    print(Team.load(team).mermaid())


def schema() -> None:
    """Print the JSON Schema of team files.

    With it, an editor can complete and check their keys.

    \b
    moothall schema > team.schema.json
    """
    from moothall.teams.spec.json_schema import team_schema

    output.print_json(team_schema())
