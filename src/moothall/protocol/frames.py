"""Messages as JSON text, and the limits that are checked before one is believed."""

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import from_json

from moothall.protocol.limits import HubLimits
from moothall.protocol.link import ToHub
from moothall.protocol.notices import FromHub

TO_HUB: TypeAdapter[ToHub] = TypeAdapter(ToHub, config=ConfigDict(defer_build=True))
FROM_HUB: TypeAdapter[FromHub] = TypeAdapter(FromHub, config=ConfigDict(defer_build=True))

UNAUTHORIZED = 4401
"""The close code for a token that has expired or been revoked."""


def require_fit(frame: bytes, limits: HubLimits) -> None:
    """What one client sends is passed on to others, whose parsers must be able to take it."""
    limits.require_size(len(frame))
    if frame.count(b"{") + frame.count(b"[") > limits.nesting and _depth(frame) > limits.nesting:
        raise limits.refusal("nesting", "Flatten the data.")


def _depth(frame: bytes) -> float:
    try:
        level = [from_json(frame)]
    except ValueError as error:  # other faults are for whoever validates the frame to name
        return float("inf") if "recursion" in str(error) else 0
    depth = 0
    while containers := [value for value in level if isinstance(value, dict | list)]:
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
        depth += 1
    return depth
