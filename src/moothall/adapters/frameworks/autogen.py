"""AutoGen AgentChat's agents and teams."""

import asyncio
from typing import Any

from autogen_agentchat.base import TaskResult, Team
from autogen_agentchat.messages import BaseChatMessage, StructuredMessage
from autogen_core import CancellationToken

from . import Task

ONE_AT_A_TIME = (object,)
_END = "TERMINATE"


def describe(agent: Any) -> tuple[str | None, str | None]:
    return agent.name, agent.description


async def run(agent: Any, task: Task) -> object:
    """It keeps its conversation, so that is cleared first."""
    token = CancellationToken()
    await (agent.reset() if isinstance(agent, Team) else agent.on_reset(token))
    running = asyncio.ensure_future(_answer(agent, task, token))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        token.cancel()  # a team's members run in tasks of their own, which only this reaches
        await asyncio.gather(running, return_exceptions=True)
        raise


async def _answer(agent: Any, task: Task, token: Any) -> object:
    answer, members = None, getattr(agent, "_participants", [agent])
    clients = {member.name: getattr(member, "_model_client", None) for member in members}
    async for item in agent.run_stream(
        task=task.text, cancellation_token=token, output_task_messages=False
    ):
        if isinstance(item, TaskResult):
            continue
        if used := item.models_usage:
            model = getattr(clients.get(item.source), "_raw_config", {}).get("model")
            task.spend(model, used.prompt_tokens, used.completion_tokens)
        if isinstance(item, StructuredMessage):
            answer = item.content
        elif isinstance(item, BaseChatMessage):
            answer = _without_ending(item.to_text(), agent) or answer
    return answer


def _without_ending(text: str, agent: Any) -> str:
    """The word that only ends the chat is no part of the answer."""
    condition = getattr(agent, "_termination_condition", None)
    conditions = getattr(condition, "_conditions", [condition])
    for word in {_END, *(getattr(each, "_termination_text", _END) for each in conditions)}:
        text = text.strip().removesuffix(f"{word}.").removesuffix(word)
    return text.strip()
