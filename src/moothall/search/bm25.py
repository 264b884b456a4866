"""Score documents by BM25, in an index to which they can be added and removed at any time."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from moothall.search.words import search_terms

Scores = NDArray[np.float32]

_K1 = 1.5
_B = 0.75


class Bm25:
    """An index of documents that are numbered from 0. An empty document counts as removed."""

    def __init__(self) -> None:
        self._documents: list[Counter[str]] = []
        self._postings: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._arrays: dict[str, tuple[NDArray[np.intp], Scores]] = {}
        self._lengths = array("f")

    def put(self, number: int, counts: Counter[str]) -> None:
        """Replace the document with this number, or add it if the number is the next one."""
        if number == len(self._documents):
            self._documents.append(Counter())
            self._lengths.append(0)
        for term in self._documents[number]:
            del self._postings[term][number]
            self._arrays.pop(term, None)
        for term, count in counts.items():
            self._postings[term][number] = count
            self._arrays.pop(term, None)
        self._documents[number] = counts
        self._lengths[number] = counts.total()

    def scores(self, query: str, instead: Mapping[int, Counter[str]]) -> Scores:
        """Return every document's score. `instead` replaces some for this query alone."""
        lengths = np.array(self._lengths, np.float32)
        lengths[list(instead)] = [counts.total() for counts in instead.values()]
        average_length = lengths.sum() / max(len(lengths), 1)
        scores = np.zeros_like(lengths)
        for term in set(search_terms(query)):
            numbers, counts = self._find_term(term, instead)
            if len(numbers):
                rarity = math.log(1 + (len(lengths) - len(numbers) + 0.5) / (len(numbers) + 0.5))
                damping = _K1 * (1 - _B + _B * lengths[numbers] / average_length)
                scores[numbers] += rarity * counts * (_K1 + 1) / (counts + damping)
        return scores

    def document(self, number: int) -> Counter[str]:
        return self._documents[number]

    def _find_term(
        self, term: str, instead: Mapping[int, Counter[str]]
    ) -> tuple[NDArray[np.intp], Scores]:
        """Return the numbers of the documents that have the term, and how often each has it."""
        numbers, counts = self._cached_arrays(term) if self._postings.get(term) else _to_arrays({})
        if not instead:
            return numbers, counts
        kept = np.isin(numbers, list(instead), invert=True)
        replaced = {number: terms[term] for number, terms in instead.items() if term in terms}
        more_numbers, more_counts = _to_arrays(replaced)
        numbers = np.concatenate([numbers[kept], more_numbers])
        return numbers, np.concatenate([counts[kept], more_counts])

    def _cached_arrays(self, term: str) -> tuple[NDArray[np.intp], Scores]:
        if term not in self._arrays:
            self._arrays[term] = _to_arrays(self._postings[term])
        return self._arrays[term]


def _to_arrays(postings: Mapping[int, int]) -> tuple[NDArray[np.intp], Scores]:
    return np.fromiter(postings, np.intp), np.fromiter(postings.values(), np.float32)
