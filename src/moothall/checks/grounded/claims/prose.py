"""Join all that a draft says, in its text, its data and its reports, into one Markdown text."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress

from moothall.formats.reports import report_text
from moothall.formats.text import strip_fence
from moothall.protocol.values import Json, as_list
from moothall.runtime.work import Draft

_MAX_VALUE_WORDS = 8
"""A longer text stands by itself, without its key."""


def as_prose(draft: Draft, known: Collection[str]) -> str:
    """Return the draft as Markdown. In data, a value among the `known` names is a citation."""
    text = draft.text
    values = [] if draft.data is None else [draft.data]
    with suppress(ValueError, RecursionError):
        written = load_json(strip_fence(text))
        if isinstance(written, dict | list):
            text = ""
            values.append(written)
    data = (line for value in values for line in data_lines(value, known))
    reports = (report_text(file) or "" for file in draft.artifacts)
    return "\n\n".join(filter(None, dict.fromkeys([text, *data, *reports])))


def load_json(text: str) -> Json:
    """Parse JSON, and keep both values of a repeated key, since a reader sees both."""

    def merged(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        for key, value in pairs:
            fields[key] = [*as_list(fields[key]), value] if key in fields else value
        return fields

    value: Json = json.loads(text, object_pairs_hook=merged)
    return value


def data_lines(value: Json, known: Collection[str], topic: str = "") -> Iterator[str]:
    """Yield data as sentences. An object's short values share a line, as they belong together."""
    if isinstance(value, list):
        for item in value:
            yield from data_lines(item, known, topic)
        return
    fields = value if isinstance(value, dict) else {"": value}
    short: list[str] = []
    long: list[str] = []
    cites = ""
    for key, items in fields.items():
        name = str(key).replace("_", " ")
        if items in (None, "", [], {}) and len(str(key).split()) > 2:
            long.append(name)
        for item in as_list(items):
            if isinstance(item, dict | list):
                yield from data_lines(item, known, f"{topic}{name}: ")
            elif str(item).strip("[]") in known:
                cites += f" [{str(item).strip('[]')}]"
            elif len(str(item).split()) > _MAX_VALUE_WORDS:
                long.append(str(item))
            elif isinstance(item, bool) and name:
                short.append(f"{name}: {'yes' if item else 'no'}")
            elif item not in (None, ""):
                short.append(f"{name}: {item}" if name else str(item))
    said = [topic + ", ".join(short), *long] if short else long
    yield from (line + cites for line in said or [""])
