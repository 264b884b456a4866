"""Offer tools in the text of a prompt, for a model that does not call them through its provider."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from moothall.agents.llm.mind import Mind
from moothall.formats.text import shorten
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.runtime.prompts.tuning import tuning_for
from moothall.tools.core.outcome import ToolOutcome

_NO_TOOL = "none"
_MAX_REMINDER = 400
_THINK = "Say in `thought` what you know so far, and what is missing."
_TAKE_STOCK = (
    'In `facts`, state in a sentence what is known that bears on this, or "nothing". In `missing`, '
    'ask for the next fact that it needs, by name, or write "nothing".'
)
_STOCK_FIELDS: JsonObject = {
    "facts": {"type": "string", "maxLength": 250},
    "missing": {"type": "string", "maxLength": 200},
}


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
    source_tools = mind.toolbox.source_tools if mind.toolbox else []
    options = mind.tools
    if not (tuning.must_look and (thinks or source_tools)) or (outcomes and not last_failed):
        options[_NO_TOOL] = "I know enough, or my tools cannot tell me more."
    elif not thinks:  # unless the user has asked for it, only a harmless use is forced
        options = {name: options[name] for name in source_tools}

    work = mind.work
    is_spoken_to = bool(source_tools and work.history) and work.history[-1].kind == "say"
    if tuning.must_look and (outcomes or is_spoken_to):
        request = shorten(work.goal if work.kind == "turn" else work.prompt, _MAX_REMINDER)
        if list(mind.tools) == source_tools:  # whether anything is missing then says it all
            options.pop(_NO_TOOL, None)
        choice = await _choose(mind, notes, options, f"{request}\n{_TAKE_STOCK}", _STOCK_FIELDS)
        thought = f"{choice['facts']}\nMissing: {choice['missing']}"
    elif thinks and not tuning.must_look:
        choice = await _choose(mind, notes, options, _THINK, {"thought": STRING_SCHEMA})
        thought = choice["thought"]
    else:
        choice = await _choose(mind, notes, options, "", {})
        thought = ""
    if thought:
        await mind.note(thought)
        notes.append(f"You thought: {thought}")

    tool = choice["tool"]
    missing = choice.get("missing", "")
    if missing.strip(" .").lower() == "nothing":
        if outcomes and tool in source_tools:
            return None
        missing = ""
    if tool == _NO_TOOL:
        return None
    if tuning.shows_tool_schemas:
        return ToolChoice(tool, choice.get("arguments", {}))
    if missing and tool in source_tools and _takes_a_query(mind, tool):
        return ToolChoice(tool, {"query": missing})  # asked apart, it would repeat its last query
    aim = f"It is for the next fact that is missing. {missing}" if tool in source_tools else ""
    return ToolChoice(tool, await mind.arguments(tool, aim.strip(), notes, vary=last_failed))


def _takes_a_query(mind: Mind, tool: str) -> bool:
    actions = mind.toolbox.offered if mind.toolbox else ()
    return any(action.name == tool and action.parameters == ["query"] for action in actions)


async def _choose(
    mind: Mind, notes: list[object], options: Mapping[str, str], lead_in: str, first: JsonObject
) -> dict[str, Any]:
    """Ask which tool is next. The `first` fields come before that, and `lead_in` explains them."""
    fields = {**first, "tool": enum_schema(options)}
    required = list(fields)
    if tuning_for(mind.model).shows_tool_schemas:
        fields["arguments"] = {"type": "object"}
    elif len(options) == 1:
        said = await mind.decide(lead_in, object_schema(**first), notes) if first else {}
        return {**said, "tool": next(iter(options))}
    lines = [lead_in, "Which `tool` do you need now?"]
    lines += (f"{name}: {description}" for name, description in options.items())
    return await mind.decide("\n".join(lines).strip(), object_schema(required, **fields), notes)
