"""Rank entries by BM25 and by embeddings together."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moothall.search.words import Bm25, Scores, search_terms, unspaced_share

_LEXICAL_SHARE = 0.2
_UNSPACED_LEXICAL_SHARE = 0.9
"""The default model cannot read Thai or Korean, and its noise would drown their words."""
_MANY = 20_000
_SHORTLIST = 3000
"""Of many entries, how many are compared exactly when only the best are wanted."""


class IndexEntry(NamedTuple):
    terms: Counter[str]
    vector: Scores | None


class SearchIndex:
    def __init__(self) -> None:
        self._keys: list[str] = []
        self._numbers: dict[str, int] = {}
        self._words = Bm25()
        self._vectors: Scores = np.zeros((0, 0), np.float32)
        self._signs = np.zeros((0, 0), np.uint64)

    def put(self, key: str, text: str, vectors: Sequence[bytes] = ()) -> None:
        """`vectors` holds the text's embedding, if there is a model."""
        vector = np.frombuffer(vectors[0], np.float32) if vectors else None
        self.put_entry(key, IndexEntry(Counter(search_terms(text)), vector))

    def put_entry(self, key: str, entry: IndexEntry) -> None:
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        self._words.put(number, entry.terms)
        if entry.vector is not None:
            self._set_vector(number, entry.vector)

    def remove(self, key: str) -> None:
        """It may still be ranked, as an entry that matches nothing."""
        if (number := self._numbers.get(key)) is not None:
            self._words.put(number, Counter())
            self._vectors[number : number + 1] = 0

    def rank(
        self,
        query: str,
        vector: bytes | None,
        most: int | None = None,
        weights: Mapping[str, float] = MappingProxyType({}),
        instead: Mapping[str, IndexEntry] = MappingProxyType({}),
    ) -> Iterator[tuple[str, float]]:
        """Best first. Without a vector, only entries that share a word with the query.

        An entry's weight is above 0, and 1 unless it is given. Some entries may be read as others
        `instead`, for this query alone.
        """
        others = {self._numbers[key]: entry for key, entry in instead.items()}
        scores = self._words.scores(query, {number: e.terms for number, e in others.items()})
        found, weight = int(np.count_nonzero(scores)), np.ones_like(scores)
        for key in weights.keys() & self._numbers.keys():
            weight[self._numbers[key]] = weights[key]
        if vector and len(self._vectors):
            meaning = self._meaning(np.frombuffer(vector, np.float32), scores, most, others)
            share = max(_LEXICAL_SHARE, _UNSPACED_LEXICAL_SHARE * unspaced_share(query))
            scores = share * _standard(scores) + (1 - share) * meaning
            # Standard scores have no zero to scale from. Half the weight costs two deviations.
            scores, found = scores + 2 * np.log2(weight), len(scores)
        else:
            scores = scores * weight
        if most is not None and most < found:  # sorting them all would cost more than scoring
            best = _best(scores, most)
            order = best[np.argsort(-scores[best], kind="stable")]
        else:
            order = np.argsort(-scores, kind="stable")[:found]
        return zip(map(self._keys.__getitem__, order.tolist()), scores[order].tolist(), strict=True)

    def relevance(
        self, key: str, query: str, vector: bytes | None, instead: IndexEntry | None = None
    ) -> float:
        """From 0 to 1. Unlike a rank's score, it says whether even the best entry is any good."""
        entry = instead or self._entry(self._numbers[key])
        wanted = set(search_terms(query))
        share = len(wanted & entry.terms.keys()) / max(len(wanted), 1)
        if not vector or entry.vector is None:
            return share
        cosine = float(np.dot(entry.vector, np.frombuffer(vector, np.float32)))
        return min(max(_LEXICAL_SHARE * share + (1 - _LEXICAL_SHARE) * cosine, 0), 1)

    def _entry(self, number: int) -> IndexEntry:
        vector = self._vectors[number] if number < len(self._vectors) else None
        return IndexEntry(self._words.document(number), vector)

    def _meaning(
        self, query: Scores, lexical: Scores, most: int | None, instead: Mapping[int, IndexEntry]
    ) -> Scores:
        """Each entry's cosine, as a standard score."""
        meaning, rows = np.zeros_like(lexical), self._vectors[: len(lexical)]
        if most is None or instead or len(rows) < _MANY:
            meaning[: len(rows)] = np.vecdot(rows, query)  # `@` would wake threads that then spin
            for number, entry in instead.items():
                if entry.vector is not None:
                    meaning[number] = np.dot(entry.vector, query)
            return _standard(meaning)
        # Reading every vector would take most of the time. Their signs say which are worth it.
        alike = np.zeros(len(rows), np.int16)
        for word, wanted in zip(self._signs[:, : len(rows)], _signs(query), strict=True):
            alike -= np.bitwise_count(word ^ wanted)
        by_words = np.flatnonzero(lexical[: len(rows)] > lexical.max() / 2)[:_SHORTLIST]
        likely = np.concatenate([_best(alike, _SHORTLIST), by_words])
        sample = np.vecdot(rows[:: len(rows) // 1000], query)
        meaning[likely] = (np.vecdot(rows[likely], query) - sample.mean()) / (sample.std() or 1)
        return meaning

    def _set_vector(self, number: int, vector: Scores) -> None:
        if number >= len(self._vectors):
            grown = np.zeros((2 * number + 16, len(vector)), np.float32)
            grown[: len(self._vectors), : self._vectors.shape[1]] = self._vectors
            signs = np.zeros((len(_signs(vector)), len(grown)), np.uint64)
            signs[: len(self._signs), : len(self._vectors)] = self._signs
            self._vectors, self._signs = grown, signs
        self._vectors[number], self._signs[:, number] = vector, _signs(vector)


def _signs(vector: Scores) -> NDArray[np.uint64]:
    """A bit for each dimension."""
    bits = np.packbits(vector > 0).tobytes()
    return np.frombuffer(bits + bytes(-len(bits) % 8), np.uint64)


def _best(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    return np.argpartition(-scores, count)[:count]


def _standard(scores: Scores) -> Scores:
    standardised: Scores = (scores - scores.mean()) / (scores.std() or 1)
    return standardised
