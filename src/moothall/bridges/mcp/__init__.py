"""Offer the hub as an MCP server, so that an assistant can ask its teams."""
