"""A connection to one MCP server. It lasts as long as its kit, through any number of sessions."""

import asyncio
from typing import Any

import mcp
from mcp import types

from moothall.errors import SetupError, describe_error
from moothall.protocol.work.content import Completion
from moothall.runtime.resources import RunResources
from moothall.tools.core.tool import Action, ToolError
from moothall.tools.mcp.results import to_completion
from moothall.tools.mcp.servers import McpServerOptions
from moothall.tools.mcp.session import CallNotSent, McpSession


class McpConnection:
    def __init__(self, name: str, server: McpServerOptions) -> None:
        self.name = name
        self._server = server
        self._opening = asyncio.Lock()
        self._sessions: list[McpSession] = []
        """The last is the current one. The others are closing."""

    @classmethod
    def shared(cls, kit: RunResources, name: str, server: McpServerOptions) -> "McpConnection":
        if (key := f"mcp {name} {server!r}") not in kit.cache:
            kit.cache[key] = new = cls(name, server)
            kit.push_async_callback(new.close)
        connection: McpConnection = kit.cache[key]
        return connection

    async def list_tools(self) -> list[types.Tool]:
        if not self._sessions:
            await self._session()
        return self._sessions[-1].tools

    def action_for(self, tool: types.Tool, name: str, seconds: float) -> Action:
        hints = tool.annotations or types.ToolAnnotations()
        harmless = bool(hints.read_only_hint or hints.idempotent_hint)
        safe_to_repeat = (CallNotSent, mcp.ConnectionClosedError) if harmless else (CallNotSent,)

        async def call(arguments: dict[str, Any]) -> types.CallToolResult:
            session = await self._session()
            return await session.call(tool.name, arguments, seconds)

        async def use(**arguments: Any) -> Completion:
            try:
                try:
                    result = await call(arguments)
                except safe_to_repeat:
                    result = await call(arguments)
            except SetupError as error:  # it has not come back, which need not end the room
                raise ToolError(str(error)) from None
            except mcp.ConnectionClosedError:
                raise ToolError(
                    f"The MCP server {self.name} broke off. The use may have taken effect."
                ) from None
            except (mcp.MCPError, CallNotSent) as error:
                raise ToolError(f"The MCP server {self.name}: {error}") from None
            completion = to_completion(result)
            if result.is_error:
                raise ToolError(completion.text)
            return completion

        about = tool.description or ""
        return Action(use, idempotent=harmless, name=name, more=about, schema=tool.input_schema)

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions))

    async def _session(self) -> McpSession:
        async with self._opening:
            if not (self._sessions and self._sessions[-1].is_usable):
                new = await self._open()
                self._sessions = [*(old for old in self._sessions if not old.is_closed), new]
            return self._sessions[-1]

    async def _open(self) -> McpSession:
        try:
            return await McpSession.open(self._server)
        except SetupError:
            raise
        except Exception as error:
            raise SetupError(
                f"The MCP server {self.name} cannot be reached ({describe_error(error):.200}). "
                "Check its entry in mcpServers, and its key in `headers` or `env`."
            ) from None
