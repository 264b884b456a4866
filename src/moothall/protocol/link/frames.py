"""Encode messages as WebSocket frames, and check a frame's size and shape before it is parsed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import from_json

from moothall.protocol.limits import HubLimits
from moothall.protocol.link.notices import FromHub
from moothall.protocol.values import Value

FROM_HUB: TypeAdapter[FromHub] = TypeAdapter(FromHub, config=ConfigDict(defer_build=True))

CLOSE_UNAUTHORIZED = 4401
"""The close code for a token that has expired or been revoked."""
MAX_LINES = 256
_PACKED_BYTES = 64_000


@dataclass(slots=True)
class Encoded:
    """A message that has come as JSON, and is passed on without being parsed."""

    json: bytes


def encode(message: Value | Encoded) -> bytes:
    if isinstance(message, Encoded):
        return message.json
    return message.__pydantic_serializer__.to_json(message)


def pack_frames(messages: Sequence[bytes], most: float = _PACKED_BYTES) -> Iterator[bytes]:
    """Join messages into frames, one on each line, since a frame costs far more than a message."""
    max_bytes = min(most, _PACKED_BYTES)
    lines: list[bytes] = []
    size = 0
    for message in messages:
        if lines and (size + len(message) > max_bytes or len(lines) == MAX_LINES):
            yield b"\n".join(lines)
            lines = []
            size = 0
        lines.append(message)
        size += len(message) + 1
    yield b"\n".join(lines)


def require_within_limits(frame: bytes, limits: HubLimits) -> None:
    """Refuse JSON that is too large, too deep or has too many values.

    What one client sends is passed on to others, whose parsers must be able to take it.
    """
    limits.require_size(len(frame))
    # Brackets and commas give upper bounds, which spare most frames a second parse.
    brackets = frame.count(b"{") + frame.count(b"[")
    if brackets <= limits.nesting and frame.count(b",") < limits.values:
        return
    try:
        level = [from_json(frame)]
    except ValueError as error:  # other faults are for whoever validates the frame to name
        if "recursion" in str(error):
            raise limits.refusal("nesting", "Flatten the data.") from None
        return
    depth = values = 0
    while containers := [value for value in level if isinstance(value, dict | list)]:
        depth += 1
        values += sum(map(len, containers))
        if depth > limits.nesting:
            raise limits.refusal("nesting", "Flatten the data.")
        if values > limits.values:
            raise limits.refusal("values", "Send the data as a file.")
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
