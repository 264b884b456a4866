"""Find where a table's header, body and closing lines are among the rows of a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

from moothall.formats.tables.cells import Cell, is_missing, is_typed
from moothall.formats.tables.sheets import Sheet

TOTAL = re.compile(r"(?i)(grand |sub-?)?totals?( \(.*\))?:?|sum|summe|gesamt|合計|合计|итого")
_DATA = re.compile(r"\W{0,2}(?!(19|20)\d\d\b)\d[\d.,]*(\s|%|$)")
"""A cell that begins so is data, and no subheading. A year may be one."""
_UNIT = re.compile(r"[(\[].*[)\]]")
_UNITS_LABEL = re.compile(r"(?i)units?:?")


class Header(NamedTuple):
    """The rows that a table's header takes up, and the name that it gives to each column."""

    rows: range
    names: list[str]


def find_header(sheet: Sheet, headings: Sequence[str]) -> Header:
    """Return the header. A row that has one of `headings` is taken for it.

    A heading that spans others goes before each of them, as in "Q1 units".
    """
    row = find_named_header(sheet.rows, headings)
    is_guessed = row is None
    if row is None:
        row = _first_wide_row(sheet.rows)
    if row > 0 and _spans_figures(sheet, row - 1):  # its merged cells made it look narrow
        row -= 1
    top = row
    while top > 0 and _spans_headings(sheet, top - 1):
        top -= 1
    end = row + 1
    while end < len(sheet.rows) and _spans_headings(sheet, end - 1):
        end += 1
    merged = range(top, end)
    if is_guessed and len(merged) == 1 and _is_group_row(sheet, top - 1):
        top -= 1
    if is_guessed and _is_subheader(sheet, end):
        end += 1
    width = max(map(len, sheet.shown[top:end]))
    levels = [_spread(sheet, number, width) for number in range(top, end)]
    if len(merged) == 1:
        levels[:-1] = starmap(_fill_right, pairwise(levels))
    if end > merged.stop:
        levels[-1] = ["" if is_missing(unit) else unit for unit in levels[-1]]
    names = [join_cells(dict.fromkeys(parts)) for parts in zip(*levels, strict=True)]
    return Header(range(top, end), names)


def find_named_header(rows: Sequence[Sequence[Cell]], headings: Sequence[str]) -> int | None:
    """Return the first row near the top that has one of these lower-case headings."""
    cells = ((n, str(cell).strip().casefold()) for n, row in enumerate(rows[:20]) for cell in row)
    return next((number for number, cell in cells if cell in headings), None)


def find_body_end(rows: list[list[Cell]], start: int) -> int:
    """Return the row at which the closing totals and remarks begin."""
    end = len(rows)
    while end > start + 1 and _is_footer(rows[end - 1], rows[start : min(end - 1, start + 50)]):
        end -= 1
    return end


def row_width(row: list[Cell]) -> int:
    """Return the number of cells, up to the last one that has a value."""
    return max((place for place, cell in enumerate(row, 1) if cell is not None), default=0)


def join_cells(cells: Iterable[str]) -> str:
    return " ".join(filter(None, cells))


def _first_wide_row(rows: list[list[Cell]]) -> int:
    """Return the first row that is as wide as most. What stands above it is a title."""
    widths = Counter(map(row_width, rows))
    width = max(widths, key=lambda each: (widths[each], each))
    wide = [number for number, row in enumerate(rows) if row_width(row) >= width]
    # A lone cell at the right, such as "in thousands", belongs to the title.
    start = next((n for n in wide[:3] if width < 3 or any(rows[n][: width - 1])), wide[0])
    typed = [any(map(is_typed, row)) for row in rows[start : start + 3]]
    if typed != [True, False, True] or width == 1:
        return start
    return start + (not any(map(is_missing, rows[start + 1][:width])))  # as under "Sales, 2026"


def _spread(sheet: Sheet, row: int, width: int) -> list[str]:
    """Return the row's text, with each merged cell in every column that it covers."""
    cells = [*sheet.shown[row], *[""] * width][:width]
    for span in sheet.spans.get(row, ()):
        cells[span.start : span.stop] = [cells[span.start]] * len(span)
    return cells


def _is_group_row(sheet: Sheet, row: int) -> bool:
    """Whether the row names groups of the headings below it, though no merged cell says so.

    Without it, those headings would repeat, or the first column would have none.
    """
    if row < 0 or row + 1 in sheet.row_gaps:
        return False
    above, below = sheet.shown[row : row + 2]
    groups = list(filter(None, above))
    headings = list(filter(None, below))
    is_needed = len(set(headings)) < len(headings) or (above[0] and not below[0])
    return len(groups) > 1 and ":" not in groups[0] and bool(is_needed)


def _is_subheader(sheet: Sheet, row: int) -> bool:
    """Whether the row holds units or further headings, though no merged cell says so.

    It has words over columns of figures. A row of data may have those too, such as "unknown", so
    the words must be in brackets, or else the row must have no label of its own.
    """
    cells = sheet.rows[row] if row < len(sheet.rows) else []
    below = sheet.rows[row + 1 : row + 21]
    if not below or any(map(is_typed, cells)):
        return False
    over_figures = []
    for cell, *column in zip(cells, *below, strict=False):
        values = [value for value in column if not is_missing(value)]
        if not is_missing(cell) and values and all(map(is_typed, values)):
            over_figures.append(str(cell))
    if not over_figures:
        return False
    if is_missing(cells[0]) or _UNITS_LABEL.fullmatch(str(cells[0])):
        return True
    is_heading_too = is_typed(below[0][0]) or sheet.rows[row - 1][0] is None
    return (is_heading_too and len(over_figures) > 1) or all(map(_UNIT.fullmatch, over_figures))


def _fill_right(headings: list[str], subheadings: list[str]) -> list[str]:
    """Repeat a heading over the subheadings to its right, as it was before a merge was lost."""
    filled = headings[:1]
    for place in range(1, len(headings)):
        continues = not headings[place] and subheadings[place] and subheadings[place - 1]
        filled.append(filled[-1] if continues else headings[place])
    return filled


def _spans_headings(sheet: Sheet, row: int) -> bool:
    """Whether this row's merged cells are headings over those of the next."""
    spanned = _spanned_columns(sheet, row)
    if not spanned or _spans_figures(sheet, row):
        return False
    pairs = enumerate(zip(*sheet.shown[row : row + 2], strict=True))
    others = (pair for place, pair in pairs if place not in spanned)
    return not any(above and below and above != below for above, below in others)


def _spans_figures(sheet: Sheet, row: int) -> bool:
    return any(_DATA.match(sheet.shown[row + 1][place]) for place in _spanned_columns(sheet, row))


def _spanned_columns(sheet: Sheet, row: int) -> set[int]:
    """Return the columns under the row's merged headings. A title has none."""
    is_title = not any(sheet.shown[row][1:])
    return set() if is_title else {place for span in sheet.spans.get(row, ()) for place in span}


def _is_footer(row: list[Cell], above: list[list[Cell]]) -> bool:
    """Whether the row is a total, or a remark that stands alone."""
    first, *others = row
    if not isinstance(first, str):
        return False
    is_alone = all(cell is None for cell in others) and row_width(above[0]) > 1
    is_misfit = ":" in first or (all(is_typed(each[0]) for each in above) and not is_typed(first))
    return (is_alone and is_misfit) or bool(TOTAL.fullmatch(first))
