"""A hub over one store."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NoReturn, cast
from weakref import WeakValueDictionary

from moothall.config.environment import Settings
from moothall.errors import Refusal, StoreError
from moothall.hub import studies
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.directory.records import Records
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.presence import Presence
from moothall.hub.dispatch.replicas import Replicas
from moothall.hub.policy.quotas import Quotas
from moothall.hub.privacy.eraser import Eraser
from moothall.hub.privacy.redaction import Redaction
from moothall.hub.rooms.child_rooms import ChildRooms
from moothall.hub.rooms.live_room import LiveRoom, no_such_room, now_ms
from moothall.hub.rooms.team_state import TEAM_LOG_PREFIX, TeamState
from moothall.protocol.limits import HubLimits
from moothall.protocol.link.notices import Delta, Removed
from moothall.protocol.log.directory import Listing, Registered
from moothall.protocol.team.cards import HUB
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.terms import JudgeTerms, Terms
from moothall.rules import commands
from moothall.store.engine import Engine, open_engine
from moothall.store.tables.experience import ExperienceStore
from moothall.store.tables.logs import EventRow, LogStore
from moothall.store.tables.originals import HubOriginals

if TYPE_CHECKING:
    from moothall.hub.directory.discovery import Discovery
    from moothall.store.postgres.engine import PostgresEngine

log = logging.getLogger("moothall")

TICK_SECONDS = 0.1
"""Seconds between looks at the clock."""
_NEWS_AT_ONCE = 1000
_STARTING = frozenset({"opened", "resumed", "replied"})


class Hub:
    def __init__(
        self, engine: Engine, settings: Settings, limits: HubLimits, lease_seconds: float | None
    ) -> None:
        self._engine, self.logs, self.signer = engine, LogStore(engine, limits), engine.signer
        self.limits, self.quotas = limits, Quotas(limits)
        self.default_checks: Sequence[Terms] = (JudgeTerms(check="judge"),)
        """What an agent's answer must pass when it is asked alone, outside any team."""
        self.directory = Directory(self.logs)
        self.child_rooms = ChildRooms(self.room, lambda room: self.dispatcher.is_driving(room))
        self.dispatcher: Dispatcher = Dispatcher(
            lease_seconds, self.child_rooms.sync_soon, self.directory.oversight.quarantined
        )
        self.presence = Presence(engine, self.dispatcher)
        self.records, self.studies = Records(self.logs.indexes), studies.Studies(self.logs)
        self.redaction = Redaction(HubOriginals(engine, settings, self.logs.quota))
        self.links: dict[Principal, set[Callable[[Refusal | None], None]]] = {}
        """For each token in use, the ways to end its links."""
        self._reads_store, self._serving = True, False
        self._replicas: Replicas | None = None
        self._chores: list[asyncio.Task[NoReturn]] = []
        self.directory.on_leave = lambda agent: self.dispatcher.retire(
            agent.address, Removed(handle=agent.card.handle)
        )
        self._experiences, self._embeddings = ExperienceStore(engine), settings.embeddings
        # A room stays in memory only while something serves or follows it.
        self._rooms: WeakValueDictionary[str, LiveRoom] = WeakValueDictionary()
        self.team_state = lru_cache(256)(lambda name: TeamState(name, self.logs))
        self.eraser = Eraser(self, engine, settings)

    @cached_property
    def discovery(self) -> "Discovery":
        from moothall.hub.directory.discovery import Discovery

        return Discovery(
            *(self.directory, self._experiences, self.records),
            *(self.dispatcher.is_online, self.listing, self._embeddings),
        )

    @property
    def reaches_store(self) -> bool:
        return self._reads_store and (self._replicas is None or self._replicas.in_touch)

    def room(self, room_id: str) -> LiveRoom:
        """The room as far as this process has read it, which may be not at all."""
        if room_id in (HUB, studies.LOG) or room_id.startswith(TEAM_LOG_PREFIX):
            raise no_such_room(room_id)
        room = self._rooms.get(room_id)
        if room is None:
            room = self._rooms[room_id] = LiveRoom(room_id, self.logs, self.signer)
        return room

    async def look_up_lease(self, lease: Lease) -> None:
        """A lease that is news here may have been granted by another replica a moment ago."""
        if self._serving and not self.dispatcher.is_in_force(lease):
            with suppress(Refusal):  # there is no such room
                await (room := self.room(lease.room)).catch_up()
                self._adopt(room)

    def listing(self, agent: Registered, viewer: str) -> Listing:
        offer, orders = agent.offer, self.directory.oversight
        return Listing(
            **dict(agent.card),
            owner=agent.owner,
            online=self.dispatcher.is_online(agent.address),
            score=0,
            inputs=offer.public_inputs if offer else {},
            redact=offer.charter.redact if offer else (),
            record=self.records.record_for(agent.address, viewer),
            security_level=orders.security_level(agent),
            quarantined=agent.address in orders.quarantined,
        )

    def in_memory(self, room_id: str) -> LiveRoom | None:
        return self._rooms.get(room_id)

    def stream(self, delta: Delta) -> None:
        self._pass_on(delta)
        if self._replicas:
            self._replicas.stream(delta)

    async def start(self) -> None:
        cursor = await self.logs.newest_number()
        await self.end_overdue_waits()
        await self.eraser.start()
        chores = self._keep_time(), self._keep_up(cursor), self.eraser.run()
        self._chores += map(asyncio.create_task, chores)

    async def serve(self) -> None:
        """From now on, see to every running room but those of `run` without a hub."""
        self._serving = True
        await self.directory.catch_up()
        await self._take_up(
            await self.logs.indexes.running(but_for=LOCAL_ADMIN.name), logging.ERROR
        )
        if self._engine.is_shared:
            self._replicas = Replicas(
                cast("PostgresEngine", self._engine), self.dispatcher, self._pass_on
            )
            chores = self._replicas.keep_in_touch(), self._replicas.keep_streaming()
            self._chores += map(asyncio.create_task, chores)

    async def raise_when_broken(self) -> None:
        """Raise what has ended one. A hub that keeps no time must not pass for a healthy one."""
        done, _ = await asyncio.wait(self._chores, return_when=asyncio.FIRST_COMPLETED)
        await done.pop()

    async def end_overdue_waits(self) -> None:
        """A waiting room is not in memory, so its deadline is looked up in the store."""
        with suppress(StoreError):
            for room in map(self.room, await self.logs.indexes.overdue(now_ms())):
                with suppress(StoreError):
                    await room.catch_up()
                    await room.submit(commands.Tick())

    def end_links(self) -> None:
        for end in [end for endings in self.links.values() for end in endings]:
            end(None)

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        if "discovery" in vars(self):
            self.discovery.close()
        await self.dispatcher.close()
        await self.child_rooms.close()

    def _pass_on(self, delta: Delta) -> None:
        for listener in room.delta_listeners if (room := self._rooms.get(delta.room)) else ():
            listener(delta)

    async def _keep_time(self) -> NoReturn:
        """Every process does, and the conditional append lets each deadline take effect once."""
        pulse = 0
        while True:
            pulse += 1
            await asyncio.sleep(TICK_SECONDS)
            self.dispatcher.tick()
            if pulse % 10 == 0:
                self._end_lapsed_links()
                await self.end_overdue_waits()
            if pulse % 50 == 0 and self._serving:  # a room whose opening was cut short, say
                with suppress(StoreError):
                    await self._take_up(await self.logs.indexes.running(but_for=LOCAL_ADMIN.name))

    async def _keep_up(self, cursor: int) -> NoReturn:
        """Take in what other processes write."""
        behind = False
        while True:
            try:
                cursor = cursor if behind else max(cursor, await self._engine.wait_for_writes())
                behind = True
                rows = await self.logs.rows_since(cursor, _NEWS_AT_ONCE)
                self._reads_store = True
                await self._take_in(rows)
                cursor, behind = rows[-1][0] if rows else cursor, len(rows) == _NEWS_AT_ONCE
                await asyncio.sleep(0)
            except StoreError:  # the next write will report it to someone who can act
                self._reads_store = False
                await asyncio.sleep(TICK_SECONDS)

    async def _take_in(self, rows: Sequence[EventRow]) -> None:
        news: dict[str, list[EventRow]] = {}
        for row in rows:
            news.setdefault(row[1], []).append(row)
        if HUB in news:
            await self.directory.catch_up()
        for name, own in news.items():
            starts = self._serving and any(row[5] in _STARTING for row in own)
            if room := self.room(name) if starts else self._rooms.get(name):
                try:
                    await room.apply_rows(own)
                except StoreError as trouble:
                    room.report_failure(trouble)
                    continue
                if starts:
                    self._adopt(room)

    def _adopt(self, room: LiveRoom) -> None:
        if room.state.asker != LOCAL_ADMIN.name:
            self.dispatcher.drive(room)

    async def _take_up(self, names: Iterable[str], level: int = logging.DEBUG) -> None:
        for room in map(self.room, names):
            try:
                if not self.dispatcher.is_driving(room):
                    await room.catch_up()
                    self.dispatcher.drive(room)
            except StoreError as trouble:
                log.log(level, "%s", trouble)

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
    async with open_engine(settings) as engine:
        hub = Hub(engine, settings, limits or HubLimits(), lease_seconds)
        try:
            await hub.start()
            yield hub
        finally:
            await hub.close()
