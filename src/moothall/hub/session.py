"""The hub's end of one link. In process, the client uses the session itself as its link."""

import secrets
from typing import Self, cast

from moothall.errors import MoothallError, Refusal
from moothall.hub import handlers
from moothall.hub.cluster import ClientLink
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.hub import Hub
from moothall.hub.links.outbox import Outbox
from moothall.hub.links.watches import Watches
from moothall.protocol.link.notices import Notice, Welcome
from moothall.protocol.requests import R, Request
from moothall.protocol.values import sha256


class Session:
    """Answers one principal's requests, and queues the notices that are meant for them."""

    def __init__(self, hub: Hub, principal: Principal, instance: str | None = None) -> None:
        """`instance` names the client's process, so that it keeps its leases when it reconnects."""
        self._hub = hub
        self._principal = principal
        self.outbox = Outbox()
        # The log shows holders, so it must not show what would let another process pass for one.
        process = sha256((instance or secrets.token_hex(16)).encode())[:12]
        worker = WorkerLink(f"{principal.name}/{process}", self.outbox.put, self.end)
        self._link = ClientLink(principal, worker, self.outbox)
        self._watches = Watches(hub.rooms, hub.presence, principal, worker.holder, self.outbox)
        self._caller = handlers.Caller(hub, principal, worker, self._watches)
        hub.cluster.connect(self._link)

    def __enter__(self) -> Self:
        hub = self._hub
        hub.links.setdefault(self._principal, set()).add(self.end)
        hub.eraser.listeners.add(self.outbox.put)
        welcome = Welcome(
            name=self._principal.name,
            role=self._principal.role,
            public_key=hub.signer.public_key,
            lease_seconds=hub.dispatcher.lease_seconds,
            limits=hub.limits,
        )
        self.outbox.put(welcome)
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._hub.eraser.listeners.discard(self.outbox.put)
        links = self._hub.links[self._principal]
        links.remove(self.end)
        if not links:
            del self._hub.links[self._principal]

    async def request(self, request: Request[R]) -> R:
        self._hub.directory.require_valid(self._principal)
        forwarded = self._hub.cluster.forward(self._link, request)
        return await (forwarded or handlers.handle(self._caller, request))

    async def receive(self) -> Notice:
        # Only a link over a socket puts replies in the outbox.
        return cast(Notice, await self.outbox.get())

    def end(self, reason: MoothallError | None = None) -> None:
        """Send nothing more, and make `receive` raise the reason."""
        self.outbox.close(reason or Refusal("stale", "The link has closed."))
        self._hub.cluster.disconnect(self._link.worker)
        self._watches.stop_all()
