"""`RemoteLink`: the link to a hub over WebSocket, which reconnects and misses nothing.

After a break it dials again, restores its registrations and its watches, and sends again each
request that had no reply. That is safe because every request is idempotent, except `resume`, which
does no harm twice. It waits out trouble with the hub's store in the same way.
"""

import asyncio
import logging
import random
import secrets
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, cast

from pydantic import ValidationError
from websockets import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.asyncio.client import ClientConnection, connect
from websockets.sync.client import connect as connect_sync

from moothall.client.address import HubAddress
from moothall.client.heartbeat import HeartbeatThread
from moothall.client.websocket import Connection, ConnectionLost
from moothall.errors import (
    MoothallError,
    Refusal,
    SetupError,
    StoreDamaged,
    StoreError,
    describe_error,
)
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.link.frames import CLOSE_UNAUTHORIZED
from moothall.protocol.requests import R
from moothall.protocol.views.brief import Lease
from moothall.threads import shielded, spawn_task

log = logging.getLogger("moothall")

_MAX_RECONNECT_SECONDS = 5
_WARNING_INTERVAL_SECONDS = 30
_PING_SECONDS = 5
_PONG_TIMEOUT_SECONDS = 15
IDLE_PING_SECONDS = 50
"""Many proxies close a connection that has been silent for a minute."""


