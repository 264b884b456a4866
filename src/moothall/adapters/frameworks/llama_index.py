"""The adapter for LlamaIndex's agents, alone and in an AgentWorkflow."""

import asyncio
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, AgentStream

from . import Task, finish_reason_in, token_counts_in


def describe(agent: Any) -> tuple[str | None, str | None]:
    first = agent.agents[agent.root_agent] if hasattr(agent, "root_agent") else agent
    name = None if first.name == "Agent" else first.name
    return name, first.description


async def run(agent: Any, task: Task) -> object:
    members = getattr(agent, "agents", {})
    handler = agent.run(user_msg=task.text)
    streamed_reason = None
    try:
        async for event in handler.stream_events():
            if isinstance(event, AgentStream):  # the last chunk may hold only the usage
                streamed_reason = finish_reason_in(event.raw) or streamed_reason
            if isinstance(event, AgentOutput):
                llm = members.get(event.current_agent_name, agent).llm
                # A streamed reply has its usage only if the model was told to send that.
                usage = event.raw.get("usage") if isinstance(event.raw, dict) else None
                task.spend(llm.metadata.model_name, *token_counts_in(usage))
                task.note_finish_reason(
                    finish_reason_in(event.raw) or streamed_reason, event.response.content
                )
                streamed_reason = None
        result = await handler
    except asyncio.CancelledError:
        await handler.cancel_run()
        raise
    return result.structured_response or str(result)
