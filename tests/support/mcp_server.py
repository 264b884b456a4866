"""An MCP server built with the SDK. Run as a program, it serves on stdio."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent


def build():
    server = MCPServer("shop")

    @server.tool()
    def stock(item: str) -> int:
        """How many of an item there are."""
        if item != "rye":
            raise ToolError(f"We have no {item}.")
        return 12

    @server.tool()
    def key(context: Context) -> str:
        request = context.request_context.request
        return request.headers["x-key"] if request else os.environ["KEY"]

    @server.tool()
    def photo() -> Image:
        return Image(data=b"picture", format="png")

    @server.tool()
    def rows() -> CallToolResult:
        summary = TextContent(type="text", text="Found 2 rows.")
        return CallToolResult(content=[summary], structured_content={"rows": [41, 42]})

    @server.tool()
    def shelves() -> list[dict[str, int]]:
        return [{"rye": 12}, {"oat": 0}]

    return server


if __name__ == "__main__":
    build().run()
