"""Tools as they are written in a team file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from moothall import tools
from moothall.protocol.values import listed
from moothall.reading.entries import read_entry
from moothall.tools.tool import Tool

TOOLS: dict[str, type[Tool]] = {
    tool.key: tool
    for tool in (
        *(tools.Function, tools.Python, tools.Calculator, tools.Sql, tools.Files),
        *(tools.Knowledge, tools.Wikipedia, tools.WebSearch, tools.Fetch, tools.State, tools.Ask),
        tools.McpServers,
    )
}


def read_tool(given: Any, info: ValidationInfo) -> Tool:
    if isinstance(given, Tool):
        return given
    if callable(given) or (isinstance(given, str) and ".py:" in given):
        given = {tools.Function.key: given}
    return read_entry(given, info, TOOLS, "tool")


Tools = Annotated[tuple[Annotated[Tool, BeforeValidator(read_tool)], ...], BeforeValidator(listed)]
