"""The stock tools, which let a model do more than write. Any typed function is a tool too."""

from moothall.protocol.work.tool_uses import Source
from moothall.tools.calculator import Calculator
from moothall.tools.files import Files
from moothall.tools.function import Function
from moothall.tools.knowledge import Knowledge
from moothall.tools.mcp.servers import McpServers
from moothall.tools.python import Python
from moothall.tools.room import Ask, State
from moothall.tools.sql import Sql
from moothall.tools.web.fetch import Fetch
from moothall.tools.web.search import WebSearch
from moothall.tools.web.wikipedia import Wikipedia

__all__ = [
    "Ask",
    "Calculator",
    "Fetch",
    "Files",
    "Function",
    "Knowledge",
    "McpServers",
    "Python",
    "Source",
    "Sql",
    "State",
    "WebSearch",
    "Wikipedia",
]
