"""Show the others a passage that a tool has found, word for word, under a message."""

import re
from collections.abc import Iterable
from dataclasses import replace

from moothall.formats.text import collapse_spaces
from moothall.protocol.work.tool_uses import Source
from moothall.runtime.work import Work

MAX_CHARACTERS = 2000
"""A longer source is a whole page, from which the speaker must pick the words itself."""
_QUOTE = re.compile(r"^> \[([^\]\n]+)\] (.*)\n?", re.MULTILINE)


def quotable(work: Work, found: Iterable[Source]) -> dict[str, str]:
    """Return, by name, the texts of those passages that are short and new to the room."""
    known = set(quoted(work))
    return {
        source.name: source.text
        for source in found
        if len(source.text) <= MAX_CHARACTERS and as_quoted(source) not in known
    }


def with_quotes(message: str, passages: dict[str, str], names: Iterable[str]) -> str:
    """Return the message, followed by those of the passages that are named."""
    wanted = dict.fromkeys(name.strip("[]") for name in names)
    lines = (f"> [{name}] {collapse_spaces(passages[name])}" for name in wanted if name in passages)
    return "\n".join([message, *lines])


def without_quotes(message: str) -> str:
    """Return the speaker's own words."""
    return _QUOTE.sub("", message).strip()


def without_searching(work: Work) -> Work:
    """Return the work without the members' questions and quotes in its history."""
    history = []
    for message in work.history:
        if message.kind != "say":
            history.append(message)
        elif (text := without_quotes(message.text)) != work.goal and not _is_one_question(text):
            history.append(message.model_copy(update={"text": text}))
    return replace(work, history=tuple(history))


def _is_one_question(text: str) -> bool:
    return text.endswith("?") and not re.search(r"\w\w[.!]\s", text)


def quoted(work: Work) -> list[Source]:
    """Return the passages that members have quoted in the room."""
    messages = (message.text for message in work.history if message.kind == "say")
    return [Source(*quote) for text in messages for quote in _QUOTE.findall(text)]


def as_quoted(source: Source) -> Source:
    """Return the passage as it reads in a quote, so that it can be compared with one."""
    return Source(source.name, collapse_spaces(source.text))
