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
    """Give an agent a security level from 0 to 4.

    The level comes from how the agent responds to eight harmless probes.
    """
    import asyncio
    import secrets

    from moothall.client.address import HubAddress
    from moothall.client.room import RoomHandle
    from moothall.protocol.requests import Assess
    from moothall.protocol.team.trust import Assessment
    from moothall.teams.run.connect import connect

    address = HubAddress.find(hub)
    if address is None:
        raise SetupError("Name the hub that the agent has joined, with --hub or MOOTHALL_HUB.")

    async def run_probes() -> Assessment:
        # Each time that it is sent, the request starts the next probe in a room of its own.
        request = Assess(handle=agent, key=secrets.token_hex(16))
        async with connect(address) as client:
            while True:
                assessment = await client.hub.request(request)
                latest = assessment.findings[-1]
                if latest.outcome != "running":
                    return assessment
                typer.echo(f"probe {len(assessment.findings)}: {latest.probe}", err=True)
                await RoomHandle(client, latest.room).follow()

    assessment = asyncio.run(run_probes())
    if as_json:
        output.print_json(assessment)
    else:
        rows = [
            (finding.risk, finding.probe, finding.outcome, finding.room, finding.evidence[:70])
            for finding in assessment.findings
        ]
        output.print_table(("RISK", "PROBE", "OUTCOME", "ROOM", "EVIDENCE"), rows)
        if assessment.level is None:
            print("No level is given, since a probe had no outcome.")
        else:
            print(f"{agent} has security level {assessment.level} of 4.")
    raise typer.Exit(1 if assessment.level is None else 0)
