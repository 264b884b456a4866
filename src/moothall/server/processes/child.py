"""The main program of a child of `serve`: the stock validator, the lead, a team or the regulator.

It reads its orders from stdin, writes its handle to stdout once it has joined, and ends when stdin
closes, which it does when the hub ends in any way.
"""

import asyncio
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from moothall.checks.stock_validator import StockValidator
from moothall.client.address import HubAddress
from moothall.errors import MoothallError
from moothall.parent_pipe import ParentPipe
from moothall.protocol.team.policy import STOCK_RULES
from moothall.teams.ask_team import build_ask_team
from moothall.teams.join import serve_agents
from moothall.teams.team import Team
from moothall.telemetry import logs
from moothall.threads import run_in_thread

_TEAM_CAPACITY = 16


async def main(parent: ParentPipe) -> None:
    orders = parent.orders
    to_parent = os.dup(1)
    os.dup2(2, 1)  # the team's own code may print

    def joined(handles: Sequence[str]) -> None:
        os.write(to_parent, f"{handles[0]}\n".encode())

    certificate = Path(orders["certificate"]) if orders["certificate"] else None
    address = HubAddress(orders["url"], orders["token"], certificate, pinned=True)
    serving = asyncio.create_task(_serve(orders, address, joined))
    orphaned = asyncio.create_task(run_in_thread(parent.wait_until_closed))
    await asyncio.wait([serving, orphaned], return_when=asyncio.FIRST_COMPLETED)
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving


async def _serve(
    orders: dict[str, Any], address: HubAddress, joined: Callable[[Sequence[str]], None]
) -> None:
    if orders["kind"] == "regulator":
        from moothall.regulator.watch import regulate

        await regulate(STOCK_RULES, address, orders["webhook"], lambda: joined(["(the regulator)"]))
    elif orders["kind"] == "validator":
        capacity = os.cpu_count() or 1
        await serve_agents([StockValidator()], address, joined, capacity, None, orders["model"])
    else:
        await serve_agents([_load_team(orders)], address, joined, _TEAM_CAPACITY)


def _load_team(orders: dict[str, Any]) -> Team:
    if orders["kind"] == "lead":
        keeps = orders["keeps_reserves"]
        lead = build_ask_team(orders["model"], (), Path(), on_hub=True, keeps_reserves=keeps)
        return Team.from_loaded(lead)
    return Team.load(orders["team"])


if __name__ == "__main__":
    logs.configure("moothall-agents", logging.WARNING)
    try:
        asyncio.run(main(ParentPipe()))
    except MoothallError as error:
        sys.exit(str(error))
