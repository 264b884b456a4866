"""Find the adapter for another framework's agent, and run it. Each module here is one adapter.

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
from pathlib import Path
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
"""The module here that adapts each class, by the class's top-level package and its name."""


@dataclass(frozen=True)
class Task:
    """What an adapter is given: the work as text, and two callbacks for its model calls."""

    text: str
    """All that the agent is to know, the reason for a rejection included."""
    goal: str
    """The room's goal alone."""
    inputs: Mapping[str, str]
    """The asker's inputs that are text, by name."""
    spend: Callable[[Any, Any, Any], None]
    """Takes a model's name, and the input and output tokens of one call. Any may be None."""
    note_finish_reason: Callable[[Any, Any], None] = lambda reason, text: None
    """Takes the finish reason and the text of one model's reply. Either may be None."""
    workspace: Path | None = None
    """The agent's own copy of the room's workspace, if it has one."""


class Adapter(Protocol):
    """What an adapter's module defines.

    It may also list in `ONE_AT_A_TIME` the classes whose agents must never get two tasks at once.
    """

    def describe(self, agent: Any) -> tuple[str | None, str | None]:
        """Return the agent's own name and description."""

    async def run(self, agent: Any, task: Task) -> object:
        """Return the agent's answer as text or data. Leave nothing of this task for the next."""


def adapter_for(agent: object) -> Adapter | None:
    """Return the adapter for the agent's class or its nearest base. A plugin's comes first."""
    for kind in type(agent).__mro__:
        name = f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}"
        if plugin := _plugins().get(name):
            return cast(Adapter, plugin.load())
        if name in _STOCK:
            return cast(Adapter, import_module(f".{_STOCK[name]}", __name__))
    return None


def finish_reason_in(raw: Any) -> object:
    """Return the finish reason in a provider's own reply, an object or a dictionary, or None."""

    def field(holder: Any, name: str) -> Any:
        return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)

    if choices := field(raw, "choices"):
        raw = choices[0]
    if details := field(raw, "incomplete_details"):
        return field(details, "reason")
    names = ("finish_reason", "stop_reason", "stopReason", "done_reason")
    return next(filter(None, (field(raw, name) for name in names)), None)


def token_counts_in(usage: Mapping[str, Any] | None) -> tuple[int | None, int | None]:
    """Return the input and output tokens in a provider's own usage, under either of their names."""
    usage = usage or {}
    input_tokens = usage.get("prompt_tokens") or usage.get("input_tokens")
    output_tokens = usage.get("completion_tokens") or usage.get("output_tokens")
    return input_tokens, output_tokens


_busy: set[int] = set()
_busy_lock = threading.Lock()


async def run(adapter: Adapter, agent: object, task: Task) -> object:
    """Run the agent by its adapter, after any other task that it cannot do at the same time."""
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
        was_free = key not in _busy
        _busy.add(key)
    return was_free


@cache
def _plugins() -> dict[str, Any]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}
