"""Microsoft Agent Framework's agents and workflows."""

from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

from agent_framework import Agent, AgentResponse, Message, Workflow, WorkflowAgent, chat_middleware

from . import Task

ONE_AT_A_TIME = (Workflow, WorkflowAgent)

_fresh: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def describe(agent: Any) -> tuple[str | None, str | None]:
    is_made_up = (agent.name or "").startswith("WorkflowBuilder-")
    return None if is_made_up else agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    def spend(response: Any) -> None:
        used, model = response.usage_details or {}, getattr(response, "model", None)
        task.spend(model, used.get("input_token_count"), used.get("output_token_count"))
        task.ended(getattr(response, "finish_reason", None), getattr(response, "text", None))

    @chat_middleware
    async def count(context: Any, call_next: Any) -> None:
        await call_next()
        spend(context.result)

    if isinstance(agent, Agent):
        return _answer(await agent.run(task.text, middleware=[count]))
    agent = agent.workflow if isinstance(agent, WorkflowAgent) else agent
    is_workflow = isinstance(agent, Workflow)
    outputs = await _outputs(agent, task.text) if is_workflow else [await agent.run(task.text)]
    for output in outputs:
        if getattr(output, "usage_details", None):
            spend(output)
    return _answer(outputs[-1]) if outputs else None


async def _outputs(workflow: Any, text: str) -> list[Any]:
    """It keeps its state and its members' conversations, so it first goes back to how it began."""
    if workflow not in _fresh:
        _fresh[workflow] = deepcopy(await workflow._runner.build_checkpoint())
    await workflow._runner.restore_checkpoint(deepcopy(_fresh[workflow]))
    result = await workflow.run(text if str in workflow.input_types else [Message("user", [text])])
    return [*result.get_intermediate_outputs(), *result.get_outputs()]


def _answer(output: Any) -> object:
    if isinstance(output, AgentResponse) and output.value is not None:
        return output.value
    messages = output.messages if isinstance(output, AgentResponse) else output
    if isinstance(messages, list) and all(isinstance(each, Message) for each in messages):
        return next((message.text for message in reversed(messages) if message.text), "")
    return output
