"""AutoGen AgentChat's agents and teams."""

import asyncio
from copy import copy
from typing import Any

from autogen_agentchat.base import TaskResult, Team
from autogen_agentchat.messages import BaseChatMessage, StructuredMessage
from autogen_core import CancellationToken, SingleThreadedAgentRuntime

from . import Task

ONE_AT_A_TIME = (object,)
_END = "TERMINATE"


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    """It keeps its conversation, so that is cleared first."""
    agent, token = _afresh(agent), CancellationToken()
    await (agent.reset() if isinstance(agent, Team) else agent.on_reset(token))
    running = asyncio.ensure_future(_answer(agent, task, token))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        token.cancel()  # a team's members run in tasks of their own, which only this reaches
        await asyncio.gather(running, return_exceptions=True)
        raise


def _afresh(agent: Any) -> Any:
    """A team's runtime is bound to one event loop, and `reset` does not undo an error in it."""
    if not getattr(agent, "_embedded_runtime", False):
        return agent
    team = copy(agent)
    team._participants = [_afresh(member) for member in agent._participants]
    team._runtime = SingleThreadedAgentRuntime(ignore_unhandled_exceptions=False)
    team._output_message_queue = asyncio.Queue()
    team._initialized = team._is_running = False
    return team


async def _answer(agent: Any, task: Task, token: Any) -> object:
    said, members = list[Any](), getattr(agent, "_participants", [agent])
    clients = {member.name: getattr(member, "_model_client", None) for member in members}
    async for item in agent.run_stream(
        task=task.text, cancellation_token=token, output_task_messages=False
    ):
        if isinstance(item, TaskResult) and not said:
            raise RuntimeError(f"It stopped before anyone spoke: {item.stop_reason}")
        if used := getattr(item, "models_usage", None):
            model = getattr(clients.get(item.source), "_raw_config", {}).get("model")
            task.spend(model, used.prompt_tokens, used.completion_tokens)
        said += [item] * isinstance(item, BaseChatMessage)
    return _result(said, _endings(agent))


def _result(said: list[Any], endings: set[str]) -> object:
    """The last message; or the one before, if the last only approves it or ends the chat."""
    *earlier, last = said
    if isinstance(last, StructuredMessage):
        return last.content
    text = last.to_text().strip()
    approves = any(word in text for word in endings if "APPROV" in word.upper())
    if approves and earlier and earlier[-1].source != last.source:
        return _result(earlier, endings)
    for word in endings:
        text = text.removesuffix(f"{word}.").removesuffix(word).strip()
    return _result(earlier, endings) if earlier and not text else text


def _endings(agent: Any) -> set[str]:
    condition = getattr(agent, "_termination_condition", None)
    conditions = getattr(condition, "_conditions", [condition])
    return {_END, *(getattr(each, "_termination_text", _END) for each in conditions)}
