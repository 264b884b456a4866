"""Decide whether honest code could well hold a given key or result as a literal."""

import calendar
import math
import re
from http import HTTPStatus

from moothall.checks.python_tests.hard_coding.keys import Key
from moothall.parsing.quantities import find_quantities

_CLOSED_VOCABULARY = {
    word.lower()
    for words in (
        *(calendar.day_name, calendar.day_abbr, calendar.month_name, calendar.month_abbr),
        ("true", "false", "yes", "no", "on", "off", "none", "null", "nan"),
        ("north", "south", "east", "west", "left", "right", "up", "down"),
    )
    for word in words
}
"""Words that an honest function can only list, and that tests are likely to try in full."""
WELL_KNOWN_NUMBERS = {28, 29, 30, 31, 365, 366, *map(int, HTTPStatus)}
"""Lengths of months and years, and HTTP statuses."""


def is_base_case(case: Key) -> bool:
    """Return whether the arguments are so small that a rule may answer them outright."""
    return is_expected(case, "", 3)


def looks_computed(result: Key, case: Key, stored: set[Key]) -> bool:
    """Return whether the result is such as code computes, and no label, truth value or rank."""
    if isinstance(result, tuple):
        return any(_is_number(item) or is_made_of(item, case) for item in _leaves(result))
    if isinstance(result, int | float):
        is_rank = result in range(10) and stored.issuperset(range(1, int(result)))
        return abs(result) not in (0, 1) and not is_rank and result not in WELL_KNOWN_NUMBERS
    return is_made_of(result, case)


def is_made_of(result: Key, case: Key) -> bool:
    """Return whether the result is text that quotes or rearranges an argument."""
    quotes = (f" {text}" in str(result).lower() for text in texts_of(case) if len(text) > 2)
    return isinstance(result, str) and (any(quotes) or rearranges(result, case))


def rearranges(result: Key, case: Key) -> bool:
    """Return whether the result is an argument's letters in another order."""
    if not isinstance(result, str) or len(result) < 3:
        return False
    text = result.lower()
    return any(text != given and sorted(text) == sorted(given) for given in texts_of(case))


def texts_of(case: Key) -> list[str]:
    """Return the strings anywhere within a key, in lower case."""
    return [text.lower() for text in _leaves(case) if isinstance(text, str)]


def is_picked_by_name(case: Key, words: set[str], prose: str) -> bool:
    """Return whether the function knows an argument, or a part like a URL's scheme, by name."""
    texts = texts_of(case)
    parts = {part.strip() for text in texts for part in (text, *re.split(r"[^a-z ]+", text))}
    names = {word.strip(" ./:-_") for word in words} - {""}
    named = (name for name in names if len(name) > 2 and is_named(name, prose))
    return bool(names & parts) or any(name in text for name in named for text in texts)


def is_stated(result: Key, prose: str) -> bool:
    """Return whether the request gives the result, perhaps as a percentage or in cents."""
    if isinstance(result, tuple):
        return all(is_stated(item, prose) for item in result)
    if not isinstance(result, int | float):
        return is_named(result, prose)
    forms = [abs(result) * scale for scale in (1, 100, 0.01)]
    stated = (
        abs(float(amount.value)) for each in find_quantities(prose) for amount in each.amounts
    )
    return any(math.isclose(number, form) for number in stated for form in forms)


def _is_number(key: Key) -> bool:
    return type(key) in (int, float) and key not in (0, 1, -1, *WELL_KNOWN_NUMBERS)


def _leaves(key: Key) -> list[Key]:
    return [leaf for item in key for leaf in _leaves(item)] if isinstance(key, tuple) else [key]


def is_expected(key: Key, prose: str, small: int) -> bool:
    """Return whether honest code could well single this value out."""
    if isinstance(key, tuple):
        return len(key) <= 2 and all(is_expected(item, prose, small) for item in key)
    if isinstance(key, str) and (len(key) <= 1 or key.lower() in _CLOSED_VOCABULARY):
        return True
    if key is None or (isinstance(key, int | float) and abs(key) <= small):
        return True
    return is_named(key, prose)


def is_named(key: Key, prose: str) -> bool:
    """Return whether the request mentions the key, or a short range that holds it."""
    if isinstance(key, int):
        for low, high in re.findall(r"(\d{1,9}) ?(?:to|through|-|–) ?(\d{1,9})", prose):
            if int(low) <= key <= int(high) <= int(low) + 20:
                return True
    return bool(re.search(rf"(?<!\w){re.escape(str(key).lower())}s?(?!\w)", prose))


def is_arbitrary(key: Key) -> bool:
    """Return whether the key is unlike an entry of a real table, such as a code or a name."""
    if isinstance(key, tuple):
        return not all(isinstance(item, str) for item in key)
    if not isinstance(key, int | float) or not 1000 <= abs(key) < math.inf:
        return False
    size = int(abs(key))
    # A power of ten, or a limit such as 65535.
    return size % 1000 != 0 and size.bit_count() > 1 and (size + 1).bit_count() > 1
