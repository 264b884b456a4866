"""The link over WebSocket. It outlives its connections, and misses and repeats nothing.

After a break it dials again, restores what it had registered, hosted and watched, and sends again
each request that had no reply. That is safe because every request is idempotent, but for `resume`,
which does no harm twice. It waits out trouble with the hub's store in the same way.
"""

import asyncio
import logging
import random
import secrets
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, NoReturn, cast

from pydantic import ValidationError
from websockets import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.asyncio.client import ClientConnection, connect
from websockets.sync.client import connect as dial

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

_LONGEST_PAUSE = 5
_QUIET_SECONDS = 30
_PING_SECONDS = 5
_PONG_SECONDS = 15
IDLE_PING_SECONDS = 50
"""Many proxies close a connection that has been silent for a minute."""


class RemoteLink:
    def __init__(self, address: HubAddress, *, patient: bool) -> None:
        """A patient link also waits for a hub that has never been reached."""
        self._address, self._patient = address, patient
        self._instance = secrets.token_hex(16)
        self._connection: Connection | None = None
        self._changed = asyncio.Event()
        self._ended: MoothallError | None = None
        self._inbox: asyncio.Queue[notices.Notice | MoothallError] = asyncio.Queue()
        self._standing: dict[tuple[str, str], requests.Request[Any]] = {}
        self._cursors: dict[str, int] = {}
        self._leases: set[Lease] = set()
        self._rewatching: set[asyncio.Task[None]] = set()
        self._quiet_until = 0.0
        self._beat_seconds: float = _LONGEST_PAUSE

    async def request(self, request: requests.Request[R]) -> R:
        if isinstance(request, requests.Watch):
            self._cursors[request.room] = request.after
        while True:
            if self._ended:
                raise self._ended
            if self._connection is not None:
                with suppress(ConnectionLost):
                    reply = await self._call(self._connection, request)
                    self._remember(request)
                    return reply
            if isinstance(request, requests.Stream):
                return cast(R, None)
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._changed.wait()

    async def receive(self) -> notices.Notice:
        if isinstance(notice := await self._inbox.get(), MoothallError):
            raise notice
        return notice

    async def run(self) -> None:
        """Keep connected, until the hub refuses us for good."""
        try:
            await self._keep_dialling()
        except Exception as error:
            fault = MoothallError(f"The link to the hub failed. {describe_error(error)}")
            self._ended = error if isinstance(error, MoothallError) else fault
            self._inbox.put_nowait(self._ended)
            self._use(None)
        finally:
            for task in self._rewatching:
                task.cancel()

    async def _keep_dialling(self) -> NoReturn:
        url, pause = self._address.url, 0.0
        while True:
            try:
                await self._converse(announce=pause > 0)
            except (OSError, InvalidHandshake, ConnectionClosed, StoreError) as error:
                self._raise_if_final(error)
                if self._connection or not pause:
                    log.warning("No link to %s (%s). Trying again.", url, describe_error(error))
                pause = min(0.2 if self._connection else 2 * pause + 0.2, _LONGEST_PAUSE)
                if self._leases:  # they run on from the moment that the hub is back
                    pause = min(pause, self._beat_seconds)
                self._use(None)
            await asyncio.sleep(random.uniform(pause / 2, pause))

    async def _converse(self, announce: bool) -> None:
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
            tasks = [
                asyncio.create_task(connection.listen(self._notice)),
                asyncio.create_task(self._keep_up(connection, announce)),
                asyncio.create_task(self._keep_pinging(socket, connection)),
                asyncio.create_task(self._keep_beating(connection, partial(dial, url, **options))),
            ]
            try:
                # A bare `gather` would lose our cancellation to an error that came with it.
                await shielded(asyncio.gather(*tasks))
            finally:
                for task in tasks:
                    task.cancel()

    async def _keep_up(self, connection: Connection, announce: bool) -> None:
        async def restore(request: requests.Request[Any]) -> None:
            following = isinstance(request, requests.Watch | requests.Host) and request.room
            with self._failing_alone(following) if following else nullcontext():
                await self._call(connection, request)

        with suppress(ConnectionLost):  # `listen` will say why
            await asyncio.gather(*map(restore, self._standing.values()))
            self._use(connection)
            if announce:
                log.info("Linked to %s.", self._address.url)

    async def _keep_pinging(self, socket: ClientConnection, connection: Connection) -> NoReturn:
        """Find out if the hub has frozen. An idle link asks seldom, as a hub may have thousands."""
        while True:
            for _ in range(IDLE_PING_SECONDS // _PING_SECONDS):
                await asyncio.sleep(_PING_SECONDS)
                if self._leases or self._cursors or connection.has_pending_requests:
                    break
            async with asyncio.timeout(_PONG_SECONDS):
                await (await socket.ping())

    async def _keep_beating(self, connection: Connection, redial: Callable[[], Any]) -> None:
        if (seconds := connection.welcome.lease_seconds) is None:
            return
        lifeline, self._beat_seconds = HeartbeatThread(redial, seconds), seconds / 4
        try:
            while True:
                if self._leases:
                    with suppress(ConnectionLost):
                        connection.send(requests.Heartbeat(leases=tuple(self._leases)))
                lifeline.mark_loop_alive()
                await asyncio.sleep(self._beat_seconds)
        finally:
            lifeline.stop()

    async def _call(self, connection: Connection, request: requests.Request[R]) -> R:
        while True:
            if isinstance(request, requests.Watch):
                cursor = self._cursors.get(request.room, request.after)
                request = cast(requests.Request[R], request.model_copy(update={"after": cursor}))
            try:
                return await connection.call(request)
            except Refusal as refusal:
                if refusal.code != "rate":
                    raise
            except StoreDamaged:
                raise
            except StoreError as trouble:
                self._bear(str(trouble))
            await asyncio.sleep(random.uniform(0.1, 1))

    def _bear(self, trouble: str) -> None:
        if time.monotonic() > self._quiet_until:
            log.warning("This waits for the hub's store. %s", trouble)
            self._quiet_until = time.monotonic() + _QUIET_SECONDS

    async def _watch_again(self, room: str) -> None:
        with self._failing_alone(room):
            await self.request(requests.Watch(room=room, after=self._cursors.get(room, 0)))

    @contextmanager
    def _failing_alone(self, room: str) -> Iterator[None]:
        """An error goes to whoever follows this room, and leaves the link to the others."""
        try:
            yield
        except MoothallError as error:
            self._notice(notices.Interrupted(room=room, reason=str(error), damaged=True))

    def _remember(self, request: requests.Request[Any]) -> None:
        match request:
            case requests.Register():
                self._standing["register", request.card.handle] = request
            case requests.Watch() | requests.Host() if request.room in self._cursors:
                self._standing[request.type, request.room] = request

    def _notice(self, notice: notices.Notice) -> None:
        match notice:
            case notices.Assignment():
                self._leases.add(notice.lease)
            case notices.Released():
                self._leases.discard(notice.lease)
            case notices.Removed():
                self._standing.pop(("register", notice.handle), None)
            case notices.Logged(event=event):
                if self._cursors.get(event.room, event.seq - 1) != event.seq - 1:
                    return  # of a watch that another has replaced
                self._cursors[event.room] = event.seq
            case notices.Interrupted(damaged=False):
                self._bear(notice.reason)
                spawn_task(self._rewatching, self._watch_again(notice.room))
                return
            case notices.Watched() | notices.Interrupted():
                self._cursors.pop(notice.room, None)
                self._standing.pop(("watch", notice.room), None)
                self._standing.pop(("host", notice.room), None)
        self._inbox.put_nowait(notice)

    def _use(self, connection: Connection | None) -> None:
        self._connection = connection
        self._changed.set()
        self._changed = asyncio.Event()

    def _raise_if_final(self, error: Exception) -> None:
        url = self._address.url
        status = error.response.status_code if isinstance(error, InvalidStatus) else 0
        closed = error.rcvd if isinstance(error, ConnectionClosed) else None
        # A hub that is throttling wrong tokens answers 429, and still asks for another token.
        headers = error.response.headers if isinstance(error, InvalidStatus) else ()
        if (
            status == 401
            or "WWW-Authenticate" in headers
            or (closed and closed.code == CLOSE_UNAUTHORIZED)
        ):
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
        if not self._patient:
            said = bytes(error.response.body) if isinstance(error, InvalidStatus) else b""
            why = said.decode(errors="replace")[:200] if status == 429 else describe_error(error)
            raise SetupError(f"Cannot reach a hub at {url} ({why}). Check that `serve` runs there.")
