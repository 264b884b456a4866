"""LlamaIndex's agents, alone and in an AgentWorkflow."""

import asyncio
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, AgentStream

from . import Task, finish_reason_in


def describe(agent: Any) -> tuple[str | None, str | None]:
    first = agent.agents[agent.root_agent] if hasattr(agent, "root_agent") else agent
    return None if first.name == "Agent" else first.name, first.description


async def run(agent: Any, task: Task) -> object:
    handler, members = agent.run(user_msg=task.text), getattr(agent, "agents", {})
    streamed_reason = None
    try:
        async for event in handler.stream_events():
            if isinstance(event, AgentStream):  # the last chunk may hold only the usage
                streamed_reason = finish_reason_in(event.raw) or streamed_reason
            if isinstance(event, AgentOutput):
                llm = members.get(event.current_agent_name, agent).llm
                task.spend(llm.metadata.model_name, *_tokens(event.raw))
                task.ended(finish_reason_in(event.raw) or streamed_reason, event.response.content)
                streamed_reason = None
        result = await handler
    except asyncio.CancelledError:
        await handler.cancel_run()
        raise
    return result.structured_response or str(result)


def _tokens(raw: Any) -> tuple[int | None, int | None]:
    """A streamed reply has them only if the model was told to send them."""
    used = (raw.get("usage") if isinstance(raw, dict) else None) or {}
    read = used.get("prompt_tokens") or used.get("input_tokens")
    return read, used.get("completion_tokens") or used.get("output_tokens")
