"""A hub over one store."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from moothall.errors import Refusal, StoreError
from moothall.hub.access import LOCAL, Principal
from moothall.hub.directory import Directory
from moothall.hub.dispatch import Dispatcher
from moothall.hub.erasure import expire
from moothall.hub.family import Family
from moothall.hub.quotas import Quotas
from moothall.hub.records import Records
from moothall.hub.room import LiveRoom, no_such_room, now
from moothall.hub.team_state import PREFIX, TeamState, log_name
from moothall.protocol.cards import HUB
from moothall.protocol.directory import Listing, Registered
from moothall.protocol.limits import HubLimits
from moothall.protocol.terms import JudgeTerms, Terms
from moothall.rules import commands
from moothall.settings import Settings
from moothall.store.database import Database
from moothall.store.experience import Experiences
from moothall.store.keys import load_signer
from moothall.store.logs import Logs

if TYPE_CHECKING:
    from moothall.hub.discovery import Discovery

log = logging.getLogger("moothall")

PULSE = 0.1
"""Seconds between looks at the clock, and at what other processes have written."""


class Hub:
    def __init__(
        self, database: Database, settings: Settings, limits: HubLimits, lease_seconds: float | None
    ) -> None:
        self.logs, self.signer = Logs(database), load_signer(settings.home)
        self.limits, self.quotas = limits, Quotas(limits)
        self.checks: Sequence[Terms] = (JudgeTerms(check="judge"),)
        """What an agent's answer must pass when it is asked alone, outside any team."""
        self.directory = Directory(self.logs)
        self.family = Family(self.room, lambda room: self.dispatcher.drives(room))
        self.dispatcher: Dispatcher = Dispatcher(
            lease_seconds, self.family.notice, self.directory.orders.quarantined
        )
        self.records = Records(self.logs.indexes)
        self.links: dict[Principal, set[Callable[[Refusal | None], None]]] = {}
        """For each token in use, the ways to end its links."""
        self._serving = False
        self._experiences, self._embeddings = Experiences(database), settings.embeddings
        # A room stays in memory only while something serves or follows it.
        self._rooms: WeakValueDictionary[str, LiveRoom] = WeakValueDictionary()
        self._team_state = lru_cache(256)(lambda name: TeamState(name, self.logs))

    @cached_property
    def discovery(self) -> "Discovery":
        from moothall.hub.discovery import Discovery

        return Discovery(
            *(self.directory, self._experiences, self.records),
            *(self.dispatcher.online, self.listing, self._embeddings),
        )

    def room(self, room_id: str) -> LiveRoom:
        """The room as far as this process has read it, which may be not at all."""
        if room_id == HUB or room_id.startswith(PREFIX):
            raise no_such_room(room_id)
        room = self._rooms.get(room_id)
        if room is None:
            room = self._rooms[room_id] = LiveRoom(room_id, self.logs, self.signer)
        return room

    def listing(self, agent: Registered) -> Listing:
        offer, orders = agent.offer, self.directory.orders
        return Listing(
            **dict(agent.card),
            owner=agent.owner,
            online=self.dispatcher.online(agent.address),
            score=0,
            inputs=offer.inputs if offer else {},
            redact=offer.charter.redact if offer else (),
            record=self.records.of(agent.address),
            security_level=orders.level(agent),
            quarantined=agent.address in orders.quarantined,
        )

    def team_state(self, room: LiveRoom) -> TeamState:
        return self._team_state(log_name(room.state))

    async def recover(self) -> None:
        """Take up every room that was running. Those of `run` without a hub are its own affair."""
        await self.directory.catch_up()
        complain, self._serving = not self._serving, True
        for room in map(self.room, await self.logs.indexes.running(but_for=LOCAL.name)):
            try:
                await room.catch_up()
                self.dispatcher.drive(room)
            except StoreError as trouble:
                log.log(logging.ERROR if complain else logging.DEBUG, "%s", trouble)

    async def keep_time(self) -> None:
        for pulse in itertools.count():
            await asyncio.sleep(PULSE)
            with suppress(StoreError):  # the next write will report it to someone who can act
                if await self.logs.changed():
                    await self._catch_up()
            self.dispatcher.tick()
            if pulse % 10 == 0:
                self._end_lapsed_links()
                await self.end_overdue_waits()
            if pulse % 600 == 599:
                await expire(self)

    async def end_overdue_waits(self) -> None:
        """A waiting room is not in memory, so its deadline is looked up in the store."""
        with suppress(StoreError):
            for room in map(self.room, await self.logs.indexes.overdue(now())):
                with suppress(StoreError):
                    await room.catch_up()
                    await room.submit(commands.Tick())

    def end_links(self) -> None:
        for end in [end for endings in self.links.values() for end in endings]:
            end(None)

    async def close(self) -> None:
        if "discovery" in vars(self):
            self.discovery.close()
        await self.dispatcher.close()
        await self.family.close()

    async def _catch_up(self) -> None:
        for room in list(self._rooms.values()):
            try:
                await room.catch_up()
            except StoreError as trouble:
                room.stall(trouble)
        if self._serving:  # a command on this machine may have resumed a room
            await self.recover()

    def _end_lapsed_links(self) -> None:
        for principal, endings in list(self.links.items()):
            try:
                self.directory.require_valid(principal)
            except Refusal as refusal:
                for end in list(endings):
                    end(refusal)


@asynccontextmanager
async def open_hub(
    settings: Settings, limits: HubLimits | None = None, lease_seconds: float | None = None
) -> AsyncIterator[Hub]:
    with closing(Database(settings.store)) as database:
        hub = Hub(database, settings, limits or HubLimits(), lease_seconds)
        await hub.end_overdue_waits()
        await expire(hub)
        clock = asyncio.create_task(hub.keep_time())
        try:
            yield hub
        finally:
            clock.cancel()
            await hub.close()
