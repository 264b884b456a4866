"""Convert whatever a tool returns into an `Observation`, which the room's log can store."""

from pydantic_core import to_jsonable_python

from moothall.formats.text import replace_surrogates, shorten
from moothall.protocol.values import json_text
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.tool_uses import Observation, Source

_MAX_CHARACTERS = 1_000_000


def to_observation(key: str, value: object) -> Observation:
    """Convert any value. The tool has had its effect already, so this must not fail."""
    items = value if isinstance(value, list | tuple) else [value]
    sources = [item for item in items if isinstance(item, Source)]
    if sources:
        remarks = "\n".join(str(item) for item in items if not isinstance(item, Source))
        share = _MAX_CHARACTERS // len(sources)
        stored = tuple(Source(source.name, _storable(source.text, share)) for source in sources)
        return Observation(key=key, text=_storable(remarks), sources=stored)
    match value:
        case Completion():
            data = "" if value.data is None else json_text(value.data)
            text = f"{value.text}\n{data}".strip()
            return Observation(key=key, text=_storable(text), artifacts=value.artifacts)
        case Artifact():
            return Observation(key=key, text="", artifacts=(value,))
        case str():
            return Observation(key=key, text=_storable(value))
    jsonable = to_jsonable_python(value, fallback=str, bytes_mode="base64")
    return Observation(key=key, text=_storable(json_text(jsonable)))


def failed_observation(key: str, reason: str) -> Observation:
    return Observation(key=key, text=_storable(reason), failed=True)


def _storable(text: str, max_characters: int = _MAX_CHARACTERS) -> str:
    """Shorten the text, and replace what is not valid Unicode."""
    return replace_surrogates(shorten(text, max_characters))
