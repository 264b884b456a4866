"""`join`, `leave`, `agents` and `mcp`: put agents on a hub, and find or offer those on it."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from moothall.cli.arguments import (
    AsJson,
    Handle,
    Hub,
    Model,
)
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request

if TYPE_CHECKING:
    from moothall.protocol.log.directory import Listing


def join(
    what: Annotated[str, typer.Argument(metavar="FILE.py:NAME|TEAM|URL", show_default=False)] = "",
    hub: Hub = None,
    capacity: Annotated[
        int, typer.Option(min=1, help="How much work each agent takes at once.")
    ] = 4,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only these tokens' owners, and you, may give it work."),
    ] = None,
    model: Model = None,
    interpreter: Annotated[
        str | None, typer.Option(metavar="PYTHON", help="Run FILE.py under this Python.")
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(metavar="LINE", help="A command that reads a task and prints its answer."),
    ] = None,
    name: Annotated[
        str, typer.Option(help="Replaces the agent's own name.", show_default=False)
    ] = "",
    description: Annotated[
        str | None, typer.Option(help="Replaces the agent's own description.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="How long one task may take.")] = None,
    token_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with an A2A agent's token.")
    ] = None,
) -> None:
    """Put agents on a hub, and do their work.

    They may be agents of any framework, a team, a command or an A2A agent.

    \b
    moothall join app.py:translator --hub http://hub.example:8470
    moothall join crew.py:crew --interpreter .venv-crewai
    moothall join --command "claude -p" --name coder --description "Edits our repository"
    moothall join https://agents.example/weather
    """
    from contextlib import suppress

    from moothall.cli.signals import run_until_stopped
    from moothall.teams.join import join, load_agents

    options = {
        "command": command,
        "interpreter": interpreter,
        "token_env": token_env,
        "description": description,
        "seconds": seconds,
    }
    agents = load_agents(what, name, options, model)
    with suppress(KeyboardInterrupt):
        run_until_stopped(join(agents, hub=hub, capacity=capacity, allow=allow, model=model))


def mcp(hub: Hub = None) -> None:
    """Offer a hub's teams to an editor, as an MCP server on stdio."""
    from moothall.client.address import HubAddress
    from moothall.errors import SetupError, require_extra

    require_extra("mcp", "mcp")
    address = HubAddress.find(hub)
    if address is None:
        raise SetupError("Name the hub, with --hub or MOOTHALL_HUB. `moothall serve` starts one.")
    from moothall.bridges.mcp.tools import build_server
    from moothall.teams.run.connect import connect

    build_server(lambda _: connect(address)).run()


def leave(handle: Handle, hub: Hub = None) -> None:
    """Take an agent's card off the hub."""
    from moothall.protocol.requests import Leave

    send_request(Leave(handle=handle), hub)
    print(f"{handle} has left.")


def agents(
    query: Annotated[str, typer.Argument(metavar="[QUERY]", show_default=False)] = "",
    skill: Annotated[str | None, typer.Option(help="Only agents that list this skill.")] = None,
    kind: Annotated[
        Literal["agent", "validator", "team"] | None, typer.Option(help="Only agents of this kind.")
    ] = None,
    online: Annotated[
        bool | None,
        typer.Option("--online/--offline", help="Only agents that are online, or offline."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many to list.")] = 20,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """List the hub's agents, or rank them for a task.

    \b
    moothall agents "translate a contract into German"
    """
    from moothall.protocol.requests import Search

    search = Search(query=query[:10_000], skill=skill, kind=kind, online=online, limit=limit)
    found = send_request(search, hub)
    if as_json:
        output.print_json(found)
        return
    rows = [
        (
            agent.handle,
            f"{agent.score:.2f}" if query else "",
            agent.kind,
            agent.owner,
            "online" if agent.online else "offline",
            _format_record(agent),
            agent.description[:70],
        )
        for agent in found.agents
    ]
    output.print_table(
        ("HANDLE", "SCORE", "KIND", "OWNER", "PRESENCE", "RECORD", "DESCRIPTION"), rows
    )
    if found.note:
        lexical = "The search was by words only. " if found.method == "lexical" else ""
        typer.echo(output.sanitize(f"{lexical}{found.note}"), err=True)


def _format_record(agent: "Listing") -> str:
    record = agent.record
    parts = []
    if record.passed or record.rejected:
        parts.append(f"trust {record.trust:.2f}±{record.uncertainty:.2f}")
    if record.vouched:
        parts.append(f"{record.overturned} of {record.vouched} passes overturned")
    if agent.security_level is not None:
        parts.append(f"level {agent.security_level}")
    if agent.quarantined:
        parts.append("quarantined")
    return ", ".join(parts) or "new"
