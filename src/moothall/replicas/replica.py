"""Make a hub one of several replicas, and keep it in step with the others."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, cast

from moothall.errors import StoreError
from moothall.hub.cluster import ClientLink, Cluster
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.hub import Hub
from moothall.protocol.link.notices import Notice
from moothall.protocol.requests import Request
from moothall.replicas.backend import Backend
from moothall.replicas.borrower import Borrower
from moothall.replicas.gateway import Gateway
from moothall.replicas.membership import Membership, RunningRooms
from moothall.replicas.ownership import Ownership
from moothall.replicas.peers import Peers
from moothall.store.encryption import WrongKey
from moothall.store.postgres.setup import REPLICA_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from moothall.store.postgres.engine import PostgresEngine

log = logging.getLogger("moothall")

_EXCHANGE_SECONDS = 1
_JOINING_EXCHANGE_SECONDS = 0.2
_LEAVING_SECONDS = 2


@asynccontextmanager
async def join_replicas(hub: Hub, url: str) -> AsyncIterator[None]:
    """Have the hub take part for the length of the block. The others will dial it at `url`."""
    replica = hub.cluster = Replica(hub, url)
    await replica.start()
    try:
        yield
    finally:
        await replica.leave()


class Replica(Cluster):
    """The `Cluster` of a hub on PostgreSQL."""

    def __init__(self, hub: Hub, url: str) -> None:
        super().__init__(hub.dispatcher)
        self._hub = hub
        self._engine = cast("PostgresEngine", hub.engine)
        self.membership = Membership(hub.engine, url)
        self._ownership = Ownership(self.membership, hub.rooms, hub.logs.indexes)
        self._gateway = Gateway(self._ownership)
        new_backend = partial(Backend, hub, self._ownership, Borrower(hub.dispatcher))
        self._peers = Peers(hub, self.membership, self._gateway, new_backend)
        hub.dispatcher.on_stop = self._announce_stop
        self._joined = asyncio.Event()
        self._members_changed = asyncio.Event()
        self._last_member = time.monotonic()
        self._tasks: list[asyncio.Task[NoReturn]] = []

    @property
    def is_healthy(self) -> bool:
        return self.membership.is_member and self.membership.is_current

    @property
    def running_elsewhere(self) -> RunningRooms:
        return sum((report.running for report in self.membership.others), Counter())

    async def start(self) -> None:
        await self.membership.clear_up()
        await self._exchange()
        self._tasks = self._hub.run_in_background(self._run_exchanges(), self._run_handovers())

    async def leave(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.membership.remove(self.membership.own_id)
        self._peers.close()

    async def wait_until_joined(self) -> None:
        await self._joined.wait()

    def require_not_cut_off(self) -> None:
        if self._is_cut_off:
            raise StoreError(
                "This replica is cut off from the others. Use another, and see its log."
            )

    async def owns(self, room: str, is_top: bool = False) -> bool:
        if is_top:
            self._ownership.note_top(room, room)
        return self._ownership.owns(await self._ownership.top_of(room))

    def connect(self, client: ClientLink) -> None:
        self._gateway.connect(client)

    def disconnect(self, worker: WorkerLink) -> None:
        super().disconnect(worker)
        self._gateway.disconnect(worker)

    def forward(self, client: ClientLink, request: Request[Any]) -> Awaitable[Any] | None:
        return self._gateway.forward(client, request)

    def serve(self, worker: WorkerLink, address: str, capacity: int, version: str = "") -> None:
        self._gateway.serve(worker, address, capacity, version)

    def retire(self, address: str, notice: Notice) -> None:
        self._gateway.retire(address, notice)

    async def accept(
        self,
        replica: str,
        send: Callable[[bytes], Awaitable[None]],
        receive: Callable[[], Awaitable[bytes]],
    ) -> None:
        await self._peers.accept(replica, send, receive)

    @property
    def _is_cut_off(self) -> bool:
        membership = self.membership
        if not membership.is_current:
            # If the store is down for all, they keep their channels. If only for us, they hang up.
            return any(member not in self._gateway.uplinks for member in membership.members)
        is_late = time.monotonic() > self._last_member + REPLICA_TIMEOUT_SECONDS
        return is_late and not membership.is_member

    def _announce_stop(self, room: str) -> None:
        for backend in self._peers.backends:
            backend.announce_stop(room)

    async def _run_exchanges(self) -> NoReturn:
        was_cut_off = False
        while True:
            one_is_joining = len(self.membership.live) > len(self.membership.members)
            pause = _JOINING_EXCHANGE_SECONDS if one_is_joining else _EXCHANGE_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._peers.changed.wait()
            self._peers.changed.clear()
            try:
                async with asyncio.timeout(REPLICA_TIMEOUT_SECONDS):
                    await self._exchange()
            except WrongKey:
                raise
            except (StoreError, TimeoutError):
                self._hub.dispatcher.timeouts.restart_all()
            if is_cut_off := self._is_cut_off:
                self._hub.end_links()  # so that its clients go to a replica that can serve them
            if is_cut_off != was_cut_off:
                log.warning(self._why_cut_off() if is_cut_off else "This replica serves again.")
            was_cut_off = is_cut_off

    def _why_cut_off(self) -> str:
        if not self.membership.is_current:
            return "This replica stands by, because it cannot write to the store."
        return (
            "This replica stands by until it and the others reach each other. If this lasts, check "
            f"that they can dial it at {self.membership.own_url}, or pass --replica-url."
        )

    async def _exchange(self) -> None:
        membership = self.membership
        before = membership.members
        await self._engine.require_same_key()
        await membership.exchange(self._peers.reached(), self._hub.dispatcher.running_rooms)
        if membership.own_id in (*before, *membership.members):
            self._last_member = time.monotonic()
        if set(membership.members) != set(before):
            self._on_new_members(gone=set(before) - {*membership.members, membership.own_id})
        if membership.is_member:
            self._joined.set()
            self._hub.logs.quota.use_own_totals(membership.members.index(membership.own_id))
        self._peers.dial_live_replicas()

    def _on_new_members(self, gone: set[str]) -> None:
        for replica in gone:
            self._peers.hang_up(replica)
        for backend in self._peers.backends:
            backend.hand_over()
        self._hub.presence.allow_for_moves()
        self._hub.dispatcher.timeouts.restart_all()  # heartbeats may have gone astray
        self._members_changed.set()

    async def _run_handovers(self) -> NoReturn:
        """Give up and take on rooms. That may take a while, and must not hold up the reports."""
        while True:
            await self._members_changed.wait()
            self._members_changed.clear()
            with suppress(StoreError):  # the follower tries again
                await self._hub.follower.drive_own_rooms()
