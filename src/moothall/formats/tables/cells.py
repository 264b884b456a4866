"""A column of text cells as numbers or dates, however its maker's country writes them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

Cell = str | int | float | None
CellParser = Callable[[str], Cell]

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


def _number(point: str, group: str) -> CellParser:
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}}){{1,5}}"
    pattern = re.compile(rf"([-+−]?)({whole})?(?:[{point}](\d+))?([eE][-+]\d{{1,2}})?", re.ASCII)

    def read(text: str) -> Cell:
        text, percent = _PERCENT.subn("", text if text.isascii() else text.translate(_WIDE))
        text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", _CURRENCY.sub(r"\1", text))
        # A leading zero, or more digits than a number holds, makes it a code.
        if not (match := pattern.fullmatch(text)) or not (match[2] or match[3]):
            return None
        sign, digits = match[1].replace("−", "-"), re.sub(r"\D", "", match[2] or "0")
        if percent:
            return None if match[4] else float(f"{sign}{digits}.{match[3] or 0}e-2")
        if match[3] or match[4]:
            return float(f"{sign}{digits}.{match[3] or 0}{match[4] or ''}")
        return int(sign + digits)

    return read


def _date(formats: Sequence[str]) -> CellParser:
    def read(text: str) -> Cell:
        timed = re.fullmatch(r"(.{6,20})[ T](\d\d?:[\d:]+(?: [AP]M)?)", text)
        day, time = timed.groups() if timed else (text, "")
        when, clock = _parsed(day, (*formats, *_PLAIN_DATES)), _parsed(time or "0:0", _TIMES)
        if when is None or clock is None:
            return None
        return f"{when.date()} {clock.time()}" if time else str(when.date())

    return read


def _parsed(text: str, formats: Sequence[str]) -> datetime | None:
    for format_ in formats:
        with suppress(ValueError):
            return datetime.strptime(text, format_)
    return None


CONVENTIONS: dict[str, CellParser] = {
    DECIMAL_POINT: _number(".", ","),
    DECIMAL_COMMA: _number(",", "."),
    **{name: _date(formats) for name, formats in _DATES.items()},
}


def is_missing(cell: Cell) -> bool:
    return cell is None or bool(isinstance(cell, str) and _MISSING.fullmatch(cell))


def is_percentage(text: str) -> bool:
    return bool(_PERCENT.search(text))


def is_typed(cell: Cell) -> bool:
    """Whether it is a number or a date under any convention."""
    if not isinstance(cell, str):
        return cell is not None
    has_digit = any(map(str.isdecimal, cell))
    return has_digit and any(read(cell) is not None for read in CONVENTIONS.values())


def parse_column(column: Sequence[Cell]) -> dict[str, list[Cell]]:
    """The column under each convention that makes sense of all its text."""
    texts = {c for c in column if isinstance(c, str) and not is_missing(c)}
    if len({is_percentage(text) for text in texts - {"0"}}) > 1:
        return {}  # beside 9%, 12 may be 12% or 1200%
    found = {}
    for name, read in CONVENTIONS.items():
        values: dict[Cell, Cell] = {}
        if all(values.setdefault(text, read(text)) is not None for text in texts):
            found[name] = [values.get(c) if isinstance(c, str) else c for c in column]
    return found
