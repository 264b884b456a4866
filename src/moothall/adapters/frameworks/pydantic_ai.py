"""Pydantic AI's agents."""

from typing import Any

from . import Task, finish_reason_in


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description if isinstance(agent.description, str) else None


async def run(agent: Any, task: Task) -> object:
    read = written = 0
    async with agent.iter(task.text, infer_name=False) as running:
        async for node in running:
            if agent.is_call_tools_node(node):  # the total includes those that it delegated to
                total, model = running.usage, node.model_response.model_name
                task.spend(model, total.input_tokens - read, total.output_tokens - written)
                read, written = total.input_tokens, total.output_tokens
                response = node.model_response
                reason = finish_reason_in(response.provider_details) or response.finish_reason
                task.ended(reason, response.text)
    return running.result.output
