"""Generate the pages and schemas in docs/reference from the code."""

import json

from moothall.teams.spec.json_schema import team_schema
from references import cli, protocol, python_api, team_file
from references.markdown import page


def files():
    """Return the text of each generated file, by its name."""
    return {
        "cli.md": page("Command line reference", cli.blocks()),
        "python.md": page("Python reference", python_api.blocks()),
        "team-file.md": page("Team file reference", team_file.blocks()),
        "team.schema.json": json.dumps(team_schema(), indent=1) + "\n",
        "protocol.schema.json": json.dumps(protocol.schema(), indent=1) + "\n",
    }
