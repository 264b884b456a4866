"""Rank entries by BM25 and by embeddings together."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from moothall.search.words import Bm25, Scores, terms

_LEXICAL_SHARE = 0.2


class Index:
    def __init__(self) -> None:
        self._keys: list[str] = []
        self._numbers: dict[str, int] = {}
        self._words = Bm25()
        self._vectors: Scores = np.zeros((0, 0), np.float32)

    def put(self, key: str, texts: Sequence[str], vectors: Sequence[bytes] = ()) -> None:
        """The first text is public and the others are private.

        A private word counts only once two texts have it, so that nobody can test by searching
        whether one of them holds a name or a secret.
        """
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        public, *private = map(terms, texts)
        shared = Counter(term for text in private for term in set(text))
        counts = Counter(public) + Counter({term: n for term, n in shared.items() if n > 1})
        self._words.put(number, counts)
        if vectors:
            self._set_vector(number, np.stack([np.frombuffer(v, np.float32) for v in vectors]))

    def remove(self, key: str) -> None:
        if (number := self._numbers.get(key)) is not None:
            self._words.put(number, Counter())
            self._vectors[number : number + 1] = 0

    def rank(self, query: str, vector: bytes | None) -> Iterator[tuple[str, float]]:
        """Best first. Without a vector, only entries that share a word with the query."""
        scores = self._words.scores(query)
        found = int(np.count_nonzero(scores))
        if vector and len(self._vectors):
            meaning = np.zeros_like(scores)
            rows = self._vectors[: len(scores)]
            # Not `@`: BLAS would wake threads that then spin.
            meaning[: len(rows)] = np.einsum("ij,j->i", rows, np.frombuffer(vector, np.float32))
            scores = _LEXICAL_SHARE * _standard(scores) + (1 - _LEXICAL_SHARE) * _standard(meaning)
            found = len(scores)
        order = np.argsort(-scores, kind="stable")[:found]
        return zip(map(self._keys.__getitem__, order.tolist()), scores[order].tolist(), strict=True)

    def _set_vector(self, number: int, vectors: Scores) -> None:
        if number >= len(self._vectors):
            grown = np.zeros((2 * number + 16, vectors.shape[1]), np.float32)
            grown[: len(self._vectors), : self._vectors.shape[1]] = self._vectors
            self._vectors = grown
        # What an entry says of itself is worth two of the others, and never less than a quarter.
        weight = max(2, (len(vectors) - 1) / 3)
        centre = weight * vectors[0] + vectors[1:].sum(axis=0)
        self._vectors[number] = centre / np.linalg.norm(centre)


def _standard(scores: Scores) -> Scores:
    standardised: Scores = (scores - scores.mean()) / (scores.std() or 1)
    return standardised
