"""CSV files and workbooks as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, islice, zip_longest
from pathlib import PurePath
from typing import Any, NamedTuple

from moothall.errors import SetupError
from moothall.reading.cells import Cell, Sheet, is_missing, is_percentage, is_typed, readings
from moothall.reading.text import decode, unfenced

_DELIMITERS = "\t;,|"
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_TOTAL = re.compile(r"(?i)(grand |sub-?)?totals?( \(.*\))?:?|sum|summe|gesamt|合計|合计|итого")
_FIGURE = re.compile(r"\W{0,2}(?!(19|20)\d\d\b)\d[\d.,]*(\s|%|$)")
"""A cell that begins so is data, and no subheading. A year may be one."""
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
    return name.lower().endswith((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"))


@lru_cache(8)
def read_tables(
    name: str, content: bytes, *, typed: bool = True, headings: tuple[str, ...] = ()
) -> list[Table]:
    """A text file is one table, and a workbook has one for each sheet that is not empty.

    Unless `typed`, cells stay as they are written, and a closing total stays too. A row that has
    one of the `headings` is the header.
    """
    if content.startswith(_WORKBOOKS):
        from moothall.reading.workbooks import read_sheets  # slow to import

        delimiter, sheets = None, read_sheets(name, content)
    elif (text := decode(content)) is None or re.match(
        r"(?i)\s*<(\?xml|!doctype|html|table)", text
    ):
        raise SetupError(f"{name} is neither CSV nor a workbook. Save it as CSV, xlsx or ods.")
    else:
        delimiter, rows = _split(name, unfenced(text).lstrip("\n"), headings)
        shown = [tuple(str(cell or "") for cell in row) for row in rows]
        sheets = [Sheet("", rows, shown, {})] if rows else []
    stem, tables = PurePath(name).stem, []
    for sheet in sheets:
        called = stem if len(sheets) == 1 else f"{stem}_{sheet.name}"
        tables.append(_table(name, called, sheet, delimiter, typed, headings))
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


def _table(
    file: str, name: str, sheet: Sheet, delimiter: str | None, typed: bool, headings: Sequence[str]
) -> Table:
    rows, end = sheet.rows, len(sheet.rows)
    top = _headed(rows, headings)
    top, start, header = _headings(sheet, _header(rows) if top is None else top)
    while typed and end > start + 1 and _is_footer(rows[end - 1], rows[start : end - 1][:50]):
        end -= 1
    body, title = rows[start:end], [_line(row) for row in sheet.shown[:top]]
    for row in body if delimiter else ():
        if _extent(row) > len(header):
            raise SetupError(
                f"In {file}, the row that begins with {row[0]!r:.40} has more cells than the "
                f"header. Put quotes round any cell that holds {delimiter!r}."
            )
    written = zip_longest(header, *sheet.shown[start:], fillvalue="")
    columns = zip_longest(written, zip_longest(header, *body), fillvalue=(None,) * (len(body) + 1))
    used: list[tuple[Any, Any]] = [(s, c[1:]) for s, c in columns if any(s) or any(c)]
    names = _unique(shown[0] or f"column{n}" for n, (shown, _) in enumerate(used, 1))
    cells = {name: values for name, (_, values) in zip(names, used, strict=True)}
    left_out = [*title, *map(_line, sheet.shown[end:])]
    notes = [*(f"the line {line!r:.60} was left out" for line in left_out), *sheet.notes]
    values = list(_typed(file, cells, delimiter, notes) if typed else cells.values())
    for column, (shown, _), read in zip(names, used, values, strict=True):
        notes += islice(_misleading(column, shown[1:], read), 1)
    shown = list(zip(*(column[1:] for column, _ in used), strict=True))
    body_rows = list(zip(*values, strict=True))
    return Table(name, names, body_rows, notes, sheet.name, "\n".join(title), shown)


def _headings(sheet: Sheet, row: int) -> tuple[int, int, list[str]]:
    """The header's first row, the row after its last, and each column's name.

    A heading that is merged across others goes before each of them, as in "Q1 units".
    """
    if row > 0 and _stands_over_figures(sheet, row - 1):  # its merged cells made it look narrow
        row -= 1
    top, end = row, row + 1
    while top > 0 and _groups(sheet, top - 1):
        top -= 1
    while end < len(sheet.rows) and _groups(sheet, end - 1):
        end += 1
    levels = [list(cells) for cells in sheet.shown[top:end]]
    for number, level in enumerate(levels, top):
        for span in sheet.spans.get(number, ()):
            level[span.start : span.stop] = [level[span.start]] * len(span)
    return top, end, [_line(dict.fromkeys(parts)) for parts in zip(*levels, strict=True)]


def _groups(sheet: Sheet, row: int) -> bool:
    """Whether this row's merged cells are headings over those of the next."""
    spanned = _spanned(sheet, row)
    if not spanned or _stands_over_figures(sheet, row):
        return False
    pairs = enumerate(zip(*sheet.shown[row : row + 2], strict=True))
    others = (pair for place, pair in pairs if place not in spanned)
    return not any(above and below and above != below for above, below in others)


def _stands_over_figures(sheet: Sheet, row: int) -> bool:
    return any(_FIGURE.match(sheet.shown[row + 1][place]) for place in _spanned(sheet, row))


def _spanned(sheet: Sheet, row: int) -> set[int]:
    """The columns under the row's merged headings. A title is none."""
    is_title = not any(sheet.shown[row][1:])
    return set() if is_title else {place for span in sheet.spans.get(row, ()) for place in span}


def _headed(rows: Sequence[Sequence[Cell]], headings: Sequence[str]) -> int | None:
    cells = ((n, str(cell).strip().casefold()) for n, row in enumerate(rows[:20]) for cell in row)
    return next((number for number, cell in cells if cell in headings), None)


def _header(rows: Rows) -> int:
    """The first row that is as wide as most. What stands above it is a title."""
    widths = Counter(map(_extent, rows))
    width = max(widths, key=lambda extent: (widths[extent], extent))
    wide = [number for number, row in enumerate(rows) if _extent(row) >= width]
    # A lone cell at the right, such as "in thousands", belongs to the title.
    start = next((n for n in wide[:3] if width < 3 or any(rows[n][: width - 1])), wide[0])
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
    return (alone and misfit) or bool(_TOTAL.fullmatch(first))


def _extent(row: list[Cell]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell is not None), default=0)


def _line(cells: Iterable[str]) -> str:
    return " ".join(filter(None, cells))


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


def _misleading(name: str, shown: Sequence[str], values: Sequence[Cell]) -> Iterator[str]:
    for text, value in zip(shown, values, strict=False):
        if isinstance(value, float) and is_percentage(text):
            yield f"in {name}, {text} was read as {value:g}"
        elif isinstance(value, str) and _TOTAL.fullmatch(value):
            yield f"{name} has a row {value!r} among the others, which a sum should leave out"


def _unique(names: Iterable[str]) -> list[str]:
    unique: dict[str, str] = {}
    for name in names:
        spellings = (name if number == 1 else f"{name}_{number}" for number in count(1))
        free = next(spelling for spelling in spellings if spelling.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())
