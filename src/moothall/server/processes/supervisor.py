"""Keep the stock validator, the lead, each `--team` and the regulator running, as processes."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from moothall.errors import SetupError
from moothall.hub.directory.directory import Directory
from moothall.protocol.team.cards import Role

log = logging.getLogger("moothall")

_Orders = dict[str, str | None]


class Supervisor:
    def __init__(
        self,
        directory: Directory,
        url: str,
        certificate: Path | None,
        teams: Sequence[str],
        model: str | None,
        webhook: str | None,
    ) -> None:
        """With a model, there is also a lead for goals that name no team, and it is the judge's."""
        self._governed, self._webhook = directory.oversight, webhook
        pinned = str(certificate) if certificate else None
        common = {"url": url, "certificate": pinned, "model": model}

        def orders(kind: str, owner: str, role: Role = "agent", **own: str | None) -> _Orders:
            return {
                **common,
                "kind": kind,
                "team": None,
                "token": directory.issue_unstored(owner, role),
                **own,
            }

        self._orders = [
            orders("validator", "validator"),
            *(orders("team", "teams", team=team) for team in teams),
            *([orders("lead", "teams")] if model else []),
        ]
        self._regulator = orders("regulator", "regulator", "auditor", webhook=webhook)
        self._awaited = len(self._orders) + self._is_regulated()
        self.handles: list[str] = []
        self.ready = asyncio.Event()

    async def run(self) -> None:
        """Until cancelled. Raises if one cannot start at all; later deaths only restart it."""
        keepers = [asyncio.create_task(self._keep(orders)) for orders in self._orders]
        keepers.append(asyncio.create_task(self._regulate()))
        try:
            done, _ = await asyncio.wait(keepers, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for keeper in keepers:
                keeper.cancel()
            await asyncio.wait(keepers)

    def _is_regulated(self) -> bool:
        return bool(self._webhook) or self._governed.policy.regulator is not None

    async def _regulate(self) -> NoReturn:
        while not self._is_regulated():
            await asyncio.sleep(0.5)
        await self._keep(self._regulator)

    async def _keep(self, orders: _Orders) -> NoReturn:
        name = orders["team"] or f"The stock {orders['kind']}"
        pause, first = 0.5, True
        while True:
            process = await _start(orders)
            assert process.stdout
            try:
                handle = (await process.stdout.readline()).decode().strip()
                if first:
                    self._joined(name, handle)
                first, pause = False, 0.5 if handle else min(2 * pause, 30)
                log.warning("%s ended with %d. Starting it again.", name, await process.wait())
            finally:
                await _stop(process)
            await asyncio.sleep(pause)

    def _joined(self, name: str, handle: str) -> None:
        if not handle:
            raise SetupError(f"{name} could not start, for the reason above. Mend it.")
        if handle in self.handles:
            raise SetupError(f"Two teams have the handle {handle}. Change the name in {name}.")
        self.handles.append(handle)
        if len(self.handles) >= self._awaited:
            self.ready.set()


async def _start(orders: _Orders) -> asyncio.subprocess.Process:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "moothall.server.processes.child"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if name != "MOOTHALL_TOKEN"},
        start_new_session=True,  # Ctrl-C is for the hub, which stops them in order
    )
    assert process.stdin
    process.stdin.write(f"{json.dumps(orders)}\n".encode())
    return process


async def _stop(process: asyncio.subprocess.Process) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        async with asyncio.timeout(5):
            await process.wait()
    except TimeoutError:
        with suppress(ProcessLookupError):
            process.kill()
