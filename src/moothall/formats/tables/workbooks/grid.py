"""Collect a worksheet's cells by position, then pack them into a sheet with no empty lines."""

from bisect import bisect_left
from dataclasses import dataclass, field

from moothall.errors import SetupError
from moothall.formats.tables.cells import MERGED_DOWN, Cell
from moothall.formats.tables.sheets import HIDDEN_COLUMN, HIDDEN_ROW, Mark, Sheet, gaps_in
from moothall.formats.tables.workbooks.display import EMPTY, ShownCell

MAX_CELLS = 5_000_000
"""In a workbook, counting the gaps in each sheet's rows and columns that are in use."""


@dataclass
class Grid:
    """What a reader found on one worksheet. Rows and columns have the file's own numbers."""

    name: str = ""
    is_hidden: bool = False
    rows: dict[int, dict[int, ShownCell]] = field(default_factory=dict)
    merges: list[tuple[range, range]] = field(default_factory=list)
    """The rows and the columns of each merged cell."""
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    comments: list[Mark] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Text that is in no cell, such as a text box."""

    def put(self, row: int, column: int, cell: ShownCell) -> None:
        if cell.value is not None:
            self.rows.setdefault(row, {})[column] = cell

    def to_sheet(self, cells_left: int) -> Sheet:
        """Move the cells into a sheet, leaving out empty rows and columns."""
        rows = sorted(self.rows)
        columns = sorted(set[int]().union(*self.rows.values()))
        require_cell_count(len(rows) * len(columns), cells_left)
        sheet = Sheet(self.name, [], [], row_gaps=gaps_in(rows), column_gaps=gaps_in(columns))
        sheet.remarks += ["[Hidden sheet]"] * self.is_hidden + self.remarks
        self._copy_merges(sheet, rows, columns)
        self._copy_marks(sheet, rows, columns)
        for number in rows:
            row = self.rows.pop(number)  # so that a large sheet is not in memory twice
            cells = [row.get(column, EMPTY) for column in columns]
            sheet.rows.append([cell.value for cell in cells])
            sheet.shown.append(tuple(cell.shown for cell in cells))
        return sheet

    def _copy_merges(self, sheet: Sheet, rows: list[int], columns: list[int]) -> None:
        """Repeat a merged cell in each of its rows, and tell the sheet which columns it spans."""
        repeated = 0
        for down, across in self.merges:
            cell = self.rows.get(down[0], {}).get(across[0])
            if cell is None:
                continue
            first, *others = _indexes(rows, down)
            repeated += len(others)
            require_cell_count(repeated)
            span = _indexes(columns, across)
            if len(span) > 1:
                sheet.spans.setdefault(first, []).append(span)
            if _is_amount(cell.value) and span[0] > 0:  # a sum must count it once
                cell = ShownCell(None, f"{cell.shown} {MERGED_DOWN}")
            for index in others:
                self.rows[rows[index]][across[0]] = cell

    def _copy_marks(self, sheet: Sheet, rows: list[int], columns: list[int]) -> None:
        for hidden in self.hidden_rows:
            sheet.marks += [Mark(row, None, HIDDEN_ROW) for row in _indexes(rows, hidden)]
        for hidden in self.hidden_columns:
            sheet.marks += [Mark(None, index, HIDDEN_COLUMN) for index in _indexes(columns, hidden)]
        for row, column, text in self.comments:
            place = _index(rows, row), _index(columns, column)
            if place[0] is None:
                sheet.remarks.append(text)
            else:
                sheet.marks.append(Mark(*place, text))


def require_cell_count(cells: int, most: int = MAX_CELLS) -> None:
    """Raise a SetupError if there are too many cells to hold in memory."""
    if cells > most:
        raise SetupError(f"has over {MAX_CELLS:,} cells. Give a part of it, or save it as CSV.")


def _indexes(used: list[int], wanted: range) -> range:
    return range(bisect_left(used, wanted.start), bisect_left(used, wanted.stop))


def _index(used: list[int], number: int | None) -> int | None:
    return None if number is None else next(iter(_indexes(used, range(number, number + 1))), None)


def _is_amount(value: Cell) -> bool:
    """Whether the value is any number but a year."""
    return isinstance(value, float) or (isinstance(value, int) and not 1900 <= value <= 2100)
