"""Find the figures that a text claims, and check whether other texts support them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from moothall.parsing.languages import detect_language
from moothall.parsing.quantities import vocabulary
from moothall.parsing.quantities.conversions import are_confusable, convert
from moothall.parsing.quantities.quantity import Amount, Hedge, Quantity
from moothall.parsing.quantities.reader import find_quantities

_NUMBERING = re.compile(
    r"(?m)^[ \t>#*]*\d{1,2}[.)] (?=\S)|\(\d\)|\b(?i:step|figure|fig\.|table|chart) \d\b(?![.,]\d)"
    r"|\b(?:Q[1-4]|H[12]|CO2)\b"
    r"|(?i:\b\d (?=(?:key |main )?(?:takeaways|points to|things to|decimal places?|decimals)\b))"
)
_NO_CLAIM = re.compile(r"https?://\S+|(?<=\d):00\b")
_CSV_ROW = re.compile(r"[^\d\s],\S|\d,[^\d\s]|^[\d.,-]+$")
_HEADING = re.compile(
    r"(?i)(?:\b(?:in|en|em|в) |[(\[]|单位[:：]|単位[:：])(?:[$€£¥₹]|(?-i:[A-Z]{3}) )? ?(?=\S)"
)
_PERCENT_HEADING = re.compile(r"(?i)(?<!\d)(?<!\d\s)(?:%|per ?cent|pct|prozent)")
_HEADING_SIGNS = {
    3: re.compile(r"['’(]000s?\b|[$€£]000s?\b|[$€£] ?[kK]\b"),
    6: re.compile(r"[$€£] ?(?:mm?|MM?)\b"),
    9: re.compile(r"[$€£] ?(?:bn?|B)\b"),
}
_SHARES = {
    r"half|halved": ("0.5", "50"),
    r"(?:a|one)[ -]third": ("0.3333", "33.33"),
    r"two[ -]thirds": ("0.6667", "66.67"),
    r"(?:a|one)[ -]quarter": ("0.25", "25"),
    r"three[ -]quarters": ("0.75", "75"),
}
_COUNTS = {"both|twice|doubled?|pair|couple": 2, "tripled?|thrice": 3, "decade": 10, "century": 100}
_SMALL = 12
_MAX_ROUNDING = Decimal("0.25")
"""As a share of the figure: 1.6 rounds to 2, but 500,000 is not "1 million"."""


def strip_numbering(text: str) -> str:
    """Remove the numbers of list items, steps and the like."""
    return _NUMBERING.sub("", text)


def figures_in(text: str, names: Iterable[str] = ()) -> list[Quantity]:
    """Return the quantities that a text claims, except within `names`, such as files' names."""
    for name in sorted((name for name in names if name in text), key=len, reverse=True):
        if not name.isdigit():
            text = text.replace(name, " ")
    quantities = find_quantities(_NO_CLAIM.sub(" ", strip_numbering(text)))
    return [each for each in quantities if each.numeral.kind != "ordinal"]


def find_source_quantities(text: str) -> list[Quantity]:
    """Return the quantities of a source. In a line of CSV, 12,345 may also be two cells."""
    rows = [
        line for line in text.split("\n") if _CSV_ROW.search(line) and re.search(r"\d,\d", line)
    ]
    cells = find_quantities("\n".join(rows).replace(",", " ; "))
    return [
        *find_quantities(text),
        *(each for each in cells if not re.match(r"0\d\d", each.digits)),
    ]


