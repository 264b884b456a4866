"""Find what a remark takes for granted, as "they do not say why Reed was fired" does."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from moothall.checks.grounded.language.phrases import PAST_VERBS
from moothall.checks.grounded.language.vocabulary import Vocabulary

COMMONPLACE = Vocabulary(
    [
        """name age size length height weight depth width area population number date time year
        birth birthday birthplace born founded founder founding built made created established began
        begun started opened opening closed closing ended happened took place located location lived
        worked studied educated education published released written wrote updated measured
        calculated address phone telephone email website contact hours price cost charge fee rate
        salary pay paid income revenue budget owner owned manager staff employees customers visitors
        users history origin purpose policy rules terms conditions requirements schedule timetable
        availability capacity status role title nationality family parents background career plans
        views opinion exact precise current latest specific actual full old long large big deep far
        often get got has take took use used apply run ran go went come came chose chosen called
        weather forecast facilities services options reviews dose dosage side effects
        cause caused appointed joined"""
    ]
)
"""Words for what nearly anything has or does, which therefore presuppose nothing new."""

_NAME = r"\p{Lu}\w+"
_NOUN = r"(?!(?:is|are|was|were|has|had|and|or|of|in|at|for|to|before|if|with)\b)\p{Ll}+"
_NOUNS = rf"{_NOUN}(?: {_NOUN})?"
_ACTED = rf"(?=[^,]*?(?<!\b(?:is|are|be) )\b(?:was|were|had|did|{PAST_VERBS})\b)"
_NAMED = rf"(?=[^,]*?\b(?:{_NAME}|s?he)\b)"

_WHY = (
    r"\b(?i:why|how come|the reason that) "
    r"(?!(?:not|to|(?:does |is )?(?:this|that|it) (?:is|matters?))\b)"
)
_PAST_FACT = regex.compile(rf"(?:{_WHY}|\bafter ){_ACTED}(?:did )?(?P<fact>[^,?]+)")
_ANY_FACT = regex.compile(rf"(?:{_WHY}|\b(?:fact|given|now) that )(?P<fact>[^,?]+)")
_EVENT = regex.compile(
    r"\b(?i:when|where|how(?: much| many| long| often)?|whom?|what|which) (?!to\b)"
    rf"(?:{_ACTED}|{_NAMED})(?:caused |led to )?(?P<fact>[^,?]+)"
)
_THING = regex.compile(
    rf"(?P<fact>(?!(?:It|That|There|Here|Let)\b){_NAME}['’]s {_NOUNS}|\b(?:his|her) {_NOUNS}"
    rf"|\bthe {_NOUNS} (?:(?:at|of|in) )?{_NAME})"
    rf"|\b(?:cause|reason|motive|date|extent|outcome|details)s? (?:of|for|behind) "
    rf"(?P<fact>(?:the|its|their) {_NOUNS})"
    rf"|\bthe {_NOUNS}, (?P<fact>an? {_NOUNS})\W*$"
)


class Presupposition(NamedTuple):
    """A fact that a remark takes for granted."""

    text: str
    is_asserted: bool
    """True if it is as good as stated, as after "why". Others matter only if they are new."""


def find_presuppositions(remark: str) -> Iterator[Presupposition]:
    """Yield every fact, event and thing that the remark takes for granted."""
    facts = [found["fact"] for found in _ANY_FACT.finditer(remark)]
    yield from (Presupposition(fact, is_asserted=True) for fact in facts)
    yield from find_past_facts(remark)
    for pattern in (_EVENT, _THING):
        for found in pattern.finditer(remark, overlapped=True):
            yield Presupposition(found["fact"], is_asserted=False)


def find_past_facts(remark: str) -> Iterator[Presupposition]:
    """Yield only past events, which suits a heading: "Why visit Saltby" presupposes nothing."""
    return (
        Presupposition(found["fact"], is_asserted=True) for found in _PAST_FACT.finditer(remark)
    )
