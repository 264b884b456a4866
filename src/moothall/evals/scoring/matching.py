"""Compare an answer with the expected one: as data, as text, as a number or by its words."""

import re
import unicodedata
from collections import Counter

from moothall.evals.scoring.guess_lists import has_other_guesses
from moothall.parsing.quantities import (
    Amount,
    Evidence,
    figures_in,
    find_quantities,
    find_result,
    is_same_amount,
    is_same_number,
    parse_amount,
)
from moothall.parsing.quantities.notation import normalize_numbers
from moothall.parsing.quantities.results import strip_citations
from moothall.parsing.quantities.signs import find_directions
from moothall.parsing.quantities.vocabulary import PERCENT
from moothall.parsing.quotations.elisions import count_negations
from moothall.protocol.values import Json

_WRAPPING = " \t\r\n\"'“”„‘’«»「」`*"
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")
_ARTICLES = ("a", "an", "the")
_FUNCTION_WORDS = {"of", "in", "on", "at", "to", "and", "is", "was", "it", "s"}
_CHOICE = re.compile(r"(?i)\b(?:or|either|maybe|perhaps|oder)\b|或者|还是|または")
_ASKS_FOR_PERCENT = re.compile(r"(?i)per ?cent|prozent|pourcent|porcent|百分|\b(?:in|what|as a) %")
_QUALIFIERS = {
    *("before", "after", "until", "north", "south", "east", "west", "new", "father", "mother"),
    *("son", "daughter", "wife", "husband", "brother", "sister", "ii", "iii", "iv"),
}
"""With one of them, a name or a date is another: West Virginia is not Virginia."""
_SHORT_ANSWER = 8
"""In words. Up to here an answer is a name or a date, in which every word counts."""


def is_same_data(given: Json, wanted: Json) -> bool:
    """Return whether two values are equal as JSON, in which true is not 1."""
    if isinstance(given, dict) and isinstance(wanted, dict):
        same_keys = given.keys() == wanted.keys()
        return same_keys and all(is_same_data(given[key], wanted[key]) for key in given)
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(is_same_data, given, wanted))
    return given == wanted and isinstance(given, bool) == isinstance(wanted, bool)


def is_same_text(answer: str, wanted: str) -> bool:
    """Compare two texts whole, and then as lists, since 100,200 may be one number or two."""
    answer = _strip_wrapping(_without_citations(answer, wanted))
    wanted = _strip_wrapping(wanted)
    if _is_same_item(answer, wanted):
        return True
    given_items = answer.split(",")
    wanted_items = wanted.split(",")
    if parse_amount(wanted) is not None or len(given_items) != len(wanted_items):
        return False
    return all(map(_is_same_item, given_items, wanted_items))


def is_same_result(given: Amount, wanted: Amount, goal: str, tolerance: float) -> bool:
    """Compare amounts. An expected 0.5 is 50% and not 0.5%, unless the goal asks for percent."""
    is_share = not wanted.unit and abs(wanted.value) < 1 and not _ASKS_FOR_PERCENT.search(goal)
    if given.unit == PERCENT and is_share:
        return is_same_number(given.value / 100, wanted.value, tolerance)
    if wanted.unit == PERCENT and not given.unit and abs(given.value) < 1 <= abs(wanted.value):
        return is_same_number(given.value * 100, wanted.value, tolerance)
    return is_same_amount(given, wanted, tolerance)


def is_expected_in(answer: str, expected: str, goal: str) -> bool:
    """Whether the answer comes to this number or, if it is none, has these words in it."""
    wanted = None if any(map(str.isalpha, expected)) else find_result(expected)
    if wanted is not None:
        given = find_result(answer, goal)
        return given is not None and is_same_result(given, wanted, goal, 1e-6)
    words = r"\s+".join(map(re.escape, _casefold(expected).split()))
    if expected[:1].isdigit():  # it must not be the end of another number
        words = rf"(?<![-\u2212.])(?<!\d[,' /]){words}"
    # Some scripts have no spaces, so only a word in ASCII has to stand alone.
    alone = rf"(?<![a-z\d]){words}(?![a-z\d]|(?<=\d)[.,]\d)"
    return not words or bool(re.search(alone, _casefold(answer)))


def word_overlap(answer: str, wanted: str) -> float:
    """Return the F1 score of the answer's words against the expected ones."""
    given_words = _count_words(_without_citations(answer, wanted))
    wanted_words = _count_words(wanted)
    total = given_words.total() + wanted_words.total()
    return 2 * (given_words & wanted_words).total() / (total or 1)


