"""Find card numbers and IBANs, by their form and their check digits."""

import re
from collections.abc import Iterator

from moothall.privacy.detection.matching import Span, normalize

_CARD = re.compile(
    r"(?<![A-Za-z\d])(?<!\d\.)(?=([2-6]\d{12,18}|[2-6]\d{3}([ -])"
    r"(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{4,5}))(?![A-Za-z\d]))"
)
_IBAN = re.compile(r"(?<![A-Za-z\d])(?=([A-Za-z]{2}\d{2}(?: ?[A-Za-z0-9]){11,30}))")


def find_cards(text: str) -> Iterator[Span]:
    from stdnum import luhn

    for match in _CARD.finditer(normalize(text)):
        if luhn.is_valid(re.sub(r"\D", "", match[1])):
            yield match.span(1)


def find_ibans(text: str) -> Iterator[Span]:
    from stdnum import iban

    for match in _IBAN.finditer(normalize(text)):  # it may have run on into the next word
        ends = (word.end() for word in re.finditer(r"\w+", match[1]))
        for end in ends:
            if end >= 15 and iban.is_valid(match[1][:end], check_country=False):
                yield match.start(), match.start() + end
