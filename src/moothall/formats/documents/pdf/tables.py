"""Find the cells of a PDF page's tables, from ruled lines or else from how the text is set.

A PDF stores no tables. In doubt, each printed line stays a row of its own: that loses only
structure, whereas joining two records would put a figure beside the wrong label.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise, product
from statistics import median
from typing import NamedTuple

from moothall.formats.documents.pdf.lines import (
    Row,
    Span,
    group_neighbours,
    row_text,
    to_phrases,
    to_rows,
)

_TOLERANCE = 3
"""Points. Lines that are this close count as touching."""
_MAX_RULES = 150
"""In one direction. A page with more holds a drawing."""


class Rule(NamedTuple):
    """A horizontal or vertical line: where it lies on one axis, and its ends on the other."""

    at: float
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - _TOLERANCE <= position <= self.end + _TOLERANCE


def extract_ruled_tables(
    characters: list[Span], horizontal: Iterable[Rule], vertical: Iterable[Rule]
) -> tuple[list[list[Row]], list[Span]]:
    """Return the tables whose cells are drawn as boxes, and the characters outside them."""
    tables = []
    for grid in _find_grids(_merge_rules(horizontal), _merge_rules(vertical)):
        if rows := grid.read([each for each in characters if grid.holds(each)]):
            tables.append(rows)
            characters = [each for each in characters if not grid.holds(each)]
    return tables, characters


def _merge_rules(rules: Iterable[Rule]) -> list[Rule]:
    """Join the pieces of each line, since borders are mostly drawn cell by cell."""
    levels = group_neighbours(sorted(rules), lambda run, rule: rule.at - run[0].at <= _TOLERANCE)
    merged: list[Rule] = []
    for level in levels:
        at = level[0].at
        for _, start, end in sorted(level, key=lambda rule: rule.start):
            if merged and merged[-1].at == at and merged[-1].covers(start):
                merged[-1] = merged[-1]._replace(end=max(end, merged[-1].end))
            else:
                merged.append(Rule(at, start, end))
    return merged


def _find_grids(horizontal: list[Rule], vertical: list[Rule]) -> list["_Grid"]:
    """Return each set of crossing rules, the smallest first, since a frame may hold tables."""
    if max(len(horizontal), len(vertical)) > _MAX_RULES:
        return []
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for rule in horizontal:
        across = {rule}
        down = {other for other in vertical if rule.covers(other.at) and other.covers(rule.at)}
        for group in [group for group in groups if group[1] & down]:
            groups.remove(group)
            across |= group[0]
            down |= group[1]
        if down:
            groups.append((across, down))
    return sorted((_Grid(*group) for group in groups), key=lambda grid: grid.xs[-1] - grid.xs[0])


_Slot = tuple[int, int]
"""A column and a row of a grid, counted from the bottom left."""


class _Grid:
    """Rules that cross. Slots with no rule between them belong to one merged cell."""

    def __init__(self, horizontal: set[Rule], vertical: set[Rule]) -> None:
        self._horizontal = horizontal
        self._vertical = vertical
        self.xs = _boundaries(vertical, horizontal)
        self.ys = _boundaries(horizontal, vertical)

    def holds(self, span: Span) -> bool:
        return self.xs[0] < span.middle < self.xs[-1] and self.ys[0] < span.baseline < self.ys[-1]

    def read(self, characters: list[Span]) -> list[Row]:
        """Return the rows, with a merged cell in each of its slots. Empty if this is no table."""
        if len(self.xs) < 3 or len(self.ys) < 3 or not characters:
            return []
        origins = self._find_origins()
        slots_by_origin = defaultdict(list)
        for slot, origin in origins.items():
            slots_by_origin[origin].append(slot)
        by_cell = defaultdict(list)
        for character in characters:
            by_cell[origins[self._slot_of(character)]].append(character)
        lines: dict[_Slot, list[Row]] = defaultdict(list)
        for origin, inside in by_cell.items():
            phrases = to_phrases(inside)
            is_merged = _is_one_cell(to_rows(phrases))
            for slot in slots_by_origin[origin]:
                own = (each for each in phrases if is_merged or self._slot_of(each) == slot)
                lines[slot] = to_rows(own)
        columns = range(len(self.xs) - 1)
        rows = [[lines[x, y] for x in columns] for y in reversed(range(len(self.ys) - 1))]
        if len(by_cell) < 4 or not all(map(_is_one_record, rows)):
            return []  # the rules frame the table, and do not part its rows or its columns
        place = replace(characters[0], baseline=self.ys[-1] - characters[0].size)
        return [
            [
                replace(place, text="\n".join(map(row_text, cell)), left=left, right=right)
                for cell, (left, right) in zip(row, pairwise(self.xs), strict=True)
            ]
            for row in rows
        ]

    def _slot_of(self, span: Span) -> _Slot:
        return bisect(self.xs, span.middle) - 1, bisect(self.ys, span.baseline) - 1

    def _find_origins(self) -> dict[_Slot, _Slot]:
        """Map each slot to the first slot of its cell."""
        origins: dict[_Slot, _Slot] = {}
        slots = product(enumerate(pairwise(self.xs)), enumerate(pairwise(self.ys)))
        for (x, (left, right)), (y, (bottom, top)) in slots:
            if x and not _is_ruled(self._vertical, left, (bottom + top) / 2):
                origins[x, y] = origins[x - 1, y]
            elif y and not _is_ruled(self._horizontal, bottom, (left + right) / 2):
                origins[x, y] = origins[x, y - 1]
            else:
                origins[x, y] = x, y
        return origins


def _boundaries(rules: set[Rule], crossing: set[Rule]) -> list[float]:
    """Return where the rules lie. A table without a border ends where the crossing rules do."""
    start = min(rule.start for rule in crossing)
    end = max(rule.end for rule in crossing)
    inner = {rule.at for rule in rules if start + _TOLERANCE < rule.at < end - _TOLERANCE}
    return [start, *sorted(inner), end]


def _is_ruled(rules: set[Rule], at: float, position: float) -> bool:
    return any(rule.at == at and rule.start < position < rule.end for rule in rules)


def _is_one_cell(lines: list[Row]) -> bool:
    """Return whether the lines hold neither columns nor a list of figures."""
    has_columns = any(sum(any(map(str.isalnum, span.text)) for span in line) > 1 for line in lines)
    return not has_columns and sum(line[-1].is_figure for line in lines) < 2


def _is_one_record(cells: list[list[Row]]) -> bool:
    """Return whether cells that stand side by side are one row, and not a row for each line."""
    filled = [cell for cell, _ in groupby(cells) if cell]  # a merged cell counts once
    heights = {len(cell) for cell in filled}
    is_list = len(filled) > 1 and len(heights) == 1 and min(heights) > 2
    return not is_list and all(map(_is_one_cell, filled))


_Stack = list[Span]
"""Lines that were drawn one under the other, as those of a cell are."""
_Band = list[_Stack]
"""Stacks that were drawn one beside the other, as the cells of a row are."""


def join_wrapped_cells(phrases: list[Span]) -> Iterator[Span]:
    """Join the lines of each cell in tables without boxes, going by the order of drawing."""
    for has_columns, group in groupby(_find_bands(phrases), lambda band: len(band) > 1):
        bands = list(group)
        gaps = (_bottom(upper) - _top(lower) for upper, lower in pairwise(bands))
        row_gap = min((gap for gap in gaps if gap > 0), default=None)
        for band in bands:
            if has_columns and row_gap and _is_wrapped_row(band, row_gap):
                yield from (_join_stack(stack, band) for stack in band)
            else:
                yield from (line for stack in band for line in stack)


def _find_bands(phrases: list[Span]) -> list[_Band]:
    stacks = group_neighbours(phrases, _is_next_line)
    return group_neighbours(stacks, _is_next_cell)


def _is_next_line(stack: _Stack, lower: Span) -> bool:
    upper = stack[-1]
    leading = (upper.baseline - lower.baseline) / upper.size
    is_alike = abs(upper.size - lower.size) < 0.5 and upper.turn == lower.turn
    return is_alike and 0.7 < leading < 1.6 and upper.overlap(lower) > 0


def _is_next_cell(band: _Band, stack: _Stack) -> bool:
    slack = stack[0].size / 2
    is_level = _top([stack]) > _bottom(band) - slack and _bottom([stack]) < _top(band) + slack
    return is_level and stack[0].left > max(line.right for line in band[-1])


def _top(band: _Band) -> float:
    return max(stack[0].baseline for stack in band)


def _bottom(band: _Band) -> float:
    return min(stack[-1].baseline for stack in band)


def _is_wrapped_row(band: _Band, row_gap: float) -> bool:
    """Return whether each further line is closer than a new row is, or is in mid-sentence."""
    is_wrapped = all(
        upper.baseline - lower.baseline < row_gap - 0.5 or lower.text[:1].islower()
        for stack in band
        for upper, lower in pairwise(stack)
    )
    return is_wrapped and _is_one_record([[[line] for line in stack] for stack in band])


def _join_stack(stack: _Stack, band: _Band) -> Span:
    return replace(
        stack[0],
        text="\n".join(line.text for line in stack),
        left=min(line.left for line in stack),
        right=max(line.right for line in stack),
        baseline=_top(band),
        depth=_top(band) - _bottom(band),
    )


def align_columns(rows: list[Row]) -> list[list[str]]:
    """Return the cells' texts by row and column. The fullest rows say where the columns are."""
    top, *below = rows
    spanning = list(_find_spanning_headings(rows))
    plain_top = [cell for cell in top if not any(wide.overlap(cell) > 0 for wide in spanning)]
    rows = [plain_top, *below]
    columns = _find_columns(rows)
    grid = [[""] * len(columns) for _ in rows]
    for texts, row in zip(grid, rows, strict=True):
        for cell in row:
            overlaps = [cell.overlap(column) for column in columns]
            place = overlaps.index(max(overlaps))
            texts[place] = f"{texts[place]} {cell.text}"
    for heading in spanning:
        for place, column in enumerate(columns):
            if heading.overlap(column) > 0:
                grid[0][place] = heading.text
    return grid


