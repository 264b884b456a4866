"""Write a workbook as plain text files, for a room in which it must be redacted."""

import re
from collections.abc import Iterator, Sequence

from moothall.formats.tables.cells import DECIMAL_POINT, Cell, is_missing, parse_column
from moothall.formats.tables.reader import Table, read_tables
from moothall.formats.text import collapse_spaces


def workbook_as_files(name: str, content: bytes) -> dict[str, str]:
    """Return a CSV file for each table, and a text file of what CSV cannot hold, by name."""
    files = {}
    notes = []
    for table in read_tables(name, content, typed=False):
        file = f"{table.name}.csv"
        files[file], lines = _export(table)
        notes += [f"In {file}: {line}" for line in lines]
    return files | {f"{name}.notes.txt": "\n".join(notes)} if notes else files


def _export(table: Table) -> tuple[str, list[str]]:
    """Write each column as it is shown, unless a query would then get other values from it."""
    notes = list(table.annotations())
    columns = []
    by_column = zip(zip(*table.rows, strict=True), zip(*table.shown, strict=True), strict=True)
    for name, (values, shown) in zip(table.columns, by_column, strict=False):
        if _reads_back(shown, values):
            columns.append(shown)
        else:
            columns.append(values)
            notes += [f"column {name} is shown like {form}" for form in _forms(shown, values)]
    text = table._replace(rows=list(zip(*columns, strict=True))).as_csv()
    title = collapse_spaces(table.title)
    if title and len(table.columns) == 1:  # there it would be taken for the header
        notes.insert(0, title)
    elif title:
        text = '"{}"\n{}'.format(title.replace('"', '""'), text)
    return text, notes


def _reads_back(shown: Sequence[str], values: Sequence[Cell]) -> bool:
    ways = parse_column([text or None for text in shown])
    if DECIMAL_POINT in ways:  # which a file with commas is taken to have
        ways = {DECIMAL_POINT: ways[DECIMAL_POINT]}
    expected = [None if is_missing(value) else value for value in values]
    return bool(ways) and all(read == expected for read in ways.values())


def _forms(shown: Sequence[str], values: Sequence[Cell]) -> Iterator[str]:
    """Yield the first number's format, with zeros for its digits, if it says more than they do."""
    for text, value in zip(shown, values, strict=True):
        if isinstance(value, int | float) and re.search(r"[^-\d.,~]", text):
            yield re.sub(r"\d", "0", text)
            return
