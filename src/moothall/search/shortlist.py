"""Choose among a few described things with the ranking that discovery uses."""

from collections.abc import Mapping
from functools import cache, lru_cache

from moothall.errors import SetupError
from moothall.search.embedder import Embedder
from moothall.search.index import Index
from moothall.search.words import words
from moothall.settings import Settings


def shortlist(described: Mapping[str, str], query: str, count: int) -> list[str]:
    """The best names for the query. If too few match at all, the first of the others follow."""
    model, index = Settings().embeddings, Index()
    for name, about in described.items():
        text = f"{' '.join(words(name))}: {about}"
        index.put(name, text, [vector] if (vector := _vector(model, text)) else [])
    ranked = (name for name, _ in index.rank(query, _vector(model, query)))
    return list(dict.fromkeys([*ranked, *described]))[:count]


@lru_cache(4096)
def _vector(model: str, text: str) -> bytes | None:
    embedder = _embedder(model)
    return embedder.embed([text])[0] if embedder else None


@cache
def _embedder(model: str) -> Embedder | None:
    try:
        return Embedder(model)
    except SetupError:
        return None
