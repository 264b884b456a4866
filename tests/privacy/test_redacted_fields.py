"""Every string that can be sent to a room is redacted, unless it is declared an identifier."""

import asyncio
import dataclasses
from pathlib import Path
from types import NoneType
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, JsonValue

import moothall.builder.handlers
import moothall.studies  # noqa: F401  (these two register their requests)
from moothall.hub.handlers.registry import request_union
from moothall.models.prompt import Prompt
from moothall.privacy.detection.kinds import parse_kinds
from moothall.privacy.redactor import Redactor
from moothall.privacy.vault import NullVault
from moothall.protocol import requests
from moothall.protocol.strings import StringKind, string_kinds

EMAIL = "ann.lee@example.org"
IDENTIFIERS = Path(__file__).with_name("identifiers.txt")
"""A line is added only by someone who has decided that the field never holds anybody's words."""


def redact(value):
    return asyncio.run(Redactor(parse_kinds("email"), NullVault()).redact(value))


def has_fields(kind):
    return isinstance(kind, type) and (
        issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    )


def examples(kind):
    """Values of the type, which between them have the address in every string that it can hold.

    Each comes with the fields that lead to the address. No other string is filled in.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (str, JsonValue):
        yield EMAIL, []
    elif origin is Annotated:
        yield from examples(arguments[0])
    elif origin in (tuple, list):
        yield from ((origin([v]), path) for each in arguments for v, path in examples(each))
    elif origin is dict:
        yield from (({key: None}, path) for key, path in examples(arguments[0]))
        yield from (({"key": value}, path) for value, path in examples(arguments[1]))
    elif origin not in (None, Literal):
        yield from (example for each in arguments for example in examples(each))
    elif has_fields(kind):
        hints = get_type_hints(kind, include_extras=True)
        for name in string_kinds(kind):
            for value, path in examples(hints[name]):
                yield unvalidated(kind, **{name: value}), [f"{kind.__name__}.{name}", *path]
    else:
        assert origin is Literal or kind in (int, float, bool, bytes, NoneType, ...), kind


def unvalidated(kind, **given):
    fields = dict.fromkeys(string_kinds(kind)) | given
    if issubclass(kind, BaseModel):
        return kind.model_construct(**fields)
    if issubclass(kind, tuple):
        return kind(**fields)
    value = object.__new__(kind)
    vars(value).update(fields)
    return value


def test_only_listed_identifiers_get_past_redaction(monkeypatch):
    monkeypatch.setattr(
        dataclasses, "replace", lambda value, **changes: unvalidated(type(value), **changes)
    )
    left, redacted = set(), set()
    for kind in (request_union(), Prompt):
        for value, path in examples(kind):
            (left if EMAIL in repr(redact(value)) else redacted).add(path[-1])
    assert {"Guide.text", "RegexTerms.pattern", "Asked.metadata", "ToolRound.outcomes"} <= redacted
    left = {name for name in left if not name.endswith(".redacted")}  # every request has it
    assert left == set(IDENTIFIERS.read_text().split())


def test_a_field_that_is_added_later_is_redacted_unasked():
    class Note(BaseModel):
        lines: dict[str, list[str]]

    class NextYears(requests.Reply):
        remark: str
        notes: tuple[Note, ...] | None

    request = NextYears(
        room="r", question=1, text="", remark=EMAIL, notes=(Note(lines={EMAIL: [EMAIL]}),)
    )
    assert string_kinds(NextYears)["remark"] is StringKind.WORDS
    assert redact(request).model_dump_json().count("EMAIL_") == 3
