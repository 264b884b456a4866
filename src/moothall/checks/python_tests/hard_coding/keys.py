"""Turn literals into keys, which are equal however the same value was written."""

import ast
import re

Key = object
"""A literal, in a form in which a list, a tuple and their source text are all the same."""
NOT_A_LITERAL = object()


def key_of_source(source: str) -> Key:
    """Return the key for the source of a literal, or `NOT_A_LITERAL`."""
    try:
        return key_of(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError):
        return NOT_A_LITERAL


def key_of(node: ast.expr) -> Key:
    """Return the key for a literal, or `NOT_A_LITERAL`."""
    try:
        return _normalise(ast.literal_eval(node))
    except (ValueError, TypeError):
        return NOT_A_LITERAL


def _normalise(value: object) -> Key:
    if isinstance(value, str) and re.fullmatch(r"[\[({].*[\])}]|-?[1-9][\d, -]*", value):
        parsed = key_of_source(value)
        return value if parsed is NOT_A_LITERAL or parsed == () else parsed
    if isinstance(value, dict):
        return tuple(map(_normalise, value.items()))
    if isinstance(value, set):
        return tuple(sorted(map(_normalise, value), key=repr))
    return tuple(map(_normalise, value)) if isinstance(value, list | tuple) else value