class Evidence:
    """The quantities of some texts. `figure in evidence` says whether they state a figure.

    With `computed`, the texts are the output of programs, which seldom print a unit.
    """

    def __init__(self, texts: Iterable[str] = (), *, computed: bool = False) -> None:
        self._has_bare_percentages = computed
        self._measures: dict[str, dict[Decimal, list[Quantity]]] = defaultdict(dict)
        """By unit and value, to tell an amount from a rate."""
        self._values: dict[str, list[Decimal]] = defaultdict(list)
        """By unit, in order."""
        self._digits: dict[str, set[Decimal]] = defaultdict(set)
        """What each numeral meant where it stood."""
        self._scales: dict[Decimal, set[int]] = defaultdict(set)
        self._counted: set[str] = set()
        self._months: set[int] = set()
        for text in texts:
            self.add(text)

    def add(
        self, text: str, keep: Callable[[Quantity], bool] | None = None, scales: Iterable[int] = ()
    ) -> None:
        """Take in the text's quantities, or only those to `keep`.

        Its bare numbers may also stand for themselves times ten to the power of one of `scales`.
        """
        powers = {*scales, *_heading_powers(text)}
        self._has_bare_percentages |= _PERCENT_HEADING.search(text) is not None
        for quantity in filter(keep, find_source_quantities(text)):
            self._add_quantity(quantity)
            if abs(quantity.amount.value) == quantity.numeral.value:
                for value, unit in quantity.amounts:
                    self._values[unit] += [value.scaleb(power) for power in powers]
                self._scales[quantity.numeral.value] |= powers
            else:
                power = quantity.amount.value.adjusted() - quantity.numeral.value.adjusted()
                self._scales[quantity.numeral.value].add(power)
        if keep is None:
            self._add_implied(text)
        for values in self._values.values():
            values.sort()

    def __contains__(self, figure: Quantity) -> bool:
        """Whether the texts state this figure, or one that rounds or converts to it."""
        if figure.month in self._months:
            return True
        if self._is_other_rate(figure):
            return False
        if any(self._has_amount(amount, figure.hedge) for amount in self._meanings(figure)):
            return True
        parts = figure.numeral.parts
        return bool(parts) and all(self._has_amount(Amount(part), "") for part in parts)

    def has_number(self, value: Decimal) -> bool:
        """Whether the texts state this bare number, with either sign, as an operand is written."""
        # 3.5 is a fair operand for "3.5 million", too, and so is 3500 in a sum of thousands.
        powers = {0, *(power - 3 for each in self._scales.values() for power in each if power > 3)}
        values = [signed.scaleb(power) for signed in (value, -value) for power in powers]
        is_written = any(value in meanings for meanings in self._digits.values())
        return is_written or any(self._has_amount(Amount(each), "") for each in values)

    def scales_of(self, value: Decimal) -> set[int]:
        """Return the powers of ten that the texts give a number: 6 for 3.5 in "3.5 million"."""
        return self._scales.get(value, set())

    def bears_out(self, figure: Quantity) -> bool:
        """Like `in`, but a small number in words fails only if the texts count the same thing.

        Prose is full of those, as in "one of the two", and a writer may have counted a list.
        """
        if figure in self:
            return True
        value, unit = figure.amount
        is_measure = bool(unit) and not vocabulary.is_duration(unit)
        is_idiom = len(figure.digits) <= 2 and not unit  # 十分 is "very", and 万一 "in case"
        if not figure.is_in_words or is_measure or (value > _SMALL and not is_idiom):
            return False
        return value == 1 or figure.noun not in self._counted

    def _add_implied(self, text: str) -> None:
        """Add the numbers behind words such as "half", "twice" and "March"."""
        lowered = text.lower()
        for words, (share, percentage) in _SHARES.items():
            if re.search(rf"\b(?:{words})\b", lowered):
                self._values[""].append(Decimal(share))
                self._values[vocabulary.PERCENT].append(Decimal(percentage))
        for words, count in _COUNTS.items():
            if re.search(rf"\b(?:{words})\b", lowered):
                self._values[""].append(Decimal(count))
        months = vocabulary.months(detect_language(text))
        self._months.update(months[w] for w in re.findall(r"\w+", lowered) if w in months)

    def _add_quantity(self, quantity: Quantity) -> None:
        for value, unit in quantity.amounts:
            self._values[unit].append(value)
            if quantity.is_decrease:
                self._values[unit].append(-abs(value))
        if quantity.amount.unit or quantity.per:
            value, unit = quantity.amount
            self._measures[unit].setdefault(value, []).append(quantity)
        self._values[""] += quantity.numeral.parts
        self._digits[quantity.digits].add(quantity.numeral.value)
        if len(quantity.noun) > 3 or not quantity.noun.isascii():  # not "of", "in" or "and"
            self._counted.add(quantity.noun)

    def _is_other_rate(self, figure: Quantity) -> bool:
        """Whether the texts give this amount, but only per something else, or per nothing."""
        value, own_unit = figure.amount
        stated: list[Quantity] = []
        for unit, by_value in self._measures.items():
            everything = (each for alike in by_value.values() for each in alike)
            if not (figure.per or (own_unit and any(each.per for each in everything))):
                continue
            low, high = (convert(end, own_unit, unit) for end in _bounds(value, figure.hedge))
            if low is not None and high is not None:
                stated += (each for at in by_value if low <= at <= high for each in by_value[at])
        return bool(stated) and not any(_is_same_rate(figure, each) for each in stated)

    def _meanings(self, figure: Quantity) -> Iterator[Amount]:
        # Digits that were copied as they stood, such as 1.250 from German, mean what they did.
        own = figure.numeral.value
        shifts = {
            value.adjusted() - own.adjusted() for value in self._digits.get(figure.digits, ())
        }
        for value, unit in figure.amounts:
            if figure.numeral.kind == "fraction":
                value = Decimal(f"{value:.1e}" if value != round(value, 3) else value)
            for shift in {0, *shifts}:
                yield Amount(value.scaleb(shift), unit)
            if figure.is_decrease:
                yield Amount(-value, unit)

    def _has_amount(self, amount: Amount, hedge: Hedge) -> bool:
        low, high = _bounds(amount.value, hedge)
        units = [unit for unit, values in self._values.items() if values]
        alike = [unit for unit in units if self._has_value_between(unit, low, high)]
        if amount.unit in alike or (alike and not amount.unit):
            return True
        # Where no heading says "percent", a bare 0.5 is a share: 50%, and not 0.5%.
        is_share = amount.unit == vocabulary.PERCENT and abs(amount.value) < 1
        if is_share and not self._has_bare_percentages and "" in alike:
            alike.remove("")
        # A bare number, as in a table, may be in any unit, unless the texts say which it is in.
        if "" in alike and not any(are_confusable(amount.unit, unit) for unit in alike):
            return True
        low, high = _bounds(amount.value, hedge, is_converted=True)
        for unit in units:
            ends = [convert(end, amount.unit, unit) for end in (low, high)]
            if (
                ends[0] is not None
                and ends[1] is not None
                and self._has_value_between(unit, ends[0], ends[1])
            ):
                return True
        return False

    def _has_value_between(self, unit: str, low: Decimal, high: Decimal) -> bool:
        values = self._values[unit]
        place = bisect_left(values, low)
        return place < len(values) and values[place] <= high


