"""Let a model use its tools by its provider's own tool calls."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from moothall.errors import ModelError
from moothall.models.prompt import Passage, Prompt, ToolOffer, ToolRound
from moothall.protocol import requests
from moothall.runtime.work import WorkContext
from moothall.tools.core.toolbox import Toolbox

MAX_ROUNDS = 12
_ENOUGH = "Error:\nYou have used your tools enough. Answer now, with what you have."


async def run_tool_loop(
    line: WorkContext,
    ask: Callable[[Prompt, str], Awaitable[str]],
    prompt: Prompt,
    toolbox: Toolbox,
    purpose: str,
) -> str:
    """The model's first reply that calls no tool."""
    from moothall.models.replies import tool_calls

    materials = prompt.leading_materials  # they stay first, for the provider's cache
    rest = prompt.passages[len(materials) :]
    toolbox.shown_uses.clear()
    for number in range(1, MAX_ROUNDS + 3):
        offers = tuple(ToolOffer(a.name, a.description, a.schema) for a in toolbox.offered)
        here = f"{purpose} round {number}"
        passages = (*materials, *map(Passage, toolbox.recap), *rest)
        prompt = replace(prompt, tools=offers, passages=passages)
        text, wanted = tool_calls.load_reply(reply := await ask(prompt, here))
        if not wanted:
            return text
        if thought := text.strip()[:50_000]:
            await line.client.hub.request(requests.Think(lease=line.lease, key=here, text=thought))
        outcomes = [
            (await toolbox.use(*call)).text if number <= MAX_ROUNDS else _ENOUGH for call in wanted
        ]
        prompt = replace(prompt, rounds=(*prompt.rounds, ToolRound(reply, tuple(outcomes))))
    raise ModelError(f"The model kept using tools for over {MAX_ROUNDS} rounds. Narrow its task.")
