"""The adapter for the OpenAI Agents SDK's agents, with their handoffs."""

from typing import Any

from agents import ItemHelpers, RunHooks, Runner
from agents.models import get_default_model

from . import Task


class _UsageHooks(RunHooks):
    def __init__(self, task: Task) -> None:
        self._task = task
        self._input_so_far = 0
        self._output_so_far = 0

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        model = getattr(agent.model, "model", agent.model) or get_default_model()
        total = context.usage  # this includes the agents that serve it as tools
        self._task.spend(
            model,
            total.input_tokens - self._input_so_far,
            total.output_tokens - self._output_so_far,
        )
        self._input_so_far = total.input_tokens
        self._output_so_far = total.output_tokens
        for item in response.output:
            if item.type == "message":  # the SDK keeps its status, and not the finish reason
                self._task.note_finish_reason(item.status, ItemHelpers.extract_last_text(item))


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.handoff_description


async def run(agent: Any, task: Task) -> object:
    return (await Runner.run(agent, task.text, hooks=_UsageHooks(task))).final_output
