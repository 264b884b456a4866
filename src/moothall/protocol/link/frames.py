"""Messages as JSON text, and the limits that are checked before one is believed."""

from collections.abc import Iterator, Sequence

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


def encode(message: Value) -> bytes:
    return message.__pydantic_serializer__.to_json(message)


def pack_frames(messages: Sequence[bytes], most: float = _PACKED_BYTES) -> Iterator[bytes]:
    """Frames with a message on each line. A frame costs far more than a message does."""
    start, size, most = 0, 0, min(most, _PACKED_BYTES)
    for place, message in enumerate(messages):
        if size and (size + len(message) > most or place - start == MAX_LINES):
            yield b"\n".join(messages[start:place])
            start, size = place, 0
        size += len(message) + 1
    yield b"\n".join(messages[start:])


def require_within_limits(frame: bytes, limits: HubLimits) -> None:
    """What one client sends is passed on to others, whose parsers must be able to take it."""
    limits.require_size(len(frame))
    containers = frame.count(b"{") + frame.count(b"[")
    if containers <= limits.nesting and frame.count(b",") < limits.values:
        return
    try:
        level = [from_json(frame)]
    except ValueError as error:  # other faults are for whoever validates the frame to name
        if "recursion" in str(error):
            raise limits.refusal("nesting", "Flatten the data.") from None
        return
    depth = values = 0
    while nested := [value for value in level if isinstance(value, dict | list)]:
        depth, values = depth + 1, values + sum(map(len, nested))
        if depth > limits.nesting:
            raise limits.refusal("nesting", "Flatten the data.")
        if values > limits.values:
            raise limits.refusal("values", "Send the data as a file.")
        level = [v for c in nested for v in (c.values() if isinstance(c, dict) else c)]


def __getattr__(name: str) -> object:
    if name != "ToHub":
        raise AttributeError(name)
    import moothall.studies  # noqa: F401
    from moothall.hub.handlers.registry import request_union

    return request_union()
