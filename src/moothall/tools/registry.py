"""List the stock tools by their keys, and read a tool from its entry in a team file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo
from typing_extensions import TypeAliasType

from moothall import tools
from moothall.config.entries import Symbol, described_as_entry, parse_entry
from moothall.config.options import OneOrMore
from moothall.tools.core.tool import Tool

TOOLS: dict[str, type[Tool]] = {
    tool.key: tool
    for tool in (
        tools.Function,
        tools.Python,
        tools.Calculator,
        tools.Sql,
        tools.Files,
        tools.Knowledge,
        tools.Wikipedia,
        tools.WebSearch,
        tools.Fetch,
        tools.State,
        tools.Ask,
        tools.McpServers,
    )
}


def read_tool(given: Any, info: ValidationInfo) -> Tool:
    """Return the tool for an entry, a function or a `FILE.py:NAME`."""
    if isinstance(given, Tool):
        return given
    if callable(given) or (isinstance(given, str) and ".py:" in given):
        given = {tools.Function.key: given}
    return parse_entry(given, info, TOOLS, "tool")


ToolEntry = TypeAliasType(
    "ToolEntry", Annotated[Tool, BeforeValidator(read_tool), described_as_entry(TOOLS, Symbol)]
)
Tools = OneOrMore[ToolEntry]
