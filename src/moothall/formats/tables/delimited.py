"""Split the text of a CSV or TSV file into rows, with whichever delimiter fits it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from moothall.errors import SetupError
from moothall.formats.tables.cells import Cell
from moothall.formats.tables.headers import find_named_header
from moothall.formats.tables.sheets import Sheet, gaps_in

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_DECIMAL_COMMAS = re.compile(r"[^,\n]*(\n+-?[\d.]+(,\d+)?)+\n*")
"""A lone column of them splits evenly at its commas, but for its heading."""


def read_delimited(name: str, text: str, headings: Sequence[str]) -> tuple[str, Sheet]:
    """Return the delimiter and the rows. A delimiter that sets one of `headings` apart wins."""
    try:
        if hint := _EXCEL_HINT.match(text):
            delimiter = hint[1]
            text = text[hint.end() :]
        else:
            delimiter = _find_delimiter(text, headings)
        lines = [tuple(map(str.strip, row)) for row in _split(text, delimiter, strict=True)]
    except csv.Error as error:
        raise SetupError(f"{name} is not valid CSV ({error}). Look for a stray quote.") from None
    used = [number for number, line in enumerate(lines) if any(line)]
    shown = [lines[number] for number in used]
    rows: list[list[Cell]] = [[cell or None for cell in line] for line in shown]
    return delimiter, Sheet("", rows, shown, row_gaps=gaps_in(used))


def _find_delimiter(text: str, headings: Sequence[str]) -> str:
    def even_rows(delimiter: str) -> int:
        widths = Counter(len(row) for row in _split(text[:100_000], delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    fitting = [d for d in _DELIMITERS if find_named_header(_split(text[:5000], d), headings) == 0]
    if fitting:
        return min(fitting, key=even_rows)  # all of them fit a table of one column
    delimiter = max(_DELIMITERS, key=even_rows)
    return ";" if delimiter == "," and _DECIMAL_COMMAS.fullmatch(text) else delimiter


def _split(text: str, delimiter: str, *, strict: bool = False) -> list[list[str]]:
    file = io.StringIO(text)
    return list(csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict))
