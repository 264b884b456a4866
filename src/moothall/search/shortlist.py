"""Choose among a few described things with the ranking that discovery uses."""

from collections.abc import Mapping
from functools import lru_cache

from moothall.config.environment import Settings
from moothall.search.embedder import embed_texts
from moothall.search.index import SearchIndex
from moothall.search.words import split_words


def shortlist(described: Mapping[str, str], query: str, count: int) -> list[str]:
    """The best names for the query. If too few match at all, the first of the others follow."""
    model, index = Settings().embeddings, SearchIndex()
    for name, about in described.items():
        text = f"{' '.join(split_words(name))}: {about}"
        index.put(name, text, [vector] if (vector := _vector(model, text)) else [])
    ranked = (name for name, _ in index.rank(query, _vector(model, query)))
    return list(dict.fromkeys([*ranked, *described]))[:count]


@lru_cache(4096)
def _vector(model: str, text: str) -> bytes | None:
    return embed_texts([text])[0]
