"""A process that `serve` starts: the stock validator, the lead or one team, as an ordinary agent.

It reads its orders from stdin, writes its handle to stdout once it has joined, and ends when stdin
closes, which it does when the hub ends in any way.
"""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from moothall.checks.stock import StockValidator
from moothall.client.address import Address
from moothall.errors import MoothallError
from moothall.teams.forming import forming
from moothall.teams.joining import serve_agents
from moothall.teams.team import Team
from moothall.threads import in_thread

_TEAM_CAPACITY = 16


async def main(orders: dict[str, Any]) -> None:
    to_parent = os.dup(1)
    os.dup2(2, 1)  # the team's own code may print

    def joined(handles: Sequence[str]) -> None:
        os.write(to_parent, f"{handles[0]}\n".encode())

    certificate = Path(orders["certificate"]) if orders["certificate"] else None
    address = Address(orders["url"], orders["token"], certificate, pinned=True)
    agent: Team | StockValidator = StockValidator()
    if orders["team"]:
        agent = Team.load(orders["team"])
    elif orders["kind"] == "lead":
        agent = Team.of(forming(orders["model"], (), Path(), on_hub=True))
    capacity = _TEAM_CAPACITY if isinstance(agent, Team) else os.cpu_count() or 1
    model = orders["model"] if isinstance(agent, StockValidator) else None
    serving = asyncio.create_task(serve_agents([agent], address, joined, capacity, None, model))
    orphaned = asyncio.create_task(in_thread(os.read, 0, 1))
    await asyncio.wait([serving, orphaned], return_when=asyncio.FIRST_COMPLETED)
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    try:
        asyncio.run(main(json.loads(sys.stdin.readline())))
    except MoothallError as error:
        sys.exit(str(error))
