"""Show the others a passage that a tool has found, word for word, under a message."""

import re
from collections.abc import Iterable

from moothall.protocol.work.tool_uses import Source
from moothall.runtime.work import Work

_MAX_CHARACTERS = 2000
"""A longer source is a whole page, from which the speaker must pick the words itself."""
_QUOTE = re.compile(r"^> \[([^\]\n]+)\] ", re.MULTILINE)


def quotable(work: Work, found: Iterable[Source]) -> dict[str, str]:
    """Return, by name, the texts of those passages that are short and new to the room."""
    said = "\n".join(message.text for message in work.history)
    return {
        source.name: source.text
        for source in found
        if len(source.text) <= _MAX_CHARACTERS and _quote(source.name, source.text) not in said
    }


def with_quotes(message: str, passages: dict[str, str], names: Iterable[str]) -> str:
    """Return the message, followed by those of the passages that are named."""
    wanted = dict.fromkeys(name.strip("[]") for name in names)
    lines = (_quote(name, passages[name]) for name in wanted if name in passages)
    return "\n".join([message, *lines])


def quoted_names(work: Work) -> list[str]:
    """Return the names of the passages that have been quoted in the room."""
    return [name for message in work.history for name in _QUOTE.findall(message.text)]


def _quote(name: str, text: str) -> str:
    return f"> [{name}] {' '.join(text.split())}"
