"""The hub's end of one link. In process, it is also the client's end."""

import asyncio
import secrets
from typing import Self

from moothall.errors import MoothallError, Refusal, StoreError
from moothall.hub import handlers
from moothall.hub.access import Principal
from moothall.hub.dispatch import Seat
from moothall.hub.hub import Hub
from moothall.hub.room import LiveRoom
from moothall.protocol.events import Reader
from moothall.protocol.link import R, Request
from moothall.protocol.notices import Delta, Logged, Notice, Stalled, Watched, Welcome
from moothall.protocol.values import sha256

BACKLOG = 64
"""How many events and deltas may wait for a link to read them."""


class Session:
    def __init__(self, hub: Hub, principal: Principal, instance: str | None = None) -> None:
        """`instance` names the client's process, so that it keeps its leases when it reconnects."""
        self._hub, self._principal = hub, principal
        self._outbox: asyncio.Queue[Notice | MoothallError] = asyncio.Queue()
        self._backlog = asyncio.Semaphore(BACKLOG)
        self._watches: dict[str, asyncio.Task[None]] = {}
        # The log shows holders, so it must not show what would let another process pass for one.
        process = sha256((instance or secrets.token_hex(16)).encode())[:12]
        seat = Seat(f"{principal.name}/{process}", self._send, self.end)
        self._caller = handlers.Caller(hub, principal, seat, self._begin_watch)
        self._ended: MoothallError | None = None

    def __enter__(self) -> Self:
        hub, principal = self._hub, self._principal
        hub.links.setdefault(principal, set()).add(self.end)
        self._send(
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
        endings = self._hub.links[self._principal]
        endings.remove(self.end)
        if not endings:
            del self._hub.links[self._principal]

    async def request(self, request: Request[R]) -> R:
        self._hub.directory.require_valid(self._principal)
        return await handlers.handle(self._caller, request)

    async def receive(self) -> Notice:
        notice = self._ended or await self._outbox.get()
        if isinstance(notice, MoothallError):
            raise notice
        if isinstance(notice, Logged):
            self._backlog.release()
        return notice

    def end(self, why: MoothallError | None = None) -> None:
        """Nothing more is sent, and `receive` raises."""
        self._ended = self._ended or why or Refusal("stale", "The link has closed.")
        self._outbox.put_nowait(self._ended)
        self._hub.dispatcher.vacate(self._caller.seat)
        for watch in self._watches.values():
            watch.cancel()

    def _send(self, notice: Notice) -> None:
        if not self._ended:
            self._outbox.put_nowait(notice)

    def _begin_watch(self, room: LiveRoom, reader: Reader, after: int) -> None:
        if earlier := self._watches.get(room.id):
            earlier.cancel()
        self._watches[room.id] = asyncio.create_task(self._watch(room, reader, after))

    async def _watch(self, room: LiveRoom, reader: Reader, after: int) -> None:
        def pass_on(delta: Delta) -> None:
            if reader.admits((delta.actor,)) and self._outbox.qsize() < BACKLOG:
                self._send(delta)

        room.on_delta.add(pass_on)
        try:
            async for event in room.follow(reader, after):
                await self._backlog.acquire()
                self._send(Logged(event=event))
            self._send(Watched(room=room.id))
        except StoreError as trouble:
            self._send(Stalled(room=room.id, reason=str(trouble)))
        finally:
            room.on_delta.discard(pass_on)
            if self._watches.get(room.id) is asyncio.current_task():
                del self._watches[room.id]
