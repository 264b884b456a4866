"""Check every connection's origin, token and limits before a route sees it."""

import asyncio
from collections.abc import Collection
from contextlib import ExitStack, suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moothall.errors import MoothallError, Refusal
from moothall.hub.cluster import REPLICA_PATH
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import Hub
from moothall.protocol.link.frames import require_within_limits
from moothall.server.console.assets import ASSETS
from moothall.server.middleware.origin_check import require_own_origin
from moothall.server.middleware.throttle import Throttle

HEALTH_PATH = "/healthz"
_SIGN_IN = ("POST", "/api/v1/session")


class SlowReader(Exception):
    """A client has read nothing for too long. It is cut off, and can catch up by its cursor."""


class AuthMiddleware:
    """Refuses a connection, or passes it on with its `Principal` as the scope's `user`."""

    def __init__(self, app: ASGIApp, hub: Hub, names: Collection[str] | None) -> None:
        self._app = app
        self._hub = hub
        self._names = names
        self._throttle = Throttle(hub.limits)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        hub = self._hub
        route = (scope["type"], scope["path"])
        is_replica = route == ("websocket", REPLICA_PATH) and hub.engine.is_shared
        if is_replica or route == ("http", HEALTH_PATH):
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)

        async def send_in_time(message: Message) -> None:
            try:
                async with asyncio.timeout(hub.limits.reader_seconds):
                    await send(message)
            except TimeoutError:
                raise SlowReader from None

        with ExitStack() as stack:
            try:
                require_own_origin(headers, self._names)
                if scope["type"] == "http" and scope["path"] in ASSETS:
                    await self._app(scope, receive, send)
                    return
                hub.cluster.require_not_cut_off()
                principal = await self._authenticate(scope, headers)
                hub.quotas.count_request(principal.name)
                stack.enter_context(hub.quotas.connection(principal.name))
                if scope["type"] == "http":
                    receive = await self._buffer_body(headers, receive)
            except MoothallError as error:
                response = await self._throttle.response_to(error)
                await response(scope, receive, send)
                return
            with suppress(SlowReader):
                await self._app({**scope, "user": principal}, receive, send_in_time)

    async def _authenticate(self, scope: Scope, headers: Headers) -> Principal:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        principal = await self._hub.directory.authenticate(token)
        if principal.use == "ticket" and (scope.get("method"), scope["path"]) != _SIGN_IN:
            raise Refusal("unauthorized", "This is a link's secret. Open it in a browser.")
        return principal

    async def _buffer_body(self, headers: Headers, receive: Receive) -> Receive:
        """Read the body within the limits, and return a `receive` that gives it again."""
        limits = self._hub.limits
        limits.require_size(int(headers.get("content-length", 0)))
        body = bytearray()
        more = True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            limits.require_size(len(body))
        require_within_limits(bytes(body), limits)
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return replay
