"""Parse tools from the entries of a team file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo
from pydantic.alias_generators import to_snake
from typing_extensions import TypeAliasType

from moothall import tools
from moothall.config.entries import ExportedKinds, Symbol, described_as_entry, parse_entry
from moothall.config.options import OneOrMore
from moothall.tools.core.tool import Tool

_OTHER_KEYS = {"McpServers": "mcpServers"}
"""Spelt as in other programs' files."""
TOOLS = ExportedKinds[Tool](
    tools, {_OTHER_KEYS.get(name, to_snake(name)): name for name in dir(tools) if name != "Source"}
)
"""Every tool that `moothall.tools` exports, by its name in a team file."""


def parse_tool(given: Any, info: ValidationInfo) -> Tool:
    """Return the tool for an entry, a function or a `FILE.py:NAME`."""
    if isinstance(given, Tool):
        return given
    if callable(given) or (isinstance(given, str) and ".py:" in given):
        given = {tools.Function.key: given}
    return parse_entry(given, info, TOOLS, "tool")


ToolEntry = TypeAliasType(
    "ToolEntry", Annotated[Tool, BeforeValidator(parse_tool), described_as_entry(TOOLS, Symbol)]
)
Tools = OneOrMore[ToolEntry]
