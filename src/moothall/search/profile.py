"""Build an agent's search entry from its card and from the tasks that it has done.

An asker's tasks count in full only for that asker's searches. For everyone else they count so
little that a search reveals next to nothing of them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from moothall.search.bm25 import Scores
from moothall.search.index import IndexEntry
from moothall.search.words import search_terms

_MAX_WEIGHT_FOR_OTHERS = 0.02
"""For anyone else, all of one asker's tasks together weigh less than this share of an example."""
_MIN_ASKERS = 3
"""A word from tasks is matched for others only once this many askers have used it."""


class Examples(NamedTuple):
    """A summary of texts that an agent should be found by."""

    terms: Counter[str]
    total: Scores | None
    """The sum of their embeddings, if there is a model."""
    size: int

    @classmethod
    def from_text(cls, text: str, vectors: Sequence[bytes]) -> Self:
        rows = [np.frombuffer(vector, np.float32) for vector in vectors]
        return cls(Counter(search_terms(text)), np.sum(rows, axis=0) if rows else None, len(rows))


@dataclass
class SearchProfile:
    """All that an agent can be found by."""

    description: Examples
    examples: Examples
    """The examples on its card."""
    tasks: dict[str, Examples] = field(default_factory=dict)
    """The tasks that it has done, by asker. They may not change once an entry has been made."""
    _entries: dict[str | None, IndexEntry] = field(default_factory=dict, init=False)

    def entry_for(self, viewer: str | None = None) -> IndexEntry:
        """Return the entry as this asker sees it, or the public entry without one."""
        if viewer not in self._entries:
            self._entries[viewer] = self._build_entry(viewer)
        return self._entries[viewer]

    def _build_entry(self, viewer: str | None) -> IndexEntry:
        full = [self.examples, *(each for asker, each in self.tasks.items() if asker == viewer)]
        others = [each for asker, each in self.tasks.items() if asker != viewer]

        asker_counts = Counter(term for each in others for term in each.terms)
        words = Counter(term for term, count in asker_counts.items() if count >= _MIN_ASKERS)
        for each in (self.description, *full):
            words.update(each.terms)

        shares = [(each, float(each.size)) for each in full]
        # Standard scores magnify the slightest difference, so a lone asker must make none.
        shares += [(each, _MAX_WEIGHT_FOR_OTHERS * (1 - 1 / len(others))) for each in others]
        own = self.description.total
        return IndexEntry(words, None if own is None else _weighted_centre(own, shares))


def _weighted_centre(description: Scores, shares: Sequence[tuple[Examples, float]]) -> Scores:
    """Return one vector for the description and the sets of examples, each with its weight."""
    examples = sum(share for _, share in shares)
    # What an entry says of itself counts as one example, and never for less than a sixth.
    weight = max(1, examples / 5)
    total = weight * description / np.linalg.norm(description)
    for each, share in shares:
        if each.total is not None:
            total += each.total * (share / each.size)
    # The centre of varied examples is far from each of them. Make up for a part of that.
    agreement = max(float(np.linalg.norm(total)) / (weight + examples), 0.6)
    centre: Scores = total / (np.linalg.norm(total) * agreement**0.5)
    return centre
