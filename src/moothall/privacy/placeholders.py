"""Make placeholders such as EMAIL_BCDFGHJKLM, find them in text, and swap the originals back in.

A placeholder is a label and a code. The code is a keyed hash of the value, so it is the same in
every room and process and says nothing to anyone without the key. It has no digit, bracket or
vowel, so that it is never taken for a figure, a citation or a word.
"""

import hmac
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_LENGTH = 10
_CODE = re.compile(rf"_([{_LETTERS}]{{{_LENGTH}}})", re.IGNORECASE | re.ASCII)
_ENDING = re.compile(rf"\\?{_CODE.pattern}", _CODE.flags)
"""With the backslash that Markdown may add, which makes a search much slower."""
PLACEHOLDER = re.compile(rf"[A-Z][A-Z0-9_]{{0,30}}_[{_LETTERS}]{{{_LENGTH}}}")


class Original(NamedTuple):
    """A redacted value, with the label of its placeholder."""

    label: str
    value: str


def placeholder_code(original: Original, key: bytes, scope: str) -> str:
    """Return the code for a value. Another key or scope gives another code."""
    message = "\0".join((scope, *original)).encode(errors="replace")
    digest = hmac.digest(key, message, "sha256")
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LENGTH])


def is_placeholder(text: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(text))


def find_codes(text: str) -> set[str]:
    """Return the codes of the text's placeholders, even if a model changed their case or label."""
    return {code.upper() for code in _CODE.findall(text)}


def find_placeholders(text: str, labels: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the label and the code of each placeholder that has one of these labels."""
    for ending in _ENDING.finditer(text):
        for label in labels:
            if text[max(ending.start() - len(label), 0) : ending.start()].upper() == label:
                yield label, ending[1].upper()


def restore(value: Any, originals: Mapping[str, Original]) -> Any:
    """Return text or JSON data with these originals in place of their placeholders."""

    def restore_text(text: str) -> str:
        parts: list[str] = []
        end = 0
        for ending in _ENDING.finditer(text):
            if original := originals.get(ending[1].upper()):
                before = text[end : ending.start()]
                if before.upper().endswith(original.label):
                    before = before[: -len(original.label)]
                parts += [before, original.value]
                end = ending.end()
        return "".join([*parts, text[end:]])

    return map_strings(value, restore_text) if originals else value


def map_strings(
    value: Any, change: Callable[[str], str], is_wanted: Callable[[int], bool] = lambda _: False
) -> Any:
    """Apply `change` to each string of JSON data, and to the whole numbers that are wanted."""
    match value:
        case str():
            return change(value)
        case bool():
            return value
        case int() | float() if value % 1 == 0 and is_wanted(int(value)):
            digits = str(int(value))
            changed = change(digits)
            return value if changed == digits else changed
        case dict():
            return {
                change(key): map_strings(item, change, is_wanted) for key, item in value.items()
            }
        case list() | tuple():
            return type(value)(map_strings(item, change, is_wanted) for item in value)
    return value
