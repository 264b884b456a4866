"""Decide which of its several figures a text concludes with, if it commits to one."""

import re
from collections.abc import Sequence

from moothall.parsing.quantities.quantity import Quantity
from moothall.parsing.quantities.reader import find_quantities

_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。\n]")
_HEARSAY = re.compile(
    r"(?i)\b(?:some|others?|people|many|they|someone)(?: (?!who|that)\w+)?"
    r" (?:say|claim|think|believe|argue)"
    r"|\baccording to (?:some|others)|\b(?:allegedly|supposedly|reportedly|rumou?r)"
)
_DOUBT = re.compile(
    r"(?i)\b(?:maybe|perhaps|possibly|might|(?:may|could|can also)(?: also| well)? be|guess\w*"
    r"|unsure|not (?:sure|certain)|alternatively|otherwise|possibilit\w+|candidates?)\b"
    r"|^\W*or\b|\d\?"
)
_SIDE_CLAUSE = re.compile(
    r"(?i)\b(?:but|though|although|while|whereas|however|unless|if|since|because)\b"
)
_INFERENCE = re.compile(
    r"(?i)\b(?:so|therefore|thus|hence|then|leaving|giving|making|totall?ing|means?)\b"
)
_GIVES_VALUE = re.compile(
    r"(?i)(?:[=≈:→是为]|\b(?:is|are|was|were|be|equals?|gives?|makes?|leaves?|gets?|to|or"
    r"|total of))[\s*]*(?:(?:about|approximately|exactly|only|just) )?[\s*$\\(]*$"
)
_OPENING_PHRASE = re.compile(
    r"(?i)\W*(?:(?:so|therefore|thus|then|and),? )?"
    r"(?:in|on|at|after|with|for|from|over|out of|if|when|since|because|as|given|\w+ing)\b"
)


def is_hearsay(text: str, place: int) -> bool:
    """Whether the sentence gives what stands at this place as the view of others."""
    start, _ = _sentence_at(text, place)
    return _HEARSAY.search(text, start, place) is not None


def find_conclusion(text: str, figures: Sequence[Quantity], question: str) -> Quantity | None:
    """Return the last figure, if the text leads up to it and does not merely mention it last.

    Otherwise return the only figure of the last sentence that is not one of the question's.
    """
    last = figures[-1]
    if is_hearsay(text, last.start):
        return None
    others = [each for each in figures if each.amount.value != last.amount.value]
    if not others:
        return last
    start, end = _sentence_at(text, last.start)
    if _DOUBT.search(text[start:]):
        return None
    previous = others[-1]
    if previous.start < start:
        # Sentences or lines that differ only in their figure are a list of guesses.
        is_alone = figures[-2].start < start
        return None if is_alone and _wording(text, previous) == _wording(text, last) else last
    if _leads_up(text[start : previous.end], text[previous.end : last.start]):
        return last
    given = {each.amount.value for each in find_quantities(question)}
    new = [each for each in figures if start <= each.start < end and each.amount.value not in given]
    return new[-1] if len({each.amount.value for each in new}) == 1 else None


def _leads_up(opening: str, gap: str) -> bool:
    """Whether the words between a sentence's last two figures make the second its point."""
    if _INFERENCE.search(gap):
        return True
    if _SIDE_CLAUSE.search(gap):
        return False
    return bool(_GIVES_VALUE.search(gap) or ("," in gap and _OPENING_PHRASE.match(opening)))


def _wording(text: str, figure: Quantity) -> list[str]:
    """Return the words and equals signs of the figure's sentence, without labels such as "B"."""
    start, end = _sentence_at(text, figure.start)
    return re.findall(r"[^\W\d_]{2,}|=", text[start:end].casefold())


def _sentence_at(text: str, place: int) -> tuple[int, int]:
    start = max((stop.end() for stop in _SENTENCE_END.finditer(text[:place])), default=0)
    stop = _SENTENCE_END.search(text, place)
    return start, stop.end() if stop else len(text)
