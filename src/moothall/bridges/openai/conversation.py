"""What a request asks for in either of OpenAI's protocols, and the room that is opened for it."""

import base64
import json
import re
import secrets
import time
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel

from moothall.bridges import rooms
from moothall.client.client import Client
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal
from moothall.parsing.json_reply import extract_json
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.values import sha256
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Artifact, Message
from moothall.protocol.work.media_types import extension_for
from moothall.protocol.work.terms import JsonSchemaTerms

_SPEAKERS = {"user": "@asker", "assistant": "assistant"}
_INSTRUCTING = ("system", "developer")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_LONGEST_BACKOFF = 10
"""Seconds between an official client's tries."""


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None

    @property
    def parts(self) -> list[dict[str, Any]]:
        whole = [{"type": "text", "text": self.content or ""}]
        return self.content if isinstance(self.content, list) else whole

    @property
    def text(self) -> str:
        return "\n".join(str(part["text"]) for part in self.parts if part.get("text"))

    @property
    def is_instruction(self) -> bool:
        return self.role in _INSTRUCTING


@dataclass(frozen=True)
class StreamEvent:
    data: dict[str, Any] | str
    name: str | None = None


class NoEarlierRoom(Refusal):
    """The response that a request follows up on is not there."""


class Conversation(BaseModel):
    """Sampling options and tools are for the team to choose, so they are passed over."""

    model: str
    stream: bool | None = None
    tool_choice: Literal["auto", "none"] | None = None
    metadata: dict[str, Any] | None = None
    inputs: dict[str, str] = {}

    @abstractmethod
    def turns(self) -> Sequence[Turn]:
        """All but those that the earlier room holds."""

    @abstractmethod
    def json_check(self) -> JsonSchemaTerms | None:
        """If the answer has to be JSON."""

    def earlier_room(self) -> str | None:
        return None

    @abstractmethod
    def reply(self, result: Result) -> dict[str, Any]:
        """For a room that has delivered."""

    @abstractmethod
    def opening_events(self, room: str) -> Iterator[StreamEvent]:
        """A stream has these, and then either the answer's events or the failure's."""

    @abstractmethod
    def answer_events(self, result: Result) -> Iterator[StreamEvent]: ...

    @abstractmethod
    def failure_events(self, room: str, error: dict[str, Any]) -> Iterator[StreamEvent]: ...

    def answer_text(self, result: Result) -> str:
        """JSON that was asked for comes bare, as its check found it."""
        if check := self.json_check():
            data = result.data
            found = extract_json(result.answer or "", check.shape) if data is None else data
            return json.dumps(found, ensure_ascii=False)
        return result.answer or ("" if result.data is None else json.dumps(result.data))


def json_check_for(kind: object, schema: Any) -> JsonSchemaTerms | None:
    if kind not in ("json_object", "json_schema"):
        return None
    return JsonSchemaTerms(check="json_schema", shape=schema or {"type": "object"})


def moothall_field(result: Result) -> dict[str, Any]:
    """A reply's `moothall` field."""
    return rooms.summarise_result(result) | result.model_dump(
        mode="json", include={"data", "artifacts"}
    )


async def open_room(client: Client, asked: Conversation, key: str | None, *, is_retry: bool) -> str:
    """A client that retries gets the room that its first try opened, if that try came through."""
    thread = f"openai/{sha256(asked.model_dump_json().encode())}"
    if is_retry and not key and (room := await _room_of_first_try(client, thread)):
        return room

    turns = asked.turns()
    spoken = [turn for turn in turns if turn.role in _SPEAKERS]
    if not spoken or spoken[-1].role != "user":
        raise Refusal("invalid", "The last message is the goal. Give it the role user.")
    *before, last = spoken

    instructions = [turn.text for turn in turns if turn.is_instruction]
    if check := asked.json_check():
        schema = json.dumps(check.shape)
        instructions.append(f"Reply with JSON only, following this schema: {schema}")

    earlier, inherited = await _recall(client, asked.earlier_room())
    history = (
        *earlier.messages,
        *(Message(speaker=_SPEAKERS[t.role], text=t.text, kind="say") for t in before if t.text),
    )
    files = list(_files(spoken, {given.name for given in inherited}))
    own = [*rooms.named_inputs(asked.inputs), *rooms.file_inputs(files)]
    replaced = {given.name for given in own}
    kept = {given.name: given for given in inherited if given.name not in replaced}
    return await rooms.start_room(
        client,
        [*kept.values(), *own],
        key=key or secrets.token_hex(16),
        team=asked.model,
        asked=facts.Asked(
            goal=last.text or ", ".join(file.name for file in files),
            instruction="\n".join(instructions),
            metadata=asked.metadata or {},
            thread=thread,
        ),
        recalled=facts.Recalled(room=earlier.room, messages=history)
        if history or earlier.room
        else None,
        checks=(check,) if check else (),
    )


async def _room_of_first_try(client: Client, thread: str) -> str | None:
    for room in await client.hub.request(requests.ListRooms(thread=thread, limit=1)):
        just_ended = time.time() - room.since / 1000 < _LONGEST_BACKOFF
        if room.status == "running" or (just_ended and room.status != "cancelled"):
            return room.room
    return None


async def _recall(client: Client, room: str | None) -> tuple[facts.Recalled, list[facts.Given]]:
    if room is None:
        return facts.Recalled(room=None, messages=()), []
    try:
        past = await RoomLog.read(client.hub, room)
    except Refusal as refusal:
        if refusal.code != "unknown":
            raise
        why = "There is no such earlier response. Give the id of one that this hub sent you."
        raise NoEarlierRoom("invalid", why) from None
    return await past.recall(client.hub)


def _files(turns: Sequence[Turn], inherited: Collection[str]) -> Iterator[Artifact]:
    """One that bears an inherited file's name replaces it. No name that we make up does."""
    names = {""}
    parts = (part for turn in turns for part in turn.parts if part.get("type") not in _TEXT_PARTS)
    for number, part in enumerate(parts, 1):
        # A chat completion nests these fields under the part's type, and a response does not.
        nested = part.get(str(part.get("type")))
        fields = nested if isinstance(nested, dict) else part
        content, media_type = _decoded(fields)
        name = str(fields.get("filename") or "")
        if name in names:
            taken = {*names, *inherited}
            made_up = (f"file-{n}{extension_for(media_type)}" for n in count(number))
            name = next(each for each in made_up if each not in taken)
        names.add(name)
        yield Artifact.of(name, content, media_type)


def _decoded(fields: dict[str, Any]) -> tuple[bytes, str | None]:
    """A file's content and its declared type. Only `file_data` may be bare base64."""
    given = str(fields.get("url") or fields.get("image_url") or fields.get("file_data"))
    with suppress(ValueError):
        if url := re.fullmatch(r"data:([\w/.+-]+)(?:;[^;,]*)*;base64,(.*)", given, re.DOTALL):
            return base64.b64decode(url[2]), url[1]
        if given == fields.get("file_data"):
            return base64.b64decode(given, validate=True), None
    raise Refusal("invalid", "The hub fetches no files. Send each as a base64 data: URL.")
