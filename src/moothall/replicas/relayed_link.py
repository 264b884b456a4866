"""Pass one client's requests to the owners of their rooms, and follow a room when it moves.

The client notices nothing of a move. A request without a reply is sent again, as every request may
be, and so are its requests to watch and to host.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from typing import Any

from moothall.errors import StoreError
from moothall.hub.cluster import ClientLink
from moothall.protocol import requests
from moothall.protocol.requests import Request
from moothall.replicas.messages import (
    Attach,
    Detach,
)
from moothall.replicas.ownership import Ownership
from moothall.replicas.standing_call import CallOwner, Standing, StandingCall
from moothall.replicas.uplink import MustCallAgain, Uplink

_RETRY_SECONDS = 0.05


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

    async def request(self, request: Request[Any]) -> Any:
        try:
            if isinstance(request, requests.Heartbeat):
                return await self._call_all(request)
            if isinstance(request, Standing):
                return await self._replace_standing(request)
            return await self._at_owner(request, partial(self._call, request))
        finally:
            if self.client.worker.closed:  # the request was the last that it sent
                self.close()

    def attach(self, uplink: Uplink) -> None:
        if uplink not in self._attached:
            self._attached.add(uplink)
            worker = self.client.worker
            principal = astuple(self.client.principal)
            uplink.send(Attach(self.number, worker.holder, worker.opened, *principal))

    def forget(self, uplink: Uplink) -> None:
        self._attached.discard(uplink)

    def close(self) -> None:
        for task in self._standing.values():
            task.cancel()
        while self._attached:
            self._attached.pop().send(Detach(self.number))

    async def _at_owner(self, request: Request[Any], call: CallOwner) -> object:
        """Make the call to the owner of the request's room, and again for as long as that moves."""
        top_room = await self._ownership.top_for(request, self.client.principal.name)
        while True:
            if uplink := self._uplinks.get(self._ownership.owner_of(top_room) or ""):
                self.attach(uplink)
                with suppress(MustCallAgain):
                    return await call(uplink, top_room)
            if self.client.worker.closed:
                raise StoreError("The room is moving to another replica. Send the request again.")
            await asyncio.sleep(_RETRY_SECONDS)

    async def _call(self, request: Request[Any], uplink: Uplink, top_room: str | None) -> object:
        with uplink.call(self.number, top_room, request) as call:
            return await call.reply()

    async def _call_all(self, heartbeat: requests.Heartbeat) -> None:
        """Let each replica renew the leases of its own rooms."""

        async def call(replica: str) -> None:
            if uplink := self._uplinks.get(replica):
                self.attach(uplink)
                with suppress(MustCallAgain):
                    await self._call(heartbeat, uplink, None)

        await asyncio.gather(*map(call, self._uplinks))

    async def _replace_standing(self, request: Standing) -> None:
        """End any earlier request of this type for the room, and return once this is granted."""
        key = (request.type, request.room)
        if earlier := self._standing.pop(key, None):
            earlier.cancel()
        if request.stop:
            if isinstance(request, requests.Host):
                await self._at_owner(request, partial(self._call, request))
            return

        def forget(ended: asyncio.Task[None]) -> None:
            if self._standing.get(key) is ended:
                del self._standing[key]

        standing = StandingCall(self.number, self.client, request)
        self._standing[key] = standing.start(self._at_owner)
        self._standing[key].add_done_callback(forget)
        await standing.granted
