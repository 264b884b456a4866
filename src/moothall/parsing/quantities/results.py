"""Find the result that a worked answer comes to, and compare two results."""

import re
from collections.abc import Sequence
from decimal import Decimal

from moothall.formats.text import last_line
from moothall.parsing.quantities.conclusions import find_conclusion, is_hearsay
from moothall.parsing.quantities.conversions import convert
from moothall.parsing.quantities.notation import normalize_numbers
from moothall.parsing.quantities.quantity import Amount, Quantity
from moothall.parsing.quantities.reader import find_quantities

FLOAT_NOISE = 1e-6

_CITATION = re.compile(r"(?<=\S) \[(?!(?:or|not|maybe)\b)[^\[\]]+\](?=[.,;]|\s*$| [A-Z\[])")
_MARK = re.compile(
    r"(?m)#### *(?=[-−–]?[$€£]?[-−]?\.?\d(?!\d*\. \w))(?P<hashed>.*)"
    r"|\\boxed\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}"
)
_ANNOUNCEMENT = re.compile(r"(?i)\banswer(?: is\b:?|:|\**\n)\s*|答案[是为:：]|答えは")
_STRESSED = re.compile(r"\*\*([^*\n]*\d[^*\n]*)\*\*")
_ASIDE = re.compile(r"(?i)(?<=[\w%]) \((?!(?:or|maybe|perhaps|possibly)\b)\S+ [^()]*\)(?=\W*$)")
_STATEMENT_END = re.compile(
    r"(?i)[.!;](?:\s|$)|[。\n]|,? (?:because|since|as|for|after|which)\b"
    r"|, (?=[a-z])(?!or\b)| \((?=\S+ )"
)
_RETRACTION = re.compile(r"(?i)\b(?:wait|actually|correction|mistake|wrong|incorrect|or maybe)\b")
_DENIED = re.compile(
    r"(?i)(?:(?:\bnot|n['’]t|\bcannot|\bnever|\bneither|\bnor)(?: be| equal(?: to)?| exactly)?"
    r"|(?:\bnot|n['’]t) (?:think|believe) (?:it|that)(?: is|['’]s)"
    r"|\b(?:problem|question|step|twice|(?:half|third|quarter) of)"
    r"|[≤≥±]|\b(?:rather than|instead of|other than|nicht|pas|no es)|≠|!=|\\neq?|不是|不等于"
    r"|(?<!no )(?<!not )\b(?:more|less|fewer|greater) than|(?<![-=>\w])[<>](?<!^>)(?<!\n>)) ?$"
)
_DENIED_AFTER = re.compile(r"(?i) is (?:wrong|incorrect|not the answer)|ではな|ではあり")
_UNEVALUATED = re.compile(r"(?:√|sqrt|\b(?:log|ln|sin|cos|tan|exp))[ ({]*$|\^[({]?$")
_UNEVALUATED_AFTER = re.compile(r" ?(?:π|\\pi|pi\b|√|\\?sqrt|\^|and a half\b)|[ixyz]\b")
_ALTERNATIVE = re.compile(
    r"(?i)(?: [^\W\d]+)?[,?]? ?\(?(?:\b(?:or|oder|ou|o)|或者?|还是|または)"
    r"(?: (?:maybe|perhaps|possibly|else|it is|it could be))? ?"
    r"|[,.?]? (?:maybe|perhaps|possibly) "
)
_BOUND = re.compile(r"(?i)(?:at least|at most|over|under|up to) ")
"""Where it opens a stated result. "She needs at least 18 buses" does answer its question."""
_OPERATOR = re.compile(r" ?[-–−+*×÷/~±] ?| (?:x|plus|minus|times) ")
_LISTING = re.compile(r",? (?:and|&) |[,;、，] ?")


def strip_citations(text: str) -> str:
    """Remove the citations that end the text's sentences."""
    return _CITATION.sub("", text)


def find_result(answer: str, question: str = "") -> Amount | None:
    """Return the quantity that an answer marks or announces as its result, or else concludes with.

    A quantity that it denies is passed over. An answer that ends in a choice, a range or a sum that
    it has not worked out has no result.
    """
    text = normalize_numbers(strip_citations(answer))
    announced = _find_statement(text)
    stressed = None if announced else _find_bold_statement(answer)
    statement = announced or stressed or _without_aside(text)
    quantities = _asserted_quantities(statement)
    if not quantities or _is_undecided(statement, quantities):
        return None
    last = quantities[-1]
    if stressed:
        return None if is_hearsay(statement, last.start) else last.amount
    result = find_conclusion(statement, quantities, question)
    return None if result is None else result.amount


def find_result_value(text: str, question: str = "") -> Decimal | None:
    """Return the value of `find_result`, whatever its unit."""
    result = find_result(text, question)
    return None if result is None else result.value


def parse_amount(text: str) -> Amount | None:
    """Return the amount, if the text is one quantity in digits and nothing else. 007 is a code."""
    plain = normalize_numbers(text).strip()
    quantities = find_quantities(plain)
    if len(quantities) != 1 or quantities[0].written != plain:
        return None
    if quantities[0].is_in_words or re.match(r"0\d", quantities[0].digits):
        return None
    return quantities[0].amount


