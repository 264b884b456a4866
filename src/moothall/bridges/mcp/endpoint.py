"""Serve MCP over HTTP. It keeps no sessions, so each request stands on its own token."""

import asyncio
from typing import Any

from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from moothall.bridges import rooms
from moothall.bridges.mcp.tools import build_server
from moothall.hub.hub import Hub
from moothall.protocol.limits import MB


class Endpoint:
    """The ASGI application for /mcp."""

    def __init__(self, hub: Hub) -> None:
        def connect(context: Any) -> Any:
            return rooms.client_for(hub, context.request_context.request.user)

        self._server = build_server(connect)
        self._server.streamable_http_app(
            stateless_http=True,
            max_request_body_size=int(hub.limits.message_mb * MB),
            # A page that rebinds a name to the hub still has no token.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self._ready = asyncio.Event()
        self._running = asyncio.create_task(self._run())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._ready.wait()
        await self._server.session_manager.handle_request(scope, receive, send)

    async def _run(self) -> None:
        async with self._server.session_manager.run():
            self._ready.set()
            await asyncio.Event().wait()
