"""Open a room for a conversation, in whichever of OpenAI's two protocols it came."""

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
from moothall.client.room import RoomHandle
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal
from moothall.parsing.json_reply import extract_json
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.values import json_text, sha256
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Artifact, Message
from moothall.protocol.work.media_types import extension_for
from moothall.protocol.work.terms import JsonSchemaTerms

_SPEAKERS = {"user": "@asker", "assistant": "assistant"}
_INSTRUCTION_ROLES = ("system", "developer")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_MAX_BACKOFF_SECONDS = 10
"""The longest that an official client waits before it tries again."""


class Turn(BaseModel):
    """One message of a conversation."""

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
        return self.role in _INSTRUCTION_ROLES


@dataclass(frozen=True)
class StreamEvent:
    """One server-sent event."""

    data: dict[str, Any] | str
    name: str | None = None


class NoEarlierRoom(Refusal):
    """The response that a request follows up on does not exist, or is someone else's."""


class Conversation(BaseModel):
    """What both protocols' requests have in common, and what each must provide.

    Sampling options and tools are for the team to choose, so they are ignored.
    """

    model: str
    stream: bool | None = None
    tool_choice: Literal["auto", "none"] | None = None
    metadata: dict[str, Any] | None = None
    inputs: dict[str, str] = {}

    @abstractmethod
    def turns(self) -> Sequence[Turn]:
        """Return the turns, except those that the earlier room holds."""

    @abstractmethod
    def json_check(self) -> JsonSchemaTerms | None:
        """Return the check to add if the answer has to be JSON."""

    def earlier_room(self) -> str | None:
        """Return the room of the response that this request follows up on, if any."""
        return None

    @abstractmethod
    def reply(self, result: Result) -> dict[str, Any]:
        """Return the response's body, for a room that has delivered."""

    @abstractmethod
    def opening_events(self, room: str) -> Iterator[StreamEvent]:
        """Yield the start of a stream. Either the answer's events or the failure's follow."""

    @abstractmethod
    def answer_events(self, result: Result) -> Iterator[StreamEvent]: ...

    @abstractmethod
    def failure_events(self, room: str, error: dict[str, Any]) -> Iterator[StreamEvent]: ...

    def answer_text(self, result: Result) -> str:
        """Return the answer. JSON that was asked for comes bare, as its check found it."""
        if check := self.json_check():
            data = result.data
            found = extract_json(result.answer or "", check.shape) if data is None else data
            return json_text(found)
        return result.answer or ("" if result.data is None else json.dumps(result.data))


def json_check_for(kind: object, schema: Any) -> JsonSchemaTerms | None:
    if kind not in ("json_object", "json_schema"):
        return None
    return JsonSchemaTerms(check="json_schema", shape=schema or {"type": "object"})


def moothall_field(result: Result) -> dict[str, Any]:
    """Return a reply's `moothall` field: the receipt, the usage, the data and the files."""
    return rooms.summarise_result(result) | result.model_dump(
        mode="json", include={"data", "artifacts"}
    )


async def open_room(
    client: Client, conversation: Conversation, key: str | None, *, is_retry: bool
) -> RoomHandle:
    """Open a room whose goal is the last message. A retry gets the room of its first try."""
    thread = f"openai/{sha256(conversation.model_dump_json().encode())}"
    if is_retry and not key:
        first_try = await _room_of_first_try(client, thread)
        if first_try:
            return RoomHandle(client, first_try)

    turns = conversation.turns()
    spoken = [turn for turn in turns if turn.role in _SPEAKERS]
    if not spoken or spoken[-1].role != "user":
        raise Refusal("invalid", "The last message is the goal. Give it the role user.")
    *before, last = spoken

    instructions = [turn.text for turn in turns if turn.is_instruction]
    if check := conversation.json_check():
        schema = json.dumps(check.shape)
        instructions.append(f"Reply with JSON only, following this schema: {schema}")

    earlier, inherited = await _recall(client, conversation.earlier_room())
    history = earlier.messages + tuple(
        Message(speaker=_SPEAKERS[turn.role], text=turn.text, kind="say")
        for turn in before
        if turn.text
    )
    recalled = facts.Recalled(room=earlier.room, messages=history)
    files = list(_files_in(spoken, {given.name for given in inherited}))
    own = [*rooms.named_inputs(conversation.inputs), *rooms.file_inputs(files)]
    replaced = {given.name for given in own}
    kept = {given.name: given for given in inherited if given.name not in replaced}
    return await rooms.start_room(
        client,
        [*kept.values(), *own],
        key=key or secrets.token_hex(16),
        team=conversation.model,
        asked=facts.Asked(
            goal=last.text or ", ".join(file.name for file in files),
            instruction="\n".join(instructions),
            metadata=conversation.metadata or {},
            thread=thread,
        ),
        recalled=recalled if history or earlier.room else None,
        checks=(check,) if check else (),
    )


async def _room_of_first_try(client: Client, thread: str) -> str | None:
    """Return the latest room for the same request, if it runs or has only just ended."""
    for room in await client.hub.request(requests.ListRooms(thread=thread, limit=1)):
        just_ended = time.time() - room.since / 1000 < _MAX_BACKOFF_SECONDS
        if room.status == "running" or (just_ended and room.status != "cancelled"):
            return room.room
    return None


async def _recall(client: Client, room: str | None) -> tuple[facts.Recalled, list[facts.Given]]:
    """Return the earlier room's conversation and inputs, or nothing if there is no such room."""
    if room is None:
        return facts.Recalled(room=None, messages=()), []
    try:
        earlier = await RoomLog.read(client.hub, room)
    except Refusal as refusal:
        if refusal.code != "unknown":
            raise
        message = "There is no such earlier response. Give the id of one that this hub sent you."
        raise NoEarlierRoom("invalid", message) from None
    return await earlier.recall(client.hub)


def _files_in(turns: Sequence[Turn], inherited: Collection[str]) -> Iterator[Artifact]:
    """Yield the turns' files, each under a name of its own.

    A file that bears an inherited file's name replaces it. No name that is made up here does.
    """
    names = {""}
    parts = (part for turn in turns for part in turn.parts if part.get("type") not in _TEXT_PARTS)
    for number, part in enumerate(parts, 1):
        # A chat completion nests these fields under the part's type, and a response does not.
        nested = part.get(str(part.get("type")))
        fields = nested if isinstance(nested, dict) else part
        content, media_type = _decode_file(fields)
        name = str(fields.get("filename") or "")
        if name in names:
            taken = {*names, *inherited}
            made_up = (f"file-{n}{extension_for(media_type)}" for n in count(number))
            name = next(each for each in made_up if each not in taken)
        names.add(name)
        yield Artifact.of(name, content, media_type)


def _decode_file(fields: dict[str, Any]) -> tuple[bytes, str | None]:
    """Return a file's content and its declared type. Only `file_data` may be bare base64."""
    given = str(fields.get("url") or fields.get("image_url") or fields.get("file_data"))
    with suppress(ValueError):
        if url := re.fullmatch(r"data:([\w/.+-]+)(?:;[^;,]*)*;base64,(.*)", given, re.DOTALL):
            return base64.b64decode(url[2]), url[1]
        if given == fields.get("file_data"):
            return base64.b64decode(given, validate=True), None
    raise Refusal("invalid", "The hub fetches no files. Send each as a base64 data: URL.")
