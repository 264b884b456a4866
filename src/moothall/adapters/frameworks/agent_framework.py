"""The adapter for Microsoft Agent Framework's agents and workflows."""

from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

from agent_framework import Agent, AgentResponse, Message, Workflow, WorkflowAgent, chat_middleware

from . import Task

ONE_AT_A_TIME = (Workflow, WorkflowAgent)

_first_checkpoints: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def describe(agent: Any) -> tuple[str | None, str | None]:
    is_generated = (agent.name or "").startswith("WorkflowBuilder-")
    name = None if is_generated else agent.name
    return name, agent.description


async def run(agent: Any, task: Task) -> object:
    def report(response: Any) -> None:
        used = response.usage_details or {}
        model = getattr(response, "model", None)
        task.spend(model, used.get("input_token_count"), used.get("output_token_count"))
        task.note_finish_reason(
            getattr(response, "finish_reason", None), getattr(response, "text", None)
        )

    @chat_middleware
    async def report_each_call(context: Any, call_next: Any) -> None:
        await call_next()
        report(context.result)

    if isinstance(agent, Agent):
        return _read_answer(await agent.run(task.text, middleware=[report_each_call]))
    if isinstance(agent, WorkflowAgent):
        agent = agent.workflow
    if isinstance(agent, Workflow):
        outputs = await _run_workflow(agent, task.text)
    else:
        outputs = [await agent.run(task.text)]
    for output in outputs:
        if getattr(output, "usage_details", None):
            report(output)
    return _read_answer(outputs[-1]) if outputs else None


async def _run_workflow(workflow: Any, text: str) -> list[Any]:
    """Run a workflow from its first checkpoint, since it keeps its state between runs."""
    if workflow not in _first_checkpoints:
        _first_checkpoints[workflow] = deepcopy(await workflow._runner.build_checkpoint())
    await workflow._runner.restore_checkpoint(deepcopy(_first_checkpoints[workflow]))
    result = await workflow.run(text if str in workflow.input_types else [Message("user", [text])])
    return [*result.get_intermediate_outputs(), *result.get_outputs()]


def _read_answer(output: Any) -> object:
    if isinstance(output, AgentResponse) and output.value is not None:
        return output.value
    messages = output.messages if isinstance(output, AgentResponse) else output
    if isinstance(messages, list) and all(isinstance(each, Message) for each in messages):
        return next((message.text for message in reversed(messages) if message.text), "")
    return output
