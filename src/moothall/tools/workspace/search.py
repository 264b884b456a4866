"""Search a working copy's text files, within a time limit and a bounded output."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from moothall.tools.workspace.lines import clip, count_of, split_lines
from moothall.tools.workspace.tree import Tree

SECONDS = 20.0
_MAX_SHOWN_MATCHES = 100
_MAX_SHOWN_CHARACTERS = 12_000
_MAX_COUNTED_MATCHES = 5000
_MAX_LINE = 240
_MAX_NAMED_FILES = 20
_MAX_REPEATS = 100_000
"""Compiling unrolls each counted repeat, and the time limit does not cover that."""


@dataclass(frozen=True)
class FileMatches:
    """The lines of one file in which a match begins."""

    path: str
    lines: list[str]
    columns: dict[int, int]
    """Where each line's first match begins, by the line's number."""

    def format(self, context: int) -> Iterator[tuple[str, bool]]:
        """Yield the matching lines and those around them, each with whether it is a match."""
        shown_to = 0
        for match in self.columns:
            first = max(match - context, shown_to + 1)
            if context and shown_to and first > shown_to + 1:
                yield "--", False
            shown_to = min(match + context, len(self.lines))
            for number in range(first, shown_to + 1):
                is_match = number in self.columns
                line = clip(self.lines[number - 1], _MAX_LINE, self.columns.get(number, 0))
                yield f"{number}{':' if is_match else '-'}{line}", is_match


def compile_pattern(pattern: str, *, literal: bool, ignore_case: bool) -> regex.Pattern[str]:
    """Return the compiled pattern, or raise a ValueError that says how to mend it."""
    if not pattern:
        raise ValueError("The pattern is empty. To see which files there are, use ls.")
    if literal:
        pattern = regex.escape(pattern)
    counts = re.findall(r"(?<!\\)\{\s*(\d{1,20})", pattern)
    if math.prod(max(int(count), 1) for count in counts) > _MAX_REPEATS:
        raise ValueError("The pattern's counted repeats are too large. Use + or * instead.")
    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError) as error:
        raise ValueError(
            f"The pattern is no regular expression: {error}. Escape its special characters, or "
            "set `literal`."
        ) from None


def find_matches(
    tree: Tree, paths: Sequence[str], pattern: regex.Pattern[str]
) -> Iterator[FileMatches]:
    """Yield the files that have a match. Raise TimeoutError once the search takes too long."""
    deadline = time.monotonic() + SECONDS
    for path, text in tree.texts(paths):
        columns: dict[int, int] = {}
        number = 1
        line_start = 0
        while line_start < len(text):
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                raise TimeoutError
            match = pattern.search(text, line_start, timeout=seconds_left, concurrent=True)
            if match is None or (match.start() == len(text) and text.endswith("\n")):
                break
            number += text.count("\n", line_start, match.start())
            columns[number] = match.start() - text.rfind("\n", 0, match.start()) - 1
            number += 1
            line_start = text.find("\n", match.start()) + 1 or len(text)
        if columns:
            yield FileMatches(path, split_lines(text), columns)


def search(tree: Tree, where: str, pattern: regex.Pattern[str], context: int) -> str:
    """Return the first matches under their files' names, and a count of those that do not fit."""
    paths = tree.select(where)
    report = _Report(context)
    try:
        for matches in find_matches(tree, paths, pattern):
            report.add(matches)
            if report.has_stopped_counting:
                break
    except TimeoutError:
        stopped = f"The search was stopped after {SECONDS:g} seconds."
        remedy = "Simplify the pattern, or give a narrower `path`."
        raise ValueError(f"{stopped} {remedy}\n{report}".strip()) from None
    return str(report) or f"No match in {count_of(len(paths), 'file')}."


class _Report:
    """Shows matches until it is full, and from then on counts them."""

    def __init__(self, context: int) -> None:
        self._context = context
        self._lines: list[str] = []
        self._matches_left = _MAX_SHOWN_MATCHES
        self._characters_left = _MAX_SHOWN_CHARACTERS
        self._unshown: dict[str, int] = {}
        self._unshown_total = 0

    @property
    def has_stopped_counting(self) -> bool:
        return self._unshown_total >= _MAX_COUNTED_MATCHES

    def add(self, matches: FileMatches) -> None:
        shown = []
        unshown = len(matches.columns)
        for line, is_match in matches.format(self._context):
            if self._matches_left <= 0 or self._characters_left <= 0:
                break
            shown.append(line)
            self._characters_left -= len(line)
            self._matches_left -= is_match
            unshown -= is_match
        if shown:
            self._lines += [matches.path, *shown, ""]
            self._characters_left -= len(matches.path)
        if unshown:
            self._unshown[matches.path] = unshown
            self._unshown_total += unshown

    def __str__(self) -> str:
        if not self._unshown:
            return "\n".join(self._lines).removesuffix("\n")
        most = sorted(self._unshown.items(), key=lambda item: -item[1])[:_MAX_NAMED_FILES]
        at_least = "At least " if self.has_stopped_counting else ""
        more = count_of(self._unshown_total, "more matching line")
        remedy = "Lower `context`, or narrow" if self._context else "Narrow"
        if len(most) == 1:
            note = f"[{at_least}{more} in {most[0][0]}. {remedy} the pattern.]"
        else:
            files = ", ".join(f"{path} ({count})" for path, count in most)
            note = (
                f"[{at_least}{more} in {len(self._unshown)} files. {remedy} the pattern or the "
                f"`path`. Most are in: {files}]"
            )
        return "\n".join([*self._lines, note])
