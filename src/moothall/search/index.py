"""Rank entries by BM25 and by embeddings together.

Both scores are standardized over all entries before they are mixed, so a ranking's scores compare
entries with one another only. `relevance` is the absolute measure.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moothall.search.bm25 import Bm25, Scores
from moothall.search.words import search_terms, unspaced_share

_LEXICAL_SHARE = 0.2
_UNSPACED_LEXICAL_SHARE = 0.9
"""The English model cannot read Thai or Korean, and its noise would drown their words."""
_MAX_FULL_SCAN = 20_000
_SHORTLIST_SIZE = 3000
"""In an index too large for a full scan, how many entries are compared exactly."""


class IndexEntry(NamedTuple):
    """What the index knows of one text: its terms, and its embedding if there is a model."""

    terms: Counter[str]
    vector: Scores | None


class SearchIndex:
    """An in-memory index of texts by key."""

    def __init__(self, *, reads_every_script: bool = False) -> None:
        self._unspaced_lexical_share = 0 if reads_every_script else _UNSPACED_LEXICAL_SHARE
        self._keys: list[str] = []
        self._numbers: dict[str, int] = {}
        self._bm25 = Bm25()
        self._vectors: Scores = np.zeros((0, 0), np.float32)
        self._signs = np.zeros((0, 0), np.uint64)

    def put(self, key: str, text: str, embedding: bytes | None = None) -> None:
        """Add or replace a text. It has an embedding if there is a model."""
        vector = np.frombuffer(embedding, np.float32) if embedding else None
        self.put_entry(key, IndexEntry(Counter(search_terms(text)), vector))

    def put_entry(self, key: str, entry: IndexEntry) -> None:
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        self._bm25.put(number, entry.terms)
        if entry.vector is not None:
            self._set_vector(number, entry.vector)

    def remove(self, key: str) -> None:
        """Empty the entry. Its key may still be ranked, as one that matches nothing."""
        number = self._numbers.get(key)
        if number is not None:
            self._bm25.put(number, Counter())
            self._vectors[number : number + 1] = 0

    def rank(
        self,
        query: str,
        vector: bytes | None,
        most: int | None = None,
        weights: Mapping[str, float] = MappingProxyType({}),
        instead: Mapping[str, IndexEntry] = MappingProxyType({}),
    ) -> Iterator[tuple[str, float]]:
        """Return up to `most` keys with their scores, best first.

        Without a vector, only entries that share a word with the query are returned. A weight is
        above 0, and 1 by default. `instead` replaces some entries for this query alone.
        """
        replaced = {self._numbers[key]: entry for key, entry in instead.items()}
        scores = self._bm25.scores(
            query, {number: entry.terms for number, entry in replaced.items()}
        )
        match_count = int(np.count_nonzero(scores))
        weight = np.ones_like(scores)
        for key in weights.keys() & self._numbers.keys():
            weight[self._numbers[key]] = weights[key]
        if vector and len(self._vectors):
            semantic = self._semantic_scores(
                np.frombuffer(vector, np.float32), scores, most, replaced
            )
            share = max(_LEXICAL_SHARE, self._unspaced_lexical_share * unspaced_share(query))
            scores = share * _standardize(scores) + (1 - share) * semantic
            # Standard scores have no zero to scale from. Half the weight costs two deviations.
            scores = scores + 2 * np.log2(weight)
            match_count = len(scores)
        else:
            scores = scores * weight
        if most is not None and most < match_count:  # sorting them all would cost more than scoring
            best = _top_indices(scores, most)
            order = best[np.argsort(-scores[best], kind="stable")]
        else:
            order = np.argsort(-scores, kind="stable")[:match_count]
        return zip(map(self._keys.__getitem__, order.tolist()), scores[order].tolist(), strict=True)

    def relevance(
        self, key: str, query: str, vector: bytes | None, instead: IndexEntry | None = None
    ) -> float:
        """Return how well the entry fits, from 0 to 1. It tells if even the best is any good."""
        entry = instead or self._entry(self._numbers[key])
        wanted = set(search_terms(query))
        share = len(wanted & entry.terms.keys()) / max(len(wanted), 1)
        if not vector or entry.vector is None:
            return share
        cosine = float(np.dot(entry.vector, np.frombuffer(vector, np.float32)))
        return min(max(_LEXICAL_SHARE * share + (1 - _LEXICAL_SHARE) * cosine, 0), 1)

    def _entry(self, number: int) -> IndexEntry:
        vector = self._vectors[number] if number < len(self._vectors) else None
        return IndexEntry(self._bm25.document(number), vector)

    def _semantic_scores(
        self, query: Scores, lexical: Scores, most: int | None, instead: Mapping[int, IndexEntry]
    ) -> Scores:
        """Return each entry's cosine with the query, standardized."""
        semantic = np.zeros_like(lexical)
        rows = self._vectors[: len(lexical)]
        if most is None or instead or len(rows) < _MAX_FULL_SCAN:
            semantic[: len(rows)] = np.vecdot(rows, query)  # `@` would wake threads that then spin
            for number, entry in instead.items():
                if entry.vector is not None:
                    semantic[number] = np.dot(entry.vector, query)
            return _standardize(semantic)
        # Reading every vector would take most of the time. Their signs say which are worth it.
        alike = np.zeros(len(rows), np.int16)
        for word, wanted in zip(self._signs[:, : len(rows)], _signs(query), strict=True):
            alike -= np.bitwise_count(word ^ wanted)
        by_words = np.flatnonzero(lexical[: len(rows)] > lexical.max() / 2)[:_SHORTLIST_SIZE]
        likely = np.concatenate([_top_indices(alike, _SHORTLIST_SIZE), by_words])
        sample = np.vecdot(rows[:: len(rows) // 1000], query)
        semantic[likely] = (np.vecdot(rows[likely], query) - sample.mean()) / (sample.std() or 1)
        return semantic

    def _set_vector(self, number: int, vector: Scores) -> None:
        if number >= len(self._vectors):
            grown = np.zeros((2 * number + 16, len(vector)), np.float32)
            grown[: len(self._vectors), : self._vectors.shape[1]] = self._vectors
            signs = np.zeros((len(_signs(vector)), len(grown)), np.uint64)
            signs[: len(self._signs), : len(self._vectors)] = self._signs
            self._vectors = grown
            self._signs = signs
        self._vectors[number] = vector
        self._signs[:, number] = _signs(vector)


def _signs(vector: Scores) -> NDArray[np.uint64]:
    """Return a bit for each dimension: whether it is positive."""
    bits = np.packbits(vector > 0).tobytes()
    return np.frombuffer(bits + bytes(-len(bits) % 8), np.uint64)


def _top_indices(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    return np.argpartition(-scores, count)[:count]


def _standardize(scores: Scores) -> Scores:
    standardised: Scores = (scores - scores.mean()) / (scores.std() or 1)
    return standardised
