"""Read a request for a chat completion, and word a room's result as that completion."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from moothall.bridges.openai.conversation import (
    Conversation,
    StreamEvent,
    Turn,
    json_check_for,
    moothall_field,
)
from moothall.protocol.views.results import Result
from moothall.protocol.work.terms import JsonSchemaTerms


class ChatRequest(Conversation):
    """The body of POST /v1/chat/completions."""

    messages: list[Turn] = Field(min_length=1)
    stream_options: dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    n: Literal[1] | None = None

    def turns(self) -> Sequence[Turn]:
        return self.messages

    def json_check(self) -> JsonSchemaTerms | None:
        wanted = self.response_format or {}
        named = wanted.get("json_schema")
        schema = named.get("schema") if isinstance(named, dict) else None
        return json_check_for(wanted.get("type"), schema)

    def reply(self, result: Result) -> dict[str, Any]:
        message = {"role": "assistant", "content": self.answer_text(result)}
        return self._envelope(result.room, "chat.completion") | {
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": _usage(result),
            "moothall": moothall_field(result),
        }

    def opening_events(self, room: str) -> Iterator[StreamEvent]:
        yield self._chunk(room, [_choice({"role": "assistant", "content": ""})])

    def answer_events(self, result: Result) -> Iterator[StreamEvent]:
        yield self._chunk(result.room, [_choice({"content": self.answer_text(result)})])
        yield self._chunk(result.room, [_choice({}, "stop")], moothall=moothall_field(result))
        if (self.stream_options or {}).get("include_usage"):
            yield self._chunk(result.room, [], usage=_usage(result))
        yield StreamEvent("[DONE]")

    def failure_events(self, room: str, error: dict[str, Any]) -> Iterator[StreamEvent]:
        yield StreamEvent({"error": error})

    def _chunk(self, room: str, choices: list[dict[str, Any]], **more: object) -> StreamEvent:
        envelope = self._envelope(room, "chat.completion.chunk")
        return StreamEvent(envelope | {"choices": choices, **more})

    def _envelope(self, room: str, kind: str) -> dict[str, Any]:
        return {
            "id": f"chatcmpl-{room}",
            "object": kind,
            "created": int(time.time()),
            "model": self.model,
        }


def _choice(delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
    return {"index": 0, "delta": delta, "finish_reason": finish_reason}


def _usage(result: Result) -> dict[str, Any]:
    used = result.usage
    return {
        "prompt_tokens": used.input_tokens,
        "prompt_tokens_details": {"cached_tokens": used.cache_read_tokens},
        "completion_tokens": used.output_tokens,
        "completion_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "total_tokens": used.tokens,
    }
