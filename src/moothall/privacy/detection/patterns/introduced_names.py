"""Find names by the words before them, such as "Dr" or "my name is", without the model."""

from collections.abc import Iterator

import regex

from moothall.privacy.detection.matching import Span, any_of, match_at_cues, normalize
from moothall.privacy.detection.stopwords import FUNCTION_WORDS

_TITLES = r"Mr Mrs Ms Miss Mx Dr Prof Herr Herrn Frau Mme Monsieur Madame Sra Señor Señora Signora"
_PHRASES = """
    my~name~is my~name's first~name last~name full~name surname mein~name~ist ich~heiße
    je~m'appelle me~llamo mi~chiamo meu~nome~é mijn~naam~is
"""
_CUES = sorted({word.partition("~")[0].lower() for word in f"{_TITLES} {_PHRASES}".split()})
_NOT_GRAMMAR = rf"(?!(?i:{any_of(' '.join(sorted(FUNCTION_WORDS)))})\b)"
_CAPITALISED = rf"{_NOT_GRAMMAR}\p{{Lu}}\p{{L}}{{1,30}}(?:[-'’]\p{{Lu}}\p{{L}}{{1,30}})?\b"
_ANY = rf"{_NOT_GRAMMAR}\p{{L}}{{2,30}}\b"
_INTRODUCED = regex.compile(
    rf"\b(?:(?:{any_of(_TITLES)}\.? ){{1,3}}+|(?i:{any_of(_PHRASES)})(?:\**:\**| is|(?<!name)) )"
    rf"(?P<name>(?:\p{{Lu}}(?:\. ?|['’]))*{_CAPITALISED}(?: {_CAPITALISED}){{0,2}})"
    rf"|\b(?i:my name is) (?P<name>{_ANY}(?: {_ANY})?)"
)


def find_introduced_names(text: str) -> Iterator[Span]:
    return (match.span("name") for match in match_at_cues(_CUES, _INTRODUCED, normalize(text)))
