"""Read a request in OpenAI's Responses protocol, and word a room's result as its response."""

import time
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, PrivateAttr, model_validator

from moothall.bridges.openai.conversation import (
    Conversation,
    StreamEvent,
    Turn,
    json_check_for,
    moothall_field,
)
from moothall.protocol.views.results import Result
from moothall.protocol.work.terms import JsonSchemaTerms

_RESPONSE = "resp_"
_MESSAGE = "msg_"
"""A response's id and its message's id are the room's id, behind these prefixes."""

_UNSUPPORTED = {
    "background": "Leave it out, and stream the response or wait for it.",
    "conversation": "Send `previous_response_id`, or the earlier messages.",
    "prompt": "Send its text as `instructions`.",
}
"""The remedy for each option that is refused. Ignoring it would answer another question."""


class Item(Turn):
    """One item of a request's `input`, read as a turn."""

    refers_to: str | None = None
    """An earlier response's message, which the client names in place of repeating it."""

    @model_validator(mode="before")
    @classmethod
    def _as_turn(cls, item: Any) -> Any:
        if not isinstance(item, dict) or "role" in item or item.get("type") == "message":
            return item
        if item.get("type") in ("item_reference", None) and "id" in item:
            return {"role": "assistant", "refers_to": item["id"]}
        # Reasoning, and the uses of tools: the model's side, with nothing said.
        return {"role": "assistant"} if item.get("type") else item


def _as_items(given: object) -> object:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


class TextOptions(BaseModel):
    """A request's `text`, which may ask for JSON."""

    format: dict[str, Any] | None = None


class ResponseRequest(Conversation):
    """The body of POST /v1/responses."""

    input: Annotated[list[Item], BeforeValidator(_as_items)]
    instructions: str | None = None
    text: TextOptions | None = None
    previous_response_id: str | None = None
    background: bool | None = None
    conversation: Any = None
    prompt: Any = None
    _created: int = PrivateAttr(default_factory=lambda: int(time.time()))
    _sequence: Iterator[int] = PrivateAttr(default_factory=count)

    @model_validator(mode="after")
    def _is_supported(self) -> Self:
        for name, remedy in _UNSUPPORTED.items():
            if getattr(self, name):
                raise ValueError(f"The hub does not take `{name}`. {remedy}")
        return self

    def turns(self) -> Sequence[Turn]:
        turns: list[Turn] = []
        if self.instructions:
            turns.append(Turn(role="system", content=self.instructions))
        for item in self.input:
            if item.refers_to:  # its room holds the conversation up to here
                turns = [turn for turn in turns if turn.is_instruction]
            turns.append(item)
        return turns

    def earlier_room(self) -> str | None:
        for item in reversed(self.input):
            if item.refers_to:
                return item.refers_to.removeprefix(_MESSAGE)
        return (self.previous_response_id or "").removeprefix(_RESPONSE) or None

    def json_check(self) -> JsonSchemaTerms | None:
        return json_check_for(self._format.get("type"), self._format.get("schema"))

    def reply(self, result: Result) -> dict[str, Any]:
        message = _message(result.room, "completed", [_part(self.answer_text(result))])
        return self._response(result.room, "completed") | {
            "output": [message],
            "usage": _usage(result),
            "moothall": moothall_field(result),
        }

    def opening_events(self, room: str) -> Iterator[StreamEvent]:
        response = self._response(room, "in_progress")
        yield self._event("response.created", response=response)
        yield self._event("response.in_progress", response=response)

    def answer_events(self, result: Result) -> Iterator[StreamEvent]:
        response = self.reply(result)
        [message] = response["output"]
        [part] = message["content"]
        empty = _message(result.room, "in_progress", [])
        place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
        yield self._event("response.output_item.added", output_index=0, item=empty)
        yield self._event("response.content_part.added", part=_part(""), **place)
        yield self._event("response.output_text.delta", delta=part["text"], logprobs=[], **place)
        yield self._event("response.output_text.done", text=part["text"], logprobs=[], **place)
        yield self._event("response.content_part.done", part=part, **place)
        yield self._event("response.output_item.done", output_index=0, item=message)
        yield self._event("response.completed", response=response)

    def failure_events(self, room: str, error: dict[str, Any]) -> Iterator[StreamEvent]:
        """Yield the failure in every form that clients read. The official one reads `error`."""
        message = error["message"]
        yield self._event("error", code=error["code"], message=message, param=None, error=error)
        failure = {"code": "server_error", "message": message}  # the protocol's codes are fixed
        response = self._response(room, "failed") | {"error": failure}
        yield self._event("response.failed", response=response)

    @property
    def _format(self) -> dict[str, Any]:
        return (self.text.format if self.text else None) or {"type": "text"}

    def _event(self, kind: str, **fields: object) -> StreamEvent:
        return StreamEvent({"type": kind, "sequence_number": next(self._sequence), **fields}, kind)

    def _response(self, room: str, status: str) -> dict[str, Any]:
        return {
            "id": f"{_RESPONSE}{room}",
            "object": "response",
            "created_at": self._created,
            "status": status,
            "model": self.model,
            "output": [],
            "error": None,
            "incomplete_details": None,
            "instructions": self.instructions,
            "metadata": self.metadata or {},
            "previous_response_id": self.previous_response_id,
            "text": {"format": self._format},
            "tools": [],
            "tool_choice": self.tool_choice or "auto",
            "parallel_tool_calls": False,
            "usage": None,
        }


def _message(room: str, status: str, parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "id": f"{_MESSAGE}{room}",
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": parts,
    }


def _part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": []}


def _usage(result: Result) -> dict[str, Any]:
    used = result.usage
    return {
        "input_tokens": used.input_tokens,
        "input_tokens_details": {
            "cached_tokens": used.cache_read_tokens,
            "cache_write_tokens": used.cache_write_tokens,
        },
        "output_tokens": used.output_tokens,
        "output_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "total_tokens": used.tokens,
    }