def is_same_number(one: Decimal, other: Decimal, tolerance: float = FLOAT_NOISE) -> bool:
    """Whether `one` is within this share of `other`.

    Rounding noise never excuses a cent, however large the sum.
    """
    allowed = abs(other) * Decimal(tolerance)
    if tolerance <= FLOAT_NOISE:
        allowed = min(allowed, max(Decimal("0.005"), abs(other).scaleb(-14)))
    return abs(one - other) <= allowed


def is_same_amount(given: Amount, wanted: Amount, tolerance: float = FLOAT_NOISE) -> bool:
    """Compare two amounts, converting their units. A bare number is taken to be in the other's."""
    if not (given.unit and wanted.unit):
        return is_same_number(given.value, wanted.value, tolerance)
    converted = convert(given.value, given.unit, wanted.unit)
    return converted is not None and is_same_number(converted, wanted.value, tolerance)


def _find_statement(text: str) -> str | None:
    """Return the part of an answer that states its result, if it has one and stands by it."""
    marks = [mark for mark in _MARK.finditer(text) if re.search(r"\d", mark[0])]
    if marks:
        # Two boxes with "or" between them are a choice, and not a correction.
        gap = text[marks[-2].end() : marks[-1].start()] if marks[1:] else ""
        kept = marks[-2:] if _ALTERNATIVE.fullmatch(gap) else marks[-1:]
        stated = " or ".join(mark["hashed"] or mark["boxed"] for mark in kept)
        return _STATEMENT_END.split(stated)[0]
    announcements = list(_ANNOUNCEMENT.finditer(text))
    if not announcements or is_hearsay(text, announcements[-1].start()):
        return None
    rest = text[announcements[-1].end() :]
    stated = _STATEMENT_END.split(rest)[0]
    return stated if _asserted_quantities(stated) and not _RETRACTION.search(rest) else None


def _find_bold_statement(answer: str) -> str | None:
    """Return the last line up to its one bold figure, as in "She makes **$18** from 9 eggs"."""
    line = last_line(answer)
    stressed = list(_STRESSED.finditer(line))
    if len(stressed) != 1:
        return None
    rest = line[stressed[0].end() :]
    goes_on = _RETRACTION.search(rest) or _ALTERNATIVE.match(rest) or not re.match(r" [a-z]", rest)
    if goes_on or re.search(r"=|\b(?:so|is|are|makes?|gives?|leav\w+|total)\b", rest):
        return None
    return normalize_numbers(line[: stressed[0].end()] + " ".join(rest.split(" ")[:2]))


def _without_aside(text: str) -> str:
    """Remove a closing remark in parentheses, as in "The total is 20 (18 + 2)"."""
    rest = _ASIDE.sub("", text)
    has_result = re.search(r"\d", last_line(rest))
    return rest if has_result and not _RETRACTION.search(text[len(rest) - 1 :]) else text


def _asserted_quantities(text: str) -> list[Quantity]:
    """Return the quantities that are not denied. Words count only where there are no digits."""
    quantities = [each for each in find_quantities(text) if each.numeral.kind != "ordinal"]
    digits = [each for each in quantities if not each.is_in_words]
    text = normalize_numbers(text)
    return [
        each
        for each in digits or quantities
        if not _DENIED.search(text, max(each.start - 30, 0), each.start)
        and not _DENIED_AFTER.match(text, each.end)
        and not (each.is_in_words and each.noun == "of")
    ]


def _is_undecided(text: str, quantities: Sequence[Quantity]) -> bool:
    """Whether the text ends in a choice, a range, a bound or an expression."""
    text = normalize_numbers(text)
    last = quantities[-1]
    if _UNEVALUATED.search(text[: last.start][-10:]) or _UNEVALUATED_AFTER.match(text, last.end):
        return True
    if len(quantities) == 1:
        return _BOUND.fullmatch(text, 0, last.start) is not None
    previous = quantities[-2]
    gap = text[previous.end : last.start]
    before = text[: previous.start][-20:].lower()
    if _ALTERNATIVE.fullmatch(gap):
        return not _restates(last.amount, previous.amount)
    if gap == " and " and before.endswith("between "):
        return True
    if gap == " to ":
        return not before.endswith("from ")
    if _LISTING.fullmatch(gap):
        is_list = len(quantities) > 2 and _LISTING.fullmatch(
            text, quantities[-3].end, previous.start
        )
        # "In 2020, 18 people came" lists nothing, as its sentence goes on.
        ends_there = not text[last.end :].strip(" .])")
        return bool(is_list) or (ends_there and previous.amount != last.amount)
    return _OPERATOR.fullmatch(re.sub(r"^[a-z]\b", "", gap)) is not None  # also "2x + 18"


def _restates(one: Amount, other: Amount) -> bool:
    """Whether two amounts say the same, as in "2 hours, or 120 minutes" and "1/3 or 0.33"."""
    converted = convert(other.value, other.unit, one.unit)
    value = other.value if converted is None else converted
    places = -int(one.value.as_tuple().exponent)
    if places >= 2 and abs(value - one.value) <= Decimal(5).scaleb(-places - 1):
        return True
    return is_same_number(one.value, value)
