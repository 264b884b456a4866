"""Offer tools in the text of a prompt, for a model that does not call them through its provider."""

from typing import NamedTuple

from moothall.agents.llm.mind import Mind
from moothall.protocol.values import Json

NO_TOOL = "none"
"""What the model chooses once it is ready to answer."""


class ToolChoice(NamedTuple):
    """The tool that a model wants to use next."""

    tool: str
    arguments: Json


def tool_menu(mind: Mind, *, may_stop: bool) -> str:
    """Return the question that lists the tools, and `NO_TOOL` if the model `may_stop`."""
    tools = mind.tools
    if may_stop:
        tools[NO_TOOL] = "I am ready to answer."
    lines = (f"{name}: {description}" for name, description in tools.items())
    return "\n".join(["Which tool do you need now?", *lines])
