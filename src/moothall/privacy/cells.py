"""Where the cells of tables stand in a text, and under which headings.

A table may start anywhere, since a prompt or a tool's result has words around it.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from moothall.privacy.headings import LONGEST_HEADING, is_telling
from moothall.privacy.matching import Span

_ALIGNED = "  "
_DELIMITERS = ("\t", "|", ";", ",", _ALIGNED)
_FEWEST_ROWS = 4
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
_RULE = re.compile(r"[-=+|: ]*--[-=+|: ]*")

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SCALAR = re.compile(rf"{_STRING}|-?\d[\d.]*+(?![\w-])")
_PAIR = re.compile(
    rf"""(?P<key>"[^"\\\n]{{1,{LONGEST_HEADING}}}"|'[^'\\\n]{{1,{LONGEST_HEADING}}}')\s*:\s*"""
    rf"(?P<values>{_SCALAR.pattern}|\[(?:\s*(?:{_SCALAR.pattern})\s*,?)++\s*\])"
)

Cell = tuple[int, str]
"""Where it starts, and its text without quotes."""


class Column:
    def __init__(self, heading: str = "", *, is_key: bool = False) -> None:
        self.heading = heading
        self.is_key = is_key
        """Whether the heading is a key in data, where a name is often that of a tool or a file."""
        self.starts = array("q")
        self.values: list[str] = []

    def add(self, start: int, value: str) -> None:
        if value:
            self.starts.append(start)
            self.values.append(value)


Table = list[Column]


class Layout(NamedTuple):
    tables: list[Table]
    prose: Column
    """All that stands outside the tables."""


def layout_of(text: str) -> Layout:
    tables: list[Table] = []
    prose = Column()
    keyed: dict[str, Column] = {}
    end = 0
    for (start, stop), table in _delimited_tables(text):
        _read_pairs(text, end, start, keyed, prose)
        tables.append(table)
        end = stop
    _read_pairs(text, end, len(text), keyed, prose)
    return Layout([*tables, list(keyed.values())] if keyed else tables, prose)


def _read_pairs(text: str, start: int, stop: int, keyed: dict[str, Column], prose: Column) -> None:
    """JSON, or data as Python prints it. The values of one key make a column."""
    for pair in _PAIR.finditer(text, start, stop):
        _add_prose(prose, start, text[start : pair.start("values")])
        key = pair["key"][1:-1]
        column = keyed.get(key) or keyed.setdefault(key, Column(key, is_key=True))
        for scalar in _SCALAR.finditer(text, *pair.span("values")):
            if scalar[0][0] in "\"'":
                column.add(scalar.start() + 1, scalar[0][1:-1])
            else:
                column.add(scalar.start(), scalar[0])
        start = pair.end()
    _add_prose(prose, start, text[start:stop])


def _add_prose(prose: Column, start: int, text: str) -> None:
    """By paragraphs, which later prompts repeat. A private key may have a blank line in it."""
    for paragraph in [text] if "PRIVATE KEY" in text else text.split("\n\n"):
        prose.add(start, paragraph)
        start += len(paragraph) + 2


class _Row(NamedTuple):
    cells: list[Cell]
    start: int
    end: int
    follows_gap: bool


def _delimited_tables(text: str) -> Iterator[tuple[Span, Table]]:
    place = 0
    while (line := _LINE.search(text, place)) and line.end() < len(text):
        place = line.end()
        if _PAIR.search(line[0], 0, 1000):
            continue
        if found := _table_at(text, line):
            table, place = found
            yield (line.start(), place), table


def _table_at(text: str, line: re.Match[str]) -> tuple[Table, int] | None:
    """The table whose first row this is, and where it ends."""
    present = [delimiter for delimiter in _DELIMITERS if delimiter in line[0].strip(" ")]
    firsts = {delimiter: next(_rows(text, line.start(), delimiter), None) for delimiter in present}
    rows = {delimiter: row for delimiter, row in firsts.items() if row and len(row.cells) > 1}
    for delimiter in sorted(rows, key=lambda each: -len(rows[each].cells)):
        first = rows[delimiter]
        if _is_header(first) or _is_even(text, first, delimiter):
            table, end = _read_table(text, first, delimiter)
            if end > first.end:
                return table, end
    if line.start() == 0 and not rows and line[0].count(" ") < 3 and ":" not in line[0]:
        return _lone_column(text, line)
    return None


