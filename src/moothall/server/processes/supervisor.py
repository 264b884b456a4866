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

_Orders = dict[str, str | bool | None]
"""What a child process reads from its stdin."""
_MIN_RESTART_SECONDS = 0.5
_MAX_RESTART_SECONDS = 30


class Supervisor:
    """Starts each child process with a token of its own, and starts it again when it ends."""

    def __init__(
        self,
        directory: Directory,
        url: str,
        certificate: Path | None,
        teams: Sequence[str],
        model: str | None,
        webhook: str | None,
        *,
        keeps_reserves: bool,
    ) -> None:
        """`model` is the judge's. With one, there is also a lead for goals that name no team."""
        self._oversight = directory.oversight
        self._webhook = webhook

        def orders(
            kind: str, owner: str, role: Role = "agent", **extra: str | bool | None
        ) -> _Orders:
            return {
                "kind": kind,
                "url": url,
                "certificate": str(certificate) if certificate else None,
                "token": directory.issue_unstored(owner, role),
                "model": model,
                "team": None,
                **extra,
            }

        self._orders = [orders("validator", "validator")]
        self._orders += [orders("team", "teams", team=team) for team in teams]
        if model:
            self._orders.append(orders("lead", "teams", keeps_reserves=keeps_reserves))
        self._regulator_orders = orders("regulator", "regulator", "auditor", webhook=webhook)
        self._expected = len(self._orders) + (1 if self._needs_regulator() else 0)
        self.handles: list[str] = []
        self.ready = asyncio.Event()
        """Set once every process has joined the hub."""

    async def run(self) -> None:
        """Run until cancelled. Raise SetupError if a process fails on its first start."""
        tasks = [asyncio.create_task(self._keep_running(orders)) for orders in self._orders]
        tasks.append(asyncio.create_task(self._keep_regulator_running()))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _needs_regulator(self) -> bool:
        return bool(self._webhook) or self._oversight.policy.regulator is not None

    async def _keep_regulator_running(self) -> NoReturn:
        """Start the regulator as soon as a policy or a webhook calls for one."""
        while not self._needs_regulator():
            await asyncio.sleep(0.5)
        await self._keep_running(self._regulator_orders)

    async def _keep_running(self, orders: _Orders) -> NoReturn:
        name = str(orders["team"] or f"The stock {orders['kind']}")
        pause = _MIN_RESTART_SECONDS
        is_first_start = True
        while True:
            process = await _start(orders)
            assert process.stdout
            try:
                handle = (await process.stdout.readline()).decode().strip()
                if is_first_start:
                    self._note_joined(name, handle)
                    is_first_start = False
                pause = _MIN_RESTART_SECONDS if handle else min(2 * pause, _MAX_RESTART_SECONDS)
                log.warning("%s ended with %d. Starting it again.", name, await process.wait())
            finally:
                await _stop(process)
            await asyncio.sleep(pause)

    def _note_joined(self, name: str, handle: str) -> None:
        if not handle:
            raise SetupError(f"{name} could not start, for the reason above. Mend it.")
        if handle in self.handles:
            raise SetupError(f"Two teams have the handle {handle}. Change the name in {name}.")
        self.handles.append(handle)
        if len(self.handles) >= self._expected:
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
