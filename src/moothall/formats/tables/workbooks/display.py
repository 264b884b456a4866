"""Work out the text that a spreadsheet shows for a cell, from its number format and its font."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, from_excel
from xlfmt import format_value

from moothall.formats import markdown
from moothall.formats.tables.cells import Cell
from moothall.formats.text import collapse_spaces

_LOCAL_DATES = {14, 22, *range(27, 37), *range(50, 59), *range(71, 82)}
"""Excel's numbers for the formats that follow the reader's country."""
_ACCOUNTING = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'}
"""openpyxl has this one without its semicolons."""
_ISO_DATE = "yyyy-mm-dd"
_OTHER_CALENDAR = re.compile(r"(?i)g+e|bbbb|\[\$-[0-9a-f]{5,}\]")
_IDENTIFIER = re.compile(r"0\d+|\d+(-\d+)+")
_UNSIGNED = re.compile(r"[^-−(▲△]*[1-9][^-−)]*")


class Font(NamedTuple):
    """The parts of a font that change what text means."""

    is_struck: bool = False
    shift: float = 0
    """Positive for raised text, and negative for lowered text."""

    def apply(self, text: str) -> str:
        if self.shift:
            text = markdown.superscript(text) if self.shift > 0 else markdown.subscript(text)
        return markdown.strikethrough(text) if self.is_struck else text


Run = tuple[str, Font]
"""A stretch of text in one font."""


class ShownCell(NamedTuple):
    """A cell's value, and the text that a reader of the spreadsheet sees."""

    value: Cell
    shown: str

    def in_font(self, font: Font) -> "ShownCell":
        return ShownCell(self.value, font.apply(self.shown)) if any(font) else self


EMPTY = ShownCell(None, "")


def join_runs(runs: Iterable[Run]) -> str:
    """Return the text with its raised, lowered and struck parts spelt out, as in 10⁶."""
    by_font = groupby(runs, key=lambda run: run[1])
    return "".join(font.apply("".join(text for text, _ in same)) for font, same in by_font)


def plain_cell(value: object, shown: str | None = None) -> ShownCell:
    """Return the cell for a value that needs no number format.

    Dates and times become ISO text. A number that is shown as a code, like 02134, is text too.
    """
    if isinstance(value, bool):
        return ShownCell(value, shown or str(value).upper())
    if isinstance(value, int | float):
        number = int(value) if value % 1 == 0 and abs(value) < 2**63 else float(value)
        shown = (f"{number:.15g}" if shown is None else shown).strip()
        is_identifier = _IDENTIFIER.fullmatch(shown) and number % 1 == 0
        return ShownCell(shown if is_identifier else number, shown)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        value = f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    elif isinstance(value, datetime):
        value = value.isoformat(" ").removesuffix(" 00:00:00")
    text = "" if value is None else str(value).strip()
    return ShownCell(text or None, (shown or text).strip())


@lru_cache(4096, typed=True)
def formatted_cell(value: object, code: str, epoch: datetime) -> ShownCell:
    """Apply an Excel number format, which is all that tells a date from any other number."""
    if isinstance(value, bool) or not isinstance(value, int | float) or code == "General":
        return plain_cell(value)
    try:
        shown = collapse_spaces(format_value(value, code, epoch == MAC_EPOCH))
        if not is_date_format(code):
            is_only_coloured = value < 0 and _UNSIGNED.fullmatch(shown)
            return plain_cell(value, f"-{shown}" if is_only_coloured else shown)
        when: datetime | time | timedelta = from_excel(value, epoch, is_timedelta_format(code))
    except (ArithmeticError, ValueError):  # Excel shows ####
        return plain_cell(value)
    return plain_cell(when, None if code == _ISO_DATE or _OTHER_CALENDAR.search(code) else shown)


def format_code(number: int, code: str | None) -> str:
    """Return the code to use for Excel's number format `number`, whose saved code is `code`."""
    if number in _LOCAL_DATES:
        return _ISO_DATE
    return _ACCOUNTING.get(number, code) or "General"
