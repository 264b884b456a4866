"""Run the loop in which a model calls tools through its provider, until it gives an answer."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from moothall.errors import ModelError
from moothall.models.prompt import Passage, Prompt, ToolOffer, ToolRound
from moothall.runtime.context import WorkContext
from moothall.tools.core.toolbox import Toolbox

MAX_ROUNDS = 12
_GRACE_ROUNDS = 2
"""After `MAX_ROUNDS`, the model gets this many more in which to answer without its tools."""
_NO_MORE_TOOLS = "Error:\nYou have used your tools enough. Answer now, with what you have."


async def run_tool_loop(
    context: WorkContext,
    ask: Callable[[Prompt, str], Awaitable[str]],
    prompt: Prompt,
    toolbox: Toolbox,
    purpose: str,
) -> str:
    """Return the model's first reply that calls no tool. `ask` takes a prompt and a purpose."""
    from moothall.models.replies import tool_calls

    materials = prompt.leading_materials  # they stay first, for the provider's cache
    rest = prompt.passages[len(materials) :]
    toolbox.shown_uses.clear()
    for number in range(1, MAX_ROUNDS + _GRACE_ROUNDS + 1):
        round_purpose = f"{purpose} round {number}"
        offers = tuple(
            ToolOffer(each.name, each.description, each.schema) for each in toolbox.offered
        )
        passages = (*materials, *map(Passage, toolbox.recap), *rest)
        prompt = replace(prompt, tools=offers, passages=passages)
        reply = await ask(prompt, round_purpose)
        text, calls = tool_calls.load_reply(reply)
        if not calls:
            return text
        if thought := text.strip()[:50_000]:
            await context.record_thought(round_purpose, thought)
        if number <= MAX_ROUNDS:
            outcomes = [(await toolbox.use(*call)).text for call in calls]
        else:
            outcomes = [_NO_MORE_TOOLS] * len(calls)
        prompt = replace(prompt, rounds=(*prompt.rounds, ToolRound(reply, tuple(outcomes))))
    raise ModelError(f"The model kept using tools for over {MAX_ROUNDS} rounds. Narrow its task.")
