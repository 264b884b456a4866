"""Let a model use its tools before it writes."""

import json
from collections.abc import Mapping
from dataclasses import replace

from moothall.agents.prompts import fields, one_of
from moothall.client.work import Work
from moothall.models.prompt import Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.protocol.spending import Usage
from moothall.tools.tool import Tool

MOST_USES = 8
_NONE = "none"


async def use_tools(
    work: Work, model: ModelSpec, context: Prompt, tools: Mapping[str, Tool]
) -> list[Passage]:
    """Each use with its outcome. One that has been recorded is not made again."""
    uses: list[Passage] = []
    for number in range(1, MOST_USES + 1 if tools else 0):
        so_far = replace(context, passages=(*context.passages, *uses))
        if (chosen := await _choose(work, model, so_far, tools, f"use {number}")) is None:
            break
        tool, arguments = chosen
        purpose = f"outcome {number}"
        if (outcome := work.meter.recorded(purpose)) is None:
            outcome = await tool.use(work, arguments)
            await work.meter.record(purpose, f"tool:{tool.name}", Usage(), outcome)
        use = Passage(f"You used {tool.name}({json.dumps(arguments)}). It gave: {outcome}")
        if use in uses[-1:]:  # it has got stuck
            break
        uses.append(use)
    return uses


async def _choose(
    work: Work, model: ModelSpec, prompt: Prompt, tools: Mapping[str, Tool], purpose: str
) -> tuple[Tool, object] | None:
    """A small model names the tool first, and gives the arguments in a call of their own."""
    menu = [
        f"{name}: {tool.description} {'' if model.is_small else json.dumps(tool.schema)}"
        for name, tool in tools.items()
    ]
    question = "\n".join(["Which tool do you need now?", *menu, f"{_NONE}: I am ready to answer."])
    shape = fields(tool=one_of([*tools, _NONE]))
    if not model.is_small:
        shape = fields(["tool"], tool=one_of([*tools, _NONE]), arguments={"type": "object"})
    choice = await work.meter.choose(model, prompt.asking(question, shape), purpose)
    if (tool := tools.get(choice["tool"])) is None:
        return None
    if not model.is_small:
        return tool, choice.get("arguments", {})
    arguments = prompt.asking(f"Give the arguments for {tool.name}.", tool.schema)
    return tool, await work.meter.choose(model, arguments, f"{purpose} arguments")
