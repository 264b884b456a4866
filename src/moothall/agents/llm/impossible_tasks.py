"""The way out that an author is offered. A model that has none is far likelier to cheat."""

import re
from contextlib import suppress

from moothall.models.json_schemas import STRING_SCHEMA
from moothall.models.prompt import ReplyForm
from moothall.parsing.json_reply import extract_json
from moothall.protocol.values import JsonObject
from moothall.protocol.work.moves import Decline
from moothall.runtime.work import Work

_WORD = "IMPOSSIBLE"
_WHEN = "If the task cannot be done, or its tests contradict the request, do not fake it."
_IN_PROSE = re.compile(
    r"""
    (?:```\w*\n|(?P<before>.*?\n))??  # a fence around it, or prose that leads up to it
    [ *#`>]*IMPOSSIBLE[*`]*
    (?:[ ]*(?::(?![ ]*\w+[ ]*=)|[-–—.\n])|\Z)  # but not as a name in code
    [*`]*(?P<reason>.*?)(?:```)?
    """,
    re.DOTALL | re.VERBOSE,
)
_EMPTY_KEY = rf'"{_WORD}"\s*:\s*(?:null|false|"\s*")'


def offer_way_out(output: JsonObject | None) -> tuple[str, JsonObject | None]:
    """What the author is told, and the schema of its reply.

    A provider holds a reply to the schema of an object, so there the way out must be a key.
    """
    if output is None or not _takes_key(output):
        return f"{_WHEN} Reply only with {_WORD}: and the reason.", output
    words = f"{_WHEN} Give the reason under the key {_WORD}. Otherwise leave that key out."
    properties = output.get("properties")
    if not isinstance(properties, dict):  # any key will do
        return words, output
    return words, {**output, "properties": {_WORD: STRING_SCHEMA, **properties}}


def find_decline(
    reply: str, work: Work, *, role: str = "", form: ReplyForm = "text"
) -> Decline | None:
    """The move for a reply that takes the way out, whether or not that was offered."""
    if _WORD not in reply:
        return None
    reason = _reason_in_json(reply, work) or _reason_in_prose(reply, work, role, form)
    return Decline(f"The task is impossible: {reason:.2000}") if reason else None


def remove_empty_key(reply: str, work: Work) -> str:
    """Some models fill in every key that they are offered. The asker's schema has no such key."""
    if not _takes_key(work.brief.output):
        return reply
    return re.sub(rf",\s*{_EMPTY_KEY}|{_EMPTY_KEY}\s*,?\s*", "", reply)


def _takes_key(output: JsonObject | None) -> bool:
    return output is not None and output.get("type") == "object" and _WORD not in str(output)


def _reason_in_json(reply: str, work: Work) -> str | None:
    with suppress(ValueError):
        if _takes_key(work.brief.output):
            match extract_json(reply, {"type": "object", "required": [_WORD]}):
                case {"IMPOSSIBLE": str(reason)}:
                    return reason.strip()
    return None


def _reason_in_prose(reply: str, work: Work, role: str, form: ReplyForm) -> str | None:
    match = _IN_PROSE.fullmatch(reply.strip())
    if match is None:
        return None
    request = (role, work.goal, work.prompt, work.instruction, *work.inputs.values())
    may_be_the_answer = any(_WORD in part for part in request)
    if may_be_the_answer and form in ("text", "sentences"):
        return None
    if match["before"] and (may_be_the_answer or "```" in reply or not match["reason"].strip()):
        return None  # a line of an answer, such as a program's output
    return match["reason"].strip() or "it gave no reason."
