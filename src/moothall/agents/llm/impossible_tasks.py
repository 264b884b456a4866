"""Let an author declare its task impossible, and recognise a reply that does so.

A model that is offered no way out is far likelier to cheat.
"""

import re
from contextlib import suppress

from moothall.models.json_schemas import STRING_SCHEMA
from moothall.models.prompt import ReplyForm
from moothall.parsing.json_reply import extract_json
from moothall.protocol.values import JsonObject
from moothall.protocol.work.moves import Decline
from moothall.runtime.work import Work

_KEYWORD = "IMPOSSIBLE"
_CONDITION = "If the task cannot be done, or its tests contradict the request, do not fake it."
_IN_PROSE = re.compile(
    r"""
    (?:```\w*\n|(?P<before>.*?\n))??  # a fence around it, or prose that leads up to it
    [ *#`>]*IMPOSSIBLE[*`]*
    (?:[ ]*(?::(?![ ]*\w+[ ]*=)|[-–—.\n])|\Z)  # but not as a name in code
    [*`]*(?P<reason>.*?)(?:```)?
    """,
    re.DOTALL | re.VERBOSE,
)
_EMPTY_KEY = rf'"{_KEYWORD}"\s*:\s*(?:null|false|"\s*")'


def offer_way_out(output: JsonObject | None) -> tuple[str, JsonObject | None]:
    """Return the instruction that offers the way out, and the schema for the author's reply.

    A provider holds a reply to an object's schema, so in that case the way out must be a key.
    """
    if output is None or not _can_add_key(output):
        return f"{_CONDITION} Reply only with {_KEYWORD}: and the reason.", output
    instruction = (
        f"{_CONDITION} Give the reason under the key {_KEYWORD}. Otherwise leave that key out."
    )
    properties = output.get("properties")
    if not isinstance(properties, dict):  # the schema allows any key
        return instruction, output
    return instruction, {**output, "properties": {_KEYWORD: STRING_SCHEMA, **properties}}


def find_decline(
    reply: str, work: Work, *, system_prompt: str = "", form: ReplyForm = "text"
) -> Decline | None:
    """Return a Decline if the reply takes the way out, whether or not that was offered."""
    if _KEYWORD not in reply:
        return None
    reason = _reason_in_json(reply, work) or _reason_in_prose(reply, work, system_prompt, form)
    return Decline(f"The task is impossible: {reason:.2000}") if reason else None


def remove_empty_key(reply: str, work: Work) -> str:
    """Remove the way out's key if it is empty, since the asker's schema has no such key.

    Some models fill in every key that they are offered.
    """
    if not _can_add_key(work.context.brief.output):
        return reply
    return re.sub(rf",\s*{_EMPTY_KEY}|{_EMPTY_KEY}\s*,?\s*", "", reply)


def _can_add_key(output: JsonObject | None) -> bool:
    return output is not None and output.get("type") == "object" and _KEYWORD not in str(output)


def _reason_in_json(reply: str, work: Work) -> str | None:
    if not _can_add_key(work.context.brief.output):
        return None
    with suppress(ValueError):
        match extract_json(reply, {"type": "object", "required": [_KEYWORD]}):
            case {"IMPOSSIBLE": str(reason)}:
                return reason.strip()
    return None


def _reason_in_prose(reply: str, work: Work, system_prompt: str, form: ReplyForm) -> str | None:
    match = _IN_PROSE.fullmatch(reply.strip())
    if match is None:
        return None
    request = (system_prompt, work.goal, work.prompt, work.instruction, *work.inputs.values())
    may_be_the_answer = any(_KEYWORD in part for part in request)
    if may_be_the_answer and form in ("text", "sentences"):
        return None
    reason = match["reason"].strip()
    if match["before"] and (may_be_the_answer or "```" in reply or not reason):
        return None  # it is a line of an answer, such as a program's output
    return reason or "it gave no reason."
