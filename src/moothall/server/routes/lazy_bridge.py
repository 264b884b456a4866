"""Mount a bridge whose SDK is an optional extra, and import it when its first client comes."""

import asyncio
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send

from moothall.errors import SetupError, require_extra
from moothall.hub.hub import Hub
from moothall.server.refusals import as_response
from moothall.threads import run_in_thread


class LazyBridge:
    """An ASGI application that loads `bridges/NAME/endpoint.py`, or says what to install."""

    def __init__(self, bridge: str, hub: Hub) -> None:
        self._bridge = bridge
        self._hub = hub
        self._app: ASGIApp | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app or await self._load()
        await app(scope, receive, send)

    async def _load(self) -> ASGIApp:
        try:
            require_extra(self._bridge, self._bridge)
        except SetupError as missing:
            return as_response(missing)
        async with self._loading:
            module = await run_in_thread(import_module, f"moothall.bridges.{self._bridge}.endpoint")
            self._app = self._app or module.Endpoint(self._hub)
        return self._app
