"""Pick the few described things, such as tools, that best fit a query."""

from collections.abc import Mapping
from functools import lru_cache

from moothall.config.environment import Settings
from moothall.search.embedder import embed_texts
from moothall.search.index import SearchIndex
from moothall.search.words import split_words


def shortlist(described: Mapping[str, str], query: str, count: int) -> list[str]:
    """Return the best `count` names. If too few match at all, others follow in their order."""
    model = Settings().embeddings
    index = SearchIndex()
    for name, about in described.items():
        text = f"{' '.join(split_words(name))}: {about}"
        index.put(name, text, _vector(model, text))
    ranked = (name for name, _ in index.rank(query, _vector(model, query)))
    return list(dict.fromkeys([*ranked, *described]))[:count]


@lru_cache(4096)
def _vector(model: str, text: str) -> bytes | None:
    """Return the text's embedding. `model` serves only as part of the cache's key."""
    return embed_texts([text])[0]
