"""JSON from a model's reply, which may wrap it in a code fence or in prose."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, cast

from moothall.parsing.json_schema import find_schema_error, parse_float
from moothall.protocol.values import Json, JsonObject, canonical_json

_OPENING = re.compile(r"[{\[]")
_OBJECT = re.compile(r'\{\s*"')
_MAX_FALSE_STARTS = 100


def _one_value_for_each_key(pairs: list[tuple[str, Json]]) -> JsonObject:
    """A key with two values shows one to a person, and another to a parser."""
    fields = dict(pairs)
    if any(fields[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return fields


_DECODER = json.JSONDecoder(parse_float=parse_float, object_pairs_hook=_one_value_for_each_key)


def extract_json(text: str, schema: JsonObject, *, lenient: bool = False) -> Json:
    """The one value in the text that fits the schema. Raises a ValueError that says what is wrong.

    Two different values that fit are an error too: one of them may be quoted from a draft. With
    `lenient`, slips that leave no doubt about the meaning are put right first.
    """
    # A schema that names no type fits any "[1]" in a sentence, so it takes only objects from prose.
    found = list(_values_in(text, "[{" if "type" in schema else "{"))
    if not found:
        raise ValueError("it holds no valid JSON")
    found = [_tidied(value, schema) for value in found] if lenient else found
    fitting = {
        canonical_json(value): value for value in found if not find_schema_error(value, schema)
    }
    if not fitting:
        raise ValueError(find_schema_error(max(found, key=lambda value: len(str(value))), schema))
    if len(fitting) > 1:
        raise ValueError("it holds several JSON values, and only one is wanted")
    answer = fitting.popitem()[1]
    if not lenient and isinstance(answer, dict):
        # An example that fits must not stand in for an answer that does not.
        rivals = (each for each in found if isinstance(each, dict) and each.keys() & answer.keys())
        if any(each != answer for each in rivals):
            raise ValueError("it holds several JSON values, and only one is wanted")
    return answer


def _tidied(value: Json, schema: Any) -> Json:
    """Without unknown keys and optional nulls, with enums in their own case, and with JSON where
    text is wanted written out as text."""
    match value:
        case _ if not isinstance(schema, dict):  # true, or a list of items
            return value
        case dict() | list() if schema.get("type") == "string":
            return json.dumps(value, ensure_ascii=False)
        case dict() if known := schema.get("properties"):
            required = schema.get("required", ())
            kept = (k for k in known if k in value and (value[k] is not None or k in required))
            tidied = {key: _tidied(value[key], known[key]) for key in kept}
            others = {key: value[key] for key in value if key not in known}
            return tidied | others if _is_open(schema) else tidied
        case list() if "items" in schema:
            return [_tidied(item, schema["items"]) for item in value]
        case str() if schema.get("type") == "array":
            return [value]
        case str() | int() if "enum" in schema:
            alike = (
                o for o in schema["enum"] if str(o).casefold() == str(value).strip().casefold()
            )
            return cast(Json, next(alike, value))
    return value


def _is_open(schema: JsonObject) -> bool:
    """Whether it provides for keys that its `properties` do not name."""
    says_so = schema.get("additionalProperties", False) is not False
    return says_so or not schema.keys().isdisjoint(("patternProperties", "anyOf", "oneOf", "allOf"))


def _values_in(text: str, openings: str) -> Iterator[Json]:
    fenced = re.fullmatch(r"[^`{\[]*```\w*\n(.*)```[^`{\[]*", text, re.DOTALL)
    try:
        yield _storable(_DECODER.decode(fenced[1] if fenced else text))
        return
    except (ValueError, RecursionError):
        pass
    position, false_starts = 0, 0
    found: list[Json] = []
    while false_starts < _MAX_FALSE_STARTS and (start := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
            if start[0] in openings:
                found.append(_storable(value))
        except (ValueError, RecursionError) as error:
            # Go on from where it broke: a whole value inside a broken one is not the reply.
            position = max(getattr(error, "pos", position), start.end())
            false_starts += 1
            if _OBJECT.match(text, start.start()):
                found.clear()  # the broken one may have been meant to replace them
    yield from found


def _storable(value: Json) -> Json:
    canonical_json(value)  # refuses NaN and lone surrogates
    return value


def main() -> None:
    """In a process of its own, for the json_schema check, which must be able to stop it."""
    text, data, schema = json.loads(sys.stdin.buffer.read())
    try:
        value = extract_json(text, schema) if data is None else data
        problem = find_schema_error(value, schema, formats=True)
    except ValueError as error:
        problem = str(error)
    print(json.dumps(problem and problem[:500]))
