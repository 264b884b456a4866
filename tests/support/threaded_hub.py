"""A served hub in a thread of the test's process, for tests in which no process is the point.

It has the real routes, sockets and store. It costs a fraction of `moothall serve`, whose stock
validator has to start an interpreter, and a test can look into it and move its clock.
"""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager

from moothall import Team
from moothall.checks.stock_validator import StockValidator
from moothall.client.address import HubAddress
from moothall.config.environment import Settings
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.limits import HubLimits
from moothall.teams.join import serve_agents
from support.hub import RunningHub
from support.replicas import served_hub


@contextmanager
def threaded_hubs(spawn, home):
    """Yield a function that starts a hub. Each is stopped at the end of the block."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(ThreadedHub(spawn, home, **options)))


class ThreadedHub(RunningHub):
    """Its options are those of `serve`. Any other keyword is one of the hub's limits."""

    def __init__(
        self,
        spawn,
        home,
        *,
        teams=(),
        checks=None,
        policy=None,
        names=(),
        lease_seconds=60,
        **limits,
    ):
        self.home = home
        self._spawn = spawn
        self._tokens = {}
        self._teams = teams
        self._checks = checks
        self._policy = policy
        self._started = Future()
        opening = served_hub(Settings(home=home), HubLimits(**limits), lease_seconds, names)
        self._thread = threading.Thread(target=self._run, args=(opening,), daemon=True)
        self._thread.start()
        self._started.result(120)

    def inspect(self, look):
        """Return what the function makes of the `Hub`, in the hub's own thread."""

        async def call():
            return look(self._hub)

        return self._call(call())

    def close(self):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(60)

    def _in_directory(self, action):
        return self._call(action(self._hub.directory))

    def _call(self, step):
        return asyncio.run_coroutine_threadsafe(step, self._loop).result(60)

    def _run(self, opening):
        try:
            asyncio.run(self._serve(opening))
        except BaseException as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _serve(self, opening):
        self._loop = asyncio.get_running_loop()
        self._stop = asyncio.Event()
        async with opening as self._hub:
            await self._set_up(self._hub)
            self.port = self._hub.port
            self.url = f"http://127.0.0.1:{self.port}"
            agents = [await self._join(StockValidator(), "validator")]
            agents += [await self._join(Team.load(team), "teams") for team in self._teams]
            self._started.set_result(None)

            await self._stop.wait()
            for task in agents:
                task.cancel()
            await asyncio.wait(agents)

    async def _set_up(self, hub):
        if self._checks is not None:
            hub.default_checks = [check.terms() for check in self._checks]
        await hub.directory.issue_first_admin()
        if self._policy is not None:
            with Session(hub, LOCAL_ADMIN) as session:
                await session.request(requests.Enact(policy=self._policy))

    async def _join(self, agent, owner):
        """Serve one of the hub's own agents, and return its task once it has joined."""
        address = HubAddress(self.url, self._hub.directory.issue_unstored(owner))
        joined = self._loop.create_future()
        task = asyncio.create_task(serve_agents([agent], address, joined.set_result, 16))
        done, _ = await asyncio.wait([task, joined], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
        return task
