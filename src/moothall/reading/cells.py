"""A column of text cells as numbers or dates, however its maker's country writes them."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

Cell = str | int | float | None
Reading = Callable[[str], Cell]

_MISSING = frozenset(["na", "n/a", "#n/a", "nan", "null", "-", "–"])
_DATES = {
    "day first": ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"),
    "month first": ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"),
}
_PLAIN_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)


def _number(point: str, group: str) -> Reading:
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}}){{1,5}}"
    pattern = re.compile(rf"([-+−]?)({whole})?(?:[{point}](\d+))?([eE][-+]?\d{{1,2}})?", re.ASCII)

    def read(text: str) -> Cell:
        # A leading zero, or more digits than a number holds, makes it a code.
        if not (match := pattern.fullmatch(text)) or not (match[2] or match[3]):
            return None
        sign, digits = match[1].replace("−", "-"), re.sub(r"\D", "", match[2] or "0")
        if match[3] or match[4]:
            return float(f"{sign}{digits}.{match[3] or 0}{match[4] or ''}")
        return int(sign + digits)

    return read


def _date(formats: Sequence[str]) -> Reading:
    def read(text: str) -> Cell:
        for format_ in (*_PLAIN_DATES, *formats):
            try:
                return datetime.strptime(text, format_).date().isoformat()
            except ValueError:
                continue
        return None

    return read


CONVENTIONS: dict[str, Reading] = {
    "a decimal point": _number(".", ","),
    "a decimal comma": _number(",", "."),
    **{name: _date(formats) for name, formats in _DATES.items()},
}


def readings(column: Sequence[Cell]) -> dict[str, list[Cell]]:
    """The column under each convention that makes sense of all its text."""
    texts = {c for c in column if isinstance(c, str) and c.casefold() not in _MISSING}
    found = {}
    for name, read in CONVENTIONS.items():
        values: dict[Cell, Cell] = {}
        if all(values.setdefault(text, read(text)) is not None for text in texts):
            found[name] = [values.get(c) if isinstance(c, str) else c for c in column]
    return found
