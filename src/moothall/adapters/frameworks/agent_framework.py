"""Microsoft Agent Framework's agents and workflows."""

from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

from agent_framework import Agent, Workflow, chat_middleware

from . import Task

ONE_AT_A_TIME = (Workflow,)

_fresh: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    def spend(response: Any, model: str | None) -> None:
        used = response.usage_details or {}
        task.spend(model, used.get("input_token_count"), used.get("output_token_count"))

    @chat_middleware
    async def count(context: Any, call_next: Any) -> None:
        await call_next()
        spend(context.result, context.result.model)

    if isinstance(agent, Agent):
        response = await agent.run(task.text, middleware=[count])
        return response.text if response.value is None else response.value
    if isinstance(agent, Workflow):
        await _rewind(agent)
        agent = agent.as_agent()
    response = await agent.run(task.text)
    if response.usage_details:
        spend(response, None)
    return next((message.text for message in reversed(response.messages) if message.text), "")


async def _rewind(workflow: Any) -> None:
    """Its members keep their conversations, so each goes back to how it first was."""
    for executor in workflow.get_executors_list():
        if executor not in _fresh:
            _fresh[executor] = deepcopy(await executor.on_checkpoint_save())
        await executor.on_checkpoint_restore(deepcopy(_fresh[executor]))
