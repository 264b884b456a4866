"""CSV and Excel files as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import count, zip_longest
from pathlib import PurePath
from typing import Any, NamedTuple

from moothall.errors import SetupError, describe
from moothall.reading.cells import Cell, is_missing, is_typed, readings
from moothall.reading.office import MOST_UNPACKED_MB, unpacks_too_large
from moothall.reading.text import decode, unfenced

_DELIMITERS = "\t;,|"
Rows = list[list[Cell]]


class Table(NamedTuple):
    name: str
    columns: list[str]
    rows: list[tuple[Cell, ...]]
    notes: list[str]
    """What was left out or assumed, and what a reader of the table should beware of."""
    sheet: str = ""
    """Its name in a workbook."""
    title: str = ""
    """The lines that stand above the headings."""
    shown: Sequence[tuple[str, ...]] = ()
    """Every row under the headings as a spreadsheet shows it, with closing totals and remarks."""

    def as_csv(self, most_rows: int | None = None) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.columns, *self.rows[:most_rows]])
        return text.getvalue()


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv", ".xlsx"))


@lru_cache(8)
def read_tables(
    name: str, content: bytes, *, typed: bool = True, headings: tuple[str, ...] = ()
) -> list[Table]:
    """A text file is one table, and a workbook has one for each sheet that is not empty.

    Unless `typed`, cells stay as they are written, and a closing total stays too. A row that has
    one of the `headings` is the header.
    """
    stem = PurePath(name).stem
    if content.startswith(b"PK\3\4"):
        sheets = {title: rows for title, rows in _sheets(name, content) if rows}
        titles = {title: stem if len(sheets) == 1 else f"{stem}_{title}" for title in sheets}
        tables = [
            _table(name, titles[title], rows, None, typed, headings)._replace(sheet=title)
            for title, rows in sheets.items()
        ]
    elif (text := decode(content)) is None:
        raise SetupError(f"{name} is neither text nor .xlsx. Save it as one, or as CSV in UTF-8.")
    else:
        delimiter, rows = _split(name, unfenced(text).lstrip("\n"), headings)
        tables = [_table(name, stem, rows, delimiter, typed, headings)] if rows else []
    if not tables:
        raise SetupError(f"{name} holds no table. Check that it is the right file.")
    return tables


def _split(name: str, text: str, headings: Sequence[str]) -> tuple[str, Rows]:
    def rows_by(delimiter: str, lines: str, *, strict: bool = False) -> list[list[str]]:
        file = io.StringIO(lines)
        return list(csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict))

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in rows_by(delimiter, text[:100_000]) if len(row) > 1)
        return max(widths.values(), default=0)

    try:
        if told := re.match(r"sep=(.)\n", text):  # Excel's hint
            delimiter, text = told[1], text[told.end() :]
        elif fitting := [d for d in _DELIMITERS if _headed(rows_by(d, text[:5000]), headings) == 0]:
            delimiter = min(fitting, key=evenness)  # all of them fit a table of one column
        else:
            delimiter = max(_DELIMITERS, key=evenness)
            # A lone column of decimal commas splits evenly too, but for its heading.
            lone = delimiter == "," and re.fullmatch(r"[^,\n]*(\n+-?[\d.]+(,\d+)?)+\n*", text)
            delimiter = ";" if lone else delimiter
        rows = (
            [cell.strip() or None for cell in row] for row in rows_by(delimiter, text, strict=True)
        )
        return delimiter, [list(row) for row in rows if any(row)]
    except csv.Error as error:
        raise SetupError(f"{name} is not valid CSV ({error}). Look for a stray quote.") from None


def _sheets(name: str, content: bytes) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    try:
        if unpacks_too_large(content):
            raise ValueError(f"it unpacks to over {MOST_UNPACKED_MB} MB")
        shown, written = (
            load_workbook(io.BytesIO(content), read_only=True, data_only=values).worksheets
            for values in (True, False)
        )
        for sheet, source in zip(shown, written, strict=True):
            yield sheet.title, [r for r in _rows(sheet, source) if any(c is not None for c in r)]
    except Exception as error:  # the parser raises whatever it trips over
        raise SetupError(
            f"{name} cannot be read ({describe(error):.100}). Save it as CSV."
        ) from None


def _plain(cell: object) -> Cell:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if cell is None or isinstance(cell, int | float):
        return cell
    return cell.isoformat() if isinstance(cell, date) else str(cell).strip() or None


def _rows(sheet: Any, source: Any) -> Iterator[list[Cell]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    source.reset_dimensions()
    for cells, formulas in zip(sheet.iter_rows(), source.iter_rows(), strict=True):
        for cell, formula in zip(cells, formulas, strict=True):
            if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise ValueError(f"the formula in {formula.coordinate} has no saved result")
        yield [_plain(cell.value) for cell in cells]


def _table(
    file: str, name: str, rows: Rows, delimiter: str | None, typed: bool, headings: Sequence[str]
) -> Table:
    start, end = _headed(rows, headings), len(rows)
    start = _header(rows) if start is None else start
    while typed and end > start + 2 and _is_footer(rows[end - 1], rows[start + 1 : end - 1][:50]):
        end -= 1
    header, body = rows[start], rows[start + 1 : end]
    notes = [f"the line {_line(row)!r:.60} was left out" for row in (*rows[:start], *rows[end:])]
    for row in body if delimiter else ():
        if _extent(row) > len(header):
            raise SetupError(
                f"In {file}, the row that begins with {row[0]!r:.40} has more cells than the "
                f"header. Put quotes round any cell that holds {delimiter!r}."
            )
    columns = zip_longest(header, *body)
    used = [column for column in columns if any(cell is not None for cell in column)]
    names = _unique(f"column{n}" if c[0] is None else str(c[0]) for n, c in enumerate(used, 1))
    cells = dict(zip(names, (column[1:] for column in used), strict=True))
    values = list(_typed(file, cells, delimiter, notes) if typed else cells.values())
    title = "\n".join(map(_line, rows[:start]))
    whole = (c for c in zip_longest(*rows[start:]) if any(cell is not None for cell in c))
    shown = [tuple("" if c is None else str(c) for c in row) for row in zip(*whole, strict=True)]
    return Table(name, names, list(zip(*values, strict=True)), notes, title=title, shown=shown[1:])


def _headed(rows: Sequence[Sequence[Cell]], headings: Sequence[str]) -> int | None:
    cells = ((n, str(cell).strip().casefold()) for n, row in enumerate(rows[:20]) for cell in row)
    return next((number for number, cell in cells if cell in headings), None)


def _header(rows: Rows) -> int:
    """The first row that is as wide as most. What stands above it is a title."""
    widths = Counter(map(_extent, rows))
    width = max(widths, key=lambda extent: (widths[extent], extent))
    start = next(number for number, row in enumerate(rows) if _extent(row) >= width)
    typed = [any(map(is_typed, row)) for row in rows[start : start + 3]]
    if typed != [True, False, True] or width == 1:
        return start
    return start + (not any(map(is_missing, rows[start + 1][:width])))  # as under "Sales, 2026"


def _is_footer(row: list[Cell], above: Rows) -> bool:
    """A total, or a remark that stands alone."""
    first, *others = row
    if not isinstance(first, str):
        return False
    alone = all(cell is None for cell in others) and _extent(above[0]) > 1
    misfit = ":" in first or (all(is_typed(each[0]) for each in above) and not is_typed(first))
    return (alone and misfit) or bool(re.fullmatch(r"(?i)(grand )?totals?( \(.*\))?:?|sum", first))


def _extent(row: list[Cell]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell is not None), default=0)


def _line(row: list[Cell]) -> str:
    return " ".join(str(cell) for cell in row if cell is not None)


def _typed(
    file: str, columns: Mapping[str, Sequence[Cell]], delimiter: str | None, notes: list[str]
) -> Iterator[Sequence[Cell]]:
    """Where a column could be read in two ways, the file's other columns decide."""
    found = {name: readings(cells) for name, cells in columns.items()}
    proven = {next(iter(ways)) for ways in found.values() if len(ways) == 1}
    if delimiter == "," and "a decimal comma" not in proven:
        proven.add("a decimal point")
    for name, ways in found.items():
        cells = columns[name]
        if len({tuple(values) for values in ways.values()}) > 1:
            if len(likely := ways.keys() & proven) != 1:
                one, other = ways.values()
                cell = next(c for c, a, b in zip(cells, one, other, strict=True) if a != b)
                raise SetupError(
                    f"In {file}, {cell!r} in the column {name} could have {' or '.join(ways)}. "
                    "Write dates as 2027-01-31, and numbers with no thousands separator."
                )
            ways = {way: ways[way] for way in likely}
        values = next(iter(ways.values()), cells)
        notes += _cautions(name, cells, values)
        yield values


def _cautions(name: str, cells: Sequence[Cell], values: Sequence[Cell]) -> Iterator[str]:
    sample = [cell for cell in cells[:200] if cell is not None]
    if values is cells and 2 * sum(map(is_typed, sample)) >= len(sample):
        odd = next((c for c in cells if c is not None and not is_typed(c)), None)
        why = "its cells are written in different ways" if odd is None else f"of {odd!r:.40}"
        yield f"{name} is text because {why}, so its sums and its order cannot be trusted"
    for cell, value in zip(cells[:1], values, strict=False):
        if isinstance(value, str) and cell != value and value[:4] not in str(cell):
            yield f"in {name}, {cell} was read as {value}"


def _unique(names: Iterable[str]) -> list[str]:
    unique: dict[str, str] = {}
    for name in names:
        spellings = (name if number == 1 else f"{name}_{number}" for number in count(1))
        free = next(spelling for spelling in spellings if spelling.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())
