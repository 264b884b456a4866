"""The figures in a text, and whether another text bears them out."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

_SCALES = {"thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_MAYBE_SCALES = {"k": 3, "m": 6, "%": -2, "percent": -2, "per cent": -2}
_GROUPED = r"\d{1,3}(?:[\xa0\u202f']\d{3})+(?:[.,]\d+)?"
_NUMBER = re.compile(
    rf"(?<![\d_a-z])(?P<digits>{_GROUPED}|\d+(?:[.,]\d+)*|\.\d+)(?:[eE](?P<power>[-+]?\d{{1,3}}))?"
    rf"(?: ?(?P<unit>%|(?i:{'|'.join([*_SCALES, *_MAYBE_SCALES])})\b))?"
)
_SCALE_NAMED = re.compile(rf"(?i)(?<!\d)(?<!\d )\b({'|'.join(_SCALES)})s?\b")
_NUMBERING = re.compile(
    r"(?m)^[ \t>#*]*\d{1,2}[.)] (?=\S)|\(\d\)|\b(?i:step|figure|fig\.|table|chart) \d\b(?![.,]\d)"
    r"|\b(?:Q[1-4]|H[12]|CO2)\b"
)
_MARKED = re.compile(r"(?m)#### *([-−]?[$€£]?\d[\d,./]*) *$|\\boxed\{([^{}]*\d[^{}]*)")
_CSV = re.compile(r"[^\d\s],\S|\d,[^\d\s]|^[\d.,-]+$")


class Figure(NamedTuple):
    written: str
    digits: Decimal
    """Its exponent tells to which place it was rounded."""
    unit: str = ""

    @property
    def values(self) -> list[Decimal]:
        """What it could mean."""
        if self.unit in _SCALES:
            return [self.digits.scaleb(_SCALES[self.unit])]
        return [self.digits, self.digits.scaleb(_MAYBE_SCALES.get(self.unit, 0))]


def unnumbered(text: str) -> str:
    """Without the numbers of list items, steps and the like."""
    return _NUMBERING.sub("", text)


def figures_in(text: str, names: Iterable[str] = ()) -> Iterator[Figure]:
    """Without their signs, since prose says "fell by 3" for -3, and without those in `names`."""
    for name in sorted((name for name in names if name in text), key=len, reverse=True):
        text = text if name.isdigit() else text.replace(name, " ")
    return _figures(unnumbered(text))


def uncited(text: str) -> str:
    return re.sub(r"(?<=\S) \[[^\[\]]+\](?=[.,;]|\s*$| [A-Z\[])", "", text)


def last_number(text: str) -> Decimal | None:
    """The result that a worked answer ends with, or that it marks. It may be a fraction."""
    text = re.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", uncited(text))
    text = re.sub(r"(?<=\d)(?:\{,\}|,?\\[!,]| )(?=\d{3}\b)", ",", text).replace("\\$", "$")
    marked = ["".join(groups) for groups in _MARKED.findall(text)]
    text = marked[-1] if marked else text
    numbers = [
        match for match in _NUMBER.finditer(text) if _value(match["digits"][:200]) is not None
    ]
    if not numbers:
        return None
    first = last = numbers[-1]
    value = next(_figures(last[0])).values[0]
    if numbers[1:] and value and text[numbers[-2].end() : last.start()] == "/":
        value = next(_figures((first := numbers[-2])[0])).digits / value
    return -value if re.search(r"(?<![\w)])[-−][$€£¥]?$", text[: first.start()][-3:]) else value


def is_same_number(one: Decimal, other: Decimal, tolerance: float = 1e-6) -> bool:
    """Within this share of the other."""
    return abs(one - other) <= abs(other) * Decimal(tolerance)


class Evidence:
    """The figures of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        lines = [line for text in texts for line in text.split("\n")]
        figures = [figure for line in lines for way in _spellings(line) for figure in _figures(way)]
        self._values = sorted({value for figure in figures for value in figure.values})
        # As in "4 to 5 million", and under a heading such as "in millions".
        self._digits = sorted({figure.digits for figure in figures})
        self._scales = {word.lower() for line in lines for word in _SCALE_NAMED.findall(line)}

    def __contains__(self, figure: Figure) -> bool:
        """Whether one of them is this figure, or rounds to it."""
        bare = figure.unit not in _SCALES or figure.unit in self._scales
        if bare and _is_near(figure.digits, self._digits):
            return True
        return any(_is_near(value, self._values) for value in figure.values)


def _is_near(value: Decimal, values: Sequence[Decimal]) -> bool:
    half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
    place = bisect_left(values, value - half)
    return any(near <= value + half for near in values[place : place + 1])


def _spellings(line: str) -> set[str]:
    return {
        line,
        line.replace(",", " ") if _CSV.search(line) else line,
        re.sub(r"(?<=\d) (?=\d{3}\b)", "\xa0", line),
        re.sub(r"\b(\d\d)(\d\d)[-–/](\d\d)\b", r"\1\2 \1\3", line),
    }


def _figures(text: str) -> Iterator[Figure]:
    for match in _NUMBER.finditer(text):
        if (value := _value(match["digits"][:200])) is None:  # a date or a version, such as 1.2.3
            parts = re.findall(r"\d+", match["digits"])
            yield from (Figure(match["digits"], Decimal(part[:200])) for part in parts)
        else:
            unit = (match["unit"] or "").lower()
            yield Figure(match[0], value.scaleb(int(match["power"] or 0)), unit)


def _value(digits: str) -> Decimal | None:
    """A lone point is a decimal point. A lone comma before three digits groups thousands."""
    digits = re.sub(r"[\xa0\u202f']", "", digits)
    if re.fullmatch(r"\d*\.?\d+|[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?", digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    return None
