"""`ScriptedModel`, for your own tests: a model that gives the replies you list, at no cost."""

import json
from collections.abc import AsyncIterator, Iterable
from typing import Any

from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from moothall.errors import SetupError

__all__ = ["ScriptedModel", "Use"]


class Use:
    """A scripted reply that calls this tool. A list of them makes several calls in one reply."""

    def __init__(self, tool: str, /, **arguments: Any) -> None:
        self.call = DeltaToolCall(tool, json.dumps(arguments))


class ScriptedModel(FunctionModel):
    """A model that gives its replies in order. Use it wherever a model is named.

    A reply is a text, a value to send as JSON, a `Use`, an exception to raise, or a function from
    the prompt to one of those. `prompts` holds the text of each prompt so far, and `offered` the
    names of the tools that came with it.
    """

    def __init__(self, replies: Iterable[Any], *, name: str = "scripted") -> None:
        super().__init__(stream_function=self._reply, model_name=name)
        self._replies = iter([replies] if isinstance(replies, str) else replies)
        self.prompts: list[str] = []
        self.offered: list[list[str]] = []

    async def _reply(
        self, messages: list[ModelMessage], info: AgentInfo
    ) -> AsyncIterator[str | DeltaToolCalls]:
        contents = (getattr(part, "content", "") for message in messages for part in message.parts)
        # A part with attachments is a list, which ends with its text.
        texts = (content if isinstance(content, str) else str(content[-1]) for content in contents)
        self.prompts.append("\n".join(texts))
        self.offered.append([tool.name for tool in info.function_tools])
        exhausted = SetupError(f"The script of {self.model_name} has no reply left. Add one.")
        reply = next(self._replies, exhausted)
        if callable(reply):
            reply = reply(self.prompts[-1])
        if isinstance(reply, Exception):
            raise reply
        uses = reply if isinstance(reply, list) else [reply]
        if uses and all(isinstance(use, Use) for use in uses):
            yield {index: use.call for index, use in enumerate(uses)}
        else:
            yield reply if isinstance(reply, str) else json.dumps(reply)
