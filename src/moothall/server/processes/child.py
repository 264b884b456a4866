"""The main program of a child of `serve`, which runs one or two of the hub's own agents.

It reads their orders from stdin, writes each handle to stdout once that agent has joined, and ends
when stdin closes, which it does when the hub ends in any way.
"""

import asyncio
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from moothall.builder.offer import BuilderOffer
from moothall.builder.worker import serve_builder
from moothall.checks.stock_validator import StockValidator
from moothall.client.address import HubAddress
from moothall.errors import MoothallError
from moothall.parent_pipe import ParentPipe
from moothall.protocol.team.policy import STOCK_RULES
from moothall.teams.ask_team import build_ask_team
from moothall.teams.join import serve_agents
from moothall.teams.team import Team
from moothall.telemetry import logs
from moothall.threads import gather_or_cancel, run_in_thread

_TEAM_CAPACITY = 16


async def main(parent: ParentPipe) -> None:
    to_parent = os.dup(1)
    os.dup2(2, 1)  # the team's own code may print

    def joined(handles: Sequence[str]) -> None:
        os.write(to_parent, f"{handles[0]}\n".encode())

    agents = (_serve(orders, joined) for orders in parent.orders["agents"])
    serving = asyncio.create_task(gather_or_cancel(agents))
    orphaned = asyncio.create_task(run_in_thread(parent.wait_until_closed))
    await asyncio.wait([serving, orphaned], return_when=asyncio.FIRST_COMPLETED)
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving


async def _serve(orders: dict[str, Any], joined: Callable[[Sequence[str]], None]) -> None:
    certificate = Path(orders["certificate"]) if orders["certificate"] else None
    address = HubAddress(orders["url"], orders["token"], certificate, pinned=True)
    if orders["kind"] == "regulator":
        from moothall.regulator.watch import regulate

        await regulate(STOCK_RULES, address, orders["webhook"], lambda: joined(["(the regulator)"]))
    if orders["kind"] == "validator":
        capacity = os.cpu_count() or 1
        await serve_agents([StockValidator()], address, joined, capacity, None, orders["model"])

    offer = None
    if orders["has_builder"]:
        offer = BuilderOffer.load(orders["offer"] and Path(orders["offer"]), orders["model"])
    if offer and orders["kind"] == "builder":
        await serve_builder(offer, address, joined)
    choices = offer.models_by_name if offer else None
    await serve_agents([_load_team(orders)], address, joined, _TEAM_CAPACITY, choices=choices)


def _load_team(orders: dict[str, Any]) -> Team:
    if orders["kind"] == "lead":
        keeps = orders["is_personal"]
        lead = build_ask_team(orders["model"], (), Path(), on_hub=True, keeps_reserves=keeps)
        return Team.from_loaded(lead)
    return Team.load(orders["team"])


if __name__ == "__main__":
    logs.configure("moothall-agents", logging.WARNING)
    try:
        asyncio.run(main(ParentPipe()))
    except MoothallError as error:
        sys.exit(str(error))