def _is_same_rate(figure: Quantity, stated: Quantity) -> bool:
    if figure.per == stated.per or figure.per in stated.per_elsewhere:
        return True
    if figure.per:
        # A rent or a salary is per some time, even where that goes without saying.
        is_pay = vocabulary.is_currency(figure.amount.unit) and vocabulary.is_duration(figure.per)
        return is_pay and not stated.per
    # "200 mg a day" does give 200 mg, and "$5 a kg" a price of $5. "200 mg/kg" gives neither.
    is_amount = vocabulary.is_duration(stated.per) or vocabulary.is_currency(stated.amount.unit)
    return is_amount or stated.per in figure.per_elsewhere


def _bounds(value: Decimal, hedge: Hedge, *, is_converted: bool = False) -> tuple[Decimal, Decimal]:
    """Return the least and the greatest number that could honestly be written so."""
    size = abs(value)
    step = Decimal(1).scaleb(int(value.as_tuple().exponent))
    rounding = min(step / 2, size * _MAX_ROUNDING)
    # After a hedge, the zeros that end a whole number are no longer exact.
    round_step = Decimal(1).scaleb(int(value.normalize().as_tuple().exponent))
    round_step = max(step, round_step) if step >= 1 else step
    match hedge:
        case "decade":
            return value, value + 9
        case "over":
            return value, value + min(round_step, size / 2)
        case "under":
            return value - min(round_step, size / 2), value
        case "about":
            rounding = max(rounding, min(round_step / 2, size / 10))
    if is_converted and not hedge:
        rounding = min(rounding, size / 20) if size < 10 else rounding
    return value - rounding, value + rounding


def _heading_powers(text: str) -> Iterator[int]:
    """Yield the scales that a text gives for all its figures, as in "in millions" or "($m)"."""
    scales = vocabulary.scales(detect_language(text))
    for heading in _HEADING.finditer(text):
        power = 0
        place = heading.end()
        while scale := scales.starting_at(text, place):
            power += scale[0]
            place = scale[1]
        counts_things = re.match(r" of (?!dollars|euros|pounds|[A-Z])", text[place : place + 12])
        if power > 2 and not counts_things:
            yield power
    yield from (power for power, sign in _HEADING_SIGNS.items() if sign.search(text))
