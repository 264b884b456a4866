"""The arguments and flags that several commands take, and parsers for their values."""

import os
import re
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.config.environment import Settings

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}

Room = Annotated[
    str, typer.Argument(metavar="ROOM", help="The room's id, as `moothall rooms` lists it.")
]
TeamName = Annotated[
    str,
    typer.Argument(
        metavar="TEAM", help="A team file or its folder, a template, or a team on the hub."
    ),
]
BuilderFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="What teams that are built in the console may use."),
]
OfferedTeams = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="A team for the hub to offer.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Hub = Annotated[
    str | None, typer.Option(metavar="URL", help="A hub to use. Its token is in MOOTHALL_TOKEN.")
]
Db = Annotated[str | None, typer.Option(metavar="URL", help="The store: a path, or postgresql://…")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The model for every role: local, local:SOURCE or PROVIDER:NAME."
    ),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save the answer, its files and its receipt.")
]
Handle = Annotated[str, typer.Argument(metavar="AGENT", help="The agent's handle on the hub.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.", show_default=False)]
Webhook = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="Post alerts to this URL, signed with MOOTHALL_WEBHOOK_SECRET."
    ),
]
Latest = Annotated[int, typer.Option(min=1, max=1000, help="How many of the latest to list.")]
Time = Annotated[
    str | None, typer.Option(metavar="TIME", help="How long ago, as 2h or 7d; or an ISO date.")
]
Limits = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=LIMIT", help="The room's limit on turns, tokens, usd or seconds."),
]


def settings_for(db: str | None) -> "Settings":
    """Return the settings, with the store that `--db` names."""
    from moothall.config.environment import Settings

    return Settings(db=db) if db else Settings()


def no_store_error(settings: "Settings") -> SetupError:
    return SetupError(f"There is no store at {settings.store_path}. Check --db and MOOTHALL_HOME.")


def parse_pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    """Return the values of a repeated `FLAG NAME=VALUE`, by name."""
    values: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise SetupError(f"Cannot read `{flag} {pair}`. Write it as {flag} NAME=VALUE.")
        if name in values:
            raise SetupError(f"`{flag} {name}` is given twice. Keep one.")
        values[name] = value
    return values


def parse_duration(duration: str) -> float | None:
    """Return the seconds in a duration such as 90m or 7d, or None if it is not one."""
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)([smhd])", duration.strip())
    return float(match[1]) * _SECONDS_IN[match[2]] if match else None


def parse_time(given: str | None) -> int | None:
    """Return a duration ago, or an ISO date, in milliseconds since 1970."""
    if given is None:
        return None
    try:
        ago = parse_duration(given)
        moment = datetime.fromisoformat(given).timestamp() if ago is None else time.time() - ago
    except ValueError:
        raise SetupError(
            f"Cannot read the time {given}. Write 2h, 7d or 2026-03-01T09:00."
        ) from None
    return max(int(moment * 1000), 1)


def parse_value_or_file(value: str) -> str | Path:
    """Return the path for `@FILE`, or else the text, in which `@@` stands for a leading `@`."""
    if value.startswith("@") and not value.startswith("@@"):
        return Path(value[1:]).expanduser()
    if re.fullmatch(r"\S+\.\w{1,5}", value[:300]) and os.path.isfile(value):  # noqa: PTH113
        typer.echo(f"Note: {value} is taken as text. For the file, write @{value}.", err=True)
    return value.removeprefix("@")
