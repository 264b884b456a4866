"""What a hub leaves to the package `replicas` if it is one of several."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.links.outbox import Outbox
from moothall.protocol.link.notices import Notice
from moothall.protocol.requests import Request

REPLICA_PATH = "/replicas"
"""Where a replica takes the others' WebSockets."""


class ClientLink(NamedTuple):
    principal: Principal
    worker: WorkerLink
    outbox: Outbox


class Cluster:
    """A hub that stands alone: it owns every room, and every link ends at it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    @property
    def is_healthy(self) -> bool:
        return True

    @property
    def running_elsewhere(self) -> Counter[tuple[str, ...]]:
        """How many rooms the other replicas are running, by their `askers`."""
        return Counter()

    async def wait_until_joined(self) -> None:
        """Wait until this process has its share of the rooms."""

    def require_not_cut_off(self) -> None:
        """Raise StoreError if clients should go to another replica."""

    async def owns(self, room: str, is_top: bool = False) -> bool:
        """Return whether this process is the one to drive the room. `is_top` spares a query."""
        return True

    def connect(self, client: ClientLink) -> None:
        """Note a link that has opened."""

    def disconnect(self, worker: WorkerLink) -> None:
        self._dispatcher.workers.disconnect(worker)

    def forward(self, client: ClientLink, request: Request[Any]) -> Awaitable[Any] | None:
        """Return the reply from the owner of the request's room, or None to handle it here."""
        return None

    def serve(self, worker: WorkerLink, address: str, capacity: int, version: str = "") -> None:
        """Give the link up to `capacity` pieces of a registered agent's work. 0 stops that."""
        self._dispatcher.serve(worker, address, capacity, version)

    def retire(self, address: str, notice: Notice) -> None:
        """Give the links at this address no more of its work, and send each the notice."""
        self._dispatcher.workers.retire(address, notice)

    async def accept(
        self,
        replica: str,
        send: Callable[[bytes], Awaitable[None]],
        receive: Callable[[], Awaitable[bytes]],
    ) -> None:
        """Serve another replica's WebSocket, until it closes."""
