"""`token create`, `token list` and `token revoke`, which work on the hub's store directly."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from moothall.cli.arguments import AsJson, Db, parse_duration, settings_for
from moothall.cli.display import output
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.hub.directory.directory import Directory

T = TypeVar("T")
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name of the token's owner.")]

app = typer.Typer(
    no_args_is_help=True, help="Create, list and revoke tokens. Run these on the hub's machine."
)


@app.command()
def create(
    name: Name,
    role: Annotated[
        Literal["admin", "agent", "asker", "auditor"], typer.Option(help="What its owner may do.")
    ],
    expires: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long it lasts, such as 12h or 90d.")
    ] = None,
    db: Db = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    from moothall.hub.directory.principal import LOCAL_ADMIN

    seconds = None if expires is None else _parse_expiry(expires)
    token = _with_directory(db, lambda directory: directory.issue(LOCAL_ADMIN, name, role, seconds))
    print(token.secret)


@app.command("list")
def list_tokens(db: Db = None, as_json: AsJson = False) -> None:
    """List the tokens that are not revoked."""

    async def read(directory: "Directory") -> "Directory":
        await directory.catch_up()
        return directory

    tokens = _with_directory(db, read).listed_tokens
    if as_json:
        output.print_json([token.model_dump(exclude={"secret"}) for token in tokens])
        return
    rows = [
        (token.name, token.role, output.format_time(token.expires) if token.expires else "never")
        for token in tokens
    ]
    output.print_table(("NAME", "ROLE", "EXPIRES"), rows)


@app.command()
def revoke(name: Name, db: Db = None) -> None:
    """Revoke every token of this name, and close their links."""
    from moothall.hub.directory.principal import LOCAL_ADMIN

    _with_directory(db, lambda directory: directory.revoke(LOCAL_ADMIN, name))
    print(f"The tokens of {name} are revoked.")


def _parse_expiry(time: str) -> float:
    seconds = parse_duration(time)
    if seconds is not None:
        return seconds
    raise SetupError(f"Cannot read `--expires {time}`. Give a number and s, m, h or d, as in 90d.")


def _with_directory(db: str | None, action: Callable[["Directory"], Awaitable[T]]) -> T:
    import asyncio

    from moothall.hub.hub import open_hub

    async def opened() -> T:
        async with open_hub(settings_for(db)) as hub:
            return await action(hub.directory)

    return asyncio.run(opened())
