"""The adapter for Pydantic AI's agents."""

from typing import Any

from . import Task, finish_reason_in


def describe(agent: Any) -> tuple[str | None, str | None]:
    description = agent.description if isinstance(agent.description, str) else None
    return agent.name, description


async def run(agent: Any, task: Task) -> object:
    input_so_far = 0
    output_so_far = 0
    async with agent.iter(task.text, infer_name=False) as running:
        async for node in running:
            if not agent.is_call_tools_node(node):
                continue
            response = node.model_response
            total = running.usage  # this includes the agents that it has delegated to
            task.spend(
                response.model_name,
                total.input_tokens - input_so_far,
                total.output_tokens - output_so_far,
            )
            input_so_far = total.input_tokens
            output_so_far = total.output_tokens
            reason = finish_reason_in(response.provider_details) or response.finish_reason
            task.note_finish_reason(reason, response.text)
    return running.result.output