class RemoteLink:
    """A `Link` that works for as long as `run` does."""

    def __init__(self, address: HubAddress, *, patient: bool) -> None:
        """A patient link also waits for a hub that it has never reached."""
        self._address = address
        self._patient = patient
        self._instance = secrets.token_hex(16)
        """Names this process to the hub, so that its leases survive a break."""
        self._connection: Connection | None = None
        self._connection_changed = asyncio.Event()
        self._final_error: MoothallError | None = None
        self._inbox: asyncio.Queue[notices.Notice | MoothallError] = asyncio.Queue()
        self._registrations: dict[str, requests.Register] = {}
        self._cursors: dict[str, int] = {}
        """For each watched room, the last event that has been received."""
        self._leases: set[Lease] = set()
        self._rewatching: set[asyncio.Task[None]] = set()
        self._next_warning = 0.0
        self._heartbeat_seconds: float = _MAX_RECONNECT_SECONDS

    async def request(self, request: requests.Request[R]) -> R:
        """Return the hub's reply, however many connections that takes."""
        if isinstance(request, requests.Watch):
            if request.stop:
                self._cursors.pop(request.room, None)
            else:
                self._cursors[request.room] = request.after
        while True:
            if self._final_error:
                raise self._final_error
            if self._connection is not None:
                with suppress(ConnectionLost):
                    reply = await self._call(self._connection, request)
                    if isinstance(request, requests.Register):
                        self._registrations[request.card.handle] = request
                    return reply
            if isinstance(request, requests.Stream):  # it is never stored, so it can be lost
                return cast(R, None)
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._connection_changed.wait()

    async def receive(self) -> notices.Notice:
        """Return the hub's next notice. Raise once the link has ended for good."""
        notice = await self._inbox.get()
        if isinstance(notice, MoothallError):
            raise notice
        return notice

    async def run(self) -> None:
        """Stay connected, until the hub refuses this link for good."""
        try:
            await self._keep_connecting()
        except Exception as error:
            unexpected = MoothallError(f"The link to the hub failed. {describe_error(error)}")
            self._final_error = error if isinstance(error, MoothallError) else unexpected
            self._inbox.put_nowait(self._final_error)
            self._set_connection(None)
        finally:
            for task in self._rewatching:
                task.cancel()

    async def _keep_connecting(self) -> NoReturn:
        # websockets' own `async for … in connect()` pauses only after a failed handshake. After
        # any other break all clients would dial at once, and without pause if that break recurs.
        url = self._address.url
        pause = 0.0
        while True:
            try:
                await self._run_connection(announce=pause > 0)
            except (OSError, InvalidHandshake, ConnectionClosed, StoreError) as error:
                _raise_if_final(error, url, patient=self._patient)
                if self._connection or not pause:
                    log.warning("No link to %s (%s). Trying again.", url, describe_error(error))
                pause = min(0.2 if self._connection else 2 * pause + 0.2, _MAX_RECONNECT_SECONDS)
                if self._leases:  # their time runs from the moment that the hub is back
                    pause = min(pause, self._heartbeat_seconds)
                self._set_connection(None)
            await asyncio.sleep(random.uniform(pause / 2, pause))

    async def _run_connection(self, *, announce: bool) -> None:
        """Connect, and use the connection until it breaks."""
        address = self._address
        url = f"{address.link_url}?instance={self._instance}&lines=true"
        options: dict[str, Any] = {
            "additional_headers": {"Authorization": f"Bearer {address.token}"},
            "ssl": address.ssl_context(),
            "proxy": None if address.is_loopback else True,
        }
        async with connect(
            url,
            **options,
            compression=None,  # it would triple the cost of a turn
            max_size=None,
            ping_interval=None,
            close_timeout=1,
        ) as socket:
            try:
                welcome = notices.Welcome.model_validate_json(await socket.recv(), extra="ignore")
            except ValidationError:
                raise SetupError(
                    f"{address.url} speaks another protocol. Upgrade Moothall."
                ) from None
            self._patient = True
            self._inbox.put_nowait(welcome)
            connection = Connection(socket, welcome)
            chores = (
                connection.listen(partial(self._handle, connection)),
                self._restore(connection, announce=announce),
                self._keep_pinging(socket, connection),
                self._keep_renewing_leases(connection, partial(connect_sync, url, **options)),
            )
            tasks = [asyncio.create_task(chore) for chore in chores]
            try:
                # A bare `gather` would lose our cancellation to an error that came with it.
                await shielded(asyncio.gather(*tasks))
            finally:
                for task in tasks:
                    task.cancel()

    async def _restore(self, connection: Connection, *, announce: bool) -> None:
        """Register and watch again, and only then let other requests use the connection.

        Hosting needs no restoring: a new watch sends the room's status, and its follower then asks.
        """
        with suppress(ConnectionLost):  # `listen` raises the reason
            await asyncio.gather(
                *(self._call(connection, request) for request in self._registrations.values()),
                *(self._watch_again(connection, room) for room in self._cursors),
            )
            self._set_connection(connection)
            if announce:
                log.info("Linked to %s.", self._address.url)

    async def _watch_again(self, connection: Connection, room: str) -> None:
        """Restore the room's watch. An error goes to its follower, and does not end the link."""
        try:
            # If the connection is lost, the next one restores the watch.
            with suppress(ConnectionLost):
                await self._call(connection, requests.Watch(room=room, persistent=True))
        except MoothallError as error:
            self._inbox.put_nowait(notices.Interrupted(room=room, reason=str(error), damaged=True))

    async def _keep_pinging(self, socket: ClientConnection, connection: Connection) -> NoReturn:
        """Raise if the hub has frozen. An idle link pings seldom, as a hub may have thousands."""
        while True:
            for _ in range(IDLE_PING_SECONDS // _PING_SECONDS):
                await asyncio.sleep(_PING_SECONDS)
                if self._leases or self._cursors or connection.has_pending_requests:
                    break
            async with asyncio.timeout(_PONG_TIMEOUT_SECONDS):
                await (await socket.ping())

    async def _keep_renewing_leases(self, connection: Connection, dial: Callable[[], Any]) -> None:
        lease_seconds = connection.welcome.lease_seconds
        if lease_seconds is None:
            return
        self._heartbeat_seconds = lease_seconds / 4
        backup = HeartbeatThread(dial, lease_seconds)
        try:
            while True:
                if self._leases:
                    with suppress(ConnectionLost):
                        connection.send(requests.Heartbeat(leases=tuple(self._leases)))
                backup.mark_loop_alive()
                await asyncio.sleep(self._heartbeat_seconds)
        finally:
            backup.stop()

    async def _call(self, connection: Connection, request: requests.Request[R]) -> R:
        """Make a request on one connection, and retry it under a rate limit or a failing store."""
        while True:
            if isinstance(request, requests.Watch) and not request.stop:
                if request.room not in self._cursors:  # the watch was stopped in the meantime
                    return cast(R, None)
                latest = request.model_copy(update={"after": self._cursors[request.room]})
                request = cast(requests.Request[R], latest)
            try:
                return await connection.call(request)
            except Refusal as refusal:
                if refusal.code != "rate":
                    raise
            except StoreDamaged:
                raise
            except StoreError as error:
                self._warn_of_store(str(error))
            await asyncio.sleep(random.uniform(0.1, 1))

    def _warn_of_store(self, reason: str) -> None:
        if time.monotonic() > self._next_warning:
            log.warning("This waits for the hub's store. %s", reason)
            self._next_warning = time.monotonic() + _WARNING_INTERVAL_SECONDS

    def _handle(self, connection: Connection, notice: notices.Notice) -> None:
        """Keep track of what a new connection must restore, and pass the notice on."""
        match notice:
            case notices.Assignment():
                self._leases.add(notice.lease)
            case notices.Released():
                self._leases.discard(notice.lease)
            case notices.Removed():
                self._registrations.pop(notice.handle, None)
            case notices.Logged(event=event):
                if self._cursors.get(event.room) != event.seq - 1:
                    return  # from a watch that has been stopped or replaced
                self._cursors[event.room] = event.seq
            case notices.Interrupted(damaged=False):
                self._warn_of_store(notice.reason)
                spawn_task(self._rewatching, self._watch_again(connection, notice.room))
                return
        self._inbox.put_nowait(notice)

    def _set_connection(self, connection: Connection | None) -> None:
        self._connection = connection
        self._connection_changed.set()
        self._connection_changed = asyncio.Event()


def _raise_if_final(error: Exception, url: str, *, patient: bool) -> None:
    """Raise an error for the user, if connecting again could not help."""
    response = error.response if isinstance(error, InvalidStatus) else None
    close = error.rcvd if isinstance(error, ConnectionClosed) else None
    # A hub that is throttling wrong tokens answers 429, and still asks for another token.
    is_refused = response and (
        response.status_code == 401 or "WWW-Authenticate" in response.headers
    )
    if is_refused or (close and close.code == CLOSE_UNAUTHORIZED):
        raise Refusal(
            "unauthorized",
            f"{url} refused the token: it is unknown, expired or revoked. Set MOOTHALL_TOKEN "
            "to a new one from `moothall token create`.",
        )
    if isinstance(error, ssl.SSLCertVerificationError):
        raise SetupError(
            f"The certificate of {url} is not trusted ({error.verify_message}). If it is your "
            "own, set MOOTHALL_CA_FILE."
        )
    if not patient:
        # Only a hub gives its reason in this form. A balancer without one sends a page.
        with suppress(ValidationError):
            refused = notices.Refused.model_validate_json(response.body if response else b"")
            raise SetupError(f"Cannot reach a hub at {url}. {refused.message}")
        why = describe_error(error)
        raise SetupError(f"Cannot reach a hub at {url} ({why}). Check that `serve` runs there.")