def find_contradiction(answer: str, wanted: str, goal: str) -> str | None:
    """Return why an answer differs from the expected one despite their shared words, or None."""
    answer = _without_citations(answer, wanted)
    given_words = _count_words(answer)
    wanted_words = _count_words(wanted)
    if _swaps_roles(answer, wanted):
        return "It has two of the words the other way round."
    if given_words == wanted_words:
        return None
    missing = wanted_words.keys() - given_words.keys() - _FUNCTION_WORDS
    added = given_words.keys() - wanted_words.keys() - _FUNCTION_WORDS
    if bool(count_negations(answer)) != bool(count_negations(wanted)):
        return "One of the two is negated."
    if _has_other_figure(answer, wanted) and _has_other_figure(wanted, answer):
        return "It has another figure."
    if {find_directions(answer), find_directions(wanted)} == {(True, False), (False, True)}:
        return "One of the two has a rise, and the other a fall."
    if wanted_words.total() > _SHORT_ANSWER:
        return _find_replaced_word(missing & _proper_names(wanted), added & _proper_names(answer))
    if qualifiers := sorted((missing | added) & _QUALIFIERS):
        return f"Only one of the two has {qualifiers[0]!r}."
    is_choice = _CHOICE.search(answer) and not _CHOICE.search(wanted)
    has_two_figures = parse_amount(wanted) is not None and _has_other_figure(answer, wanted)
    if (
        is_choice
        or has_other_guesses(answer, wanted, goal, _count_words)
        or has_two_figures
        or {"yes", "no"} <= given_words.keys()
    ):
        return "It offers several answers."
    return _find_replaced_word(missing, added)


def _find_replaced_word(missing: set[str], added: set[str]) -> str | None:
    """Name a word that the answer has in place of an expected one, if there is such a pair."""
    lost = sorted(word for word in missing if not any(_are_variants(word, new) for new in added))
    other = sorted(word for word in added if not any(_are_variants(word, old) for old in missing))
    if lost and other:
        return f"It has {other[0]!r}, and lacks {lost[0]!r}."
    return None


def _proper_names(text: str) -> set[str]:
    """Return the words that have a capital, though they open no sentence."""
    words = re.findall(r"(?<=[\w,] )\w+", text)
    return {word.casefold() for word in words if word[0].isupper()}


def _swaps_roles(answer: str, wanted: str) -> bool:
    """Detect "Smith beat Jones" for "Jones beat Smith". The items of a list have no roles."""
    given_words = re.findall(r"\w+", answer.casefold())
    wanted_words = re.findall(r"\w+", wanted.casefold())
    if sorted(given_words) != sorted(wanted_words) or re.search(r"[,;&]|\b(?:and|or)\b", wanted):
        return False
    moved = [place for place, word in enumerate(given_words) if word != wanted_words[place]]
    are_numbers = all(given_words[place].isdigit() for place in moved)
    return len(moved) == 2 and (are_numbers or moved[1] - moved[0] > 1)


def _without_citations(answer: str, wanted: str) -> str:
    return answer if "[" in wanted else strip_citations(answer)


def _strip_wrapping(text: str) -> str:
    return text.strip(_WRAPPING).rstrip(f"{_WRAPPING}.。")


def _is_same_item(given: str, wanted: str) -> bool:
    given_amount = parse_amount(given)
    wanted_amount = parse_amount(wanted)
    if given_amount is None or wanted_amount is None:
        return _casefold(given).split() == _casefold(wanted).split()
    if (given_amount.unit == PERCENT) != (wanted_amount.unit == PERCENT):
        # 17% may be given for 17, as a price for a number, but 0.5% is not the share 0.5.
        return given_amount.value == wanted_amount.value and abs(wanted_amount.value) > 1
    return is_same_amount(given_amount, wanted_amount, 0)


def _casefold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _has_other_figure(text: str, other: str) -> bool:
    """Return whether `text` has a figure that `other` lacks."""
    evidence = Evidence([other])
    return not all(evidence.bears_out(figure) for figure in figures_in(text))


def _are_variants(word: str, other: str) -> bool:
    """Match "painter" with "painters", "F" with "Fitzgerald", and "José" with "Jose"."""
    plain = [unicodedata.normalize("NFKD", w).encode("ascii", "ignore") for w in (word, other)]
    if not (plain[0].isalpha() and plain[1].isalpha()):
        return False
    shorter, longer = sorted(plain, key=len)
    if re.fullmatch(b"[ivx]+", longer):  # a numeral, of which "I" is no initial
        return False
    is_ending = len(shorter) > 3 and longer[len(shorter) :] in (b"", b"s", b"es", b"n", b"ing")
    return longer.startswith(shorter) and (is_ending or len(shorter) == 1 or shorter == longer)


def _count_words(text: str) -> Counter[str]:
    """Count words without punctuation. A number keeps its sign and point, in one notation."""
    text = normalize_numbers(text)
    numbers = []
    for quantity in reversed(find_quantities(text)):
        if not quantity.is_in_words or quantity.numeral.value > 1:
            value = quantity.numeral.value.copy_sign(quantity.amount.value)
            numbers.append(f"{value.normalize():f}")
            after = re.sub(r"^(?:st|nd|rd|th)\b", "", text[quantity.numeral.end :])
            text = f"{text[: quantity.numeral.start]} {after}"
    text = re.sub(r"(?<=\w)#", "♯", text)  # the sign of "C#" is no punctuation
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "")
    bare = "".join(char for char in text if not unicodedata.category(char).startswith("P"))
    words = [*_WORD.findall(bare), *numbers]
    # An article never comes last, so that is the A of "vitamin A".
    return Counter([word for word in words[:-1] if word not in _ARTICLES] + words[-1:])
