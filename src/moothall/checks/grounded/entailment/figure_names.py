"""Check that the words which name a computed figure fit its operands and its operators."""

import re
from collections.abc import Iterator, Sequence

from moothall.checks.grounded.language.vocabulary import Vocabulary, topic_words
from moothall.checks.grounded.tool_figures import Derivation
from moothall.parsing.quantities import find_quantities

_OPERATIONS = {
    r"total\w*|combined|together|altogether|sum": "+*",
    r"average\w*|mean|ratio|share": "/",
    r"difference|gap|more|less|fewer|higher|lower|rose|fell|grew|(?:in|de)creas\w+": "-/",
}
"""Words for a result, with the operators of which one must have been used."""
_NET = re.compile(r"(?i)\b(?:profit|loss|margin|surplus|deficit|earning)\w*")
_OUTGOING = re.compile(r"(?i)\b(?:cost|expen|spen[dt]|outgoing|paid|bought)")
_GENERIC_WORDS = Vocabulary(
    [
        """hour day daily week month quarter year annual period course full whole entire overall
        two rose rise risen fell fall grew grow growth increase decrease drop decline change gap up
        down higher lower larger smaller bigger longer shorter older younger cheaper dearer extra
        exceed left remain leave save add plus minus divided multiplied compared versus across
        nearly almost just pay paid cost spend take last weigh get receive need owe due"""
    ]
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_CLAUSE_END = re.compile(r"[;,] (?:and|but|while)\b|;")


def is_misnamed(clause: str, derivation: Derivation, passages: Sequence[str], request: str) -> bool:
    """Return whether `clause`, less its figure, misdescribes the calculation. English only."""
    called_for = [
        operators
        for words, operators in _OPERATIONS.items()
        if re.search(rf"(?i)\b(?:{words})\b", clause)
    ]
    if called_for and derivation.operators.isdisjoint("".join(called_for)):
        return True

    sentences = [each for passage in passages for each in _SENTENCE_END.split(passage)]
    origins = list(_with_operands(sentences, derivation))
    if not origins:
        return False  # it starts from a file or the request, which name things in their own way
    clauses = [each for sentence in origins for each in _CLAUSE_END.split(sentence)]
    operands = " ".join(_with_operands(clauses, derivation))
    if _NET.search(clause) and not _NET.search(operands):
        if not ("-" in derivation.operators and _OUTGOING.search(operands)):
            return True
        clause = _NET.sub("", clause)

    others = Vocabulary(each for each in sentences if each not in origins and find_quantities(each))
    words = topic_words(clause)
    unsourced = Vocabulary(origins).missing_words(*words)
    if unsourced[:1] == words[:1] and any(map(others.has, unsourced[:1])):
        return True  # the passages give its subject a figure, but not one that went into this
    names = Vocabulary(passages).names_in(clause)
    unexplained = _GENERIC_WORDS.missing_words(*(word for word in unsourced if word not in names))
    return bool(Vocabulary([request]).missing_words(*unexplained))


def _with_operands(texts: Sequence[str], derivation: Derivation) -> Iterator[str]:
    """Yield the texts that hold one of the calculation's operands."""
    for text in texts:
        values = ({each.numeral.value, abs(each.amount.value)} for each in find_quantities(text))
        if any(derivation.operands & each for each in values):
            yield text
