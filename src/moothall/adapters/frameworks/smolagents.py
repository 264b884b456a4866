"""smolagents' agents."""

import asyncio
from contextlib import ExitStack
from typing import Any

from smolagents.memory import ActionStep, CallbackRegistry, MemoryStep, PlanningStep

from . import Task, finish_reason_in

ONE_AT_A_TIME = (object,)


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    """It blocks, so a cancellation stops it only after the step in hand."""
    running = asyncio.ensure_future(asyncio.to_thread(_answer, agent, task))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            for member in _members(agent):
                member.interrupt()
            await asyncio.wait([running], timeout=0.05)
        running.exception()
        raise


def _answer(agent: Any, task: Task) -> object:
    def count(step: Any, agent: Any) -> None:
        if used := step.token_usage:
            task.spend(agent.model.model_id, used.input_tokens, used.output_tokens)
        if message := step.model_output_message:
            task.ended(finish_reason_in(message.raw), message.content)

    with ExitStack() as stack:
        for member in _members(agent):
            member.state.clear()
            if getattr(member, "executor_type", None) == "local":  # it keeps its variables
                member.python_executor = member.create_python_executor()
            stack.callback(setattr, member, "step_callbacks", member.step_callbacks)
            member.step_callbacks = _also(member.step_callbacks, count)
        answer = agent.run(task.text, reset=True, return_full_result=False)
    return str(answer) if isinstance(answer, str) else answer


def _also(callbacks: Any, count: Any) -> Any:
    both = CallbackRegistry()
    both.register(MemoryStep, lambda step, agent: callbacks.callback(step, agent=agent))
    for kind in (ActionStep, PlanningStep):
        both.register(kind, count)
    return both


def _members(agent: Any) -> list[Any]:
    return [agent, *(each for m in agent.managed_agents.values() for each in _members(m))]
