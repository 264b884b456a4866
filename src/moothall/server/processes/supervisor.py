"""Keep the stock validator, the lead, the builder, each `--team` and the regulator running."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from moothall.errors import SetupError
from moothall.hub.directory.directory import Directory
from moothall.protocol.team.cards import Role
from moothall.server.options import ServeOptions

log = logging.getLogger("moothall")

_Orders = dict[str, str | bool | None]
"""What a child process is told of one of its agents."""
_MIN_RESTART_SECONDS = 0.5
_MAX_RESTART_SECONDS = 30


class Supervisor:
    """Starts each child process with a token of its own, and starts it again when it ends."""

    def __init__(self, directory: Directory, url: str, options: ServeOptions) -> None:
        self._oversight = directory.oversight
        self._webhook = options.webhook

        def orders(kind: str, owner: str, role: Role = "agent", team: str | None = None) -> _Orders:
            return {
                "kind": kind,
                "url": url,
                "certificate": str(options.certificate) if options.certificate else None,
                "token": directory.issue_unstored(owner, role),
                "model": options.model,
                "team": team,
                "webhook": options.webhook if kind == "regulator" else None,
                "is_personal": options.is_personal,
                "has_builder": options.has_builder,
                "offer": str(options.builder.absolute()) if options.builder else None,
            }

        # These two share a process, and so the memory of a local model.
        stock_teams = [orders("lead", "teams")] if options.model else []
        stock_teams += [orders("builder", "builder")] if options.has_builder else []
        self._processes = [[orders("validator", "validator")]]
        self._processes += [[orders("team", "teams", team=team)] for team in options.teams]
        self._processes += [stock_teams] if stock_teams else []
        self._regulator_orders = orders("regulator", "regulator", "auditor")
        self._expected = sum(map(len, self._processes)) + (1 if self._needs_regulator() else 0)
        self.handles: list[str] = []
        self.ready = asyncio.Event()
        """Set once every process has joined the hub."""

    async def run(self) -> None:
        """Run until cancelled. Raise SetupError if a process fails on its first start."""
        tasks = [asyncio.create_task(self._keep_running(agents)) for agents in self._processes]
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
        await self._keep_running([self._regulator_orders])

    async def _keep_running(self, agents: Sequence[_Orders]) -> NoReturn:
        kinds = " or ".join(str(orders["kind"]) for orders in agents)
        name = str(agents[0]["team"] or f"The stock {kinds}")
        pause = _MIN_RESTART_SECONDS
        is_first_start = True
        while True:
            process = await _start(agents)
            assert process.stdout
            try:
                for _ in agents:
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


async def _start(agents: Sequence[_Orders]) -> asyncio.subprocess.Process:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "moothall.server.processes.child"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if name != "MOOTHALL_TOKEN"},
        start_new_session=True,  # Ctrl-C is for the hub, which stops them in order
    )
    assert process.stdin
    process.stdin.write(f"{json.dumps({'agents': agents})}\n".encode())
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
