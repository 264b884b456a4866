"""Assemble a hub from its parts, over one store, and run its background tasks."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from moothall.config.environment import Settings
from moothall.errors import Refusal, StoreError
from moothall.hub.clock import TICK_SECONDS, now_ms
from moothall.hub.cluster import Cluster
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import Principal
from moothall.hub.directory.records import Records
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.follower import StoreFollower
from moothall.hub.dispatch.presence import Presence
from moothall.hub.dispatch.team_versions import TeamVersions
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.policy.quotas import Quotas
from moothall.hub.privacy.eraser import Eraser
from moothall.hub.privacy.redaction import Redaction
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.child_rooms import ChildRooms
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.limits import HubLimits
from moothall.protocol.link.notices import Removed
from moothall.protocol.log.directory import Listing, Registered
from moothall.protocol.log.events import LogHead
from moothall.protocol.log.receipts import Receipt
from moothall.protocol.work.terms import JudgeTerms, Terms
from moothall.rules import commands
from moothall.rules.gate.receipt import build_receipt
from moothall.rules.state.room import Room
from moothall.store.connect import open_engine
from moothall.store.engine import Engine
from moothall.store.tables.experience import ExperienceStore
from moothall.store.tables.logs import LogStore
from moothall.store.tables.originals import HubOriginals

if TYPE_CHECKING:
    from moothall.hub.directory.discovery import Discovery

_TICKS_PER_EXPIRY_CHECK = 10


class Hub:
    """The parts that handlers work with. Clients reach a hub through a `Session`."""

    def __init__(
        self, engine: Engine, settings: Settings, limits: HubLimits, lease_seconds: float | None
    ) -> None:
        self.limits = limits
        self.signer = engine.signer
        self.default_checks: Sequence[Terms] = (JudgeTerms(check="judge"),)
        """What an agent's answer must pass when it is asked alone, outside any team."""
        self.find_unlisted_team: Callable[[str, Principal], Awaitable[Registered]] | None = None
        """With a builder: returns a team that has no card, by a name with a colon in it."""
        self.resume_local_room: Callable[[LiveRoom], None] = lambda room: None
        """Called when a client lets a room go on that was opened without a hub."""
        self.links: dict[Principal, set[Callable[[Refusal | None], None]]] = {}
        """For each token in use, the functions that end its links."""

        self.logs = LogStore(engine, limits)
        self.quotas = Quotas(limits)
        self.directory = Directory(self.logs)
        self.records = Records(self.logs.indexes)
        self.rooms = RoomCache(self.logs, self._sign_receipt)
        self.child_rooms = ChildRooms(self.rooms, lambda room: self.dispatcher.is_driving(room))
        self.dispatcher: Dispatcher = Dispatcher(
            lease_seconds, self.child_rooms.sync_soon, self.directory.oversight.quarantined
        )
        self.cluster = Cluster(self.dispatcher)
        self.follower = StoreFollower(
            engine, self.logs, self.rooms, self.directory, self.dispatcher, lambda: self.cluster
        )
        self.team_versions = TeamVersions(self.directory, self.dispatcher.workers, limits)
        self.presence = Presence(engine, self.dispatcher)
        self.redaction = Redaction(HubOriginals(engine, settings, self.logs.quota))
        self.eraser = Eraser(
            engine, settings, self.logs, self.rooms, self.child_rooms, self.directory
        )
        self.directory.on_leave = self._retire_agent

        self.engine = engine
        self._settings = settings
        self._serving_all: dict[str, tuple[WorkerLink, int]] = {}
        self.directory.card_watchers.append(self._serve_new_agent)
        self._background: list[asyncio.Task[NoReturn]] = []

    @cached_property
    def discovery(self) -> "Discovery":
        """The search for agents. Its first use starts loading the embedding model."""
        from moothall.hub.directory.discovery import Discovery
        from moothall.hub.directory.indexers import Indexers

        indexers = Indexers(self.directory, ExperienceStore(self.engine), self._settings)
        is_online = self.dispatcher.workers.is_online
        return Discovery(self.directory, indexers, self.records, is_online, self.listing)

    @property
    def reaches_store(self) -> bool:
        return self.follower.can_read and self.cluster.is_healthy

    def listing(self, agent: Registered, viewer: str) -> Listing:
        """Return the agent's card, with its status and its record as the viewer sees it."""
        offer = agent.offer
        oversight = self.directory.oversight
        is_online = self.dispatcher.workers.is_online(agent.address)
        return Listing(
            **dict(agent.card),
            owner=agent.owner,
            online=is_online,
            score=0,
            inputs=offer.public_inputs if offer else {},
            redact=offer.charter.redact if offer else (),
            record=self.records.record_for(agent.address, viewer),
            security_level=oversight.security_level(agent),
            quarantined=agent.address in oversight.quarantined,
            locked_out=not is_online and self.directory.is_locked_out(agent.owner),
        )

    def serve_all_agents(self, link: WorkerLink, owner: str, capacity: int) -> None:
        """Give the link the work of every agent that the owner has, now or later."""
        if capacity:
            self._serving_all[owner] = (link, capacity)
        else:
            self._serving_all.pop(owner, None)
        for agent in self.directory.agents.values():
            if agent.owner == owner:
                self.cluster.serve(link, agent.address, capacity)

    async def start(self) -> None:
        """Start enforcing deadlines, following the store and finishing erasures."""
        await self._end_overdue_waits()
        await self.eraser.start()
        self.run_in_background(self._run_clock(), self.follower.run(), self.eraser.run())

    async def serve(self) -> None:
        """Start driving its running rooms, except those that were opened without a hub."""
        self.follower.is_serving = True
        await self.directory.catch_up()
        await self.follower.drive_own_rooms(logging.ERROR)

    def run_in_background(
        self, *loops: Coroutine[Any, Any, NoReturn]
    ) -> list[asyncio.Task[NoReturn]]:
        tasks = list(map(asyncio.create_task, loops))
        self._background += tasks
        return tasks

    async def raise_when_broken(self) -> None:
        """Wait for a background task to fail, and raise its error, so that it is not missed."""
        done, _ = await asyncio.wait(self._background, return_when=asyncio.FIRST_COMPLETED)
        await done.pop()

    def end_links(self) -> None:
        for end in [end for links in self.links.values() for end in links]:
            end(None)

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        if "discovery" in vars(self):
            self.discovery.close()
        await self.dispatcher.close()
        await self.child_rooms.close()

    def _sign_receipt(self, room: Room, head: LogHead) -> Receipt | None:
        receipt = build_receipt(room, head, self.directory.certificates.for_receipt(room))
        return receipt.sign(self.signer) if receipt else None

    def _serve_new_agent(self, handle: str) -> None:
        agent = self.directory.agents.get(handle)
        if agent and agent.owner in self._serving_all:
            link, capacity = self._serving_all[agent.owner]
            self.cluster.serve(link, agent.address, capacity)

    def _retire_agent(self, agent: Registered) -> None:
        self.cluster.retire(agent.address, Removed(handle=agent.card.handle))

    async def _run_clock(self) -> NoReturn:
        """Enforce deadlines. Where several processes do, the conditional append lets one win."""
        ticks = itertools.count(1)
        while True:
            tick = next(ticks)
            await asyncio.sleep(TICK_SECONDS)
            self.dispatcher.tick()
            if tick % _TICKS_PER_EXPIRY_CHECK == 0:
                self._end_links_of_invalid_tokens()
                await self._end_overdue_waits()
                await self.team_versions.replace_unserved_cards()

    async def _end_overdue_waits(self) -> None:
        """End the waiting rooms whose deadline has passed. Only the store knows of those."""
        with suppress(StoreError):
            for room_id in await self.logs.indexes.overdue(now_ms()):
                with suppress(StoreError):
                    if await self.cluster.owns(room_id):
                        room = await self.rooms.load(room_id)
                        await room.submit(commands.Tick())

    def _end_links_of_invalid_tokens(self) -> None:
        for principal, links in list(self.links.items()):
            try:
                self.directory.require_valid(principal)
            except Refusal as refusal:
                for end in list(links):
                    end(refusal)


@asynccontextmanager
async def open_hub(
    settings: Settings, limits: HubLimits | None = None, lease_seconds: float | None = None
) -> AsyncIterator[Hub]:
    """Open the store, and run a hub on it for the length of the block."""
    async with open_engine(settings) as engine:
        hub = Hub(engine, settings, limits or HubLimits(), lease_seconds)
        try:
            await hub.start()
            yield hub
        finally:
            await hub.close()
