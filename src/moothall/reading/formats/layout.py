"""Text from characters that have only places: lines, columns of prose, and tables.

Every character is kept, and a line of a table stays one row. A wrong guess costs only structure.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median
from unicodedata import bidirectional

from moothall.reading.formats import markdown

_BULLET = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]|\d+(\.\d+)+\.?|\[.\]")
_RIGHTWARDS = re.compile(r"[A-Za-z]+(?:[ .@/-]+[A-Za-z]+|\d+)*|\d+(?:[.,:/-]\d+|[A-Za-z]+)*")
_PROSE = 25
"""Characters. Most lines of a column of prose have more, and most cells fewer."""


@dataclass(slots=True)
class Piece:
    text: str
    left: float
    right: float
    base: float
    """The height of the line that it stands on."""
    size: float
    turn: int = 0
    """Quarter turns from upright."""
    is_struck: bool = False

    def overlap(self, other: "Piece") -> float:
        """Across the page. It is negative where there is a gap."""
        return min(self.right, other.right) - max(self.left, other.left)


Row = list[Piece]


class Layout:
    def __init__(self) -> None:
        self._header: Row = []
        """That of the last table, which may go on over the page."""

    def page(self, characters: Sequence[Piece], filled_in: Sequence[Piece]) -> str:
        flows = list(_flows([_phrase(run) for run in _runs(characters)])) or [[]]
        for value in filled_in:
            min(flows, key=lambda flow: _distance(value, flow)).append(value)
        carried, self._header, parts = self._header, [], []
        for rows in (block for flow in flows for block in _blocks(_rows(flow))):
            if sum(len(row) > 1 for row in rows) < 2:
                parts.append("\n".join(map(_line, rows)))
                continue
            if _goes_on(rows, carried):
                rows = [carried, *rows]
            carried, self._header = [], rows[0]
            parts.append(markdown.table(_grid(rows)))
        # PDFium gives a character beyond the first plane in two halves.
        halves = markdown.paragraphs(parts).encode("utf-16", "surrogatepass")
        return halves.decode("utf-16", "replace")


def _runs(characters: Sequence[Piece]) -> Iterator[Row]:
    """Characters that follow one another closely on a line."""
    run: Row = []
    left = right = 0.0
    for character in characters:
        if run:
            last = run[-1]
            size = max(last.size, character.size)
            gap = max(character.left - right, left - character.right)
            is_level = abs(character.base - last.base) <= 0.65 * size
            if gap > 0.9 * size or not is_level or character.turn != last.turn:
                yield run
                run = []
        if not run:
            left, right = character.left, character.right
        left, right = min(left, character.left), max(right, character.right)
        run.append(character)
    if run:
        yield run


def _runs_leftwards(pieces: Row) -> bool:
    text = "".join(piece.text for piece in pieces)
    if text.isascii():
        return False
    ways = Counter(map(bidirectional, text))
    return ways["R"] + ways["AL"] > ways["L"]


def _read_leftwards(run: Row) -> str:
    """As Arabic and Hebrew are, in which figures and Latin words still run to the right."""
    ordered = sorted(run, key=lambda character: -character.right)
    text = ordered[0].text.strip()
    for last, character in pairwise(ordered):
        text += " " * (last.left - character.right > 0.15 * last.size) + character.text.strip()
    return _RIGHTWARDS.sub(lambda found: found[0][::-1], text)


def _phrase(run: Row) -> Piece:
    body = max(run, key=lambda character: character.size)

    def look(character: Piece) -> tuple[markdown.Mark, bool]:
        rise = (character.base - body.base) / body.size
        if abs(rise) < 0.1 or (character.size > 0.9 * body.size and abs(rise) < 0.25):
            return str, character.is_struck
        return markdown.raised if rise > 0 else markdown.lowered, character.is_struck

    left, right = min(each.left for each in run), max(each.right for each in run)
    if _runs_leftwards(run):
        return replace(body, text=_read_leftwards(run), left=left, right=right)
    text = ""
    for (mark, is_struck), characters in groupby(run, look):
        words = mark("".join(character.text for character in characters))
        text += markdown.struck(words) if is_struck else words
    return replace(body, text=text.strip(), left=left, right=right)


def _flows(phrases: Row) -> Iterator[Row]:
    """A column of prose ends where the writing goes back up the page."""
    start = 0
    for end, (last, following) in enumerate(pairwise(phrases), 1):
        above = phrases[max(start, end - 12) : end]
        goes_up = following.base - last.base > 3.5 * last.size
        if (goes_up and _is_column(above, beside=following)) or following.turn != last.turn:
            yield phrases[start:end]
            start = end
    if phrases:
        yield phrases[start:]


def _is_column(lines: Row, beside: Piece) -> bool:
    is_prose = median(len(line.text) for line in lines) > _PROSE
    return is_prose and median(line.overlap(beside) for line in lines) < 0


def _distance(value: Piece, flow: Row) -> float:
    gaps = (5 * abs(value.base - each.base) + max(-value.overlap(each), 0) for each in flow)
    return min(gaps, default=0)


def _rows(flow: Row) -> list[Row]:
    rows: list[Row] = []
    for piece in sorted(flow, key=lambda piece: -piece.base):
        if not rows or rows[-1][0].base - piece.base > 0.5 * min(piece.size, rows[-1][0].size):
            rows.append([])
        rows[-1].append(piece)
    return list(map(_cells, rows))


def _cells(row: Row) -> Row:
    """Pieces that were drawn apart and stand together are one, and so are a bullet and its text."""
    cells: Row = []
    for piece in sorted(row, key=lambda piece: piece.left):
        is_item = len(row) == 2 and cells and _BULLET.fullmatch(cells[0].text)
        if is_item or (cells and abs(piece.left - cells[-1].right) < 0.4 * piece.size):
            last = cells.pop()
            piece = replace(piece, text=_line([last, piece]), left=last.left)
        cells.append(piece)
    return cells


def _line(row: Row) -> str:
    return " ".join(piece.text for piece in (row[::-1] if _runs_leftwards(row) else row))


def _blocks(rows: list[Row]) -> Iterator[list[Row]]:
    """Paragraphs and tables."""
    block: list[Row] = []
    cells: Row = []  # the block's fullest row, if it is a table
    for row in rows:
        gap = (block[-1][0].base - row[0].base) / row[0].size if block else 0
        if not cells:
            belongs = len(row) == 1 and gap < 1.7
        elif len(row) > 1:
            belongs = gap < 3.2
        else:  # a cell that stands alone, or the rest of one
            belongs = gap < 1.7 and sum(row[0].overlap(cell) > 0 for cell in cells) == 1
        if block and not belongs:
            yield block
            block, cells = [], []
        block.append(row)
        cells = row if len(row) > max(len(cells), 1) else cells
    if block:
        yield block


def _goes_on(rows: list[Row], header: Row) -> bool:
    """Whether these rows begin with figures, under the columns of an earlier page's header."""
    first = rows[0]
    is_under = all(any(cell.overlap(heading) > 0 for heading in header) for cell in first)
    return is_under and _has_figures(first) and not _has_figures(header)


def _has_figures(row: Row) -> bool:
    return any(re.fullmatch(r"\W*\d[\d\W]*", cell.text) for cell in row)


def _grid(rows: list[Row]) -> list[list[str]]:
    """The fullest rows set the columns, and other cells go to the column that they stand in."""
    widest = max(map(len, rows))
    full = [row for row in rows[1:] if len(row) == widest] or rows[:1]
    columns = [
        replace(cells[0], left=median(c.left for c in cells), right=median(c.right for c in cells))
        for cells in zip(*full, strict=True)
    ]
    # A full header makes no more of them, since a heading may stand to one side of its cells.
    body = rows[1:] if len(rows[0]) == widest else rows
    for cell in sorted((cell for row in body for cell in row), key=lambda c: c.left - c.right):
        if all(cell.overlap(column) < -cell.size / 2 for column in columns):
            columns.append(cell)
    columns.sort(key=lambda column: column.left)
    grid = [[""] * len(columns) for _ in rows]
    for texts, row in zip(grid, rows, strict=True):
        for cell in row:
            overlaps = [cell.overlap(column) for column in columns]
            place = overlaps.index(max(overlaps))
            texts[place] = f"{texts[place]} {cell.text}"
    return grid
