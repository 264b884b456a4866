"""CSV and Excel files as people save them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import PurePath
from typing import NamedTuple

from moothall.errors import SetupError, describe
from moothall.protocol.limits import MB
from moothall.reading.cells import Cell, readings
from moothall.reading.office import MOST_UNPACKED_MB
from moothall.reading.text import decode

_DELIMITERS = "\t;,|"
Rows = list[list[Cell]]


class Table(NamedTuple):
    name: str
    columns: list[str]
    rows: list[tuple[Cell, ...]]


def read_tables(name: str, content: bytes) -> list[Table]:
    """A text file is one table, and a workbook has one for each sheet that is not empty."""
    stem = PurePath(name).stem
    if content.startswith(b"PK"):
        sheets = {title: rows for title, rows in _sheets(name, content) if rows}
        titles = {title: stem if len(sheets) == 1 else f"{stem}_{title}" for title in sheets}
        tables = [_table(name, titles[title], rows, None) for title, rows in sheets.items()]
    elif (text := decode(content)) is None:
        raise SetupError(f"{name} is neither text nor .xlsx. Save it as one, or as CSV in UTF-8.")
    else:
        delimiter, rows = _split(name, text)
        tables = [_table(name, stem, rows, delimiter)] if rows else []
    if not tables:
        raise SetupError(f"{name} holds no table. Check that it is the right file.")
    return tables


def _split(name: str, text: str) -> tuple[str, Rows]:
    def rows_by(delimiter: str, lines: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(lines), delimiter=delimiter, skipinitialspace=True))

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in rows_by(delimiter, text[:100_000]) if len(row) > 1)
        return max(widths.values(), default=0)

    try:
        if told := re.match(r"sep=(.)\n", text):  # Excel's hint
            delimiter, text = told[1], text[told.end() :]
        else:
            delimiter = max(_DELIMITERS, key=evenness)
            # A lone column of decimal commas splits evenly too, but for its heading.
            lone = delimiter == "," and re.fullmatch(r"[^,\n]*(\n+-?[\d.]+(,\d+)?)+\n*", text)
            delimiter = ";" if lone else delimiter
        rows = ([cell.strip() or None for cell in row] for row in rows_by(delimiter, text))
        return delimiter, [list(row) for row in rows if any(row)]
    except csv.Error as error:
        raise SetupError(f"{name} is not valid CSV ({error}). Look for a stray quote.") from None


def _sheets(name: str, content: bytes) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > MOST_UNPACKED_MB * MB:
            raise ValueError(f"it unpacks to over {MOST_UNPACKED_MB} MB")
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            rows = ([_plain(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
            yield sheet.title, [row for row in rows if any(cell is not None for cell in row)]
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


def _table(file: str, name: str, rows: Rows, delimiter: str | None) -> Table:
    """The header is the first row that is mostly filled. What stands above it is a title."""
    filled = [sum(cell is not None for cell in row) for row in rows]
    start = next(number for number, count in enumerate(filled) if 2 * count > max(filled))
    header, body = rows[start], rows[start + 1 :]
    for row in body if delimiter else ():
        if any(cell is not None for cell in row[len(header) :]):
            raise SetupError(
                f"In {file}, the row that begins with {row[0]!r:.40} has more cells than the "
                f"header. Put quotes round any cell that holds {delimiter!r}."
            )
    padded = ([*row, *[None] * (max(map(len, rows)) - len(row))] for row in (header, *body))
    used = [column for column in zip(*padded, strict=True) if any(c is not None for c in column)]
    names = _unique([str(column[0] or f"column{n}") for n, column in enumerate(used, 1)])
    columns = _typed(file, dict(zip(names, (c[1:] for c in used), strict=True)), delimiter)
    return Table(name, names, list(zip(*columns, strict=True)))


def _typed(
    file: str, columns: dict[str, Sequence[Cell]], delimiter: str | None
) -> Iterator[Sequence[Cell]]:
    """Where a column could be read in two ways, the file's other columns decide."""
    found = {name: readings(cells) for name, cells in columns.items()}
    proven = {next(iter(ways)) for ways in found.values() if len(ways) == 1}
    if delimiter != ";" and "a decimal comma" not in proven:
        proven.add("a decimal point")
    for name, ways in found.items():
        if len({tuple(values) for values in ways.values()}) > 1:
            if len(likely := ways.keys() & proven) != 1:
                one, other = ways.values()
                cell = next(c for c, a, b in zip(columns[name], one, other, strict=True) if a != b)
                raise SetupError(
                    f"In {file}, {cell!r} in the column {name} could have {' or '.join(ways)}. "
                    "Write dates as 2027-01-31, and numbers with no thousands separator."
                )
            ways = {way: ways[way] for way in likely}
        yield next(iter(ways.values()), columns[name])


def _unique(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        seen[name.casefold()] += 1
        names[place] = name if (count := seen[name.casefold()]) == 1 else f"{name}_{count}"
    return names
