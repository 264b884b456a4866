"""Governing a hub: `policy`, `quarantine`, `stop`, `regulate`, `assess` and `erase`."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import AsJson, Handle, Hub, Reason, Room, Webhook
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request

Lift = Annotated[bool, typer.Option("--lift", help="End it.")]

policy = typer.Typer(no_args_is_help=True, help="The rules that no team can loosen.")


@policy.command("set")
def set_policy(file: Annotated[Path, typer.Argument(metavar="FILE")], hub: Hub = None) -> None:
    """Put a policy file in force, in place of the present one."""
    from moothall.protocol.requests import Enact
    from moothall.teams.policy_file import load_policy

    send_request(Enact(policy=load_policy(file)), hub)
    print(f"{file} is in force.")


@policy.command()
def show(hub: Hub = None, as_json: AsJson = True) -> None:
    """Print the policy that is in force, as JSON."""
    from moothall.protocol.requests import ReadPolicy

    output.print_json(send_request(ReadPolicy(), hub).model_dump(exclude_defaults=True))


def quarantine(agent: Handle, reason: Reason = "", lift: Lift = False, hub: Hub = None) -> None:
    """Take all work from an agent, and hide it from search."""
    from moothall.protocol.requests import Quarantine

    send_request(Quarantine(handle=agent, reason=reason, lift=lift), hub)
    print(f"{agent} is {'out of' if lift else 'in'} quarantine.")


def stop(reason: Reason = "", lift: Lift = False, hub: Hub = None) -> None:
    """Pause every room, and open no more until `stop --lift`."""
    from moothall.protocol.requests import Stop

    stuck = send_request(Stop(reason=reason, lift=lift), hub)
    print("The stop is lifted." if lift else "Everything is stopped.")
    for room, why in stuck.items():
        print(output.sanitize(f"Room {room} stays as it was: {why}"))


def erase(room: Room, hub: Hub = None) -> None:
    """Destroy the content of a room that has ended, with its follow-ups and copies, for good."""
    import asyncio

    from moothall.client.address import HubAddress
    from moothall.config.environment import Settings
    from moothall.errors import ErasureBlocked
    from moothall.memory.erasure import ErasureSync
    from moothall.protocol.requests import Erase, Erasure
    from moothall.teams.run.connect import connect

    async def to_the_end() -> Erasure:
        has_said = False
        async with connect(HubAddress.find(hub)) as client:
            while True:
                try:
                    erasure = await client.hub.request(Erase(room=room))
                    await ErasureSync.for_client(client, Settings()).catch_up()
                    return erasure
                except ErasureBlocked as delay:
                    if not has_said:
                        typer.echo(f"This waits. {delay}", err=True)
                    has_said = True
                    await asyncio.sleep(0.5)

    follow_ups = asyncio.run(to_the_end()).follow_ups
    print(f"Room {room} is erased.")
    for follow_up in follow_ups:
        print(output.sanitize(f"So is room {follow_up}, which followed up on it."))


def regulate(
    rules: Annotated[str, typer.Argument(metavar="[FILE.py:NAME]", show_default=False)] = "",
    webhook: Webhook = None,
    hub: Hub = None,
) -> None:
    """As an auditor, watch every room and raise alerts, by the stock rules or your own."""
    from contextlib import suppress

    from moothall.cli.signals import run_until_stopped
    from moothall.client.address import HubAddress
    from moothall.config.user_code import load_object
    from moothall.protocol.team.policy import STOCK_RULES
    from moothall.protocol.values import as_list
    from moothall.regulator.watch import regulate

    chosen = as_list(load_object(rules, Path())) if rules else STOCK_RULES
    with suppress(KeyboardInterrupt):
        run_until_stopped(regulate(chosen, HubAddress.find(hub), webhook))


def assess(agent: Handle, hub: Hub = None, as_json: AsJson = False) -> None:
    """Give an agent eight harmless probes, and a security level from 0 to 4."""
    import asyncio
    import secrets

    from moothall.client.address import HubAddress
    from moothall.client.room import RoomHandle
    from moothall.errors import SetupError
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
