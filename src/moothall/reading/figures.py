"""The figures in a text, and whether another text bears them out."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?<![\d_])(?<![^\W\d_])(?P<digits>\d{1,3}(?:[\xa0\u202f']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)"
    r"(?:e(?P<power>[-+]?\d{1,3}))?"
    rf"(?: ?(?P<percent>%|per ?cent)| ?(?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE,
)
LIST_MARK = re.compile(r"(?m)^[ \t>#*]*\d{1,2}[.)] (?=\S)")
_CSV = re.compile(r"[^\d\s],\S|\d,[^\d\s]|^[\d.,-]+$")


class Figure(NamedTuple):
    written: str
    values: list[Decimal]
    """What it could mean. Each one's exponent tells to which place it was rounded."""


def figures_in(text: str) -> Iterator[Figure]:
    """Without their signs, since prose says "fell by 3" for -3, and without a list's numbers."""
    return _figures(LIST_MARK.sub(" ", text))


class Evidence:
    """The figures of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        lines = [line for text in texts for line in text.split("\n")]
        # In what may be a line of CSV, a comma may also part two figures.
        lines += [line.replace(",", " ") for line in lines if _CSV.search(line)]
        self._values = sorted({v for line in lines for f in _figures(line) for v in f.values})

    def __contains__(self, figure: Figure) -> bool:
        """Whether one of them is this figure, or rounds to it."""
        for value in figure.values:
            half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
            place = bisect_left(self._values, value - half)
            if any(near <= value + half for near in self._values[place : place + 1]):
                return True
        return False


def _figures(text: str) -> Iterator[Figure]:
    for match in _NUMBER.finditer(text):
        if not (values := _readings(match["digits"][:200])):  # a date or a version, such as 1.2.3
            parts = re.findall(r"\d+", match["digits"])
            yield from (Figure(match["digits"], [Decimal(part[:200])]) for part in parts)
            continue
        values = [value.scaleb(int(match["power"] or 0)) for value in values]
        shift = -2 if match["percent"] else _SCALES.get((match["scale"] or "").lower(), 0)
        yield Figure(match[0], [*values, *(value.scaleb(shift) for value in values if shift)])


def _readings(digits: str) -> list[Decimal]:
    """A lone point is a decimal point. A lone comma before three digits groups thousands."""
    digits = re.sub(r"[\xa0\u202f']", "", digits)
    if re.fullmatch(r"\d*\.?\d+|[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        return [Decimal(digits.replace(",", ""))]
    if re.fullmatch(r"\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?", digits):
        return [Decimal(digits.replace(".", "").replace(",", "."))]
    return []
