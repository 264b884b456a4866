"""Normalise text for the detectors, and search it in bounded time."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

import regex

from moothall.errors import SetupError
from moothall.privacy.placeholders import PLACEHOLDER

Span = tuple[int, int]
Detector = Callable[[str], Iterator[Span]]
LabelledSpan = tuple[int, int, str]
"""A start, an end, and the label of the placeholder."""

_SECONDS = 2.0
_SECONDS_PER_CHARACTER = 2e-6
_VARIANT = re.compile(r'\\[nrt"]|\\u[0-9a-fA-F]{4}|[^\w\x00-\x7f]')


def normalize(text: str) -> str:
    """Return the text without JSON's escapes, and with one kind of dash and of space.

    The length stays the same, so that spans hold for the original.
    """

    def replacement(match: re.Match[str]) -> str:
        found = match[0]
        if len(found) > 1:  # an escape
            return {'"': '""', "u": "é" * 6}.get(found[1], "\n\n")
        return {"Pd": "-", "Zs": " ", "Mn": "é", "Mc": "é"}.get(unicodedata.category(found), found)

    if text.isascii() and "\\" not in text:
        return text
    return _VARIANT.sub(replacement, text)


def find_across_strikes(
    text: str, find: Callable[[str], Iterable[LabelledSpan]]
) -> Iterator[LabelledSpan]:
    """Search the text without its ~~ marks, which break up a value that is partly struck out."""
    parts = text.split("~~")
    marks = list(accumulate(map(len, parts[:-1])))
    for start, stop, label in find("".join(parts)) if marks else ():
        before = bisect_right(marks, start)
        through = bisect_left(marks, stop)
        if through > before:
            # Take in the other half of a pair that opens or closes at the value's edge.
            if before % 2 and marks[before - 1] == start:
                before -= 1
            if through % 2 and marks[through : through + 1] == [stop]:
                through += 1
            yield start + 2 * before, stop + 2 * through, label


def lowercase(text: str) -> str:
    """Return the text in lower case, at the same length."""
    return text.replace("İ", "i").lower()


def match_at_cues(
    cues: Iterable[str], pattern: regex.Pattern[str], text: str
) -> Iterator[regex.Match[str]]:
    """Yield the matches that start at one of these lower-case strings, which are quick to find."""
    lower = lowercase(text)
    for cue in cues:
        place = lower.find(cue)
        while place >= 0:
            match = pattern.match(text, place)
            if match and not PLACEHOLDER.match(text, place):
                yield match
            place = lower.find(cue, place + 1)


def match_with_timeout(pattern: regex.Pattern[str], text: str, name: str) -> list[regex.Match[str]]:
    """Return the matches of somebody else's pattern. Raise a SetupError if it takes too long."""
    seconds = _SECONDS + _SECONDS_PER_CHARACTER * len(text)
    try:
        return list(pattern.finditer(text, timeout=seconds))
    except (TimeoutError, MemoryError):
        raise SetupError(
            f"A text cannot be redacted, since the pattern of {name} did not finish in "
            f"{seconds:.0f} seconds. Shorten the text, or bound the pattern's repeats, as in "
            r"\w{1,40}."
        ) from None


def any_of(words: str) -> str:
    """Return a pattern for one of these words, the longest first. `~` stands for a space."""
    ordered = sorted(words.split(), key=len, reverse=True)
    return f"(?:{'|'.join(ordered).replace('~', '[ _-]?')})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
