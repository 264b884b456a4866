"""Keep a channel open to each live replica, and accept theirs."""

import asyncio
import logging
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from websockets import WebSocketException
from websockets.asyncio.client import connect

from moothall.errors import StoreError, describe_error
from moothall.hub.cluster import REPLICA_PATH
from moothall.hub.hub import Hub
from moothall.protocol.limits import MB
from moothall.replicas.backend import Backend
from moothall.replicas.channel import HANDSHAKE_SECONDS, Socket, run_channel
from moothall.replicas.gateway import Gateway
from moothall.replicas.membership import Membership, Report
from moothall.replicas.messages import End, Send
from moothall.store.postgres.setup import REPLICA_TIMEOUT_SECONDS

log = logging.getLogger("moothall")

_REDIAL_SECONDS = 0.2
_WARNING_INTERVAL_SECONDS = 60
_FRAME_BYTES = 256_000
_UNREACHABLE_SECONDS = 2 * REPLICA_TIMEOUT_SECONDS
"""A replica that has died leaves the table sooner, so only a live one counts as unreachable."""


class _Accepted(NamedTuple):
    channel: asyncio.Task[None]
    backend: Backend


class Peers:
    """The channels between this replica and the others: one to each, and one from each."""

    def __init__(
        self,
        hub: Hub,
        membership: Membership,
        gateway: Gateway,
        new_backend: Callable[[Send], Backend],
    ) -> None:
        self.changed = asyncio.Event()
        """Set when a channel opens or closes."""
        self._secret = hub.signer.seed
        self._frame_bytes = min(_FRAME_BYTES, int(hub.limits.message_mb * MB / 2))
        self._membership = membership
        self._gateway = gateway
        self._new_backend = new_backend
        self._dialling: dict[str, asyncio.Task[NoReturn]] = {}
        self._accepted: dict[str, _Accepted] = {}
        self._last_reached: dict[str, float] = {}
        self._own_backend = self._connect_to_self()

    @property
    def backends(self) -> list[Backend]:
        return [self._own_backend, *(each.backend for each in self._accepted.values())]

    def reached(self) -> list[str]:
        """Return the replicas that the gateway has a channel to, or had one to a moment ago."""
        now = time.monotonic()
        self._last_reached |= dict.fromkeys(self._gateway.uplinks, now)
        moments = self._last_reached.items()
        return [replica for replica, moment in moments if now - moment < _UNREACHABLE_SECONDS]

    def dial_live_replicas(self) -> None:
        live = {report.id: report for report in self._membership.others}
        for gone in self._dialling.keys() - live.keys():
            self.hang_up(gone)
        for new in live.keys() - self._dialling.keys():
            self._dialling[new] = asyncio.create_task(self._keep_dialling(live[new]))

    def hang_up(self, replica: str) -> None:
        """Close both channels. A frozen replica, or a broken network, would leave them open."""
        self._last_reached.pop(replica, None)
        if dialling := self._dialling.pop(replica, None):
            dialling.cancel()
        if accepted := self._accepted.pop(replica, None):
            accepted.channel.cancel()

    async def accept(
        self,
        replica: str,
        send: Callable[[bytes], Awaitable[None]],
        receive: Callable[[], Awaitable[bytes]],
    ) -> None:
        """Serve a gateway that claims to be this replica's, until either side hangs up."""
        if replica not in self._membership.live:  # it could not complete the work that it took
            return

        def open_backend(send: Send) -> End:
            if earlier := self._accepted.get(replica):
                earlier.channel.cancel()
            self._accepted[replica] = _Accepted(channel, self._new_backend(send))
            self.changed.set()
            return self._accepted[replica].backend

        names = (f"backend {self._membership.own_id}", f"gateway {replica}")
        socket = Socket(send, receive, self._frame_bytes)
        channel = asyncio.create_task(run_channel(socket, self._secret, *names, open_backend))
        try:
            await asyncio.wait([channel])
        finally:
            channel.cancel()
            if replica in self._accepted and self._accepted[replica].channel is channel:
                del self._accepted[replica]
                self.changed.set()
        if not channel.cancelled():
            channel.result()

    def close(self) -> None:
        for replica in {*self._dialling, *self._accepted}:
            self.hang_up(replica)
        self._own_backend.close()

    def _connect_to_self(self) -> Backend:
        """Join this replica's own gateway and backend. Their messages stay objects."""
        loop = asyncio.get_running_loop()

        def to_gateway(message: Any) -> None:
            loop.call_soon(uplink.receive, message)

        def to_backend(message: Any) -> None:
            loop.call_soon(backend.receive, message)

        backend = self._new_backend(to_gateway)
        uplink = self._gateway.open_uplink(self._membership.own_id, to_backend)
        return backend

    async def _keep_dialling(self, peer: Report) -> NoReturn:
        warn_at = time.monotonic() + _UNREACHABLE_SECONDS
        while True:
            try:
                await self._dial(peer)
            except (OSError, WebSocketException) as error:
                if peer.id in self.reached():
                    if isinstance(error, ConnectionRefusedError):
                        await self._declare_dead(peer)
                elif time.monotonic() > warn_at:
                    warn_at = time.monotonic() + _WARNING_INTERVAL_SECONDS
                    log.warning(
                        "Cannot reach the replica at %s (%s). If this lasts, let the replicas "
                        "reach each other, or give each its own address with --replica-url.",
                        peer.url,
                        describe_error(error),
                    )
            except Exception:
                log.exception("The channel to the replica at %s failed.", peer.url)
            await asyncio.sleep(_REDIAL_SECONDS)

    async def _dial(self, peer: Report) -> None:
        def open_uplink(send: Send) -> End:
            self.changed.set()
            return self._gateway.open_uplink(peer.id, send)

        own_id = self._membership.own_id
        async with connect(
            f"ws{peer.url.removeprefix('http')}{REPLICA_PATH}?replica={own_id}",
            ssl=_any_certificate() if peer.url.startswith("https") else None,
            proxy=None,
            compression=None,
            max_size=None,
            open_timeout=HANDSHAKE_SECONDS,
            ping_interval=REPLICA_TIMEOUT_SECONDS,
            ping_timeout=_UNREACHABLE_SECONDS,
            close_timeout=1,
        ) as connection:
            socket = Socket(connection.send, lambda: connection.recv(False), self._frame_bytes)
            names = (f"gateway {own_id}", f"backend {peer.id}")
            await run_channel(socket, self._secret, *names, open_uplink)

    async def _declare_dead(self, peer: Report) -> None:
        """Its machine answers and nothing listens, so its rooms need not wait for its timeout."""
        with suppress(StoreError):
            await self._membership.remove(peer.id)
            self._last_reached.pop(peer.id, None)
            self.changed.set()


def _any_certificate() -> ssl.SSLContext:
    """A replica's certificate names the balancer. The channel's own keys prove who it is."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
