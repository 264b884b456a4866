"""Write tables, superscripts, comments and the like as Markdown, alike for every kind of file.

Nothing is escaped, so that words stay whole for search and quotation.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, zip_longest

from moothall.formats.text import collapse_spaces

Mark = Callable[[str], str]
"""Rewrites a piece of text to show its style."""

PICTURES_LEFT_OUT = "[The document's pictures are left out.]"
"""Ends the text of a document that has pictures, which may be whole scanned pages."""
PICTURE = "[Picture]"
"""Stands for a sheet's pictures and charts, where the file's parts do not show that it has any."""
PAGE_LEFT_OUT = "[This page is a picture, and is left out.]"
"""Stands under the heading of a PDF's page that is a scan."""

_SUPERSCRIPTS = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_SUBSCRIPTS = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_ROMAN_NUMERALS = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN_NUMERALS |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_FIGURE = re.compile(r"(?<![A-Za-z\d])\d")
_YEAR = re.compile(r"\b(19|20)\d\d$")


def find_scanned_pages(text: str) -> list[str]:
    """Return the numbers of the pages that a PDF's text lacks, since they are scans."""
    return re.findall(rf"# Page (\d+)\n\n{re.escape(PAGE_LEFT_OUT)}", text)


def superscript(text: str) -> str:
    """Return raised text as `⁶` or `^(n+1)`."""
    if re.fullmatch(r"st|nd|rd|th|er|[\W_]+|\[.*\]", text.strip()) and text not in "+-−":
        return text  # an ordinal, a sign or a reference reads as it is
    return _shift(text, _SUPERSCRIPTS, "^")


def subscript(text: str) -> str:
    """Return lowered text as `₂` or `_(max)`."""
    return _shift(text, _SUBSCRIPTS, "_")


def _shift(text: str, digits: dict[int, int], sign: str) -> str:
    if all(ord(character) in digits for character in text.strip()):
        return text.translate(digits)
    return _enclose(f"{sign}(", text, ")")


def strikethrough(text: str) -> str:
    return _enclose("~~", text, "~~")


def _enclose(opening: str, text: str, closing: str) -> str:
    """Put marks around the text, inside any whitespace at its ends."""
    core = text.strip()
    return text.replace(core, f"{opening}{core}{closing}", 1) if core else text


def ruby_reading(text: str) -> str:
    """Return ruby, the small print over a word that says how it is read, in brackets."""
    return _enclose("(", text, ")")


def checkbox(is_checked: bool) -> str:
    return "[x]" if is_checked else "[ ]"


def list_label(marker: str, number: int) -> str:
    """Return a list item's label, for a marker such as "bullet", "decimal" or "upper_roman"."""
    if marker == "bullet":
        return "-"
    text = str(number)
    if marker.endswith("alpha") and 0 < number < 4000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif marker.endswith("roman") and 0 < number < 4000:
        text = _to_roman(number)
    return f"{text.upper() if marker.startswith('upper') else text}."


def _to_roman(number: int) -> str:
    text = ""
    for letters, value in _ROMAN_NUMERALS.items():
        times, number = divmod(number, value)
        text += letters * times
    return text


def comment(author: str | None, text: str) -> str:
    label = f"Comment by {author}" if author else "Comment"
    return f" [{label}: {text}] "


def paragraphs(parts: Iterable[str]) -> str:
    """Join the parts that are not blank, with an empty line between them."""
    return "\n\n".join(part for part in parts if part.strip())


def table(grid: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table, without empty rows or columns.

    The grid has a merged cell in every place that it covers. Leading rows that are one cell wide
    become a title, and the next row is the header.
    """
    rows = [[_flatten_cell(cell) for cell in row] for row in grid]
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    rows = [list(row) for row in zip(*columns, strict=True) if any(row)]
    titles = 0
    while titles < len(rows) and _is_title(rows[titles]):
        titles += 1
    title = "\n".join(row[0] for row in rows[:titles])
    if titles == len(rows):
        return title
    header, *body = rows[titles:]
    while len(body) > 1 and _is_subheader(body[0], header, body[1]):
        pairs = zip(header, body.pop(0), strict=True)
        header = [" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    rule = ["---"] * len(header)
    table_lines = (f"| {' | '.join(row)} |" for row in (header, rule, *body))
    return paragraphs([title, "\n".join(table_lines)])


def _flatten_cell(cell: str) -> str:
    """Put a cell on one line. Figures on separate lines must not read as one number."""
    lines = "\n".join(filter(None, map(str.strip, cell.splitlines())))
    parted = re.sub(r"(?<=\d)\n(?=[^\w\s]?\d)", "; ", lines)
    return collapse_spaces(parted).replace("|", r"\|")


def _is_title(row: list[str]) -> bool:
    """Return whether the row is one cell across the table. Figures may merely be equal."""
    return len(row) == 1 or (len(set(row)) == 1 and any(map(str.isalpha, row[0])))


def _is_subheader(row: list[str], header: list[str], below: list[str]) -> bool:
    """Return whether the row only names the columns under merged headings.

    In doubt it does not: a second row of headings still reads rightly in the table's body.
    """
    merged = {left for left, right in pairwise(header) if left and left == right}
    cells = list(zip(header, row, below, strict=True))
    has_data = any(
        heading and heading not in merged and cell not in ("", heading)
        for heading, cell, _ in cells
    )
    if not merged or has_data:
        return False
    names = [(name, under) for heading, name, under in cells if heading in merged]
    if row[0] in ("", header[0]):  # a row of data would have a label of its own
        return not any(_FIGURE.search(_YEAR.sub("", name)) for name, _ in names)
    has_figures = any(_FIGURE.search(name) for name, _ in names)
    return not has_figures and all(_FIGURE.search(under) for _, under in names)
