"""Find numbers in words: by text2num in eight European languages, and in Chinese characters."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from moothall.parsing.languages import detect_language
from moothall.parsing.quantities.quantity import Numeral
from moothall.parsing.quantities.vocabulary import scales

_PARSED_LANGUAGES = {"en", "de", "fr", "es", "pt", "it", "nl", "da"}
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\S")
_PLURAL = re.compile(r"(?i)(hundred|thousand|dozen)s|o|oh")
_IDIOMS = {
    "half a": "0.5",
    "half an": "0.5",
    "a quarter of a": "0.25",
    "a": "1",
}
_IDIOM = re.compile(
    rf"(?i)\b(?:(?P<count>{'|'.join(_IDIOMS)})(?= (?:[mb]illion|trillion|lakh|crore|dozen)\b)"
    r"|(?P<half>half an?)(?= (?:hour|mile|year|day|percent|kilo|lit|met)))"
)
_AND_A_HALF = re.compile(r"(?i)[ -]and[ -]a[ -]half\b")
_HAN_DIGITS = "〇零一二两兩三四五六七八九"
_HAN = re.compile(
    rf"(?<![\d{_HAN_DIGITS}])[{_HAN_DIGITS}十][{_HAN_DIGITS}十百千]*(?:[点點][{_HAN_DIGITS}]+)?"
)


class _Token:
    """A word, as text2num wants it."""

    def __init__(self, match: re.Match[str], is_excluded: bool) -> None:
        self.match = match
        self._is_excluded = is_excluded

    def text(self) -> str:
        return self.match[0]

    def nt_separated(self, previous: "_Token") -> bool:
        return "\n" in self.match.string[previous.match.end() : self.match.start()]

    def not_a_number_part(self) -> bool:
        return self._is_excluded


def find_number_words(text: str) -> Iterator[Numeral]:
    """Yield each numeral, without millions and above, which the reader adds as after digits."""
    for match in _IDIOM.finditer(text):
        yield Numeral(*match.span(), Decimal(_IDIOMS[match[0].lower()]), "words")
    for match in _HAN.finditer(text):
        yield Numeral(*match.span(), _han_value(match[0][:40]), "words")
    language = detect_language(text)
    yield from _parse_words(text, language if language in _PARSED_LANGUAGES else "en")


def _parse_words(text: str, language: str) -> Iterator[Numeral]:
    from text_to_num import find_numbers

    def is_excluded(word: re.Match[str]) -> bool:
        if _PLURAL.fullmatch(word[0]):
            return True
        scale = scales(language).starting_at(text, word.start())
        return scale is not None and scale[0] >= 5

    # In "three-year" only the first word is a number, and in "twenty-five" both are.
    words = [part for word in _TOKEN.finditer(text) for part in _split_hyphens(word)]
    tokens = [_Token(word, is_excluded(word)) for word in words]
    for found in find_numbers(tokens, language, 0):
        start = words[found.start].start()
        end = words[found.end - 1].end()
        value = Decimal(f"{found.value:.15g}")
        if half := _AND_A_HALF.match(text, end):
            value += Decimal("0.5")
            end = half.end()
        yield Numeral(start, end, value, "ordinal" if found.is_ordinal else "words")


def _split_hyphens(word: re.Match[str]) -> list[re.Match[str]]:
    if "-" not in word[0][1:]:
        return [word]
    return list(re.compile(r"[^-]+").finditer(word.string, *word.span()))


def _han_value(written: str) -> Decimal:
    whole, _, decimals = written.replace("點", "点").partition("点")
    total = 0
    digits = 0
    for character in whole:
        number = _han_number(character)
        if number < 10:
            digits = digits * 10 + number
        else:
            total += (digits or 1) * number
            digits = 0
    places = "".join(str(_han_number(character)) for character in decimals)
    return Decimal(f"{total + digits}.{places}")


def _han_number(character: str) -> int:
    return 2 if character in "两兩" else int(unicodedata.numeric(character))
