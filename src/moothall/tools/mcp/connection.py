"""Keep one MCP server usable for a whole run, opening a new session whenever the last is lost."""

import asyncio
from typing import Any, Self

import mcp
from mcp import types

from moothall.errors import SetupError, explain_failure
from moothall.protocol.work.content import Completion
from moothall.runtime.resources import RunResources
from moothall.tools.core.action import Action
from moothall.tools.core.tool import ToolError
from moothall.tools.mcp.config import McpServerOptions
from moothall.tools.mcp.results import to_completion
from moothall.tools.mcp.session import CallNotSent, McpSession


class McpConnection:
    """The sessions with one server. A lost call is repeated once, if that can do no harm."""

    def __init__(self, name: str, server: McpServerOptions) -> None:
        self.name = name
        self._server = server
        self._opening = asyncio.Lock()
        self._sessions: list[McpSession] = []
        """The last is the current one. The others are closing."""

    @classmethod
    def shared(cls, resources: RunResources, name: str, server: McpServerOptions) -> Self:
        """Return the run's one connection to this server, which closes when the run ends."""
        key = f"mcp {name} {server!r}"
        if key not in resources.cache:
            resources.cache[key] = cls(name, server)
            resources.push_async_callback(resources.cache[key].close)
        connection: Self = resources.cache[key]
        return connection

    async def list_tools(self) -> list[types.Tool]:
        """Return the tools that the server listed in its latest session."""
        if not self._sessions:
            await self._usable_session()
        return self._sessions[-1].tools

    def action_for(self, tool: types.Tool, name: str, seconds: float) -> Action:
        """Return an action that calls this tool of the server."""
        hints = tool.annotations or types.ToolAnnotations()
        idempotent = bool(hints.read_only_hint or hints.idempotent_hint)

        async def use(**arguments: Any) -> Completion:
            try:
                result = await self._call(tool.name, arguments, seconds, idempotent=idempotent)
            except SetupError as error:  # the server has not come back, which need not end the room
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

        details = tool.description or ""
        return Action(
            use,
            idempotent=idempotent,
            exclusive=not hints.read_only_hint,
            reads_only=bool(hints.read_only_hint),
            name=name,
            details=details,
            schema=tool.input_schema,
        )

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions))

    async def _call(
        self, tool: str, arguments: dict[str, Any], seconds: float, *, idempotent: bool
    ) -> types.CallToolResult:
        safe_to_repeat = (CallNotSent, mcp.ConnectionClosedError) if idempotent else (CallNotSent,)
        session = await self._usable_session()
        try:
            return await session.call(tool, arguments, seconds)
        except safe_to_repeat:
            session = await self._usable_session()
            return await session.call(tool, arguments, seconds)

    async def _usable_session(self) -> McpSession:
        async with self._opening:
            if not (self._sessions and self._sessions[-1].is_usable):
                new = await self._open_session()
                self._sessions = [*(old for old in self._sessions if not old.is_closed), new]
            return self._sessions[-1]

    async def _open_session(self) -> McpSession:
        remedy = "Check its entry in mcpServers, and its key in `headers` or `env`."
        with explain_failure(f"The MCP server {self.name} cannot be reached", remedy):
            return await McpSession.open(self._server)
