"""Store and load a reply that calls tools. Providers want such a reply sent back whole."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic_ai import messages as ai

from moothall.models.prompt import ToolRound
from moothall.models.replies.reasoning import strip_reasoning
from moothall.protocol.values import Json, canonical_json, sha256


class ToolCall(NamedTuple):
    """A tool's name, with the arguments that a model gave it."""

    name: str
    arguments: Json
    """Parsed JSON, or the raw text if it is not JSON."""


def split_merged_calls(response: ai.ModelResponse, tools: Sequence[str]) -> ai.ModelResponse:
    """Split calls whose names and arguments ran together, as some servers stream all as one."""
    parts: list[ai.ModelResponsePart] = []
    for part in response.parts:
        calls = _split_call(part, tools) if isinstance(part, ai.ToolCallPart) else []
        if calls:
            parts += calls
        else:
            parts.append(part)
    return replace(response, parts=parts)


def _split_call(call: ai.ToolCallPart, tools: Sequence[str]) -> list[ai.ToolCallPart]:
    """Return the calls that were merged into this one, or none if it is not made of several."""
    if call.tool_name in tools or not isinstance(call.args, str):
        return []
    longest_first = sorted(tools, key=len, reverse=True)
    names = re.findall("|".join(map(re.escape, longest_first)), call.tool_name)
    if "".join(names) != call.tool_name:
        return []
    calls: list[ai.ToolCallPart] = []
    rest = call.args.strip()
    for name in names:
        try:
            _, end = json.JSONDecoder().raw_decode(rest)
        except (ValueError, RecursionError):
            return []
        calls.append(ai.ToolCallPart(name, rest[:end], f"{call.tool_call_id}_{len(calls)}"))
        rest = rest[end:].strip()
    return [] if rest else calls


def answer_text(response: ai.ModelResponse, request: str) -> str:
    """Return the reply's text, without reasoning and without OpenAI's running commentary."""
    texts = (
        part.content
        for part in response.parts
        if isinstance(part, ai.TextPart)
        and (part.provider_details or {}).get("phase") != "commentary"
    )
    return strip_reasoning("".join(texts), request)


def dump_reply(response: ai.ModelResponse, answer: str) -> str:
    """Serialize a reply. One that calls no tool is never sent back, so only its answer is kept."""
    if not response.tool_calls:
        response = replace(response, parts=[ai.TextPart(answer)])
    # Its length stands for that of the reply in a prompt, so it holds no more than is sent back.
    adapter = ai.ModelMessagesTypeAdapter
    return adapter.dump_json([response], exclude={0: {"usage"}}, exclude_none=True).decode()


def load_reply(recorded: str) -> tuple[str, list[ToolCall]]:
    """Return the text and the calls of a reply from `dump_reply`."""
    response = _load_response(recorded)
    text = "".join(part.content for part in response.parts if isinstance(part, ai.TextPart))
    return text, [ToolCall(call.tool_name, _parse_arguments(call)) for call in response.tool_calls]


def for_any_model(recorded: str) -> str:
    """Return a reply from `dump_reply` without all that only its own model would accept.

    That is its reasoning and signatures. The ids of its calls become unique, in the form that the
    strictest provider wants.
    """
    response = _load_response(recorded)
    text, _ = load_reply(recorded)
    parts: list[ai.ModelResponsePart] = [ai.TextPart(text)] if text.strip() else []
    for place, call in enumerate(response.tool_calls):
        call_id = sha256(f"{place}{recorded}".encode())[:9]
        parts.append(ai.ToolCallPart(call.tool_name, call.args, call_id))
    return dump_reply(ai.ModelResponse(parts, timestamp=response.timestamp), text)


def round_messages(tool_round: ToolRound) -> list[ai.ModelMessage]:
    """Return the round as two messages: the model's calls, then their results."""
    response = _load_response(tool_round.reply)
    pairs = zip(response.tool_calls, tool_round.outcomes, strict=True)
    returns = [ai.ToolReturnPart(call.tool_name, text, call.tool_call_id) for call, text in pairs]
    return [response, ai.ModelRequest(returns)]


def _load_response(recorded: str) -> ai.ModelResponse:
    [response] = ai.ModelMessagesTypeAdapter.validate_json(recorded)
    assert isinstance(response, ai.ModelResponse)
    return response


def _parse_arguments(call: ai.ToolCallPart) -> Json:
    try:
        arguments: Json = json.loads(call.args or "{}") if isinstance(call.args, str) else call.args
        canonical_json(arguments)
    except (ValueError, RecursionError):
        return ascii(call.args)
    return {} if arguments is None else arguments