def _find_columns(rows: list[Row]) -> Row:
    widest = max(map(len, rows))
    full = [row for row in rows[1:] if len(row) == widest] or rows[:1]
    columns = [
        replace(cells[0], left=median(c.left for c in cells), right=median(c.right for c in cells))
        for cells in zip(*full, strict=True)
    ]
    # A full header adds no column, since a heading may stand to one side of its cells.
    body = rows[1:] if len(rows[0]) == widest else rows
    for cell in sorted((cell for row in body for cell in row), key=lambda c: c.left - c.right):
        if all(cell.overlap(column) < -cell.size / 2 for column in columns):
            columns.append(cell)
    return sorted(columns, key=lambda column: column.left)


def _find_spanning_headings(rows: list[Row]) -> Iterator[Span]:
    """Yield each heading that is centred over two subheadings, widened to cover them."""
    headings, subheadings, *_ = rows
    if len(headings) >= len(subheadings):
        return
    labels_end = min(row[0].right for row in rows[1:])
    for left, right in pairwise(subheadings):
        above = [each for each in headings if left.left < each.middle < right.right]
        if len(above) != 1 or left.left < labels_end:
            continue
        [heading] = above
        if abs((left.left + right.right) / 2 - heading.middle) < heading.size / 2:
            yield replace(heading, left=left.left, right=right.right)
