"""Hold a sheet's rows before their header is known, and split a sheet that has several tables."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from moothall.formats.tables.cells import Cell, is_missing, is_typed

HIDDEN_ROW = "[Hidden row]"
HIDDEN_COLUMN = "[Hidden column]"


class Mark(NamedTuple):
    """A comment on a cell, or a word on a whole row or column, whose other index is None."""

    row: int | None
    column: int | None
    text: str


@dataclass
class Sheet:
    """The rows of a worksheet or of a CSV file, without the empty ones."""

    name: str
    rows: list[list[Cell]]
    shown: list[tuple[str, ...]]
    """Each cell as a spreadsheet shows it."""
    row_gaps: Collection[int] = ()
    """The rows that follow an empty row."""
    column_gaps: Collection[int] = ()
    spans: dict[int, list[range]] = field(default_factory=dict)
    """The columns that are merged, by row."""
    marks: list[Mark] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What the sheet says outside its cells."""

    def crop(self, rows: Sequence[int], columns: range) -> "Sheet":
        """Return a part of the sheet, without the remarks."""
        left = columns.start
        right = columns.stop
        kept = [row for row in rows if any(self.shown[row][left:right])]
        new_rows: dict[int | None, int | None] = {old: new for new, old in enumerate(kept)}
        new_columns: dict[int | None, int | None] = {old: old - left for old in columns}
        new_rows[None] = new_columns[None] = None
        part = Sheet(self.name, [], [], row_gaps=gaps_in(kept))
        for index, row in enumerate(kept):
            part.rows.append(self.rows[row][left:right])
            part.shown.append(self.shown[row][left:right])
            spans = (span for span in self.spans.get(row, ()) if span.start in columns)
            part.spans[index] = [range(s.start - left, min(s.stop, right) - left) for s in spans]
        part.marks = [
            Mark(new_rows[mark.row], new_columns[mark.column], mark.text)
            for mark in self.marks
            if mark.row in new_rows and mark.column in new_columns
        ]
        return part


def gaps_in(numbers: Sequence[int]) -> set[int]:
    """Return the indexes of the numbers that do not follow on from the one before."""
    return {index for index, (a, b) in enumerate(pairwise(numbers), 1) if b > a + 1}


def split_sheet(sheet: Sheet) -> list[Sheet]:
    """Return a sheet for each table. Empty lines part them, and each has headings over figures.

    An empty line alone is no sign, since one table may have them between its sections.
    """
    width = max(map(len, sheet.rows))
    parts = [
        (rows, columns)
        for rows in _ranges(_find_tops(sheet), len(sheet.rows))
        for columns in _ranges(_find_left_edges(sheet, rows, width), width)
    ]
    if len(parts) == 1:
        return [sheet]
    tables = [sheet.crop(rows, columns) for rows, columns in parts]
    tables[-1].remarks = sheet.remarks
    return tables


def _ranges(starts: Iterator[int], end: int) -> list[range]:
    return [range(start, stop) for start, stop in pairwise([0, *starts, end])]


def _find_tops(sheet: Sheet) -> Iterator[int]:
    """Yield the first row of each table but the first, which may be the row of its title."""
    has_table = False
    top = None
    for index, (row, below) in enumerate(pairwise(sheet.rows)):
        if top is None and index in sheet.row_gaps:
            top = index
        if _count_filled(row) < 2:
            continue
        may_begin = (top is not None or not has_table) and index + 1 not in sheet.row_gaps
        if may_begin and _is_header(row, below):
            if has_table and top is not None:
                yield top
            has_table = True
        top = None


def _find_left_edges(sheet: Sheet, rows: range, width: int) -> Iterator[int]:
    """Yield the first column of each table that stands beside another of a different height."""
    shown = sheet.shown[rows.start : rows.stop]
    used_columns = [c for c in range(width) if any(c < len(row) and row[c] for row in shown)]
    gaps = {*sheet.column_gaps, *(used_columns[index] for index in gaps_in(used_columns))}
    edges = [0, *sorted(gaps), width] if gaps else []
    before: list[int] = []
    for left, right in pairwise(edges):
        used = [row for row in rows if _count_filled(sheet.rows[row][left:right]) > 1]
        if len(used) < 2 or gaps_in(used):
            continue
        header, first = (sheet.rows[row][left:right] for row in used[:2])
        if _is_header(header, first) and not is_typed(first[0]):
            if before and before != used:
                yield left
            before = used


def _is_header(row: list[Cell], below: list[Cell]) -> bool:
    """Whether the row has words, or a run of years, over each figure of the row below."""
    figures = [cell for cell in row if is_typed(cell)]
    years = [int(text) for text in map(str, figures) if text.isdecimal() and len(text) == 4]
    if figures and (len(years) < len(figures) or {abs(a - b) for a, b in pairwise(years)} != {1}):
        return False
    headings = [heading for heading, cell in zip(row, below, strict=False) if is_typed(cell)]
    return bool(headings) and not any(map(is_missing, headings))


def _count_filled(row: list[Cell]) -> int:
    return len(row) - row.count(None)
