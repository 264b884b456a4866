"""Text, data and files as the parts of an A2A message, and back."""

import json
import re
from collections.abc import Iterable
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


def to_json_object(message: Message) -> JsonObject:
    """Protobuf keeps JSON's integers as floats, so whole numbers are turned back."""

    def number(text: str) -> float:
        return int(value) if (value := float(text)).is_integer() and abs(value) < 2**53 else value

    try:
        return cast(JsonObject, json.loads(MessageToJson(message), parse_float=number))
    except (ValueError, SerializeToJsonError):
        raise Refusal("invalid", "JSON has no NaN or Infinity. Send null instead.") from None


def from_parts(parts: Iterable[a2a.Part]) -> Completion:
    """A file that comes as an address stays one. Whoever wants it must fetch it."""
    texts, data, files = list[str](), list[Json](), dict[str, Artifact]()
    for part in parts:
        match part.WhichOneof("content"):
            case "text":
                texts.append(part.text)
            case "url":
                texts.append(f"The file {part.filename or 'that goes with this'} is at {part.url}")
            case "data":
                data.append(to_json_object(part).get("data"))
            case "raw":
                name = re.sub(r"^.*[\\/]", "", part.filename)
                name = part.filename if is_file_name(part.filename) else name
                if not is_file_name(name) or name in files:
                    name = f"file-{len(files) + 1}{extension_for(part.media_type)}"
                files[name] = Artifact.of(name, part.raw, part.media_type)
    only = data[0] if len(data) == 1 else data or None
    return Completion("\n".join(texts), only, tuple(files.values()))
