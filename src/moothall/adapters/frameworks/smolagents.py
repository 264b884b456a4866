"""smolagents' agents."""

import asyncio
from typing import Any

from . import Task

ONE_AT_A_TIME = (object,)


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    """It blocks, so a cancellation stops it only after the step in hand."""
    running = asyncio.ensure_future(asyncio.to_thread(_answer, agent, task))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            agent.interrupt()
            await asyncio.wait([running], timeout=0.05)
        running.exception()
        raise


def _answer(agent: Any, task: Task) -> object:
    answer = None
    for step in agent.run(task.text, stream=True, reset=True):
        if type(step).__name__ in ("ActionStep", "PlanningStep") and (used := step.token_usage):
            task.spend(agent.model.model_id, used.input_tokens, used.output_tokens)
        answer = getattr(step, "output", answer)
    return str(answer) if isinstance(answer, str) else answer
