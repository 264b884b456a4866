"""CrewAI's agents and crews."""

import asyncio
from contextvars import ContextVar
from typing import Any

from crewai import Crew
from crewai.events import LLMCallCompletedEvent, crewai_event_bus

from . import Task

_REQUEST = "moothall_request"
_running: ContextVar[object] = ContextVar("running")


def describe(agent: Any) -> tuple[str | None, str | None]:
    if not isinstance(agent, Crew):
        return agent.role.strip(), agent.goal.strip()
    goals = " ".join(member.goal.strip() for member in agent.agents)
    return None if agent.name == "crew" else agent.name, goals


async def run(agent: Any, task: Task) -> object:
    own = agent.copy()
    _running.set(own)

    def count(_: object, event: Any) -> None:
        if _running.get(None) is own:  # the bus is the whole process's, and passes the context on
            used = event.usage or {}
            read = used.get("prompt_tokens") or used.get("input_tokens")
            task.spend(
                event.model, read, used.get("completion_tokens") or used.get("output_tokens")
            )
            task.ended(getattr(event, "finish_reason", None), event.response)

    crewai_event_bus.on(LLMCallCompletedEvent)(count)
    try:
        if isinstance(own, Crew):
            result = await own.akickoff(_inputs(own, task))
        else:
            result = await own.kickoff_async(task.text)
    finally:
        await asyncio.to_thread(crewai_event_bus.flush)
        crewai_event_bus.off(LLMCallCompletedEvent, count)
    return result.pydantic or getattr(result, "json_dict", None) or result.raw


def _inputs(crew: Any, task: Task) -> dict[str, str]:
    """The room's inputs fill the placeholders of their names, and its goal may fill one more."""
    wanted = crew.fetch_inputs()
    if len(unfilled := sorted(wanted - task.inputs.keys())) > 1:
        raise ValueError(f"The crew needs {', '.join(unfilled)}. Give them as inputs.")
    if not unfilled or task.text != task.goal:
        crew.tasks[0].description += f"\n\n{{{_REQUEST}}}"
    return {name: task.inputs.get(name, task.goal) for name in wanted} | {_REQUEST: task.text}
