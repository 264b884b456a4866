"""Offer tools in the text of a prompt, for a model that does not call them through its provider."""

from collections.abc import Sequence
from typing import NamedTuple

from moothall.agents.llm.mind import Mind
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.runtime.prompts.tuning import tuning_for
from moothall.tools.core.outcome import ToolOutcome

_NO_TOOL = "none"
_SHORT_THOUGHT: JsonObject = {"type": "string", "maxLength": 400}


class ToolChoice(NamedTuple):
    """The tool that a model wants to use next."""

    tool: str
    arguments: Json


async def choose_tool(
    mind: Mind, notes: list[object], outcomes: Sequence[ToolOutcome], *, thinks: bool
) -> ToolChoice | None:
    """Return the next tool to use after these outcomes, or None to go on to the reply.

    With `thinks`, the model first states a thought, which is added to `notes`.
    """
    tuning = tuning_for(mind.model)
    last_failed = bool(outcomes) and outcomes[-1].failed
    options = mind.tools
    source_tools = mind.toolbox.source_tools if mind.toolbox else []
    if tuning.must_look and (not outcomes or last_failed) and (thinks or source_tools):
        # Unless the user has asked for tools to be used, only a harmless one is forced on it.
        options = options if thinks else {name: options[name] for name in source_tools}
    else:
        options[_NO_TOOL] = "I know enough, or my tools cannot tell me more."

    fields: dict[str, Json] = {}
    lines = ["Which `tool` do you need now?", *(f"{n}: {about}" for n, about in options.items())]
    if thinks or (tuning.must_look and outcomes):
        fields["thought"] = _SHORT_THOUGHT if tuning.bounds_replies else STRING_SCHEMA
        lines.insert(0, "Say in `thought` what you know so far, and what is missing.")
    fields["tool"] = enum_schema(options)
    required = list(fields)
    if tuning.shows_tool_schemas:
        fields["arguments"] = {"type": "object"}

    if list(fields) == ["tool"] and len(options) == 1:
        choice = {"tool": next(iter(options))}
    else:
        choice = await mind.decide("\n".join(lines), object_schema(required, **fields), notes)
    if thought := choice.get("thought"):
        await mind.note(thought)
        notes.append(f"You thought: {thought}")
    tool = choice["tool"]
    if tool == _NO_TOOL:
        return None
    if tuning.shows_tool_schemas:
        return ToolChoice(tool, choice.get("arguments", {}))
    return ToolChoice(tool, await mind.arguments(tool, "", notes, vary=last_failed))
