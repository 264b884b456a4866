"""The adapter for smolagents' agents."""

import asyncio
from contextlib import ExitStack
from typing import Any

from smolagents.memory import ActionStep, CallbackRegistry, MemoryStep, PlanningStep

from . import Task, finish_reason_in

ONE_AT_A_TIME = (object,)


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    """The agent blocks its thread, so a cancellation stops it only after its current step."""
    running = asyncio.ensure_future(asyncio.to_thread(_run_blocking, agent, task))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            for member in _members(agent):
                member.interrupt()
            await asyncio.wait([running], timeout=0.05)
        running.exception()  # so that asyncio does not log it
        raise


def _run_blocking(agent: Any, task: Task) -> object:
    def report_step(step: Any, agent: Any) -> None:
        if used := step.token_usage:
            task.spend(agent.model.model_id, used.input_tokens, used.output_tokens)
        if message := step.model_output_message:
            task.note_finish_reason(finish_reason_in(message.raw), message.content)

    with ExitStack() as stack:
        for member in _members(agent):
            member.state.clear()
            if getattr(member, "executor_type", None) == "local":  # it keeps its variables
                member.python_executor = member.create_python_executor()
            stack.callback(setattr, member, "step_callbacks", member.step_callbacks)
            member.step_callbacks = _with_callback(member.step_callbacks, report_step)
        answer = agent.run(task.text, reset=True, return_full_result=False)
    return str(answer) if isinstance(answer, str) else answer


def _with_callback(callbacks: Any, report_step: Any) -> Any:
    """Return a new registry with the agent's own callbacks and one more."""
    both = CallbackRegistry()
    both.register(MemoryStep, lambda step, agent: callbacks.callback(step, agent=agent))
    for kind in (ActionStep, PlanningStep):
        both.register(kind, report_step)
    return both


def _members(agent: Any) -> list[Any]:
    """Return the agent and all that it manages, at any depth."""
    managed = agent.managed_agents.values()
    return [agent, *(member for each in managed for member in _members(each))]
