"""A model's reply that may call tools. It is recorded whole, since providers want it back whole."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic_ai import messages as ai

from moothall.models.prompt import ToolRound
from moothall.models.replies.reasoning import strip_reasoning
from moothall.protocol.values import Json, canonical_json


class ToolCall(NamedTuple):
    name: str
    arguments: Json
    """As they came, if they are not JSON."""


def split_merged_calls(response: ai.ModelResponse, tools: Sequence[str]) -> ai.ModelResponse:
    """Some servers stream every call under index 0, so their names and arguments run together."""
    parts: list[ai.ModelResponsePart] = []
    for part in response.parts:
        apart = _apart(part, tools) if isinstance(part, ai.ToolCallPart) else []
        parts += apart if apart else (part,)
    return replace(response, parts=parts)


def _apart(call: ai.ToolCallPart, tools: Sequence[str]) -> list[ai.ToolCallPart]:
    names = re.findall(
        "|".join(map(re.escape, sorted(tools, key=len, reverse=True))), call.tool_name
    )
    if (
        call.tool_name in tools
        or "".join(names) != call.tool_name
        or not isinstance(call.args, str)
    ):
        return []
    calls, rest = list[ai.ToolCallPart](), call.args.strip()
    for name in names:
        try:
            _, end = json.JSONDecoder().raw_decode(rest)
        except (ValueError, RecursionError):
            return []
        calls.append(ai.ToolCallPart(name, rest[:end], f"{call.tool_call_id}_{len(calls)}"))
        rest = rest[end:].strip()
    return [] if rest else calls


def answer_text(response: ai.ModelResponse, request: str) -> str:
    """The reply's text, without reasoning and without OpenAI's running commentary."""
    texts = (
        part.content
        for part in response.parts
        if isinstance(part, ai.TextPart)
        and (part.provider_details or {}).get("phase") != "commentary"
    )
    return strip_reasoning("".join(texts), request)


def dump_reply(response: ai.ModelResponse, answer: str) -> str:
    """A reply that calls no tool is never sent back, so only its answer is kept."""
    if not response.tool_calls:
        response = replace(response, parts=[ai.TextPart(answer)])
    return ai.ModelMessagesTypeAdapter.dump_json([response]).decode()


def load_reply(recorded: str) -> tuple[str, list[ToolCall]]:
    response = _response(recorded)
    text = "".join(part.content for part in response.parts if isinstance(part, ai.TextPart))
    return text, [ToolCall(call.tool_name, _arguments(call)) for call in response.tool_calls]


def round_messages(round_: ToolRound) -> list[ai.ModelMessage]:
    response = _response(round_.reply)
    pairs = zip(response.tool_calls, round_.outcomes, strict=True)
    returns = [ai.ToolReturnPart(call.tool_name, text, call.tool_call_id) for call, text in pairs]
    return [response, ai.ModelRequest(returns)]


def _response(recorded: str) -> ai.ModelResponse:
    [response] = ai.ModelMessagesTypeAdapter.validate_json(recorded)
    assert isinstance(response, ai.ModelResponse)
    return response


def _arguments(call: ai.ToolCallPart) -> Json:
    try:
        arguments: Json = json.loads(call.args or "{}") if isinstance(call.args, str) else call.args
        canonical_json(arguments)
    except (ValueError, RecursionError):
        return ascii(call.args)
    return {} if arguments is None else arguments
