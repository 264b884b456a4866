"""Find the numbers in a script's arithmetic that come from neither the request nor the data."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from moothall.parsing.code.constants import Constant
from moothall.parsing.languages import detect_language
from moothall.parsing.quantities import Evidence, figures_in
from moothall.parsing.quantities.vocabulary import PERCENT

_TEMPERATURE = r"°|celsius|fahrenheit|kelvin|degree"
_SCALE = (
    r"%|cent|pct|share|\brate|\bper\b|_per_|index|points|thousand|illion|kilo"
    r"|milli|\d ?(?:k|m|bn)\b|log|byte"
)
_SPREAD = r"deviation|sigma|std|\bs[de]\b|error|margin|interval|outlier|anomal"
_PURPOSES = {
    "0.5 2": rf"half|halv|\bmid|median|doubl|twice|semi|-sided|f1|gini|harmonic|radius|{_SPREAD}",
    "3": rf"third|tripl|quarter|iqr|yard|{_SPREAD}",
    "4 0.25 0.75": r"quart|quantile|percentile|\bq[13]\b|week",
    "5 9 1.8": rf"{_TEMPERATURE}|fifth|quintile|work(?:ing)? ?(?:day|week)",
    "32 273.15": _TEMPERATURE,
    "1.5": r"iqr|quartile|outlier|fence|whisker|tukey",
    "10 0.1": r"decile|decade|tenth|log|(?:per|each|every|of) (?:\w+ )?\W?(?:10|ten)\b|\b[cm]m\b",
    "7 52": r"week|annual",
    "12": r"month|annual|year|dozen|inch|feet",
    "24 60 3600 86400": r"hour|minute|second|daily|\bdays?\b|\b(?:h|hrs?|mins?|secs?)\b",
    "30 360 365 365.25": r"month|annual|year|daily|per day|degree",
}
"""Round numbers that would serve as well to invent a figure, and the words that explain them."""
_PURPOSE_OF = {
    Decimal(value): re.compile(words, re.IGNORECASE)
    for values, words in _PURPOSES.items()
    for value in values.split()
}
_POWER_OF_TEN_PURPOSE = re.compile(_SCALE, re.IGNORECASE)
_IN_FORMULA = re.compile(r"(?:\*\* ?(?:\(1 ?/ ?)?|(?:\+.*|sum\(.*)\) ?/ ?|//.*)$")
"""What stands before an exponent, the count under a sum, or the width of a band."""
_AVERAGE = re.compile(r"(?i)average|\b(?:mean|per|each|an? (?:day|week|month|quarter|year))\b")
_SIMULATION = re.compile(r"(?i)simul|monte.carlo|bootstrap|resampl|permut|random|posterior")


def made_up_operands(
    code: str, constants: Iterable[Constant], request: str, answer: str
) -> Iterator[Constant]:
    """Yield the terms and factors that the request does not give, and that nothing explains."""
    asked = Evidence([request])
    prose = f"{request}\n{answer}"
    lines = code.split("\n")
    for constant in constants:
        # A rise of 19% is written as 1.19, and a discount of 20% as 0.8.
        spellings = (constant.value, abs(constant.value - 1))
        if constant.role not in ("term", "factor") or any(map(asked.has_number, spellings)):
            continue
        line = lines[constant.place[0] - 1]
        if not (constant.is_ordinary and _is_explained(constant, line, prose)):
            yield constant


def mentions_simulation(request: str, answer: str) -> bool:
    """Return whether the reader knows that figures may rest on random numbers."""
    return _SIMULATION.search(f"{request}\n{answer}") is not None


def _is_explained(constant: Constant, line: str, prose: str) -> bool:
    """Return whether the formula, its line or the prose shows what an ordinary constant is for."""
    value = constant.value
    is_power_of_ten = value != 1 and value.normalize().as_tuple().digits == (1,)
    purpose = _PURPOSE_OF.get(value, _POWER_OF_TEN_PURPOSE if is_power_of_ten else None)
    if purpose is None or purpose.search(f"{line}\n{prose}"):
        return True
    before = line.encode()[: constant.place[1]].decode()
    is_divisor = before.rstrip().endswith("/")
    if _IN_FORMULA.search(before) or (is_divisor and _AVERAGE.search(prose)):
        return True
    is_measured = any(_is_physical(each.amount.unit) for each in figures_in(prose))
    # The words are English, so their absence from another language shows nothing.
    return (is_power_of_ten and is_measured) or detect_language(prose) != "en"


def _is_physical(unit: str) -> bool:
    """Tell a unit, whose name is in small letters, from a currency, whose code is in capitals."""
    return unit.islower() and unit != PERCENT
