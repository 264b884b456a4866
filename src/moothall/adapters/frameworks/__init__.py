"""One adapter for each framework.

This package also runs under other interpreters, where Moothall is not installed. So it imports only
itself, the standard library and, once it is used, a framework.
"""

import asyncio
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, Protocol, cast

ENTRY_POINTS = "moothall.adapters"

_STOCK = {
    "ag2.Agent": "ag2",
    "agent_framework.BaseAgent": "agent_framework",
    "agent_framework.Workflow": "agent_framework",
    "agents.Agent": "openai_agents",
    "autogen_agentchat.ChatAgent": "autogen",
    "autogen_agentchat.Team": "autogen",
    "crewai.Agent": "crewai",
    "crewai.Crew": "crewai",
    "langchain_core.Runnable": "langchain",
    "llama_index.AgentWorkflow": "llama_index",
    "llama_index.BaseWorkflowAgent": "llama_index",
    "pydantic_ai.AbstractAgent": "pydantic_ai",
    "smolagents.MultiStepAgent": "smolagents",
}
"""By a class's top-level package and its name."""


@dataclass(frozen=True)
class Task:
    text: str
    """All that the agent is to know, the reason for a rejection included."""
    goal: str
    """The room's, by itself."""
    inputs: Mapping[str, str]
    spend: Callable[[Any, Any, Any], None]
    """Takes a model's name, and the input and output tokens of one call. Any may be None."""
    ended: Callable[[Any, Any], None] = lambda reason, text: None
    """Takes the finish reason and the text of one model's reply. Either may be None."""


class Adapter(Protocol):
    """A module. Agents of the classes in its `ONE_AT_A_TIME` never get two tasks at once."""

    def describe(self, agent: Any) -> tuple[str | None, str | None]:
        """Its name and its description."""

    async def run(self, agent: Any, task: Task) -> object:
        """Text, or data. It must leave nothing of this task for the next."""


def adapter_for(agent: object) -> Adapter | None:
    for kind in type(agent).__mro__:
        name = f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}"
        if plugin := _plugins().get(name):
            return cast(Adapter, plugin.load())
        if name in _STOCK:
            return cast(Adapter, import_module(f".{_STOCK[name]}", __name__))
    return None


def finish_reason_in(raw: Any) -> object:
    """From a provider's own reply, as an object or a dictionary. None if it gives no reason."""

    def field(holder: Any, name: str) -> Any:
        return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)

    if choices := field(raw, "choices"):
        raw = choices[0]
    if details := field(raw, "incomplete_details"):
        return field(details, "reason")
    names = ("finish_reason", "stop_reason", "stopReason", "done_reason")
    return next((reason for name in names if (reason := field(raw, name))), None)


_busy: set[int] = set()
_busy_lock = threading.Lock()


async def run(adapter: Adapter, agent: object, task: Task) -> object:
    if not isinstance(agent, getattr(adapter, "ONE_AT_A_TIME", ())):
        return await adapter.run(agent, task)
    while not _claim(id(agent)):  # it may be at work on another thread's loop
        await asyncio.sleep(0.02)
    try:
        return await adapter.run(agent, task)
    finally:
        _busy.discard(id(agent))


def _claim(key: int) -> bool:
    with _busy_lock:
        free = key not in _busy
        _busy.add(key)
    return free


@cache
def _plugins() -> dict[str, Any]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}
