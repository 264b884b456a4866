"""`assess`: probe an agent on the hub, and give it a security level."""

import typer

from moothall.cli.arguments import (
    AsJson,
    Handle,
    Hub,
)
from moothall.cli.display import output
from moothall.errors import SetupError


def assess(agent: Handle, hub: Hub = None, as_json: AsJson = False) -> None:
    """Give an agent eight harmless probes, and a security level from 0 to 4."""
    import asyncio
    import secrets

    from moothall.client.address import HubAddress
    from moothall.client.room import RoomHandle
    from moothall.protocol.requests import Assess
    from moothall.protocol.team.trust import Assessment
    from moothall.teams.run.connect import connect

    if (address := HubAddress.find(hub)) is None:
        raise SetupError("Name the hub that the agent has joined, with --hub or MOOTHALL_HUB.")

    async def to_the_end() -> Assessment:
        request = Assess(handle=agent, key=secrets.token_hex(16))
        async with connect(address) as client:
            while (found := await client.hub.request(request)).findings[-1].outcome == "running":
                typer.echo(f"probe {len(found.findings)}: {found.findings[-1].probe}", err=True)
                await RoomHandle(client, found.findings[-1].room).follow()
        return found

    found = asyncio.run(to_the_end())
    if as_json:
        output.print_json(found)
    else:
        rows = [(f.risk, f.probe, f.outcome, f.room, f.evidence[:70]) for f in found.findings]
        output.print_table(("RISK", "PROBE", "OUTCOME", "ROOM", "EVIDENCE"), rows)
        undecided = "No level is given, since a probe had no outcome."
        print(
            undecided if found.level is None else f"{agent} has security level {found.level} of 4."
        )
    raise typer.Exit(found.level is None)
