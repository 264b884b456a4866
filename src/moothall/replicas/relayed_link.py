"""Pass one client's requests to the owners of their rooms, and follow a room when it moves.

The client notices nothing of a move. A request without a reply is sent again, as every request may
be. A watch goes on from its last event, and a room that the client hosts is hosted again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import astuple
from typing import Any, TypeVar

from moothall.errors import MoothallError, StoreDamaged, StoreError
from moothall.hub.cluster import ClientLink
from moothall.protocol import requests
from moothall.protocol.link.notices import Interrupted, Over
from moothall.protocol.requests import Request
from moothall.replicas.messages import (
    Abandon,
    Assigned,
    Attach,
    Detach,
    HangUp,
    More,
    RoomOver,
    Told,
)
from moothall.replicas.ownership import Ownership
from moothall.replicas.uplink import MustCallAgain, OpenCall, Uplink

T = TypeVar("T")

_RETRY_SECONDS = 0.05
_Standing = requests.Watch | requests.Host


class RelayedLink:
    """A client's link to this replica, as the gateway sees it."""

    def __init__(
        self, number: int, client: ClientLink, ownership: Ownership, uplinks: Mapping[str, Uplink]
    ) -> None:
        self.number = number
        self.client = client
        self._ownership = ownership
        self._uplinks = uplinks
        self._attached: set[Uplink] = set()
        self._standing: dict[tuple[str, str], asyncio.Task[None]] = {}
        """By the request's type and its room."""
        self._history_sources: dict[str, Uplink] = {}
        """For each room, the backend whose messages the client's history holds."""

    async def request(self, request: Request[Any]) -> Any:
        try:
            if isinstance(request, requests.Heartbeat):
                return await self._call_all(request)
            if isinstance(request, _Standing):
                return await self._replace_standing(request)
            return await self._at_owner(request, self._call)
        finally:
            if self.client.worker.closed:  # the request was the last that it sent
                self.close()

    def attach(self, uplink: Uplink) -> None:
        if uplink not in self._attached:
            self._attached.add(uplink)
            worker = self.client.worker
            principal = astuple(self.client.principal)
            uplink.send(Attach(self.number, worker.holder, worker.opened, *principal))

    def receive(self, uplink: Uplink, message: Assigned | RoomOver | Told | HangUp) -> None:
        client = self.client
        match message:
            case Assigned(room=room):
                if message.continues_history and self._history_sources.get(room) is not uplink:
                    client.worker.hang_up()  # two owners' notices have crossed, so start afresh
                self._history_sources[room] = uplink
                client.outbox.put(message.assignment)
            case RoomOver(room=room) if self._history_sources.get(room) is uplink:
                del self._history_sources[room]
                client.outbox.put(Over(room=room))
            case Told():
                client.outbox.put(message.notice)
            case HangUp():
                client.worker.hang_up()

    def forget(self, uplink: Uplink) -> None:
        self._attached.discard(uplink)

    def close(self) -> None:
        for task in self._standing.values():
            task.cancel()
        while self._attached:
            self._attached.pop().send(Detach(self.number))

    async def _at_owner(
        self, request: Request[Any], call: Callable[[Uplink, str, Any], Awaitable[T]]
    ) -> T:
        """Make the call to the owner of the request's room, and again for as long as that moves."""
        top_room = await self._ownership.top_for(request, self.client.principal.name)
        while True:
            if uplink := self._uplinks.get(self._ownership.owner_of(top_room) or ""):
                with suppress(MustCallAgain):
                    return await call(uplink, top_room, request)
            if self.client.worker.closed:
                raise StoreError("The room is moving to another replica. Send the request again.")
            await asyncio.sleep(_RETRY_SECONDS)

    async def _call(self, uplink: Uplink, top_room: str | None, request: Request[Any]) -> Any:
        self.attach(uplink)
        with uplink.call(self.number, top_room, request) as call:
            return await call.reply()

    async def _call_all(self, heartbeat: requests.Heartbeat) -> None:
        """Let each replica renew the leases of its own rooms."""

        async def call(uplink: Uplink) -> None:
            if self._uplinks.get(uplink.replica) is uplink:
                with suppress(MustCallAgain):
                    await self._call(uplink, None, heartbeat)

        await asyncio.gather(*map(call, self._uplinks.values()))

    async def _replace_standing(self, request: _Standing) -> None:
        """End any earlier request of this type for the room, and return once this is granted."""
        key = (request.type, request.room)
        if earlier := self._standing.pop(key, None):
            earlier.cancel()
        if request.stop:
            if isinstance(request, requests.Host):
                await self._at_owner(request, self._call)
            return

        def forget(ended: asyncio.Task[None]) -> None:
            if self._standing.get(key) is ended:
                del self._standing[key]
            if not granted.done():
                granted.set_result(None)

        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._standing[key] = asyncio.create_task(self._keep_standing(request, granted))
        self._standing[key].add_done_callback(forget)
        await granted

    async def _keep_standing(self, request: _Standing, granted: asyncio.Future[None]) -> None:
        async def stand(uplink: Uplink, top_room: str, _: object) -> None:
            self.attach(uplink)
            with uplink.call(self.number, top_room, request) as call:
                try:
                    await call.reply()
                    if not granted.done():
                        granted.set_result(None)
                    await pass_on_notices(uplink, call)
                except asyncio.CancelledError:
                    uplink.send(Abandon(call.number))
                    raise

        async def pass_on_notices(uplink: Uplink, call: OpenCall) -> None:
            nonlocal request
            while batch := await call.next_notices():
                request = request.model_copy(update={"after": batch.cursor})
                for notice in batch.notices:
                    self.client.outbox.put(notice)
                await self.client.outbox.wait_for_space()
                uplink.send(More(call.number))

        try:
            await self._at_owner(request, stand)
        except MoothallError as error:
            if granted.done():
                self._report_lost(request, error)
            else:
                granted.set_exception(error)

    def _report_lost(self, request: _Standing, error: MoothallError) -> None:
        """Tell the client that a room's new owner could not take its request over."""
        if isinstance(request, requests.Host):
            self.client.worker.hang_up()  # it asks again on its next link
            return
        may_pass = isinstance(error, StoreError) and not isinstance(error, StoreDamaged)
        lost = Interrupted(room=request.room, reason=str(error), damaged=not may_pass)
        self.client.outbox.put(lost)
