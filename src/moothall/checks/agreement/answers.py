"""Write and compare solutions that come to a value: a short answer, or data."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from moothall.checks.agreement.solutions import ask_to_solve
from moothall.formats.text import last_line
from moothall.models.spec import ModelSpec
from moothall.parsing.json_reply import extract_json
from moothall.parsing.quantities import (
    Amount,
    find_quantities,
    find_result,
    is_same_amount,
    is_same_number,
)
from moothall.protocol.values import Json, JsonObject
from moothall.runtime.work import Draft, Work

END_WITH_THE_ANSWER = 'End with a line "The answer is ...", with only a number or a few words.'
MAX_WORDS = 12
_ANNOUNCED = re.compile(r"(?is).*\banswer(?: is\b:?|:)[\s*]*([^\n]+)")
_NAME_WITH_FIGURE = re.compile(r"\b[A-Z][a-z]+ \d|\d(?:st|nd|rd|th)? [A-Z][a-z]+")
_PUNCTUATION = ".,;:!?()*`\"'“”‘’。"
_CITATION = re.compile(r" \[[^\[\]]*(?:#\d|://)[^\[\]]*\]")
_ARTICLES = ("a", "an", "An", "the", "The")  # "A" may be an option, or a vitamin
_QUALIFIERS = frozenset(
    ("squared", "cubed", "factorial", "root", "not", "or", "than", "least", "most", "over", "under")
)
"""Beside a quantity, these change what it means, as "apples" does not."""


class Answer(NamedTuple):
    """What a text comes to."""

    words: tuple[str, ...]
    amount: Amount | None = None
    """Absent unless the answer is one quantity, which "Apollo 11" and a date are not."""
    beside: frozenset[str] = frozenset()
    """The words beside the quantity, which tell a loss of $20 from a profit."""


def announces_an_answer(text: str) -> bool:
    """Whether the text's last line says what the answer is."""
    return bool(_ANNOUNCED.match(last_line(text)))


def read_answer(text: str, question: str) -> Answer | None:
    """Return the answer that the text announces or is, or the number that it ends in."""
    announced = _ANNOUNCED.match(text)
    stated = _CITATION.sub("", announced[1] if announced else text.strip())
    amount = find_result(text, question)
    if len(stated.split()) > MAX_WORDS:
        return Answer((), amount) if amount else None
    result = stated.partition("=")[2] if stated.count("=") == 1 else stated
    quantities = find_quantities(result)
    if amount and len(quantities) == 1 and not _NAME_WITH_FIGURE.search(result):
        beside = _plain_words(result.replace(quantities[0].written, " "))
        return Answer(_plain_words(stated), amount, frozenset(filter(None, beside)))
    # What follows the announcement may take it back, and only a figure can be followed there.
    is_last_word = not announced or announces_an_answer(text)
    return Answer(_plain_words(stated)) if stated and is_last_word else None


@dataclass(frozen=True)
class ShortAnswers:
    """Solutions in words, which end with a number or a few words."""

    work: Work
    draft: Draft

    async def solve(self, model: ModelSpec, number: int) -> Answer | None:
        instruction = f"Work the request out in short steps. {END_WITH_THE_ANSWER}"
        reply = await ask_to_solve(self.work, model, number, instruction)
        return read_answer(reply, self.draft.question)

    def agree(self, one: Answer, other: Answer) -> bool:
        if one.amount and other.amount:
            is_compatible = one.beside <= other.beside or other.beside <= one.beside
            is_compatible &= not _QUALIFIERS & (one.beside ^ other.beside)
            return is_compatible and _is_same_when_rounded(one.amount, other.amount)
        return bool(one.words) and one.words == other.words


@dataclass(frozen=True)
class DataAnswers:
    """Solutions in JSON."""

    work: Work
    draft: Draft

    async def solve(self, model: ModelSpec, number: int) -> Json:
        schema = self._schema
        reply = await ask_to_solve(self.work, model, number, "Answer the request.", schema=schema)
        return extract_json(reply, schema, lenient=True)

    def agree(self, one: Json, other: Json) -> bool:
        match one, other:
            case dict(), dict():
                keys = one.keys() | other.keys()
                return all(self.agree(one.get(key), other.get(key)) for key in keys)
            case list(), list():
                return len(one) == len(other) and all(map(self.agree, one, other))
            case str(), str():
                return one.casefold().split() == other.casefold().split()
            case (bool(), _) | (_, bool()):
                return one is other
            case (float(), int() | float()) | (int(), float()):
                return is_same_number(Decimal(str(one)), Decimal(str(other)))
        return one == other

    @property
    def _schema(self) -> JsonObject:
        """The team's `output`, or else no more of the draft's shape than its keys."""
        author = self.work.context.brief.author
        if author and author.output:
            return author.output
        data = self.draft.data
        if isinstance(data, dict):
            return {"type": "object", "required": list(data)}
        return {"type": ["array", "string", "number", "boolean"]}


def _is_same_when_rounded(one: Amount, other: Amount) -> bool:
    """Take 3.33 for 3.3333 too, but neither 3.3 nor 3.34."""
    coarse, fine = sorted((one.value, other.value), key=_decimals)
    is_rounded = _decimals(coarse) >= 2 and abs(coarse) >= Decimal("0.1")
    if is_rounded and abs(coarse - fine) <= Decimal("0.5").scaleb(-_decimals(coarse)):
        return is_same_amount(one._replace(value=other.value), other) or is_same_amount(one, other)
    return is_same_amount(one, other)


def _decimals(value: Decimal) -> int:
    return len(f"{value:f}".partition(".")[2])


def _plain_words(text: str) -> tuple[str, ...]:
    """Return the words without capitals, articles and the punctuation around them."""
    words = (word.strip(_PUNCTUATION) for word in unicodedata.normalize("NFKC", text).split())
    return tuple(word.casefold() for word in words if word and word not in _ARTICLES)
