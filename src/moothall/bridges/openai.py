"""A chat completion request as a goal, and a room's result as its completion."""

import base64
import binascii
import json
import re
import secrets
import time
from collections.abc import Iterator
from typing import Any, Literal

from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import BaseModel, Field

from moothall.bridges import rooms
from moothall.client.client import Client
from moothall.errors import Refusal
from moothall.protocol import facts, link
from moothall.protocol.content import Artifact, Message
from moothall.protocol.media_types import extension_for
from moothall.protocol.results import Result
from moothall.protocol.terms import JsonSchemaTerms
from moothall.protocol.values import sha256
from moothall.reading.replies import extract_json

_SPEAKERS = {"user": "@asker", "assistant": "assistant"}
_LONGEST_BACKOFF = 10
"""Seconds between an official client's tries."""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None

    @property
    def parts(self) -> list[dict[str, Any]]:
        whole = [{"type": "text", "text": self.content or ""}]
        return self.content if isinstance(self.content, list) else whole

    @property
    def text(self) -> str:
        return "\n".join(str(part["text"]) for part in self.parts if part.get("text"))


class Chat(BaseModel):
    """Sampling options and tools are for the team to choose, so they are passed over."""

    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    n: Literal[1] | None = None
    tool_choice: Literal["auto", "none"] | None = None
    metadata: dict[str, Any] | None = None
    inputs: dict[str, str] = {}


async def open_room(client: Client, chat: Chat, key: str | None, *, is_retry: bool) -> str:
    """A client that retries gets the room that its first try opened, if that try came through."""
    thread = f"openai/{sha256(chat.model_dump_json().encode())}"
    if is_retry and not key:
        for room in await client.hub.request(link.ListRooms(thread=thread, limit=1)):
            just_ended = time.time() - room.since / 1000 < _LONGEST_BACKOFF
            if room.status == "running" or (just_ended and room.status != "cancelled"):
                return room.room
    *before, last = [m for m in chat.messages if m.role in _SPEAKERS] or chat.messages
    if last.role != "user":
        raise Refusal("invalid", "messages: The last one is the goal. Give it the role user.")
    instructions = [m.text for m in chat.messages if m.role in ("system", "developer")]
    checks = list(_checks(chat.response_format or {}))
    instructions += [
        f"Reply with JSON only, following this schema: {json.dumps(c.shape)}" for c in checks
    ]
    history = [
        Message(speaker=_SPEAKERS[m.role], text=m.text, kind="say") for m in before if m.text
    ]
    parts = [part for message in (*before, last) for part in message.parts]
    files = list(_files(parts))
    return await rooms.start(
        client,
        [*rooms.named_inputs(chat.inputs), *rooms.file_inputs(files)],
        key=key or secrets.token_hex(16),
        team=chat.model,
        asked=facts.Asked(
            goal=last.text or ", ".join(file.name for file in files),
            instruction="\n".join(instructions),
            metadata=chat.metadata or {},
            thread=thread,
        ),
        recalled=facts.Recalled(room=None, messages=tuple(history)) if history else None,
        checks=tuple(checks),
    )


def completion(chat: Chat, result: Result) -> dict[str, Any]:
    message = {"role": "assistant", "content": _content(chat, result)}
    whole = ChatCompletion.model_validate(
        _envelope(chat, result.room, "chat.completion")
        | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        | {"usage": _usage(result), "moothall": _extras(result)}
    )
    return whole.model_dump(mode="json", exclude_unset=True)


def opening_chunk(chat: Chat, room: str) -> str:
    return _chunk(chat, room, [{"index": 0, "delta": {"role": "assistant", "content": ""}}])


def closing_chunks(chat: Chat, result: Result) -> Iterator[str]:
    room, end = result.room, {"index": 0, "delta": {}, "finish_reason": "stop"}
    yield _chunk(chat, room, [{"index": 0, "delta": {"content": _content(chat, result)}}])
    yield _chunk(chat, room, [end], moothall=_extras(result))
    if (chat.stream_options or {}).get("include_usage"):
        yield _chunk(chat, room, [], usage=_usage(result))
    yield "[DONE]"


def _content(chat: Chat, result: Result) -> str:
    """JSON that was asked for comes bare, as its check found it."""
    for check in _checks(chat.response_format or {}):
        found = (
            extract_json(result.answer or "", check.shape) if result.data is None else result.data
        )
        return json.dumps(found, ensure_ascii=False)
    return result.answer or ("" if result.data is None else json.dumps(result.data))


def _chunk(chat: Chat, room: str, choices: list[dict[str, Any]], **more: object) -> str:
    fields = _envelope(chat, room, "chat.completion.chunk") | more
    fields["choices"] = [{"finish_reason": None, **choice} for choice in choices]
    return ChatCompletionChunk.model_validate(fields).model_dump_json(exclude_unset=True)


def _envelope(chat: Chat, room: str, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{room}",
        "object": kind,
        "created": int(time.time()),
        "model": chat.model,
    }


def _usage(result: Result) -> CompletionUsage:
    used = result.usage
    return CompletionUsage(
        prompt_tokens=used.input_tokens,
        completion_tokens=used.output_tokens,
        total_tokens=used.tokens,
    )


def _extras(result: Result) -> dict[str, Any]:
    return rooms.assurances(result) | result.model_dump(mode="json", include={"data", "artifacts"})


def _checks(wanted: dict[str, Any]) -> Iterator[JsonSchemaTerms]:
    if wanted.get("type") in ("json_object", "json_schema"):
        given = wanted.get("json_schema")
        shape = given.get("schema") if isinstance(given, dict) else None
        yield JsonSchemaTerms(check="json_schema", shape=shape or {"type": "object"})


def _files(parts: list[dict[str, Any]]) -> Iterator[Artifact]:
    names = {""}
    for number, part in enumerate(
        (p for p in parts if p.get("type") not in ("text", "refusal")), 1
    ):
        inner = part.get(str(part.get("type")))
        given = inner if isinstance(inner, dict) else {}
        url = str(given.get("url") or given.get("file_data"))
        match = re.fullmatch(r"data:([\w/.+-]+)(?:;[^;,]*)*;base64,(.*)", url, re.DOTALL)
        try:
            content = base64.b64decode(match[2]) if match else None
        except (binascii.Error, ValueError):
            content = None
        if not match or content is None:
            raise Refusal(
                "invalid", "messages: The hub fetches no files. Send each as a base64 data: URL."
            )
        if (name := str(given.get("filename") or "")) in names:
            name = f"file-{number}{extension_for(match[1])}"
        names.add(name)
        yield Artifact.of(name, content, match[1])
