"""The adapter for CrewAI's agents and crews."""

import asyncio
from contextvars import ContextVar
from typing import Any

from crewai import Crew
from crewai.events import LLMCallCompletedEvent, crewai_event_bus

from . import Task, token_counts_in

_REQUEST_PLACEHOLDER = "moothall_request"
_running: ContextVar[object] = ContextVar("running")


def describe(agent: Any) -> tuple[str | None, str | None]:
    if not isinstance(agent, Crew):
        return agent.role.strip(), agent.goal.strip()
    goals = " ".join(member.goal.strip() for member in agent.agents)
    name = None if agent.name == "crew" else agent.name
    return name, goals


async def run(agent: Any, task: Task) -> object:
    copy = agent.copy()
    _running.set(copy)

    def report_call(_: object, event: Any) -> None:
        if _running.get(None) is copy:  # the whole process shares the bus, which keeps the context
            task.spend(event.model, *token_counts_in(event.usage))
            task.note_finish_reason(getattr(event, "finish_reason", None), event.response)

    crewai_event_bus.on(LLMCallCompletedEvent)(report_call)
    try:
        if isinstance(copy, Crew):
            result = await copy.akickoff(_crew_inputs(copy, task))
        else:
            result = await copy.kickoff_async(task.text)
    finally:
        await asyncio.to_thread(crewai_event_bus.flush)
        crewai_event_bus.off(LLMCallCompletedEvent, report_call)
    return result.pydantic or getattr(result, "json_dict", None) or result.raw


def _crew_inputs(crew: Any, task: Task) -> dict[str, str]:
    """Fill the crew's placeholders from the room's inputs, and at most one more from its goal."""
    wanted = crew.fetch_inputs()
    unfilled = sorted(wanted - task.inputs.keys())
    if len(unfilled) > 1:
        raise ValueError(f"The crew needs {', '.join(unfilled)}. Give them as inputs.")
    if not unfilled or task.text != task.goal:  # no placeholder would show the whole request
        crew.tasks[0].description += f"\n\n{{{_REQUEST_PLACEHOLDER}}}"
    filled = {name: task.inputs.get(name, task.goal) for name in wanted}
    return filled | {_REQUEST_PLACEHOLDER: task.text}
