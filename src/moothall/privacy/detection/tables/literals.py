"""Find tables that are written as data: JSON, what Python prints, and SQL."""

import re
from collections.abc import Iterator

from moothall.privacy.detection.matching import Span
from moothall.privacy.detection.tables.cells import Cell, Column, Table
from moothall.privacy.detection.tables.headings import MAX_HEADING_LENGTH, may_be_sensitive

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SCALAR = re.compile(rf"{_STRING}|-?\d[\d.]*+(?![\w-])")
KEY_VALUE_PAIR = re.compile(
    rf"""(?P<key>"[^"\\\n]{{1,{MAX_HEADING_LENGTH}}}"|'[^'\\\n]{{1,{MAX_HEADING_LENGTH}}}')\s*:\s*"""
    rf"(?P<values>{_SCALAR.pattern}|\[(?:\s*(?:{_SCALAR.pattern})\s*,?)++\s*\])"
)
_ITEM = re.compile(rf"{_STRING}|`[^`\n]*`|[\w.+-]++")
_BRACKETED = rf"[(\[](?:\s*+(?:{_ITEM.pattern})\s*+,?){{2,500}}+\s*+[)\]]"
_BRACKETED_ROW = re.compile(rf"\s*+,?\s*+(?P<row>{_BRACKETED})")
_BRACKETED_HEADER = re.compile(
    rf"(?P<row>{_BRACKETED})(?:\s*(?i:values)|(?<=['\"\s].)(?:,\s*.(?:rows|data).:\s*\[)?)"
)


def collect_keyed_values(
    text: str, start: int, stop: int, columns: dict[str, Column]
) -> Iterator[Span]:
    """Add each key's values to its column, and yield where they stand."""
    for pair in KEY_VALUE_PAIR.finditer(text, start, stop):
        key = pair["key"][1:-1]
        column = columns.get(key) or columns.setdefault(key, Column(key, is_key=True))
        for scalar in _SCALAR.finditer(text, *pair.span("values")):
            column.add(*_unquoted(scalar))
        yield pair.span("values")


def find_bracketed_tables(text: str) -> Iterator[Table]:
    """Yield tables whose rows are lists under a list of headings, as in JSON or SQL's INSERT."""
    place = 0
    while header := _BRACKETED_HEADER.search(text, place):
        place = header.end()
        table = [Column(_unquoted(item)[1]) for item in _ITEM.finditer(header["row"])]
        if not any(may_be_sensitive(column.heading) for column in table):
            continue
        while row := _BRACKETED_ROW.match(text, place):
            place = row.end()
            for column, item in zip(table, _ITEM.finditer(text, *row.span("row")), strict=False):
                column.add(*_unquoted(item))
        yield table


def _unquoted(item: re.Match[str]) -> Cell:
    return (item.start() + 1, item[0][1:-1]) if item[0][0] in "\"'`" else (item.start(), item[0])
