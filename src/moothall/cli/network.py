"""`serve`, `join`, `leave` and `agents`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from moothall.cli import output
from moothall.cli.arguments import AsJson, Db, Hub, Model, pairs
from moothall.cli.requests import ask


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8470,
    db: Db = None,
    team: Annotated[list[str] | None, typer.Option(metavar="FILE", help="A team to offer.")] = None,
    model: Annotated[
        str | None, typer.Option(help="For a lead that forms a team when a goal names none.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    lease_seconds: Annotated[
        float, typer.Option(min=0.5, help="How long a silent agent keeps its work.")
    ] = 15,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change one of the hub's limits.")
    ] = None,
) -> None:
    """Run a hub that agents on any machine can join.

    \b
    moothall serve --team code
    """
    from moothall.protocol.limits import HubLimits
    from moothall.reading.problems import plainly, refuse_unknown_keys
    from moothall.server.serve import Serving, serve
    from moothall.settings import Settings

    with plainly():
        refuse_unknown_keys(given := pairs(limit, "--limit"), HubLimits.model_fields)
        limits = HubLimits.model_validate(given)
    serving = Serving(host, port, team or (), model, tls_cert, tls_key, limits, lease_seconds)
    serve(serving, Settings(db=db) if db else Settings())


def join(
    what: Annotated[str, typer.Argument(metavar="FILE.py:NAME|TEAM")],
    hub: Hub = None,
    capacity: Annotated[int, typer.Option(min=1, help="How much work each takes at once.")] = 4,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only these tokens' owners, and you, may give it work."),
    ] = None,
    model: Model = None,
) -> None:
    """Put an agent, a list of agents or a team on a hub, and do its work.

    \b
    moothall join app.py:translator --hub http://hub.example:8470
    """
    import asyncio
    import signal
    from contextlib import suppress

    from moothall.reading.symbols import load_symbol
    from moothall.teams.joining import join
    from moothall.teams.team import Team

    is_python = ".py:" in what or what.endswith(".py")
    agents = load_symbol(what, Path()) if is_python else Team.load(what, model=model)

    async def serve_until_stopped() -> None:
        if task := asyncio.current_task():
            stop = task.get_loop().call_soon_threadsafe
            signal.signal(signal.SIGTERM, lambda *_: stop(task.cancel))
        await join(agents, hub=hub, capacity=capacity, allow=allow, model=model)

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(serve_until_stopped())


def leave(handle: Annotated[str, typer.Argument(metavar="HANDLE")], hub: Hub = None) -> None:
    """Take an agent's card off the hub."""
    from moothall.protocol.link import Leave

    ask(Leave(handle=handle), hub)
    print(f"{handle} has left.")


def agents(
    query: Annotated[str, typer.Argument(metavar="[QUERY]", show_default=False)] = "",
    skill: str | None = None,
    kind: Literal["agent", "validator", "team"] | None = None,
    online: Annotated[bool | None, typer.Option("--online/--offline")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 20,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """List the hub's agents, or rank them for a task.

    \b
    moothall agents "translate a contract into German"
    """
    from moothall.protocol.link import Search

    found = ask(
        Search(query=query[:10_000], skill=skill, kind=kind, online=online, limit=limit), hub
    )
    if as_json:
        output.print_json(found)
        return
    rows = [
        (
            *(agent.handle, f"{agent.score:.2f}" if query else "", agent.kind, agent.owner),
            *("online" if agent.online else "offline", agent.description[:70]),
        )
        for agent in found.agents
    ]
    output.print_table(("HANDLE", "SCORE", "KIND", "OWNER", "PRESENCE", "DESCRIPTION"), rows)
    if found.note:
        lexical = "The search was by words only. " if found.method == "lexical" else ""
        typer.echo(output.inert(f"{lexical}{found.note}"), err=True)
