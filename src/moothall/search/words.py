"""BM25 over documents that come and go."""

import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from py_rust_stemmers import SnowballStemmer

Scores = NDArray[np.float32]

_K1, _B = 1.5, 0.75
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
_STOP = frozenset(
    """a about an and any are as at be by can could do for from have help how i in is it me my need
    of on or please some that the this to want what which with would you your""".split()  # noqa: SIM905
)
_STEMMER = SnowballStemmer("english")


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def stem_words(text: str) -> list[str]:
    folded = (word.casefold() for word in split_words(text))
    return list(_STEMMER.stem_words([word for word in folded if word not in _STOP]))


def search_terms(text: str) -> list[str]:
    """Where spaces do not tell the words, each pair of neighbouring letters stands for one."""
    parts = [text] if text.isascii() else _UNSPACED.split(text)
    return [
        *stem_words(" ".join(parts[::2])),
        *(term for run in parts[1::2] for term in _pairs(run)),
    ]


def unspaced_share(text: str) -> float:
    """How much of the text is searched by pairs of letters, from 0 to 1."""
    return sum(map(len, _UNSPACED.findall(text))) / max(len("".join(split_words(text))), 1)


def _pairs(run: str) -> Iterator[str]:
    letters = _LETTER.findall(unicodedata.normalize("NFKC", run))
    yield from (each for each in letters if len(letters) == 1 or _MAY_BE_A_WORD.match(each))
    yield from map("".join, pairwise(letters))


class Bm25:
    """Documents are numbered from 0. An empty one is as good as none."""

    def __init__(self) -> None:
        self._documents: list[Counter[str]] = []
        self._postings: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._arrays: dict[str, tuple[NDArray[np.intp], Scores]] = {}
        self._lengths = array("f")

    def put(self, number: int, counts: Counter[str]) -> None:
        if number == len(self._documents):
            self._documents.append(Counter())
            self._lengths.append(0)
        for term in self._documents[number]:
            del self._postings[term][number]
            self._arrays.pop(term, None)
        for term, count in counts.items():
            self._postings[term][number] = count
            self._arrays.pop(term, None)
        self._documents[number], self._lengths[number] = counts, counts.total()

    def scores(self, query: str, instead: Mapping[int, Counter[str]]) -> Scores:
        """Some documents may be read as others `instead`, for this query alone."""
        lengths = np.array(self._lengths, np.float32)
        lengths[list(instead)] = [counts.total() for counts in instead.values()]
        scores, usual = np.zeros_like(lengths), lengths.sum() / max(len(lengths), 1)
        for term in set(search_terms(query)):
            numbers, counts = self._holding(term, instead)
            if len(numbers):
                rarity = math.log(1 + (len(lengths) - len(numbers) + 0.5) / (len(numbers) + 0.5))
                damping = _K1 * (1 - _B + _B * lengths[numbers] / usual)
                scores[numbers] += rarity * counts * (_K1 + 1) / (counts + damping)
        return scores

    def document(self, number: int) -> Counter[str]:
        return self._documents[number]

    def _holding(
        self, term: str, instead: Mapping[int, Counter[str]]
    ) -> tuple[NDArray[np.intp], Scores]:
        """The documents that have the term, and how often."""
        numbers, counts = self._array(term) if self._postings.get(term) else _arrays_of({})
        if not instead:
            return numbers, counts
        kept = np.isin(numbers, list(instead), invert=True)
        others, theirs = _arrays_of({n: each[term] for n, each in instead.items() if term in each})
        return np.concatenate([numbers[kept], others]), np.concatenate([counts[kept], theirs])

    def _array(self, term: str) -> tuple[NDArray[np.intp], Scores]:
        if term not in self._arrays:
            self._arrays[term] = _arrays_of(self._postings[term])
        return self._arrays[term]


def _arrays_of(postings: Mapping[int, int]) -> tuple[NDArray[np.intp], Scores]:
    return np.fromiter(postings, np.intp), np.fromiter(postings.values(), np.float32)
