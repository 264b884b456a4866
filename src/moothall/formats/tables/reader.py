"""Read a CSV file or a workbook into tables with named, typed columns."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, islice, zip_longest
from pathlib import PurePath
from typing import NamedTuple

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.decoding import decode_strictly
from moothall.formats.tables.cells import Cell
from moothall.formats.tables.column_types import notes_on_typing, notes_on_values, type_columns
from moothall.formats.tables.delimited import read_delimited
from moothall.formats.tables.headers import find_body_end, find_header, join_cells, row_width
from moothall.formats.tables.sheets import Mark, Sheet, split_sheet
from moothall.formats.text import shorten, strip_fence

_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r"(?i)\s*<(\?xml|!doctype|html|table)")
_MAX_LISTED = 30


class Table(NamedTuple):
    """One table of a file: its values for a query, and its text for a reader."""

    name: str
    columns: list[str]
    rows: list[tuple[Cell, ...]]
    notes: list[str]
    """What was left out or assumed, and what a query of the table should beware of."""
    sheet: str = ""
    """The name of its sheet in a workbook."""
    title: str = ""
    """The lines that stand above the headings."""
    shown: Sequence[tuple[str, ...]] = ()
    """Every row under the headings as a spreadsheet shows it, with closing totals and remarks."""
    marks: Sequence[Mark] = ()
    """By their place in `shown`. A mark with no row is on a column's heading."""
    remarks: Sequence[str] = ()
    """What its sheet says outside the cells."""

    def as_csv(self, max_rows: int | None = None) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.columns, *self.rows[:max_rows]])
        return text.getvalue()

    def as_markdown(self) -> str:
        """Return all that a reader of the sheet sees, with each mark in its cell."""
        grid = [list(row) for row in (self.columns, *self.shown)]
        for row, column, text in self.marks:
            grid[0 if row is None else row + 1][column or 0] += f" {text}"
        title = " · ".join(self.title.splitlines())
        parts = [f"# Sheet {self.sheet}", title, markdown.table(grid), *self.remarks]
        return markdown.paragraphs(parts)

    def annotations(self) -> Iterator[str]:
        """Yield what the values alone do not show. No cell is quoted, as it may be redacted."""
        yield from self.remarks
        struck = (
            Mark(row, column, "[Struck out]")
            for row, cells in enumerate(self.shown)
            for column, text in enumerate(cells)
            if text.startswith("~~") and text.endswith("~~")
        )
        rows_by_mark = defaultdict[tuple[int | None, str], list[str]](list)
        for row, column, text in (*self.marks, *struck):
            rows_by_mark[column, text.strip()] += [] if row is None else [str(row + 1)]
        for (column, text), rows in rows_by_mark.items():
            if len(rows) > _MAX_LISTED:
                rows[_MAX_LISTED:] = [f"and {len(rows) - _MAX_LISTED} more"]
            places = [f"column {self.columns[column]}"] if column is not None else []
            places += [f"row {', '.join(rows)}"] if rows else []
            yield f"{text} at {', '.join(places)}"


