"""Keep a client's watch, or its hosting, in force at whichever replica owns the room."""

import asyncio
from collections.abc import Awaitable, Callable

from moothall.errors import MoothallError, StoreDamaged, StoreError
from moothall.hub.cluster import ClientLink
from moothall.protocol import requests
from moothall.protocol.link.notices import Interrupted
from moothall.replicas.messages import Abandon, More
from moothall.replicas.uplink import OpenCall, Uplink

Standing = requests.Watch | requests.Host
CallOwner = Callable[[Uplink, str], Awaitable[object]]
"""Makes a call, given the uplink to a room's owner and the room's top."""


class StandingCall:
    """One request to watch or to host. A watch goes on from its last event after each move."""

    def __init__(self, link: int, client: ClientLink, request: Standing) -> None:
        self.granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done once the first owner has replied, or the call has been ended before that."""
        self._link = link
        self._client = client
        self._request = request

    def start(
        self, at_owner: Callable[[Standing, CallOwner], Awaitable[object]]
    ) -> asyncio.Task[None]:
        task = asyncio.create_task(self._run(at_owner))
        task.add_done_callback(lambda _: self._grant())
        return task

    async def _run(self, at_owner: Callable[[Standing, CallOwner], Awaitable[object]]) -> None:
        try:
            await at_owner(self._request, self._stand_at)
        except MoothallError as error:
            if self.granted.done():
                self._report_lost(error)
            else:
                self.granted.set_exception(error)

    async def _stand_at(self, uplink: Uplink, top_room: str) -> None:
        with uplink.call(self._link, top_room, self._request) as call:
            try:
                await call.reply()
                self._grant()
                await self._pass_on_notices(uplink, call)
            except asyncio.CancelledError:
                uplink.send(Abandon(call.number))
                raise

    async def _pass_on_notices(self, uplink: Uplink, call: OpenCall) -> None:
        outbox = self._client.outbox
        while batch := await call.next_notices():
            self._request = self._request.model_copy(update={"after": batch.cursor})
            for notice in batch.notices:
                outbox.put(notice)
            await outbox.wait_for_space()
            uplink.send(More(call.number))

    def _grant(self) -> None:
        if not self.granted.done():
            self.granted.set_result(None)

    def _report_lost(self, error: MoothallError) -> None:
        """Tell the client that the room's new owner could not take its request over."""
        if isinstance(self._request, requests.Host):
            self._client.worker.hang_up()  # it asks again on its next link
            return
        may_pass = isinstance(error, StoreError) and not isinstance(error, StoreDamaged)
        lost = Interrupted(room=self._request.room, reason=str(error), damaged=not may_pass)
        self._client.outbox.put(lost)
