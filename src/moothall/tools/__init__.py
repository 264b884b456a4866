"""The tools that a model can call. Any typed function is a tool too.

A tool is a subclass of `core.tool.Tool`. To add one, write its file and import it below: that one
line makes it public, and `entries` then accepts its `key` in team files.
"""

from moothall.protocol.work.tool_uses import Source as Source
from moothall.tools.calculator import Calculator as Calculator
from moothall.tools.files import Files as Files
from moothall.tools.function import Function as Function
from moothall.tools.knowledge import Knowledge as Knowledge
from moothall.tools.mcp.servers import McpServers as McpServers
from moothall.tools.python import Python as Python
from moothall.tools.room import Ask as Ask
from moothall.tools.room import State as State
from moothall.tools.skills.tool import Skills as Skills
from moothall.tools.sql import Sql as Sql
from moothall.tools.web.fetch import Fetch as Fetch
from moothall.tools.web.search import WebSearch as WebSearch
from moothall.tools.web.wikipedia import Wikipedia as Wikipedia
from moothall.tools.workspace.tool import Workspace as Workspace

__all__ = sorted(name for name, value in globals().items() if isinstance(value, type))
