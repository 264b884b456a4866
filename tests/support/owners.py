"""Several owners on hubs that run in the test's own process."""

import asyncio
import secrets
from contextlib import AsyncExitStack, asynccontextmanager

from moothall import Completion
from moothall.builder import handlers  # noqa: F401
from moothall.builder.builder import enable_builder
from moothall.builder.offer import BuilderOffer
from moothall.config.environment import Settings
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.limits import HubLimits
from moothall.protocol.link.notices import Assignment
from moothall.protocol.log.facts import Asked
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.rules.flow.presets import FlowOptions, qav
from support.replicas import served_hub, until_all_agree


@asynccontextmanager
async def serving(count=1, **limits):
    """Yield `count` hubs on the test's store."""
    async with AsyncExitStack() as stack:
        lease_seconds = 600 if Settings().postgres_url else None  # a replica always has a limit
        hubs = [
            await stack.enter_async_context(
                served_hub(Settings(), HubLimits(**limits), lease_seconds)
            )
            for _ in range(count)
        ]
        if count > 1 and hubs[0].engine.is_shared:
            await until_all_agree(*hubs)
        yield hubs


@asynccontextmanager
async def building():
    """Yield the local admin, on a hub with the team builder."""
    async with open_hub(Settings()) as hub:
        await enable_builder(hub, BuilderOffer(models=["local"]))
        yield Owner(hub, "local", "admin")


class Owner:
    """A client that makes requests on a hub's session directly, under one owner's name."""

    def __init__(self, hub, name, role="agent"):
        self.session = Session(hub, Principal(name, role))
        self.request = self.session.request

    async def join(self, handle, capacity=1, **card):
        card = {"handle": handle, "name": handle, **card}
        await self.request(requests.Register(card=card, capacity=capacity))

    async def open(self, agent, goal="Go", validator=None, redact=(), **fields):
        members, checks = {"a": Member(name="a", agent=agent)}, ()
        if validator:
            members["v"] = Member(name="v", agent=validator, speaks=False)
            checks = (GateCheck(name="v", validator="v", kind="judged"),)
        flow = qav(FlowOptions(["a"]))
        charter = Charter(team="t", members=members, flow=flow, checks=checks, redact=redact)
        key, asked = secrets.token_hex(8), Asked(goal=goal)
        return (
            await self.request(requests.Open(key=key, charter=charter, asked=asked, **fields))
        ).room

    async def take(self):
        async with asyncio.timeout(30):
            while not isinstance(notice := await self.session.receive(), Assignment):
                pass
        return notice

    async def complete(self, work, move=None):
        await self.request(requests.Complete(lease=work.lease, move=move or Completion("done")))

    async def result(self, room):
        return await self.request(requests.ReadResult(room=room))
