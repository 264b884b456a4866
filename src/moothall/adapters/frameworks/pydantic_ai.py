"""Pydantic AI's agents."""

from typing import Any

from . import Task


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description if isinstance(agent.description, str) else None


async def run(agent: Any, task: Task) -> object:
    async with agent.iter(task.text, infer_name=False) as running:
        async for node in running:
            if agent.is_call_tools_node(node):
                reply = node.model_response
                task.spend(reply.model_name, reply.usage.input_tokens, reply.usage.output_tokens)
    return running.result.output
