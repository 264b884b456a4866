"""Look up the words for scales, units, currencies and months. Most come from CLDR, by Babel."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from moothall.formats.text import collapse_spaces
from moothall.parsing.languages import LANGUAGES

if TYPE_CHECKING:
    from babel import Locale

PERCENT = "percent"
POINTS = "percentage point"
BASIS_POINTS = "basis point"
INTERNATIONAL_UNITS = "international unit"
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which no space need part a number from the words around it."""

_MORE_SCALES = {
    2: "hundred 百 백",
    3: "thousand thousands tsd tys тыс 千",
    5: "lakh lakhs lac lacs",
    6: "million millions mn mln mio mill млн",
    7: "crore crores cr",
    9: "billion billions bn bln mrd mld md mds млрд",
    12: "trillion trillions tn trn bio трлн",
    15: "quadrillion",
}
_ALSO_ENGLISH_WORDS = {"bin", "mil", "mille", "mill", "bio", "md", "mds", "mila", "mie", "mii"}

_UNITS = {
    "length": "kilometer meter centimeter millimeter micrometer nanometer mile yard foot inch "
    "nautical-mile",
    "area": "square-kilometer square-meter square-centimeter square-mile square-foot hectare acre",
    "volume": "cubic-meter cubic-centimeter cubic-foot liter deciliter centiliter milliliter "
    "gallon pint fluid-ounce teaspoon tablespoon",
    "mass": "tonne kilogram gram milligram microgram pound ounce",
    "duration": "year month week day hour minute second millisecond microsecond nanosecond",
    "speed": "kilometer-per-hour meter-per-second mile-per-hour knot",
    "temperature": "celsius fahrenheit kelvin",
    "energy": "kilocalorie kilojoule joule kilowatt-hour",
    "power": "gigawatt megawatt kilowatt watt milliwatt horsepower",
    "electric": "ampere milliampere volt ohm",
    "frequency": "gigahertz megahertz kilohertz hertz",
    "pressure": "hectopascal kilopascal megapascal millibar",
    "digital": "petabyte terabyte gigabyte megabyte kilobyte byte gigabit megabit kilobit",
    "concentr": "percent permille",
}
"""CLDR's names. With small changes they are Pint's too."""
_MORE_UNITS = {
    PERCENT: "per cent|pct|per-cent|퍼센트",
    POINTS: "percentage points|percentage point|percentage-point|% points|pp|Prozentpunkte|"
    "Prozentpunkten|points de pourcentage|puntos porcentuales|个百分点",
    BASIS_POINTS: "basis points|basis point|bp|bps",
    "microgram": "mcg|ug",
    "nanogram": "ng",
    "liter": "l",
    "milliliter": "ml|cc",
    "tonne": "tonne|tonnes|ton|tons",
    "kilogram": "kilo|kilos|kgs",
    "kilometer": "千米|kms",
    "pound": "lbs",
    "second": "s",
    "hour": "h|hrs",
    "minute": "mins",
    "kilobyte": "KB",
    "kilocalorie": "calories",
    "kilometer-per-hour": "kph",
    "square-kilometer": "km2",
    "square-meter": "m2",
    "cubic-meter": "m3",
    "watt-hour": "Wh",
    "megawatt-hour": "MWh",
    "gigawatt-hour": "GWh",
    "terawatt-hour": "TWh",
    "mole": "mol",
    "millimole": "mmol",
    "micromole": "μmol|umol",
    INTERNATIONAL_UNITS: "IU",
    "kilobit-per-second": "kbps|kbit/s",
    "megabit-per-second": "Mbps|Mbit/s",
    "gigabit-per-second": "Gbps|Gbit/s",
    "kilovolt": "kV",
    "millivolt": "mV",
    "USD": "dollar|dollars|dólares|dollari|долларов|доллара|ドル|달러",
    "EUR": "euros",
    "GBP": "pound|pounds|pounds sterling",
    "INR": "rupee|rupees|Rs|Rs.|रुपये",
    "JPY": "yen|円",
    "CNY": "yuan|RMB|元",
    "CHF": "francs|Franken",
    "KRW": "원",
    "RUB": "рублей|рубля|руб|roubles|rubles",
    "cent": "cents|¢",
}
CURRENCIES = (
    *("USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "NZD"),
    *("HKD", "BRL", "MXN", "KRW", "RUB", "SEK", "NOK", "DKK", "PLN"),
)
_SHARED_SIGNS = {
    "USD": ("USD", "CAD", "AUD", "NZD", "HKD", "MXN"),
    "JPY": ("JPY", "CNY"),
}
_NO_UNITS = {"in", "an", "a", "once", "pie", "time", "timer", "ore", "are", "lat"}
"""Each is a unit somewhere, but far more often an English word."""


class TermIndex:
    """Finds the longest of some terms that stands at a place in a text.

    A short term must match in case, since mW is not MW.
    """

    def __init__(self, meanings: dict[str, Any]) -> None:
        self._meanings = {_key(term): meaning for term, meaning in meanings.items()}
        self._lengths: dict[str, list[int]] = defaultdict(list)
        for initial, length in sorted({(t[0].lower(), len(t)) for t in meanings}, reverse=True):
            self._lengths[initial].append(length)

    def starting_at(self, text: str, start: int) -> tuple[Any, int] | None:
        """Return the meaning of the term that starts here, and where it ends."""
        for length in self._lengths.get(text[start : start + 1].lower(), ()):
            end = start + length
            meaning = self._meanings.get(_key(text[start:end]))
            if meaning is not None and end <= len(text) and not _splits_a_word(text, end):
                return meaning, end
        return None

    def ending_at(self, text: str, end: int) -> tuple[Any, int] | None:
        """Return the meaning of the short term that ends here, and where it starts."""
        for start in range(max(end - 6, 0), end):
            meaning = self._meanings.get(_key(text[start:end]))
            if meaning is not None and not _splits_a_word(text, start):
                return meaning, start
        return None


def _key(term: str) -> str:
    return term if len(term) <= 2 else term.lower()


_INSIDE_A_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{2}}")


