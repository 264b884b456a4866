"""The hub as an MCP server."""
