"""Find tables with a row on each line: CSV and its kin, Markdown, and aligned columns.

Unlike `formats.tables`, which reads a file that is known to be one table, this looks inside any
text, keeps the offset of each cell, and never fails on a ragged row.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from moothall.privacy.detection.matching import Span
from moothall.privacy.detection.tables.cells import Cell, Column, Table
from moothall.privacy.detection.tables.headings import MAX_HEADING_LENGTH, may_be_sensitive
from moothall.privacy.detection.tables.literals import KEY_VALUE_PAIR

_ALIGNED = "  "
_DELIMITERS = ("\t", "|", ";", ",", _ALIGNED)
_MIN_ROWS = 4
"""Of a table that has no telling heading."""
_TITLE_ROWS = 10

_LINE = re.compile(r"[^\r\n]+")
_QUOTED = r' *"(?P<quoted>(?:[^"]|""){0,100000}+)" *'
_CELLS = {
    delimiter: re.compile(rf"(?:{_QUOTED}(?![^{delimiter}\r\n])|[^{delimiter}\r\n]*)")
    for delimiter in "\t;,"
} | {"|": re.compile(rf"(?:{_QUOTED}(?![^|\r\n])|(?:\\\||[^|\r\n])*+)")}
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*+")
_NO_HEADING = re.compile(r"[={}@]|: \S|^[^(]*\)|\([^)]*$|^[^\[]*\]|\[[^\]]*$|(?:\S+ ){7}|\w{3}\. ")
_PLAIN_HEADING = re.compile(r"#|\w[\w./'-]*(?: [\w./'-]+){0,3}(?: \([^()]*\))?")
_RULE = re.compile(r"[-=+|: ]*--[-=+|: ]*")


class _Row(NamedTuple):
    cells: list[Cell]
    start: int
    end: int
    follows_gap: bool


def find_delimited_tables(text: str) -> Iterator[tuple[Span, Table]]:
    """Yield each table with its span in the text."""
    place = 0
    while line := _LINE.search(text, place):
        if line.end() == len(text):
            break  # a table has a second line
        place = line.end()
        if KEY_VALUE_PAIR.search(line[0], 0, 1000):
            continue
        if found := _table_at(text, line):
            table, place = found
            yield (line.start(), place), table


def _table_at(text: str, line: re.Match[str]) -> tuple[Table, int] | None:
    """Return the table that begins at this line, and where it ends."""
    present = [delimiter for delimiter in _DELIMITERS if delimiter in line[0].strip(" ")]
    firsts = {
        delimiter: next(_split_rows(text, line.start(), delimiter), None) for delimiter in present
    }
    rows = {delimiter: row for delimiter, row in firsts.items() if row and len(row.cells) > 1}
    for delimiter in sorted(rows, key=lambda each: -len(rows[each].cells)):
        first = rows[delimiter]
        if _starts_table(text, first, delimiter) or _is_even(text, first, delimiter):
            table, end = _read_table(text, first, delimiter)
            if end > first.end:
                return table, end
    if line.start() == 0 and not rows and line[0].count(" ") < 3 and ":" not in line[0]:
        return _lone_column(text, line)
    return None


def _lone_column(text: str, line: re.Match[str]) -> tuple[Table, int] | None:
    """Return a table of one column, if the line is a sensitive heading."""
    heading = line[0].strip('\ufeff" ')
    if not may_be_sensitive(heading) or _NO_HEADING.search(heading) or heading[0] in "#-*":
        return None
    headings = Column()
    column = Column(heading)
    end = line.end()
    headings.add(0, line[0])
    for row in _split_rows(text, end, "\t"):
        if len(row.cells) > 1 or (row.follows_gap and column.values):
            break
        column.add(*row.cells[0])
        end = row.end
    return [headings, column], end


def _starts_table(text: str, first: _Row, delimiter: str) -> bool:
    """Whether the row is a header with a sensitive heading.

    Sentences and code also have bars, and commas with spaces, so such a table must show more.
    """
    if not _is_header(first):
        return False
    line = text[first.start : first.end]
    is_spaced = delimiter in ",;" and f"{delimiter} " in re.sub(r'"[^"]*"', "", line)
    if not is_spaced and delimiter not in (_ALIGNED, "|"):
        return True
    if is_spaced and line[0].isspace():
        return False
    second = next(_split_rows(text, first.end, delimiter), None)
    if not second or second.follows_gap or 4 * len(second.cells) < 3 * len(first.cells):
        return False
    if delimiter == "|":
        return len(second.cells) == len(first.cells) or line.lstrip().startswith("|")
    return all(_PLAIN_HEADING.fullmatch(heading) for _, heading in first.cells)


def _is_header(row: _Row) -> bool:
    headings = [value for _, value in row.cells if value]
    short = [heading for heading in headings if len(heading) <= MAX_HEADING_LENGTH]
    fitting = [heading for heading in short if not _NO_HEADING.search(heading)]
    return len(fitting) > max(len(headings) / 2, 1) and any(map(may_be_sensitive, fitting))


def _is_even(text: str, first: _Row, delimiter: str) -> bool:
    """Whether several lines split alike, and not as sentences do."""
    if delimiter == _ALIGNED:
        return False
    rows = islice(_split_rows(text, first.start, delimiter), _MIN_ROWS)
    is_spaced = delimiter in ",;" and f"{delimiter} " in text[first.start : first.end]
    if is_spaced and '"' not in text[first.start : first.end]:
        return False
    fewest = 2 if delimiter == "|" else _MIN_ROWS
    return sum(len(row.cells) == len(first.cells) for row in rows) >= fewest


def _read_table(text: str, header: _Row, delimiter: str) -> tuple[Table, int]:
    """Return the table under this row, and where it ends. Its first column holds the headings."""
    end = header.end
    others = Column()
    columns = [Column(value) for _, value in header.cells]
    table = [others, *columns]
    is_headed = _is_header(header)
    filled = [value for _, value in header.cells if value]
    may_be_sideways = len(filled) == 2 and not may_be_sensitive(filled[1])
    narrow = [header] if may_be_sideways else []
    for cell in header.cells:
        others.add(*cell)

    for number, row in enumerate(_body(text, header, delimiter)):
        if number < _TITLE_ROWS and not is_headed and not may_be_sideways and _is_header(row):
            break  # what came before was a title
        end = row.end
        if may_be_sideways:
            narrow.append(row)
        if delimiter == _ALIGNED:
            _add_aligned_row(row, header, columns)
        else:
            _add_row(row, columns)
    return _read_form(narrow) or table, end


def _body(text: str, header: _Row, delimiter: str) -> Iterator[_Row]:
    """Yield rows up to one that does not fit. One odd line between rows that fit is a row too."""
    odd = None
    for row in _split_rows(text, header.end, delimiter):
        fits = len(row.cells) == len(header.cells)
        if (row.follows_gap or odd) and (not fits or _is_header(row)):
            return
        is_sentence = " " in row.cells[0][1] and text[row.end - 1] in ".?!:"
        if len(row.cells) == 1 or (is_sentence and not fits):
            odd = row
            continue
        yield from (odd, row) if odd else (row,)
        odd = None


def _add_row(row: _Row, columns: list[Column]) -> None:
    """Add a row. A stray delimiter shifts cells, so a long row's go to each possible column."""
    for shift in range(min(max(len(row.cells) - len(columns), 0), 3) + 1):
        for column, (start, value) in zip(columns, row.cells[shift:], strict=False):
            column.add(start, value)
    for cell in row.cells[len(columns) + 3 :]:
        columns[-1].add(*cell)