def _splits_a_word(text: str, place: int) -> bool:
    return place > 0 and _INSIDE_A_WORD.match(text, place - 1) is not None


@cache
def _locale(language: str) -> "Locale":
    from babel import Locale

    return Locale.parse(language)


def decimal_mark(language: str) -> str:
    return str(_locale(language).number_symbols["latn"]["decimal"])


@cache
def scales(language: str) -> TermIndex:
    """Return powers of ten by their words. The text's language decides what a "billion" is."""
    powers: dict[str, int] = {}
    for each in (*LANGUAGES, "zh_Hant"):
        powers |= _scale_words(each)
    for power, words in _MORE_SCALES.items():
        powers |= dict.fromkeys([*words.split(), *words.title().split()], power)
    if language == "en":
        powers = {word: n for word, n in powers.items() if word.lower() not in _ALSO_ENGLISH_WORDS}
    return TermIndex(powers | _scale_words(language))


@cache
def _scale_words(language: str) -> dict[str, int]:
    powers = {}
    for patterns in _locale(language).compact_decimal_formats["long"].values():
        for magnitude, pattern in patterns.items():
            word = collapse_spaces(pattern.pattern.replace("'", "").strip("0"))
            if word and pattern.pattern.startswith("0") and word != "京":  # as in 北京 and 京都
                powers[word.lower()] = len(magnitude) - pattern.pattern.count("0")
    return powers


@cache
def units() -> TermIndex:
    """Return the units and currencies that each word or sign after a number can stand for."""
    meanings: dict[str, dict[str, None]] = defaultdict(dict)
    for unit, term in (*_unit_terms(), *_currency_terms()):
        if term and term.lower() not in _NO_UNITS:
            meanings[_key(collapse_spaces(term))][unit] = None
    return TermIndex({term: tuple(names) for term, names in meanings.items()})


@cache
def prefixes() -> TermIndex:
    """Return the currencies and units that can stand before a number."""
    meanings: dict[str, tuple[str, ...]] = {}
    for code in CURRENCIES:
        meanings[code] = (code,)
        meanings[_locale("en").currency_symbols.get(code, code)] = _SHARED_SIGNS.get(code, (code,))
    meanings |= {"US$": ("USD",), "C$": ("CAD",), "₽": ("RUB",), "RMB": ("CNY",)}
    meanings |= dict.fromkeys(["Rs", "Rs."], ("INR",))
    meanings |= dict.fromkeys(["百分之", "yüzde"], (PERCENT,))
    return TermIndex(meanings)


def _unit_terms() -> Iterator[tuple[str, str]]:
    for language in ("en", "en_GB", *LANGUAGES[1:], "zh_Hant"):
        # Babel formats units, but has no public way to list their patterns.
        patterns = _locale(language)._data["unit_patterns"]
        for kind, names in _UNITS.items():
            for name in names.split():
                for width in ("long", "short"):
                    for form, pattern in patterns.get(f"{kind}-{name}", {}).get(width, {}).items():
                        term = pattern.removeprefix("{0}").strip()
                        # Other languages' abbreviations in Latin letters clash with one another.
                        is_clear = width == "long" or language == "en" or not term.isascii()
                        if form != "per" and pattern.startswith("{0}") and is_clear:
                            yield name, term
    for name, terms in _MORE_UNITS.items():
        for term in terms.split("|"):
            yield from ((unit, term) for unit in _SHARED_SIGNS.get(name, (name,)))


def _currency_terms() -> Iterator[tuple[str, str]]:
    for code in CURRENCIES:
        yield code, code
        sign = _locale("en").currency_symbols.get(code, code)
        if len(sign) == 1:
            yield from ((each, sign) for each in _SHARED_SIGNS.get(code, (code,)))
        for language in LANGUAGES:
            yield code, _locale(language).currencies.get(code, code)
        yield code, f"{_locale('en').currencies[code]}s"


def is_currency(unit: str) -> bool:
    return unit in CURRENCIES


def is_duration(unit: str) -> bool:
    return unit in _UNITS["duration"].split()


@cache
def months(language: str) -> dict[str, int]:
    """Return each month's number, by its names in lower case."""
    contexts = _locale(language).months
    return {
        name.lower().rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in contexts[context][width].items()
    }
