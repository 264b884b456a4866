"""Hold one session with an MCP server, over whichever transport its entry names.

A session that is lost is retired and never reopened. A call that fails says whether the server can
have acted on it, since only then might repeating it do harm.
"""

import asyncio
import re
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

import httpx2
import mcp
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from moothall.protocol.limits import MB
from moothall.tools.mcp.config import McpServerOptions, expand_variables

_START_SECONDS = 120
"""`npx` and `uvx` may have to download the server first."""


class CallNotSent(Exception):
    """The session was lost before a call reached its tool, so a new session may repeat the call."""


class McpSession:
    """An open session, with the tools that the server listed. Create one with `open`."""

    _client: mcp.Client

    def __init__(self, server: McpServerOptions) -> None:
        self.tools: list[types.Tool] = []
        self._server = server
        self._running_calls = 0
        self._is_retired = False
        self._stop = asyncio.Event()
        self._opened: asyncio.Future[None] = asyncio.Future()
        # The SDK's streams must be closed by the task that opened them.
        self._holder = asyncio.create_task(self._hold_open())

    @classmethod
    async def open(cls, server: McpServerOptions) -> Self:
        session = cls(server)
        try:
            async with asyncio.timeout(_START_SECONDS):
                await session._opened
        except BaseException:
            session._holder.cancel()
            raise
        return session

    @property
    def is_usable(self) -> bool:
        return not (self._is_retired or self.is_closed)

    @property
    def is_closed(self) -> bool:
        return self._holder.done()

    async def call(
        self, tool: str, arguments: dict[str, Any], seconds: float
    ) -> types.CallToolResult:
        """Call a tool. On a failure, raise CallNotSent if the server cannot have acted."""
        self._running_calls += 1
        try:
            await self._require_open_stream(seconds)
            return await self._client.call_tool(tool, arguments, seconds)
        except mcp.MCPError as error:
            is_forgotten = isinstance(error, mcp.SessionNotFoundError)
            if is_forgotten or error.code == types.CONNECTION_CLOSED:
                self._is_retired = True
            if is_forgotten or isinstance(error.__cause__, httpx2.ConnectError):
                raise CallNotSent(error) from None
            raise
        finally:
            self._running_calls -= 1
            # Calls that are under way must first learn for themselves whether they were taken.
            if self._is_retired and not self._running_calls:
                self._stop.set()

    async def close(self) -> None:
        self._stop.set()
        await asyncio.wait([self._holder])

    async def _require_open_stream(self, seconds: float) -> None:
        """Send a harmless request ahead of a call, and raise CallNotSent if the stream is broken.

        A stream that broke while idle fails a call just as one that breaks during it does, but only
        in the first case is the call safe to repeat.
        """
        if self._server.command or self._server.type == "sse":
            try:
                async with asyncio.timeout(seconds):
                    await self._client.session.list_tools()
            except (mcp.ConnectionClosedError, TimeoutError) as error:
                self._is_retired = True
                raise CallNotSent(str(error) or "It does not answer") from None

    async def _hold_open(self) -> None:
        try:
            async with AsyncExitStack() as stack:
                transport = await _open_transport(self._server, stack)
                self._client = await stack.enter_async_context(mcp.Client(transport))
                page = await self._client.list_tools()
                self.tools += page.tools
                while page.next_cursor:
                    page = await self._client.list_tools(cursor=page.next_cursor)
                    self.tools += page.tools
                self._opened.set_result(None)
                await self._stop.wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):  # it had opened, and callers see it closed
                self._opened.set_exception(error)


async def _open_transport(server: McpServerOptions, stack: AsyncExitStack) -> Any:
    if server.command:
        return mcp.StdioServerParameters(
            command=expand_variables(server.command),
            args=[expand_variables(word) for word in server.args],
            env={name: expand_variables(value) for name, value in server.env.items()},
            cwd=server.cwd,
        )
    url = expand_variables(server.url or "")
    headers = {name: expand_variables(value) for name, value in server.headers.items()}
    if server.type == "sse":
        return sse_client(url, headers)
    http = httpx2.AsyncClient(
        headers=headers,
        timeout=httpx2.Timeout(30, read=None),
        event_hooks={"response": [_correct_lost_session_status]},
    )
    http = await stack.enter_async_context(http)
    return streamable_http_client(
        url, http_client=http, max_sse_event_size=20 * MB, keep_open_on_network_error=True
    )


async def _correct_lost_session_status(response: httpx2.Response) -> None:
    """The protocol requires 404 for a session that is gone, but many servers answer 400."""
    if response.status_code == 400 and "mcp-session-id" in response.request.headers:
        body = await response.aread()
        if re.search(rb"session|not initialized", body, re.IGNORECASE):
            response.status_code = 404
