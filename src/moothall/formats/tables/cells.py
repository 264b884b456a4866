"""Parse a column of text cells as numbers or dates, in any country's way of writing them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

Cell = str | int | float | None
CellParser = Callable[[str], Cell]
"""Returns the value of a cell's text, or None if the text is not of that form."""

DECIMAL_POINT = "a decimal point"
DECIMAL_COMMA = "a decimal comma"
MERGED_DOWN = "(one cell with the row above)"
"""Follows the text of an amount that is merged down rows, in each row but its first."""

_MISSING = re.compile(r"n/?a|nan|null|[-–:]|\.\.+|#[a-z/0]+[!?]?", re.IGNORECASE)
_CURRENCY = re.compile(r"^([-−(]?)[$€£¥￥₹₩]\s?|\s?[$€£¥₽円](?=[-)]?$)")
_PERCENT = re.compile(r"\s?[%％](?=\)?$)")
_WIDE = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_DATES = {
    "day first": ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"),
    "month first": ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"),
}
_PLAIN_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
    *("%b %d %Y", "%B %d %Y", "%Y年%m月%d日"),
)


def _number_parser(point: str, group: str) -> CellParser:
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}}){{1,5}}"
    pattern = re.compile(rf"([-+−]?)({whole})?(?:[{point}](\d+))?([eE][-+]\d{{1,2}})?", re.ASCII)

    def read(text: str) -> Cell:
        text, percent = _PERCENT.subn("", text if text.isascii() else text.translate(_WIDE))
        # Accounts write a negative as (5) or as 5-.
        text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", _CURRENCY.sub(r"\1", text))
        # A leading zero, or more digits than a number holds, makes it a code.
        match = pattern.fullmatch(text)
        if match is None:
            return None
        sign, grouped, decimals, exponent = match.groups("")
        if not (grouped or decimals) or (percent and exponent):
            return None
        integer = sign.replace("−", "-") + re.sub(r"\D", "", grouped or "0")
        if percent:
            exponent = "e-2"
        return float(f"{integer}.{decimals}{exponent}") if decimals or exponent else int(integer)

    return read


def _date_parser(formats: Sequence[str]) -> CellParser:
    def read(text: str) -> Cell:
        timed = re.fullmatch(r"(.{6,20})[ T](\d\d?:[\d:]+(?: [AP]M)?)", text)
        day, time = timed.groups() if timed else (text, "")
        when = _parse_datetime(day, (*formats, *_PLAIN_DATES))
        clock = _parse_datetime(time or "0:0", _TIMES)
        if when is None or clock is None:
            return None
        return f"{when.date()} {clock.time()}" if time else str(when.date())

    return read


def _parse_datetime(text: str, formats: Sequence[str]) -> datetime | None:
    for format_ in formats:
        with suppress(ValueError):
            return datetime.strptime(text, format_)
    return None


CONVENTIONS: dict[str, CellParser] = {
    DECIMAL_POINT: _number_parser(".", ","),
    DECIMAL_COMMA: _number_parser(",", "."),
    **{name: _date_parser(formats) for name, formats in _DATES.items()},
}
"""The ways to write numbers and dates, by the words that messages use for them."""


def is_missing(cell: Cell) -> bool:
    """Whether the cell is empty, or says no more than "n/a" or "#DIV/0!" does."""
    return cell is None or bool(isinstance(cell, str) and _MISSING.fullmatch(cell))


def is_percentage(text: str) -> bool:
    return bool(_PERCENT.search(text))


def is_typed(cell: Cell) -> bool:
    """Whether the cell is a number or a date under any convention."""
    if not isinstance(cell, str):
        return cell is not None
    has_digit = any(map(str.isdecimal, cell))
    return has_digit and any(read(cell) is not None for read in CONVENTIONS.values())


def parse_column(column: Sequence[Cell]) -> dict[str, list[Cell]]:
    """Return the column's values under each convention that makes sense of all its text."""
    texts = {c for c in column if isinstance(c, str) and not is_missing(c)}
    if len({is_percentage(text) for text in texts - {"0"}}) > 1:
        return {}  # beside 9%, 12 may be 12% or 1200%
    found = {}
    for name, read in CONVENTIONS.items():
        values: dict[Cell, Cell] = {}
        for text in texts:
            values[text] = read(text)
            if values[text] is None:
                break
        else:
            found[name] = [values.get(c) if isinstance(c, str) else c for c in column]
    return found
