"""Read each numeral of a text together with its sign, scale, unit and hedge."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, cast

from moothall.parsing.languages import detect_language
from moothall.parsing.quantities import vocabulary
from moothall.parsing.quantities.notation import DigitReader, normalize_numbers
from moothall.parsing.quantities.number_words import find_number_words
from moothall.parsing.quantities.quantity import Amount, Hedge, Numeral, Quantity
from moothall.parsing.quantities.signs import is_decrease, read_sign

_NEARBY = 40
_SCALE_GAP = re.compile(r"[ \xa0-]?(?:\n *(?=[a-z]))?")
_UNIT_GAP = re.compile(r"-(?=[^\W\d]{2})|[ \xa0]?")
_UNIT_GAP_AFTER_SCALE = re.compile(r"\.?[ \xa0-]?(?:d[ei] |d['’])?")
_LETTER_SCALE = re.compile(r"(?P<gap>[ \xa0]?)(?P<letter>MM|mm|[kKmMbBT])(?![^\W\d]|[²³/\d]|-\w)")
_LETTER_POWERS = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
_DOZEN = re.compile(r"(?i) dozen\b")
_PER = re.compile(r"(?i) ?/ ?|(?: |\b)(?:per|an?|(?:for )?(?:each|every)|pro|par|por|je)[ -]|每")
_PERIODS = {
    "hour": "hourly",
    "day": "daily|nightly|morning|evening|night",
    "week": "weekly",
    "month": "monthly",
    "year": "yearly|annual|annum",
}
_MAX_POWER = 30
_NOUN = re.compile(r"[ -]?([^\W\d_]+)")
_RANGE = re.compile(r"(?i) ?(?:[-–—~〜]|to|and|or|bis|und|à|a|y|et|至|到) ?")
_HEDGE = re.compile(
    r"(?i)(?:(?P<about>[~≈约約]|\b(?:about|around|approx\w*\.?|roughly|some|circa|ca?\.|estimated|"
    r"nearly|almost|close to|etwa|rund|fast|knapp|environ|près de|unos|unas|cerca de|около))"
    r"|(?P<over>[>≥]|超过|\b(?:over|above|more than|at least|exceed\w*|upwards of|in excess of|"
    r"über|mehr als|plus de|más de|более))"
    r"|(?P<under>[<≤]|\b(?:under|below|less than|fewer than|unter|moins de|menos de))) ?$"
)
_DATE = re.compile(r"\b(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?)\b")


class _Scale(NamedTuple):
    power: int
    end: int


@lru_cache(256)
def find_quantities(text: str) -> tuple[Quantity, ...]:
    """Return every number in the text, in digits or in words, in order."""
    return tuple(_Reader(normalize_numbers(text)).read())


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._language = detect_language(text)
        self._in_dates = {
            place for date in _DATE.finditer(text) for place in range(date.start(), date.end())
        }

    def read(self) -> list[Quantity]:
        found = [*DigitReader(self._text).numerals(), *find_number_words(self._text)]
        # Backwards, so that the next is at the end. Of two that start together, the longer.
        pending = sorted(found, key=lambda numeral: (-numeral.start, numeral.end))
        quantities: list[Quantity] = []
        while pending:
            numeral = pending.pop()
            if not quantities or numeral.start >= quantities[-1].end:
                quantities.append(self._quantity(numeral, pending))
        ranged = [self._complete_range(first, second) for first, second in pairwise(quantities)]
        loose = self._loose_rates(quantities)
        return [replace(each, per_elsewhere=loose) for each in (*ranged, *quantities[-1:])]

    def _quantity(self, numeral: Numeral, pending: list[Numeral]) -> Quantity:
        text = self._text
        prefix, start = self._read_prefix(numeral.start)
        value, end = self._read_scaled(numeral, pending)
        amounts, end = self._read_amounts(value, end, prefix, is_scaled=end > numeral.end)
        sign = read_sign(text, start, numeral, end, has_unit=bool(amounts[0].unit))
        amounts = [
            Amount(each.value.copy_negate() if is_negative else each.value, each.unit)
            for is_negative in sign.negative
            for each in amounts
        ]
        before = text[max(sign.start - _NEARBY, 0) : sign.start]
        noun = _NOUN.match(text, numeral.end)
        is_month = numeral.start in self._in_dates and 1 <= numeral.value <= 12
        if numeral.kind == "digits" and amounts[0].unit:  # "12 500 euros" is no row of a table
            numeral = numeral._replace(parts=())
        return Quantity(
            written=text[sign.start : end],
            start=sign.start,
            end=end,
            numeral=numeral,
            digits=text[numeral.start : numeral.end],
            amounts=(*amounts, *self._clock_and_calendar(numeral)),
            hedge=self._read_hedge(numeral, before, end),
            is_decrease=is_decrease(text, sign.start, end),
            noun=noun[1].lower() if noun else "",
            per=self._read_rate(end),
            month=int(numeral.value) if is_month else None,
        )

    def _read_prefix(self, start: int) -> tuple[tuple[str, ...], int]:
        """Return the currencies that the sign before a numeral may mean, and where that sign
        starts.

        A minus or a bracket may stand between the two.
        """
        text = self._text
        between = re.search(r"[ \xa0]?[-−–(]?$", text[max(start - 2, 0) : start])
        end = start - len(between[0] if between else "")
        if self._language == "tr" and text[start - 1 : start] == "%":
            return (vocabulary.PERCENT,), start - 1
        found = vocabulary.prefixes().ending_at(text, end)
        # In "5 € 10 €" each sign belongs to the number before it.
        if found and not (end < start and re.search(r"\d\s?$", text[: found[1]][-2:])):
            return found
        return (), start

    def _read_scaled(self, numeral: Numeral, pending: list[Numeral]) -> tuple[Decimal, int]:
        """Return the value and its end, with its scales and all of a compound like 1億2000万."""
        if dozen := _DOZEN.match(self._text, numeral.end):
            return numeral.value * 12, dozen.end()
        terms: list[tuple[Decimal, int]] = []
        while True:
            value = numeral.value
            end = numeral.end
            power = 0
            while power < _MAX_POWER:
                scale = self._scale_at(end)
                if scale is None:
                    break
                # In 2千3百万, the last scale covers the smaller terms before it too.
                while terms and terms[-1][1] < scale.power:
                    value += terms.pop()[0]
                value = value.scaleb(scale.power)
                power += scale.power
                end = scale.end
            terms.append((value, power))
            while pending and pending[-1].start < end:
                pending.pop()
            if not (pending and self._continues(pending[-1], end, power)):
                return sum((value for value, _ in terms[1:]), terms[0][0]), end
            numeral = pending.pop()

    def _continues(self, following: Numeral, end: int, power: int) -> bool:
        """Whether the following numeral is a smaller term of the same number."""
        gap = self._text[end : following.start]
        if not power or following.kind == "ordinal" or following.value >= 10**power:
            return False
        if not gap:
            return True
        scale = self._scale_at(following.end)
        is_smaller = scale is not None and scale.power < power
        return gap == " " and (is_smaller or following.kind == "words")

    def _scale_at(self, place: int) -> _Scale | None:
        start = _skip(_SCALE_GAP, self._text, place)
        found = vocabulary.scales(self._language).starting_at(self._text, start)
        if found is None:
            return None
        unit = vocabulary.units().starting_at(self._text, start)
        return None if unit and unit[1] > found[1] else _Scale(*found)  # 千克 is a kilogram

    def _read_amounts(
        self, value: Decimal, end: int, prefix: tuple[str, ...], *, is_scaled: bool
    ) -> tuple[list[Amount], int]:
        """Return the value in each unit that it may have, and where the unit ends."""
        text = self._text
        units, unit_end = self._unit_at(end, is_scaled=is_scaled)
        letter = None if is_scaled else _LETTER_SCALE.match(text, end)
        if letter is None:
            if prefix and not set(prefix) & set(units):
                return [Amount(value, unit) for unit in prefix], end
            return [Amount(value, unit) for unit in units or ("",)], unit_end

        scaled = value.scaleb(_LETTER_POWERS[letter["letter"].lower()])
        later_units, later_end = self._unit_at(letter.end(), is_scaled=True)
        as_scale = [Amount(scaled, unit) for unit in prefix or later_units or ("",)]
        as_unit = [Amount(value, unit) for unit in units or ("",)]
        if prefix or any(map(vocabulary.is_currency, later_units)):
            return as_scale, later_end
        if letter["letter"] == "mm" or (letter["gap"] and letter["letter"].islower()):
            return as_unit, unit_end
        if letter["letter"] in "mb" or (letter["gap"] and units):  # 5m, 300 K
            return as_unit + as_scale, letter.end()
        return as_scale, later_end

    def _unit_at(self, end: int, *, is_scaled: bool) -> tuple[tuple[str, ...], int]:
        text = self._text
        start = _skip(_UNIT_GAP_AFTER_SCALE if is_scaled else _UNIT_GAP, text, end)
        found = vocabulary.units().starting_at(text, start)
        if found is None or re.fullmatch(r"\d0s", text[max(end - 2, 0) : found[1]]):
            return (), end
        if re.match(r"[$€£¥₹]\d", text[start : start + 2]):  # the next number's
            return (), end
        return found

    def _read_rate(self, end: int) -> str:
        per = _PER.match(self._text, end)
        found = per and vocabulary.units().starting_at(self._text, per.end())
        return str(found[0][0]) if found else ""

    def _loose_rates(self, quantities: list[Quantity]) -> frozenset[str]:
        """Return the units that follow a "per" which belongs to no figure."""
        if not any(each.amount.unit for each in quantities):
            return frozenset()
        taken = {each.end for each in quantities}
        places = (per.start() for per in _PER.finditer(self._text) if per.start() not in taken)
        lowered = self._text.lower()
        periods = (unit for unit, words in _PERIODS.items() if re.search(words, lowered))
        return frozenset(filter(None, (*map(self._read_rate, places), *periods)))

    def _clock_and_calendar(self, numeral: Numeral) -> list[Amount]:
        """Return further meanings: the 20 of 2019-20 is also 2020, and the 3 of 3 pm is also 15."""
        text = self._text
        value = numeral.value
        before = text[max(numeral.start - 6, 0) : numeral.start]
        if re.fullmatch(r"\d\d", text[numeral.start : numeral.end]):
            if year := re.search(r"\b(1\d|20)\d\d[-–]$", before):
                return [Amount(int(year[1]) * 100 + value)]
            if numeral.start in self._in_dates or before.endswith((" '", " ’")):
                return [Amount(1900 + value), Amount(2000 + value)]
        if value < 12 and re.match(r"(?i)(:\d\d)? ?p\.?m\b", text[numeral.end : numeral.end + 9]):
            return [] if before.endswith(":") else [Amount(value + 12)]
        return []

    def _read_hedge(self, numeral: Numeral, before: str, end: int) -> Hedge:
        if re.fullmatch(r"\d{3}0['’]?s\b.*", self._text[numeral.start : numeral.end + 2]):
            return "decade"
        if self._text[end : end + 1] == "+":
            return "over"
        hedge = _HEDGE.search(before)
        return cast(Hedge, hedge.lastgroup) if hedge else ""

    def _complete_range(self, first: Quantity, second: Quantity) -> Quantity:
        """Give a range's first number the second's scale and unit, as in "4 to 5 million euros"."""
        is_bare = first.end == first.numeral.end and second.end > second.numeral.end
        if not (is_bare and _RANGE.fullmatch(self._text, first.end, second.start)):
            return first
        if not second.numeral.value:
            return first
        power = abs(second.amount.value / second.numeral.value).adjusted()
        shared = [
            Amount(own.value.scaleb(power), own.unit or other.unit)
            for own in first.amounts
            for other in second.amounts
        ]
        return replace(first, amounts=(*first.amounts, *shared))


def _skip(gap: re.Pattern[str], text: str, place: int) -> int:
    match = gap.match(text, place)
    return match.end() if match else place
