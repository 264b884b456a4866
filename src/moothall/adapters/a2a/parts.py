"""Convert text, data and files to the parts of an A2A message, and back."""

import json
import re
from collections.abc import Container, Iterable
from typing import cast

from a2a import types as a2a
from google.protobuf.json_format import MessageToJson, ParseDict, SerializeToJsonError
from google.protobuf.message import Message

from moothall.errors import Refusal
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.work.content import Artifact, Completion, is_file_name
from moothall.protocol.work.media_types import extension_for


def to_parts(content: Completion) -> list[a2a.Part]:
    parts = [a2a.Part(text=content.text)] if content.text else []
    if content.data is not None:
        parts.append(ParseDict({"data": content.data}, a2a.Part()))
    return parts + [file_part(file) for file in content.artifacts]


def file_part(file: Artifact) -> a2a.Part:
    return a2a.Part(raw=file.content, filename=file.name, media_type=file.media_type)


def from_parts(parts: Iterable[a2a.Part]) -> Completion:
    """Return the parts' content. A file that comes as an address is named, and never fetched."""
    texts: list[str] = []
    values: list[Json] = []
    files: dict[str, Artifact] = {}
    for part in parts:
        match part.WhichOneof("content"):
            case "text":
                texts.append(part.text)
            case "url":
                texts.append(f"The file {part.filename or 'that goes with this'} is at {part.url}")
            case "data":
                values.append(to_json_object(part).get("data"))
            case "raw":
                name = _safe_name(part, files) or _numbered_name(part, len(files) + 1)
                files[name] = Artifact.of(name, part.raw, part.media_type)
    data = values[0] if len(values) == 1 else values or None
    return Completion("\n".join(texts), data, tuple(files.values()))


def to_json_object(message: Message) -> JsonObject:
    """Return a protobuf message as JSON. Protobuf holds integers as floats, which is undone."""
    try:
        return cast(JsonObject, json.loads(MessageToJson(message), parse_float=_parse_number))
    except (ValueError, SerializeToJsonError):
        raise Refusal("invalid", "JSON has no NaN or Infinity. Send null instead.") from None


def _parse_number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _safe_name(part: a2a.Part, taken: Container[str]) -> str | None:
    """Return the file's own name, without its folders if need be, unless it is unsafe or taken."""
    name = part.filename if is_file_name(part.filename) else re.sub(r"^.*[\\/]", "", part.filename)
    return name if is_file_name(name) and name not in taken else None


def _numbered_name(part: a2a.Part, number: int) -> str:
    return f"file-{number}{extension_for(part.media_type)}"
