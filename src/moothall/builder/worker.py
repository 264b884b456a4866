"""Do the work of all the builder's teams, each room's in the version that it began with."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NoReturn

from moothall.builder.files.reading import TEXT_PREFIX
from moothall.builder.files.sources import load_source
from moothall.builder.offer import BuilderOffer
from moothall.builder.requests import ReadTeamText
from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.errors import Refusal, StoreError, describe_error
from moothall.protocol import requests
from moothall.protocol.link.notices import Assignment
from moothall.protocol.team.cards import Card
from moothall.protocol.team.owners import UNLISTED_TEAMS
from moothall.protocol.work.content import Message
from moothall.runtime.worker import REGISTERED_AGENT, Worker
from moothall.teams.run.connect import connect
from moothall.teams.team import Team
from moothall.threads import run_in_thread

_CAPACITY = 16
_TEAMS_KEPT = 16
_CARD = Card(
    handle=UNLISTED_TEAMS,
    name="Templates and trials",
    description="Does the work of the templates, and of teams that are on trial in the builder",
)


async def serve_builder(
    offer: BuilderOffer, address: HubAddress, on_joined: Callable[[Sequence[str]], None]
) -> NoReturn:
    """Take the work of every team of the builder's, until cancelled."""
    registration = requests.Register(
        card=_CARD,
        capacity=_CAPACITY,
        allow=(),
        models=tuple(offer.models_by_name),
        serves_all=True,
    )
    async with _BuilderWorker(offer, address) as worker, connect(address, patient=True) as client:
        await client.register(registration, worker)
        on_joined([_CARD.handle])
        await client.serve_forever()


@dataclass
class _Version:
    """One version of a team, which is loaded when it first gets work."""

    worker: Worker | None = None
    users: int = 0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)


class _BuilderWorker:
    def __init__(self, offer: BuilderOffer, address: HubAddress) -> None:
        self._offer = offer
        self._address = address
        self._own_tools = offer.build_own_tools()
        self._versions: dict[str, _Version] = {}
        """By source, with the one that was used last at the end."""

    async def __aenter__(self) -> "_BuilderWorker":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close_idle(keep=0)

    async def run_assignment(
        self, client: Client, assignment: Assignment, history: Sequence[Message]
    ) -> None:
        brief = assignment.brief
        try:
            # A team that is a member of another has no source of its own there.
            source = brief.source or await _offered_source(client, brief.agent or "")
            async with self._use(client, source) as worker:
                await worker.run_assignment(client, assignment, history)
        except StoreError:
            raise
        except Exception as error:  # the team could not be loaded
            reason = describe_error(error)[:2000]
            with suppress(Refusal):
                drop = requests.Drop(lease=assignment.lease, cause="setup", reason=reason)
                await client.hub.request(drop)

    def forget_rooms(self, digests: Collection[str]) -> None:
        for version in self._versions.values():
            if version.worker:
                version.worker.forget_rooms(digests)

    @asynccontextmanager
    async def _use(self, client: Client, source: str) -> AsyncIterator[Worker]:
        version = self._versions.pop(source, _Version())
        self._versions[source] = version
        version.users += 1
        try:
            async with version.loading:
                version.worker = version.worker or await self._load(client, source, version)
            yield version.worker
        finally:
            version.users -= 1
            await self._close_idle(keep=_TEAMS_KEPT)

    async def _load(self, client: Client, source: str, version: _Version) -> Worker:
        text = None
        if source.startswith(TEXT_PREFIX):
            text = (await client.hub.request(ReadTeamText(source=source))).text
        team = await run_in_thread(load_source, source, text, self._offer, self._own_tools)
        resources = await version.resources.enter_async_context(team.build_resources(self._address))
        resources.choices = self._offer.models_by_name
        executors = {REGISTERED_AGENT: Team.from_loaded(team), **team.compile(None).executors}
        worker = Worker(executors, resources, _CAPACITY)
        await worker.prepare()
        return worker

    async def _close_idle(self, keep: int) -> None:
        idle = [source for source, version in self._versions.items() if not version.users]
        excess = max(len(self._versions) - keep, 0)
        for version in [self._versions.pop(source) for source in idle[:excess]]:
            await version.resources.aclose()


async def _offered_source(client: Client, handle: str) -> str:
    return (await client.hub.request(ReadTeamText(source=handle))).source
