"""How the readers write what plain text lacks. Nothing is escaped, so that words stay whole."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, zip_longest

Mark = Callable[[str], str]

PICTURES_LEFT_OUT = "[The document's pictures are left out.]"
"""Ends the text of a document that has any. They may be whole scanned pages."""
PAGE_LEFT_OUT = "[This page is a picture, and is left out.]"
"""Stands under the heading of a PDF's page that is a scan."""

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_FIGURE = re.compile(r"(?<![A-Za-z\d])\d")
_YEAR = re.compile(r"\b(19|20)\d\d$")


def find_scanned_pages(text: str) -> list[str]:
    """Return the numbers of the pages that a PDF's text lacks, since they are scans."""
    return re.findall(rf"# Page (\d+)\n\n{re.escape(PAGE_LEFT_OUT)}", text)


def superscript(text: str) -> str:
    if re.fullmatch(r"st|nd|rd|th|er|[\W_]+|\[.*\]", text.strip()) and text not in "+-−":
        return text  # an ordinal, a sign or a reference reads as it is
    return _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, digits: dict[int, int], sign: str) -> str:
    if all(ord(character) in digits for character in text.strip()):
        return text.translate(digits)
    return _between(f"{sign}(", text, ")")


def strikethrough(text: str) -> str:
    return _between("~~", text, "~~")


def _between(opening: str, text: str, closing: str) -> str:
    core = text.strip()
    return text.replace(core, f"{opening}{core}{closing}", 1) if core else text


def ruby_reading(text: str) -> str:
    """Ruby, the small print over a word that says how it is read."""
    return _between("(", text, ")")


def checkbox(is_ticked: bool) -> str:
    return "[x]" if is_ticked else "[ ]"


def list_label(marker: str, number: int) -> str:
    """Of a list's item. A marker is such as "bullet", "decimal" or "upper_roman"."""
    if marker == "bullet":
        return "-"
    text = "" if marker.endswith("roman") and 0 < number < 4000 else str(number)
    if marker.endswith("alpha") and 0 < number < 4000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif not text:
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return f"{text.upper() if marker.startswith('upper') else text}."


def comment(author: str | None, text: str) -> str:
    return f" [Comment{f' by {author}' if author else ''}: {text}] "


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(part for part in parts if part.strip())


def table(grid: Iterable[Sequence[str]]) -> str:
    """The first row is the header. A merged cell is given in every place that it covers."""
    rows = [[_on_one_line(cell) for cell in row] for row in grid]
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    rows = [list(row) for row in zip(*columns, strict=True) if any(row)]
    titles = 0
    while titles < len(rows) and _is_title(rows[titles]):
        titles += 1
    lines = "\n".join(row[0] for row in rows[:titles])
    if titles == len(rows):
        return lines
    header, *body = rows[titles:]
    while len(body) > 1 and _subdivides(body[0], header, body[1]):
        pairs = zip(header, body.pop(0), strict=True)
        header = [" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    rule = ["---"] * len(header)
    return paragraphs([lines, "\n".join(f"| {' | '.join(r)} |" for r in (header, rule, *body))])


def _on_one_line(cell: str) -> str:
    """Figures on lines of their own must not read as one number."""
    lines = "\n".join(filter(None, map(str.strip, cell.splitlines())))
    parted = re.sub(r"(?<=\d)\n(?=[^\w\s]?\d)", "; ", lines)
    return " ".join(parted.split()).replace("|", r"\|")


def _is_title(row: list[str]) -> bool:
    """Whether it is one cell across the table. Figures may merely be equal."""
    return len(row) == 1 or (len(set(row)) == 1 and any(map(str.isalpha, row[0])))


def _subdivides(row: list[str], header: list[str], below: list[str]) -> bool:
    """Whether the row does no more than name the columns under merged headings.

    In doubt it does not: a second row of headings still reads rightly in the table's body.
    """
    merged = {left for left, right in pairwise(header) if left and left == right}
    cells = list(zip(header, row, below, strict=True))
    if not merged or any(a and a not in merged and b not in ("", a) for a, b, _ in cells):
        return False
    names = [(name, under) for heading, name, under in cells if heading in merged]
    if row[0] in ("", header[0]):  # a row of data would have a label of its own
        return not any(_FIGURE.search(_YEAR.sub("", name)) for name, _ in names)
    has_figures = any(_FIGURE.search(name) for name, _ in names)
    return not has_figures and all(_FIGURE.search(under) for _, under in names)
