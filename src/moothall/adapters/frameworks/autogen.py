"""The adapter for AutoGen AgentChat's agents and teams."""

import asyncio
from copy import copy
from typing import Any

from autogen_agentchat.base import TaskResult, Team
from autogen_agentchat.messages import BaseChatMessage, StructuredMessage
from autogen_core import CancellationToken, SingleThreadedAgentRuntime

from . import Task

ONE_AT_A_TIME = (object,)
_DEFAULT_STOP_WORD = "TERMINATE"


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    agent = _with_new_runtime(agent)
    token = CancellationToken()
    # An agent keeps its conversation, which must not reach another room.
    if isinstance(agent, Team):
        await agent.reset()
    else:
        await agent.on_reset(token)
    running = asyncio.ensure_future(_run_to_end(agent, task, token))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        token.cancel()  # a team's members run in tasks of their own, which only this reaches
        await asyncio.gather(running, return_exceptions=True)
        raise


def _with_new_runtime(agent: Any) -> Any:
    """Copy a team. Its runtime is bound to one event loop, and `reset` undoes no error in it."""
    if not getattr(agent, "_embedded_runtime", False):
        return agent
    team = copy(agent)
    team._participants = [_with_new_runtime(member) for member in agent._participants]
    team._runtime = SingleThreadedAgentRuntime(ignore_unhandled_exceptions=False)
    team._output_message_queue = asyncio.Queue()
    team._initialized = team._is_running = False
    return team


async def _run_to_end(agent: Any, task: Task, token: Any) -> object:
    messages: list[Any] = []
    members = getattr(agent, "_participants", [agent])
    clients = {member.name: getattr(member, "_model_client", None) for member in members}
    async for item in agent.run_stream(
        task=task.text, cancellation_token=token, output_task_messages=False
    ):
        if isinstance(item, TaskResult) and not messages:
            raise RuntimeError(f"It stopped before anyone spoke: {item.stop_reason}")
        if used := getattr(item, "models_usage", None):
            model = getattr(clients.get(item.source), "_raw_config", {}).get("model")
            task.spend(model, used.prompt_tokens, used.completion_tokens)
        if isinstance(item, BaseChatMessage):
            messages.append(item)
    return _pick_answer(messages, _stop_words(agent))


def _pick_answer(messages: list[Any], stop_words: set[str]) -> object:
    """Return the last message, or the one before if the last only approves or ends the chat."""
    *earlier, last = messages
    if isinstance(last, StructuredMessage):
        return last.content
    text = last.to_text().strip()
    approves = any(word in text for word in stop_words if "APPROV" in word.upper())
    if approves and earlier and earlier[-1].source != last.source:
        return _pick_answer(earlier, stop_words)
    for word in stop_words:
        text = text.removesuffix(f"{word}.").removesuffix(word).strip()
    return _pick_answer(earlier, stop_words) if earlier and not text else text


def _stop_words(agent: Any) -> set[str]:
    condition = getattr(agent, "_termination_condition", None)
    conditions = getattr(condition, "_conditions", [condition])
    return {
        _DEFAULT_STOP_WORD,
        *(getattr(each, "_termination_text", _DEFAULT_STOP_WORD) for each in conditions),
    }
