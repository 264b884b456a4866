"""Split text into words, and into the terms that a search matches."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex
from py_rust_stemmers import SnowballStemmer

# Splits camelCase, and takes each character of the scripts that put no spaces between words.
_WORD = regex.compile(
    r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}]|\p{Lu}+(?!\p{Ll})|\p{N}+"
    r"|\p{Lu}?[[\p{L}\p{M}]--[\p{Lu}\p{Han}\p{Hiragana}\p{Katakana}]]+"
)
_UNSPACED = regex.compile(
    r"(?V1)([[\p{L}\p{M}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]--[\u0000-\u036f]]+)"
)
"""A run in a script that puts no spaces between words, or none before a particle."""
_MAY_BE_A_WORD = regex.compile(r"[\p{Han}\p{Hangul}]")
_LETTER = regex.compile(r"\P{M}\p{M}*")
_STOP_WORDS = frozenset(
    """a about an and any are as at be by can could do for from have help how i in is it me my need
    of on or please some that the this to want what which with would you your""".split()  # noqa: SIM905
)
_STEMMER = SnowballStemmer("english")


def split_words(text: str) -> list[str]:
    """Return the text's words, with camelCase split and each Chinese or Japanese letter apart."""
    return _WORD.findall(text)


def stem_words(text: str) -> list[str]:
    """Return the English stems of the text's words, without stop words."""
    folded = (word.casefold() for word in split_words(text))
    return list(_STEMMER.stem_words([word for word in folded if word not in _STOP_WORDS]))


def search_terms(text: str) -> list[str]:
    """Return the text's stems, and pairs of letters for scripts without spaces."""
    parts = [text] if text.isascii() else _UNSPACED.split(text)
    spaced = " ".join(parts[::2])
    unspaced_runs = parts[1::2]
    return [*stem_words(spaced), *(pair for run in unspaced_runs for pair in _letter_pairs(run))]


def unspaced_share(text: str) -> float:
    """Return the share of the text, from 0 to 1, that is searched by pairs of letters."""
    return sum(map(len, _UNSPACED.findall(text))) / max(len("".join(split_words(text))), 1)


def _letter_pairs(run: str) -> Iterator[str]:
    letters = _LETTER.findall(unicodedata.normalize("NFKC", run))
    yield from (each for each in letters if len(letters) == 1 or _MAY_BE_A_WORD.match(each))
    yield from map("".join, pairwise(letters))