def _lone_column(text: str, line: re.Match[str]) -> tuple[Table, int] | None:
    heading = line[0].strip('\ufeff" ')
    if not is_telling(heading) or _NO_HEADING.search(heading) or heading[0] in "#-*":
        return None
    headings, column, end = Column(), Column(heading), line.end()
    headings.add(0, line[0])
    for row in _rows(text, end, "\t"):
        if len(row.cells) > 1 or (row.follows_gap and column.values):
            break
        column.add(*row.cells[0])
        end = row.end
    return [headings, column], end


def _is_header(row: _Row) -> bool:
    headings = [value for _, value in row.cells if value]
    short = [heading for heading in headings if len(heading) <= LONGEST_HEADING]
    fitting = [heading for heading in short if not _NO_HEADING.search(heading)]
    return len(fitting) > max(len(headings) / 2, 1) and any(map(is_telling, fitting))


def _is_even(text: str, first: _Row, delimiter: str) -> bool:
    """Whether several lines split alike, and not as sentences do."""
    if delimiter == _ALIGNED:
        return False
    rows = islice(_rows(text, first.start, delimiter), _FEWEST_ROWS)
    is_spaced = delimiter in ",;" and f"{delimiter} " in text[first.start : first.end]
    if is_spaced and '"' not in text[first.start : first.end]:
        return False
    fewest = 2 if delimiter == "|" else _FEWEST_ROWS
    return sum(len(row.cells) == len(first.cells) for row in rows) >= fewest


def _read_table(text: str, first: _Row, delimiter: str) -> tuple[Table, int]:
    header, end = first, first.end
    others = Column()
    columns = [Column(value) for _, value in header.cells]
    table = [others, *columns]
    is_headed = _is_header(header)
    filled = [value for _, value in header.cells if value]
    may_be_sideways = len(filled) == 2 and not is_telling(filled[1])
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
            _add_aligned(row, header, columns)
        else:
            _add(row, columns)
    return _sideways(narrow) or table, end


def _body(text: str, header: _Row, delimiter: str) -> Iterator[_Row]:
    """Up to a row that does not fit. One odd line between rows that fit is a row too."""
    odd = None
    for row in _rows(text, header.end, delimiter):
        fits = len(row.cells) == len(header.cells)
        if (row.follows_gap or odd) and (not fits or _is_header(row)):
            return
        if len(row.cells) == 1:
            odd = row
            continue
        yield from (odd, row) if odd else (row,)
        odd = None


def _add(row: _Row, columns: list[Column]) -> None:
    """A stray delimiter shifts cells, so a long row's cells go to each column they may be of."""
    for shift in range(min(max(len(row.cells) - len(columns), 0), 3) + 1):
        for column, (start, value) in zip(columns, row.cells[shift:], strict=False):
            column.add(start, value)
    for cell in row.cells[len(columns) + 3 :]:
        columns[-1].add(*cell)


def _add_aligned(row: _Row, header: _Row, columns: list[Column]) -> None:
    """Each cell goes to the headings that it stands under, or else to the nearest."""
    if len(row.cells) == len(columns) or len(columns) > 100:
        _add(row, columns)
        return
    spans = [(at - header.start, at - header.start + len(name)) for at, name in header.cells]
    for start, value in row.cells:
        left = start - row.start
        overlaps = [min(stop, left + len(value)) - max(begin, left) for begin, stop in spans]
        for column, overlap in zip(columns, overlaps, strict=True):
            if overlap >= min(max(overlaps), 1):
                column.add(start, value)


def _sideways(rows: list[_Row]) -> Table | None:
    """A form, which has its headings on the left and their values on the right."""
    pairs = [[cell for cell in row.cells if cell[1]] for row in rows[:200]]
    if len(rows) > 200 or not any(pair and is_telling(pair[0][1]) for pair in pairs[1:]):
        return None
    table = [Column()]
    for heading, *values in filter(None, pairs):
        table[0].add(*heading)
        table.append(Column(heading[1]))
        for cell in values:
            table[-1].add(*cell)
    return table


def _rows(text: str, place: int, delimiter: str) -> Iterator[_Row]:
    """From here on, without blank lines and rules."""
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
