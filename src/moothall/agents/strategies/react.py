"""Think, use a tool and look at what it gave, until there is enough to answer with."""

from pydantic import PositiveInt

from moothall.agents.llm.mind import Mind
from moothall.agents.llm.tool_loop import MAX_ROUNDS
from moothall.config.options import Options
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json

_NONE = "none"
_MOST_FAILURES = 3
"""In a row, by a small model."""


class React(Options):
    """State a thought, use a tool and look at the outcome, until there is enough."""

    rounds: PositiveInt = MAX_ROUNDS
    """At most. A small model must have one use succeed."""

    async def __call__(self, mind: Mind) -> list[object]:
        return await use_tools(mind, self.rounds, thinks=True)


async def use_tools(mind: Mind, rounds: int = MAX_ROUNDS, *, thinks: bool) -> list[object]:
    """Without thoughts, this is also how a model that has no tool calls uses its tools."""
    notes: list[object] = []
    last, failures = None, 0
    for _ in range(rounds if mind.tools else 0):
        if mind.is_small:
            # Left to choose, it would answer without looking, or from an error.
            insist = thinks and (last is None or last.failed)
            chosen = await _in_steps(mind, notes, thinks=thinks, insist=insist, vary=failures > 0)
        else:
            chosen = await _at_once(mind, notes, thinks=thinks)
        if chosen is None or (last and not last.failed and chosen == (last.tool, last.arguments)):
            break  # it is done, or has got stuck
        notes.append(last := await mind.use(*chosen))
        failures = (failures + 1) * last.failed
        if failures == _MOST_FAILURES and mind.is_small:
            break
    return notes


async def _at_once(mind: Mind, notes: list[object], *, thinks: bool) -> tuple[str, Json] | None:
    thought: dict[str, Json] = {"thought": STRING_SCHEMA} if thinks else {}
    tool, arguments = enum_schema([*mind.tools, _NONE]), {"type": "object"}
    shape = object_schema([*thought, "tool"], **thought, tool=tool, arguments=dict(arguments))
    first = "Say in `thought` what you know so far, and what is missing. " * thinks
    choice = await mind.decide(first + _menu(mind, ready=True), shape, notes)
    if thinks:
        await mind.note(choice["thought"])
        notes.append(f"You thought: {choice['thought']}")
    return None if choice["tool"] == _NONE else (choice["tool"], choice.get("arguments", {}))


async def _in_steps(
    mind: Mind, notes: list[object], *, thinks: bool, insist: bool, vary: bool
) -> tuple[str, Json] | None:
    tool, *others = names = [*mind.tools, *[_NONE] * (not insist)]
    if others:
        thought: dict[str, Json] = (
            {"thought": {**STRING_SCHEMA, "maxLength": 300}} if thinks else {}
        )
        shape = object_schema(**thought, tool=enum_schema(names))
        choice = await mind.decide(_menu(mind, ready=not insist), shape, notes)
        if thinks:
            await mind.note(choice["thought"])
        tool = choice["tool"]
    return None if tool == _NONE else (tool, await mind.arguments(tool, "", notes, vary=vary))


def _menu(mind: Mind, *, ready: bool) -> str:
    tools = {**mind.tools, **({_NONE: "I am ready to answer."} if ready else {})}
    return "\n".join(["Which tool do you need now?", *(f"{n}: {d}" for n, d in tools.items())])
