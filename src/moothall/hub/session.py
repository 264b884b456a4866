"""The hub's end of one link. In process, it is also the client's end."""

import asyncio
import secrets
from collections import deque
from typing import Self, cast

from moothall.errors import MoothallError, Refusal, StoreDamaged, StoreError
from moothall.hub import handlers
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.dispatcher import WorkerLink
from moothall.hub.hub import Hub
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.link.notices import (
    Delta,
    FromHub,
    Interrupted,
    Logged,
    Notice,
    Watched,
    Welcome,
)
from moothall.protocol.requests import R, Request
from moothall.protocol.values import sha256
from moothall.rules.views.readers import Reader

BACKLOG = 64
"""How many events and deltas may wait for a link to read them."""


class Session:
    def __init__(self, hub: Hub, principal: Principal, instance: str | None = None) -> None:
        """`instance` names the client's process, so that it keeps its leases when it reconnects."""
        self._hub, self._principal = hub, principal
        self._outbox: deque[FromHub] = deque()
        self._filled = asyncio.Event()
        self._backlog = asyncio.Semaphore(BACKLOG)
        self._watches: dict[str, asyncio.Task[None]] = {}
        # The log shows holders, so it must not show what would let another process pass for one.
        process = sha256((instance or secrets.token_hex(16)).encode())[:12]
        seat = WorkerLink(f"{principal.name}/{process}", self.send, self.end)
        self._caller = handlers.Caller(hub, principal, seat, self._begin_watch)
        self._ended: MoothallError | None = None

    def __enter__(self) -> Self:
        hub, principal = self._hub, self._principal
        hub.links.setdefault(principal, set()).add(self.end)
        hub.eraser.listeners.add(self.send)
        self.send(
            Welcome(
                name=principal.name,
                role=principal.role,
                public_key=hub.signer.public_key,
                lease_seconds=hub.dispatcher.lease_seconds,
                limits=hub.limits,
            )
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._hub.eraser.listeners.discard(self.send)
        endings = self._hub.links[self._principal]
        endings.remove(self.end)
        if not endings:
            del self._hub.links[self._principal]

    async def request(self, request: Request[R]) -> R:
        self._hub.directory.require_valid(self._principal)
        return await handlers.handle(self._caller, request)

    async def receive(self) -> Notice:
        await self._until_filled()
        return cast(Notice, self._take())  # only a link over a socket sends replies this way

    async def receive_all(self) -> list[FromHub]:
        await self._until_filled()
        return [self._take() for _ in range(len(self._outbox))]

    def end(self, why: MoothallError | None = None) -> None:
        """Nothing more is sent, and `receive` raises."""
        self._ended = self._ended or why or Refusal("stale", "The link has closed.")
        self._filled.set()
        self._hub.dispatcher.disconnect(self._caller.worker)
        for watch in self._watches.values():
            watch.cancel()

    def send(self, message: FromHub) -> None:
        if not self._ended:
            self._outbox.append(message)
            self._filled.set()

    async def _until_filled(self) -> None:
        while not (self._outbox or self._ended):
            self._filled.clear()
            await self._filled.wait()
        if self._ended:
            raise self._ended

    def _take(self) -> FromHub:
        if type(message := self._outbox.popleft()) is Logged:
            self._backlog.release()
        return message

    def _begin_watch(self, room: LiveRoom, reader: Reader, after: int) -> None:
        if earlier := self._watches.get(room.id):
            earlier.cancel()
        self._watches[room.id] = asyncio.create_task(self._watch(room, reader, after))

    async def _watch(self, room: LiveRoom, reader: Reader, after: int) -> None:
        def pass_on(delta: Delta) -> None:
            if reader.can_stream(delta.actor) and len(self._outbox) < BACKLOG:
                self.send(delta)

        room.delta_listeners.add(pass_on)
        try:
            async for event in room.follow(reader, after):
                await self._backlog.acquire()
                self.send(Logged(event=event))
            self.send(Watched(room=room.id, seq=room.head.seq))
        except StoreError as trouble:
            damaged = isinstance(trouble, StoreDamaged)
            self.send(Interrupted(room=room.id, reason=str(trouble), damaged=damaged))
        finally:
            room.delta_listeners.discard(pass_on)
            if self._watches.get(room.id) is asyncio.current_task():
                del self._watches[room.id]