def is_table_file(name: str) -> bool:
    """Whether a file of this name is a CSV file or a workbook."""
    return name.lower().endswith((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"))


@lru_cache(8)
def read_tables(
    name: str, content: bytes, *, typed: bool = True, headings: tuple[str, ...] = ()
) -> list[Table]:
    """Return the file's tables, or raise a SetupError if it has none.

    Unless `typed`, cells stay as they are written, and a closing total stays too. With `headings`,
    each sheet is one table, whose header is the row that has one of them.
    """
    delimiter, sheets = _read_sheets(name, content, headings)
    filled = [sheet for sheet in sheets if sheet.rows]
    if not filled:
        raise SetupError(f"{name} holds no table. Check that it is the right file.")
    stem = PurePath(name).stem
    parts = [
        (stem if len(filled) == 1 else f"{stem}_{sheet.name}", part)
        for sheet in filled
        for part in ([sheet] if headings else split_sheet(sheet))
    ]
    tables = [
        _build_table(name, table_name, part, delimiter, typed, headings)
        for table_name, (_, part) in zip(_number_repeats(n for n, _ in parts), parts, strict=True)
    ]
    # A sheet may hold nothing but a chart or a text box.
    loose = [f"Sheet {s.name}: {remark}" for s in sheets if not s.rows for remark in s.remarks]
    tables[-1] = tables[-1]._replace(remarks=[*tables[-1].remarks, *loose])
    return [_with_annotations(table) for table in tables]


def _with_annotations(table: Table) -> Table:
    notes = [*table.notes, *(shorten(note, 500) for note in table.annotations())]
    if len(notes) > _MAX_LISTED:
        notes[_MAX_LISTED:] = [f"{len(notes) - _MAX_LISTED} more notes were left out"]
    return table._replace(notes=notes)


def _read_sheets(
    name: str, content: bytes, headings: Sequence[str]
) -> tuple[str | None, list[Sheet]]:
    """Return a text file's delimiter, and the sheets."""
    if content.startswith(_WORKBOOK_SIGNATURES):
        from moothall.formats.tables.workbooks import read_sheets  # slow to import

        return None, read_sheets(name, content)
    text = decode_strictly(name, content)
    if text is None or _MARKUP.match(text):
        raise SetupError(f"{name} is neither CSV nor a workbook. Save it as CSV, xlsx or ods.")
    delimiter, sheet = read_delimited(name, strip_fence(text).lstrip("\n"), headings)
    return delimiter, [sheet]


def _build_table(
    file: str, name: str, sheet: Sheet, delimiter: str | None, typed: bool, headings: Sequence[str]
) -> Table:
    header = find_header(sheet, headings)
    start = header.rows.stop
    end = find_body_end(sheet.rows, start) if typed else len(sheet.rows)
    body = sheet.rows[start:end]
    for row in body if delimiter else ():
        if row_width(row) > len(header.names):
            raise SetupError(
                f"In {file}, the row that begins with {row[0]!r:.40} has more cells than the "
                f"header. Put quotes round any cell that holds {delimiter!r}."
            )

    texts = list(zip_longest(header.names, *sheet.shown[start:], fillvalue=""))
    used = [index for index, column in enumerate(texts) if any(column)]
    names = _number_repeats(texts[index][0] or f"column{n}" for n, index in enumerate(used, 1))
    shown = [texts[index][1:] for index in used]
    cells = {
        column: [row[index] if index < len(row) else None for row in body]
        for column, index in zip(names, used, strict=True)
    }
    values = type_columns(file, cells, delimiter) if typed else cells

    title = [join_cells(row) for row in sheet.shown[: header.rows.start]]
    left_out = [*title, *map(join_cells, sheet.shown[end:])]
    notes = [f"the line {line!r:.60} was left out" for line in left_out]
    for column in names if typed else ():
        notes += notes_on_typing(column, cells[column], values[column])
    for column, column_texts in zip(names, shown, strict=True):
        notes += islice(notes_on_values(column, column_texts, values[column]), 1)
    marks, loose = _place_marks(sheet.marks, header.rows, used)
    return Table(
        name,
        names,
        list(zip(*values.values(), strict=True)),
        notes,
        sheet.name,
        "\n".join(title),
        list(zip(*shown, strict=True)),
        marks,
        [*sheet.remarks, *loose],
    )


def _place_marks(
    marks: Iterable[Mark], header: range, columns: list[int]
) -> tuple[list[Mark], list[str]]:
    """Return the marks that are in the table, by their place in it, and the text of the others."""
    placed = []
    loose = []
    for row, column, text in marks:
        new_row = None if row is None or row < header.stop else row - header.stop
        new_column = columns.index(column) if column in columns else None
        is_in_title = row is not None and row < header.start
        if not is_in_title and (new_row, new_column) != (None, None):
            placed.append(Mark(new_row, new_column, text))
        elif row is not None:
            loose.append(f"Above the table: {text.strip()}")
    return placed, loose


def _number_repeats(names: Iterable[str]) -> list[str]:
    """Number the names that repeat, whatever their case: a, a_2, a_3."""
    unique: dict[str, str] = {}
    for name in names:
        spellings = (name if number == 1 else f"{name}_{number}" for number in count(1))
        free = next(spelling for spelling in spellings if spelling.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())
