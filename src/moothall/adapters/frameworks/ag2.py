"""AG2's agents."""

from typing import Any

from ag2 import observer
from ag2.events import UsageEvent

from . import Task


def describe(agent: Any) -> tuple[str | None, str | None]:
    """It has no description, so the opening of its prompt serves."""
    prompt = agent.system_prompt
    first = prompt if isinstance(prompt, str) else next(iter(prompt), "")
    return agent.name, first.strip().partition("\n")[0][:300]


async def run(agent: Any, task: Task) -> object:
    async def count(event: UsageEvent) -> None:
        task.spend(event.model, event.usage.prompt_tokens, event.usage.completion_tokens)

    reply = await agent.ask(task.text, observers=[observer(UsageEvent, count)])
    task.ended(reply.response.finish_reason, reply.body)
    return await reply.content()
