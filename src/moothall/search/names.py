"""Find the passages without which a name in the query would go unmentioned.

A reranker looks for one passage that answers all of a query. For "Which is older, A or B?" it may
rank every passage on A above the only one on B.
"""

from collections.abc import Iterable, Iterator

import regex

from moothall.protocol.work.tool_uses import Source
from moothall.search.words import stem_words

_NAME = regex.compile(r"(?<=\s)\p{Lu}[\w'’-]*(?: [\p{Lu}\d][\w'’-]*)*")


def names_in(query: str) -> list[set[str]]:
    """Return each run of capitalised words after the query's first, as a set of stems."""
    return [set(stem_words(name)) - {"s"} for name in _NAME.findall(query)]


def first_to_name(query: str, ranked: Iterable[Source]) -> Iterator[Source]:
    """Yield each passage that has all words of a name in the query, which no earlier one has."""
    names = names_in(query)
    for passage in ranked:
        words = set(stem_words(passage.text))
        if any(name and name <= words for name in names):
            names = [name for name in names if not name <= words]
            yield passage
