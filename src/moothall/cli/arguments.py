"""Arguments that several commands take."""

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

Room = Annotated[str, typer.Argument(metavar="ROOM", help="As `moothall rooms` lists it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Hub = Annotated[
    str | None, typer.Option(metavar="URL", help="A hub to use. Its token is in MOOTHALL_TOKEN.")
]
Db = Annotated[str | None, typer.Option(metavar="URL", help="The store: a path, or postgresql://…")]
Model = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="local, local:SOURCE or PROVIDER:NAME, for every role."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save the answer, its files and its receipt.")
]
Handle = Annotated[str, typer.Argument(metavar="AGENT", help="Its handle on the hub.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="For the log.", show_default=False)]
Webhook = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Post alerts there, signed with MOOTHALL_WEBHOOK_SECRET."),
]
Latest = Annotated[int, typer.Option(min=1, max=1000, help="The latest so many.")]
Time = Annotated[
    str | None, typer.Option(metavar="TIME", help="How long ago, as 2h or 7d; or an ISO date.")
]
Limits = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=LIMIT", help="A total for turns, tokens, usd or seconds."),
]


def settings_for(db: str | None) -> "Settings":
    from moothall.config.environment import Settings

    return Settings(db=db) if db else Settings()


def no_store_error(settings: "Settings") -> SetupError:
    return SetupError(f"There is no store at {settings.store_path}. Check --db and MOOTHALL_HOME.")


def parse_pairs(given: list[str] | None, flag: str) -> dict[str, str]:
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
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)([smhd])", duration.strip())
    return float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]] if match else None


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
    """`@FILE` is a file, and `@@` stands for a leading `@`."""
    if value.startswith("@") and not value.startswith("@@"):
        return Path(value[1:]).expanduser()
    if re.fullmatch(r"\S+\.\w{1,5}", value[:300]) and os.path.isfile(value):  # noqa: PTH113
        typer.echo(f"Note: {value} is taken as text. For the file, write @{value}.", err=True)
    return value.removeprefix("@")
