"""The `mcpServers` tool: offer a model the tools of MCP servers."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field, PositiveFloat

from moothall.config.options import OneOrMore
from moothall.errors import SetupError, require_extra, suggest_name
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool
from moothall.tools.mcp.config import Servers

if TYPE_CHECKING:
    from moothall.tools.mcp.connection import McpConnection


class McpServers(Tool):
    """The tools of MCP servers. This needs the extra `mcp`."""

    key: ClassVar[str] = "mcpServers"
    takes_a_mapping: ClassVar[bool] = True
    servers: Servers = Field(kw_only=False)
    """The servers by name, or a JSON file that holds them."""
    only: OneOrMore[str] = ()
    """If any are given, the only tools that the model gets."""
    seconds: PositiveFloat = 120
    """The time limit for one use."""

    async def prepare(self, resources: RunResources) -> None:
        connections = self._connections(resources)
        names = [tool.name for each in connections for tool in await each.list_tools()]
        for name in self.only:
            if name not in names:
                raise SetupError(f"No MCP server has the tool {name}. {suggest_name(name, names)}")

    async def actions(self, work: Work) -> Sequence[Action]:
        """Return the servers' tools. If two share a name, each gets its server's as a prefix."""
        offered = [
            (connection, tool)
            for connection in self._connections(work.context.resources)
            for tool in await connection.list_tools()
            if not self.only or tool.name in self.only
        ]
        name_counts = Counter(tool.name for _, tool in offered)
        actions = []
        for connection, tool in offered:
            name = f"{connection.name}_{tool.name}" if name_counts[tool.name] > 1 else tool.name
            actions.append(connection.action_for(tool, name, self.seconds))
        return actions

    def _connections(self, resources: RunResources) -> list["McpConnection"]:
        require_extra("mcp", "mcp")
        from moothall.tools.mcp.connection import McpConnection

        return [
            McpConnection.shared(resources, name, server)
            for name, server in self.servers.items()
            if not server.disabled
        ]
