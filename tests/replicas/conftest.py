from contextlib import AsyncExitStack

import pytest
from support.replicas import served_hub, until_all_agree
from support.threaded_hub import threaded_hubs

from moothall.config.environment import Settings
from moothall.protocol.limits import HubLimits


class Replicas(list):
    """The replicas that are running, oldest first."""

    def __init__(self, url):
        self._url = url
        self._stacks = {}

    async def start(self, count=1, joins=True, url=None, **limits):
        for _ in range(count):
            stack = AsyncExitStack()
            serving = served_hub(Settings(db=self._url), HubLimits(**limits), 60, None, url, joins)
            self.append(await stack.enter_async_context(serving))
            self._stacks[self[-1]] = stack
        if joins:
            await until_all_agree(*self)
        return self[-count:]

    async def stop(self, replica):
        self.remove(replica)
        await self._stacks.pop(replica).aclose()

    def drivers_of(self, room):
        return [replica for replica in self if replica.dispatcher.is_driving(room)]


@pytest.fixture
async def hubs(postgres):
    """Replicas in the test's own event loop, on real sockets."""
    replicas = Replicas(postgres)
    yield replicas
    while replicas:
        await replicas.stop(replicas[-1])


@pytest.fixture
def start_hub(spawn, home):
    with threaded_hubs(spawn, home) as start:
        yield start
