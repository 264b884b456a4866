"""A connection to one MCP server. It lasts as long as its kit, and is made anew if it breaks."""

import asyncio
import base64
import json
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx2
import mcp
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from moothall.client.kit import Kit
from moothall.errors import SetupError, describe
from moothall.protocol.content import Artifact, Completion
from moothall.protocol.limits import MB
from moothall.protocol.media_types import extension_for
from moothall.protocol.values import sha256
from moothall.tools.mcp import Server, expanded
from moothall.tools.tool import Action, ToolError

_START_SECONDS = 120
"""`npx` and `uvx` may have to download the server first."""


class Connection:
    def __init__(self, name: str, server: Server) -> None:
        self.name, self._server = name, server
        self._lock, self._tools = asyncio.Lock(), list[types.Tool]()
        self._live: tuple[mcp.Client, asyncio.Event, asyncio.Task[None]] | None = None

    @classmethod
    def of(cls, kit: Kit, name: str, server: Server) -> "Connection":
        if (key := f"mcp {name} {server!r}") not in kit.kept:
            kit.kept[key] = new = cls(name, server)
            kit.push_async_callback(new.close)
        connection: Connection = kit.kept[key]
        return connection

    async def tools(self) -> list[types.Tool]:
        if not self._tools:
            await self._client()
        return self._tools

    def action(self, tool: types.Tool, name: str, seconds: float) -> Action:
        async def use(**arguments: Any) -> Completion:
            client = await self._client()
            try:
                result = await client.call_tool(tool.name, arguments, seconds)
            except mcp.MCPError as error:
                if error.code == types.CONNECTION_CLOSED:
                    await self.close()
                raise ToolError(f"The MCP server {self.name}: {error}") from None
            if result.is_error:
                raise ToolError(_content(result).text)
            return _content(result)

        hints = tool.annotations or types.ToolAnnotations()
        harmless = bool(hints.read_only_hint or hints.idempotent_hint)
        about, shape = tool.description or "", tool.input_schema
        return Action(use, idempotent=harmless, name=name, more=about, schema=shape)

    async def close(self) -> None:
        if live := self._live:
            self._live = None
            live[1].set()
            await asyncio.wait([live[2]])

    async def _client(self) -> mcp.Client:
        async with self._lock:
            if self._live is None or self._live[2].done():
                opened: asyncio.Future[mcp.Client] = asyncio.Future()
                # The SDK's streams must be closed by the task that opened them.
                holder = asyncio.create_task(self._hold(opened, stop := asyncio.Event()))
                try:
                    async with asyncio.timeout(_START_SECONDS):
                        self._live = await opened, stop, holder
                except BaseException as error:
                    holder.cancel()
                    if isinstance(error, SetupError) or not isinstance(error, Exception):
                        raise
                    raise SetupError(
                        f"The MCP server {self.name} cannot be reached ({describe(error):.200}). "
                        "Check its entry in mcpServers, and its key in `headers` or `env`."
                    ) from None
            return self._live[0]

    async def _hold(self, opened: "asyncio.Future[mcp.Client]", stop: asyncio.Event) -> None:
        try:
            async with AsyncExitStack() as stack:
                client = await stack.enter_async_context(mcp.Client(await self._transport(stack)))
                tools = list((page := await client.list_tools()).tools)
                while page.next_cursor:
                    tools += (page := await client.list_tools(cursor=page.next_cursor)).tools
                self._tools = tools
                opened.set_result(client)
                await stop.wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):
                opened.set_exception(error)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.command:
            return mcp.StdioServerParameters(
                command=expanded(server.command),
                args=[expanded(word) for word in server.args],
                env={name: expanded(value) for name, value in server.env.items()},
                cwd=server.cwd,
            )
        url, headers = (
            expanded(server.url or ""),
            {n: expanded(v) for n, v in server.headers.items()},
        )
        if server.type == "sse":
            return sse_client(url, headers)
        http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None))
        http = await stack.enter_async_context(http)
        return streamable_http_client(url, http_client=http, max_sse_event_size=20 * MB)


def _content(result: types.CallToolResult) -> Completion:
    """Pictures and other binary content become files."""
    texts, files = list[str](), dict[str, Artifact]()
    for block in result.content:
        item: Any = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(item, types.ResourceLink):
            texts.append(f"{item.name}: {item.uri}")
        elif hasattr(item, "text"):
            texts.append(item.text)
        else:
            content = base64.b64decode(getattr(item, "data", None) or item.blob)
            name = f"{sha256(content)[:8]}{extension_for(item.mime_type)}"
            files[name] = Artifact.of(name, content, item.mime_type)
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Completion("\n".join(texts), artifacts=tuple(files.values()))
