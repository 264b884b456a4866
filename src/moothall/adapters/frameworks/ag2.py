"""The adapter for AG2's agents."""

from typing import Any

from ag2 import observer
from ag2.events import UsageEvent

from . import Task


def describe(agent: Any) -> tuple[str | None, str | None]:
    """An AG2 agent has no description, so the first line of its prompt serves as one."""
    prompt = agent.system_prompt
    first = prompt if isinstance(prompt, str) else next(iter(prompt), "")
    return agent.name, first.strip().partition("\n")[0][:300]


async def run(agent: Any, task: Task) -> object:
    async def report_usage(event: UsageEvent) -> None:
        task.spend(event.model, event.usage.prompt_tokens, event.usage.completion_tokens)

    reply = await agent.ask(task.text, observers=[observer(UsageEvent, report_usage)])
    task.note_finish_reason(reply.response.finish_reason, reply.body)
    return await reply.content()
