"""Tell a list of guesses, as "Paris, London", from one answer and a remark, as "Paris, France"."""

import re
from collections.abc import Callable, Collection
from functools import cache

_SEPARATOR = re.compile(
    r"(\s*[,;/|(\n、，]\s*|\s+(?:and|&|vs\.?|versus|[-–—])\s+|(?<=\w{4})(?<!Prof)[.?!]\s+)"
)
_BUILDINGS = {
    *("fort", "castle", "palace", "tower", "bridge", "museum", "gallery", "theatre", "theater"),
    *("cathedral", "abbey", "church", "temple", "mosque", "stadium", "airport", "station", "hotel"),
}
_OTHER_COUNTRY_NAMES = {
    *("us", "usa", "america", "uk", "britain", "great britain", "england", "scotland", "wales"),
    *("northern ireland", "holland", "turkey", "czech republic", "korea", "soviet union", "ussr"),
}
_ASKS_FOR_COUNTRY = re.compile(r"(?i)\b(?:which|what)(?: is the)? (?:country|nation)")


def has_other_guesses(
    answer: str, wanted: str, goal: str, words_of: Callable[[str], Collection[str]]
) -> bool:
    """Return whether the answer has a part that adds nothing wanted, and may be another guess."""
    pieces = _SEPARATOR.split(answer)
    items = [set(words_of(item)) for item in pieces[::2]]
    wanted_words = set(words_of(wanted))
    for place, item in enumerate(items):
        rest = set().union(*items[:place], *items[place + 1 :])
        if item <= wanted_words or not rest & wanted_words or not item & wanted_words <= rest:
            continue
        is_aside = place > 0 and pieces[2 * place - 1].strip() in (",", "(")
        if not (is_aside and _is_of_another_kind(pieces[2 * place].strip(" .)"), wanted, goal)):
            return True
    return False


def _is_of_another_kind(remark: str, wanted: str, goal: str) -> bool:
    """Return whether the remark could not itself be an answer to the same question."""
    if _is_country(remark):
        return not (_is_country(wanted) or _ASKS_FOR_COUNTRY.search(goal))
    if remark.isdigit():  # the year of a day or of an event
        return len(remark) == 4 and not re.search(r"\d{3}|^\W*[\d.,]+\W*$", wanted)
    names = wanted.split()
    if len(names) < 2 or not wanted.istitle():
        return False
    is_one_word = remark.isalpha() and remark.casefold() not in _BUILDINGS
    # A description, as in "Marie Curie, physicist", or a building's town.
    return is_one_word and (remark.islower() or names[-1].casefold() in _BUILDINGS)


def _is_country(name: str) -> bool:
    return name.casefold().replace(".", "").removeprefix("the ") in _countries()


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    names = {name.casefold() for name in Locale("en").territories.values()}
    return frozenset(names | _OTHER_COUNTRY_NAMES)
