"""Parse tools from the entries of a team file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo
from typing_extensions import TypeAliasType

from moothall import tools
from moothall.config.entries import Symbol, described_as_entry, parse_entry
from moothall.config.options import OneOrMore
from moothall.tools.core.tool import Tool

_EXPORTS = [getattr(tools, name) for name in tools.__all__]
TOOLS: dict[str, type[Tool]] = {kind.key: kind for kind in _EXPORTS if issubclass(kind, Tool)}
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
