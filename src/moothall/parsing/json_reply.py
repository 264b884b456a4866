"""Extract JSON from a model's reply, which may wrap it in a code fence or in prose."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, cast

from moothall.parsing.json_schema import find_schema_error, parse_float
from moothall.protocol.values import Json, JsonObject, canonical_json, json_text

_OPENING = re.compile(r"[{\[]")
_OBJECT = re.compile(r'\{\s*"')
_MAX_FALSE_STARTS = 100


def _build_object(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Refuse a key with two values, which shows one to a person and another to a parser.

    Models do repeat a key with the same value, and that misleads nobody.
    """
    fields = dict(pairs)
    if any(fields[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return fields


_DECODER = json.JSONDecoder(parse_float=parse_float, object_pairs_hook=_build_object)


def extract_json(text: str, schema: JsonObject, *, lenient: bool = False) -> Json:
    """Return the one value in the text that fits the schema, or raise a ValueError with the cause.

    Two different values that fit are an error too: one of them may be quoted from a draft. With
    `lenient`, slips that leave no doubt about the meaning are corrected first.
    """
    # A schema that names no type fits any "[1]" in a sentence, so it takes only objects from prose.
    found = list(_find_values(text, "[{" if "type" in schema else "{"))
    if not found:
        raise ValueError("it holds no valid JSON")
    found = [_tidy(value, schema) for value in found] if lenient else found
    fitting = {
        canonical_json(value): value for value in found if not find_schema_error(value, schema)
    }
    if not fitting:
        raise ValueError(find_schema_error(max(found, key=lambda value: len(str(value))), schema))
    answer = fitting.popitem()[1]
    if fitting or (not lenient and _has_rival(answer, found)):
        raise ValueError("it holds several JSON values, and only one is wanted")
    return answer


def _has_rival(answer: Json, found: list[Json]) -> bool:
    """Whether another object shares a key with the answer.

    An example that fits the schema must not stand in for an answer that does not.
    """
    if not isinstance(answer, dict):
        return False
    rivals = (each for each in found if isinstance(each, dict) and each.keys() & answer.keys())
    return any(each != answer for each in rivals)


def _tidy(value: Json, schema: Any) -> Json:
    """Correct harmless slips.

    Unknown keys and optional nulls are dropped, an enum gets the schema's case, a lone string
    becomes a list, and JSON where text is wanted is written out as text.
    """
    match value:
        case _ if not isinstance(schema, dict):  # true, or a list of items
            return value
        case dict() | list() if schema.get("type") == "string":
            return json_text(value)
        case dict() if schema.get("properties"):
            known = schema["properties"]
            required = schema.get("required", ())
            kept = (k for k in known if k in value and (value[k] is not None or k in required))
            tidied = {key: _tidy(value[key], known[key]) for key in kept}
            others = {key: value[key] for key in value if key not in known}
            return tidied | others if _is_open(schema) else tidied
        case list() if "items" in schema:
            return [_tidy(item, schema["items"]) for item in value]
        case str() if schema.get("type") == "array":
            return [value]
        case str() | int() if "enum" in schema:
            written = str(value).strip().casefold()
            alike = (option for option in schema["enum"] if str(option).casefold() == written)
            return cast(Json, next(alike, value))
    return value


def _is_open(schema: JsonObject) -> bool:
    """Whether the schema provides for keys that its `properties` do not name."""
    says_so = schema.get("additionalProperties", False) is not False
    return says_so or not schema.keys().isdisjoint(("patternProperties", "anyOf", "oneOf", "allOf"))


def _find_values(text: str, openings: str) -> Iterator[Json]:
    """Yield the whole text as JSON, or else each value in it that begins with one of `openings`."""
    fenced = re.fullmatch(r"[^`{\[]*```\w*\n(.*)```[^`{\[]*", text, re.DOTALL)
    try:
        yield _require_storable(_DECODER.decode(fenced[1] if fenced else text))
        return
    except (ValueError, RecursionError):
        pass
    position = 0
    false_starts = 0
    found: list[Json] = []
    while false_starts < _MAX_FALSE_STARTS:
        start = _OPENING.search(text, position)
        if start is None:
            break
        try:
            value, position = _DECODER.raw_decode(text, start.start())
            if start[0] in openings:
                found.append(_require_storable(value))
        except (ValueError, RecursionError) as error:
            # Go on from where it broke: a whole value inside a broken one is not the reply.
            position = max(getattr(error, "pos", position), start.end())
            false_starts += 1
            if _OBJECT.match(text, start.start()):
                found.clear()  # the broken one may have been meant to replace them
    yield from found


def _require_storable(value: Json) -> Json:
    canonical_json(value)  # refuses NaN and lone surrogates
    return value


def main() -> None:
    """Validate the text or data on stdin, and print the problem or null.

    The json_schema check runs this in a process of its own, so that it can stop a slow pattern.
    """
    text, data, schema = json.loads(sys.stdin.buffer.read())
    try:
        value = extract_json(text, schema) if data is None else data
        problem = find_schema_error(value, schema, formats=True)
    except ValueError as error:
        problem = str(error)
    print(json.dumps(problem and problem[:500]))
