"""Let a model use its tools by its provider's own tool calls."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from moothall.client.work import Line
from moothall.errors import ModelError
from moothall.models.prompt import Offer, Passage, Prompt, Round
from moothall.protocol import requests
from moothall.tools.toolbox import Toolbox

MOST_ROUNDS = 12
_ENOUGH = "Error:\nYou have used your tools enough. Answer now, with what you have."


async def converse(
    line: Line,
    ask: Callable[[Prompt, str], Awaitable[str]],
    prompt: Prompt,
    toolbox: Toolbox,
    purpose: str,
) -> str:
    """The model's first reply that calls no tool."""
    from moothall.models import calls

    materials = prompt.leading_materials  # they stay first, for the provider's cache
    rest = prompt.passages[len(materials) :]
    toolbox.in_view.clear()
    for number in range(1, MOST_ROUNDS + 3):
        offers = tuple(Offer(a.name, a.description, a.schema) for a in toolbox.offered)
        here = f"{purpose} round {number}"
        passages = (*materials, *map(Passage, toolbox.recap), *rest)
        prompt = replace(prompt, tools=offers, passages=passages)
        text, wanted = calls.read(reply := await ask(prompt, here))
        if not wanted:
            return text
        if thought := text.strip()[:50_000]:
            await line.client.hub.request(requests.Think(lease=line.lease, key=here, text=thought))
        outcomes = [
            (await toolbox.use(*call)).text if number <= MOST_ROUNDS else _ENOUGH for call in wanted
        ]
        prompt = replace(prompt, rounds=(*prompt.rounds, Round(reply, tuple(outcomes))))
    raise ModelError(f"The model kept using tools for over {MOST_ROUNDS} rounds. Narrow its task.")
