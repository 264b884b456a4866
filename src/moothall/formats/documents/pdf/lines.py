"""Join a PDF page's characters, which have only positions, into phrases and lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TypeVar
from unicodedata import bidirectional

from moothall.formats import markdown

T = TypeVar("T")

_BULLET = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]|\d+(\.\d+)+\.?|\[.\]")
_LEFT_TO_RIGHT = re.compile(r"[A-Za-z]+(?:[ .@/-]+[A-Za-z]+|\d+)*|\d+(?:[.,:/-]\d+|[A-Za-z]+)*")


@dataclass(slots=True)
class Span:
    """A character, phrase or cell, placed in points from the bottom left of the upright page."""

    text: str
    left: float
    right: float
    baseline: float
    """Of the first line."""
    size: float
    turn: int = 0
    """Quarter turns from upright."""
    is_struck: bool = False
    is_annotation: bool = False
    """A form's value or a comment, which comes whole and not character by character."""
    depth: float = 0
    """How far the last baseline lies below the first, in a cell of several lines."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def last_baseline(self) -> float:
        return self.baseline - self.depth

    @property
    def is_figure(self) -> bool:
        return bool(re.fullmatch(r"\W*\d[\d\W]*", self.text))

    def overlap(self, other: "Span") -> float:
        """Return the width that the two share, which is negative if there is a gap."""
        return min(self.right, other.right) - max(self.left, other.left)


Row = list[Span]
"""Spans that stand side by side, from left to right."""


def to_phrases(characters: Iterable[Span]) -> list[Span]:
    """Join characters that follow one another closely on a line, in the order of drawing."""
    return [_join_run(run) for run in _split_runs(characters)]


def to_rows(phrases: Iterable[Span]) -> list[Row]:
    """Group phrases by baseline, from the top of the page down."""
    from_the_top = sorted(phrases, key=lambda phrase: -phrase.baseline)
    return [_join_neighbours(row) for row in group_neighbours(from_the_top, _is_in_row)]


def group_neighbours(items: Iterable[T], belongs: Callable[[list[T], T], bool]) -> list[list[T]]:
    """Split the items into runs. `belongs` says whether an item continues the run so far."""
    groups: list[list[T]] = []
    for item in items:
        if groups and belongs(groups[-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def row_text(row: Row) -> str:
    return " ".join(span.text for span in (row[::-1] if _is_right_to_left(row) else row))


def _is_in_row(row: Row, phrase: Span) -> bool:
    first = row[0]
    return first.baseline - phrase.baseline <= 0.5 * min(phrase.size, first.size)


def _split_runs(characters: Iterable[Span]) -> Iterator[list[Span]]:
    run: list[Span] = []
    left = right = 0.0
    for character in characters:
        if run:
            last = run[-1]
            size = max(last.size, character.size)
            gap = max(character.left - right, left - character.right)
            is_level = abs(character.baseline - last.baseline) <= 0.65 * size
            is_apart = character.is_annotation or character.turn != last.turn
            if gap > 0.9 * size or not is_level or is_apart:
                yield run
                run = []
        left = min(left, character.left) if run else character.left
        right = max(right, character.right) if run else character.right
        run.append(character)
    if run:
        yield run


def _join_run(run: list[Span]) -> Span:
    if run[0].is_annotation:
        return run[0]
    largest = max(run, key=lambda character: character.size)

    def style_of(character: Span) -> tuple[markdown.Mark, bool]:
        rise = (character.baseline - largest.baseline) / largest.size
        if abs(rise) < 0.1 or (character.size > 0.9 * largest.size and abs(rise) < 0.25):
            return str, character.is_struck
        return markdown.superscript if rise > 0 else markdown.subscript, character.is_struck

    left = min(character.left for character in run)
    right = max(character.right for character in run)
    if _is_right_to_left(run):
        return replace(largest, text=_read_right_to_left(run), left=left, right=right)
    text = ""
    for (mark, is_struck), characters in groupby(run, style_of):
        words = mark("".join(character.text for character in characters))
        text += markdown.strikethrough(words) if is_struck else words
    return replace(largest, text=text.strip(), left=left, right=right)


def _is_right_to_left(spans: list[Span]) -> bool:
    text = "".join(span.text for span in spans)
    if text.isascii():
        return False
    directions = Counter(map(bidirectional, text))
    return directions["R"] + directions["AL"] > directions["L"]


def _read_right_to_left(run: list[Span]) -> str:
    """Read Arabic or Hebrew, in which figures and Latin words still run from left to right."""
    ordered = sorted(run, key=lambda character: -character.right)
    text = ordered[0].text.strip()
    for last, character in pairwise(ordered):
        if last.left - character.right > 0.15 * last.size:
            text += " "
        text += character.text.strip()
    return _LEFT_TO_RIGHT.sub(lambda match: match[0][::-1], text)


def _join_neighbours(row: Row) -> Row:
    """Join phrases that were drawn apart but stand together, and a bullet with its text."""
    cells: Row = []
    for span in sorted(row, key=lambda span: span.left):
        is_item = len(row) == 2 and cells and _BULLET.fullmatch(cells[0].text)
        if is_item or (cells and abs(span.left - cells[-1].right) < 0.4 * span.size):
            last = cells.pop()
            span = replace(span, text=row_text([last, span]), left=last.left)
        cells.append(span)
    return cells
