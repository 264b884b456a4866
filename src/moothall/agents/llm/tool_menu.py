"""Offer tools in the text of a prompt, for a model that does not call them through its provider."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from moothall.agents.llm.mind import Mind
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.runtime.prompts.tuning import tuning_for
from moothall.tools.core.outcome import ToolOutcome

_NO_TOOL = "none"
_THINK = "Say in `thought` what you know so far, and what is missing."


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
    source_tools = mind.toolbox.source_tools if mind.toolbox else []
    options = mind.tools
    searches = {name: options[name] for name in source_tools}
    last_failed = bool(outcomes) and outcomes[-1].failed
    if not (tuning.must_look and (thinks or source_tools)) or (outcomes and not last_failed):
        options[_NO_TOOL] = "I know enough, or my tools cannot tell me more."
    elif not thinks:  # unless the user has asked for it, only a harmless use is forced
        options = searches

    # A small model that has seen nothing yet would make its first thought up.
    if thinks and (outcomes or not tuning.must_look):
        choice = await _choose(mind, notes, options, _THINK, {"thought": STRING_SCHEMA})
        await mind.note(choice["thought"])
        notes.append(f"You thought: {choice['thought']}")
    else:
        choice = await _choose(mind, notes, options, "", {})

    tool = choice["tool"]
    if tool == _NO_TOOL:
        return None
    if tuning.shows_tool_schemas:
        return ToolChoice(tool, choice.get("arguments", {}))
    return ToolChoice(tool, await mind.arguments(tool, "", notes, vary=last_failed))


async def choose_search(mind: Mind, question: str) -> ToolChoice:
    """Return the use of a tool that is to answer this question."""
    sources = mind.toolbox.source_tools if mind.toolbox else []
    options = {name: mind.tools[name] for name in sources}
    tool = (await _choose(mind, [], options, "", {}))["tool"]
    actions = mind.toolbox.offered if mind.toolbox else ()
    if any(action.name == tool and action.parameters == ["query"] for action in actions):
        return ToolChoice(tool, {"query": question})
    return ToolChoice(tool, await mind.arguments(tool, question))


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
    lines = [lead_in, "Which tool do you need now? Name it as `tool`."]
    lines += (f"{name}: {description}" for name, description in options.items())
    return await mind.decide("\n".join(lines).strip(), object_schema(required, **fields), notes)
