"""Find the best passages in several libraries: shortlist by index, and then rerank."""

import heapq
from collections.abc import Sequence
from itertools import islice

from moothall.memory.knowledge.folders import FolderLibrary
from moothall.memory.knowledge.library import Library
from moothall.protocol.work.tool_uses import Source
from moothall.search.embedder import embed_texts
from moothall.search.names import first_to_name
from moothall.search.reranker import rerank

_SPARE_CANDIDATES = 8


def find_passages(
    libraries: Sequence[FolderLibrary | Library], query: str, count: int
) -> list[Source]:
    """Return up to `count` passages, best first."""
    [vector] = embed_texts([query])
    wanted = count + _SPARE_CANDIDATES
    rankings = (library.search(query, vector, wanted) for library in libraries)
    hits = islice(heapq.merge(*rankings, key=lambda hit: -hit.relevance), wanted)
    candidates = [hit.source for hit in hits]
    ranked = list(rerank(query, candidates) or candidates)
    kept = list(dict.fromkeys([*ranked[:1], *first_to_name(query, ranked), *ranked]))[:count]
    return [passage for passage in ranked if passage in kept]