def _add_aligned_row(row: _Row, header: _Row, columns: list[Column]) -> None:
    """Add each cell to the headings that it stands under, or else to the nearest."""
    if len(row.cells) == len(columns) or len(columns) > 100:
        _add_row(row, columns)
        return
    spans = [(at - header.start, at - header.start + len(name)) for at, name in header.cells]
    for start, value in row.cells:
        left = start - row.start
        overlaps = [min(stop, left + len(value)) - max(begin, left) for begin, stop in spans]
        for column, overlap in zip(columns, overlaps, strict=True):
            if overlap >= min(max(overlaps), 1):
                column.add(start, value)


def _read_form(rows: list[_Row]) -> Table | None:
    """Read the rows as a form, with headings on the left and their values on the right."""
    pairs = [[cell for cell in row.cells if cell[1]] for row in rows[:200]]
    if len(rows) > 200 or not any(pair and may_be_sensitive(pair[0][1]) for pair in pairs[1:]):
        return None
    table = [Column()]
    for heading, *values in filter(None, pairs):
        table[0].add(*heading)
        table.append(Column(heading[1]))
        for cell in values:
            table[-1].add(*cell)
    return table


def _split_rows(text: str, place: int, delimiter: str) -> Iterator[_Row]:
    """Yield the rows from `place` on, without blank lines and rules."""
    while line := _LINE.search(text, place):
        follows_gap = text.count("\n", place, line.start()) > 1
        start, place = line.span()
        if _RULE.fullmatch(line[0][:200]) and not line[0].strip("-=+|: "):
            continue
        if text[start] == "\ufeff":
            start += 1
        if delimiter == _ALIGNED:
            cells = [(cell.start(), cell[0]) for cell in _ALIGNED_CELL.finditer(text, start, place)]
        elif '"' in line[0] or "\\|" in line[0]:
            cells, place = _quoted_cells(text, start, delimiter)
        else:
            cells = _plain_cells(text[start:place], start, delimiter)
        if cells:
            yield _Row(cells, line.start(), place, follows_gap)


def _plain_cells(line: str, start: int, delimiter: str) -> list[Cell]:
    cells = []
    for written in line.split(delimiter):
        value = written.strip()
        cells.append((start + written.find(value), value))
        start += len(written) + 1
    return cells


def _quoted_cells(text: str, place: int, delimiter: str) -> tuple[list[Cell], int]:
    cells = []
    while match := _CELLS[delimiter].match(text, place):
        part = 0 if match["quoted"] is None else "quoted"
        value = match[part].strip()
        cells.append((match.start(part) + match[part].find(value), value))
        place = match.end()
        if not text.startswith(delimiter, place):
            break
        place += 1
    return cells, place
