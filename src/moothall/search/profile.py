"""What an agent is found for: its card, and what its tasks for each asker have shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from moothall.search.index import IndexEntry
from moothall.search.words import Scores, search_terms

_MOST_FROM_ANOTHER = 0.02
"""For anyone else, all of one asker's tasks together count as less of one example than this."""
_FEWEST_ASKERS = 3
"""A word of their tasks is matched for anyone else only once so many have used it."""


class Examples(NamedTuple):
    """Texts that an agent should be found by, summed up."""

    terms: Counter[str]
    total: Scores | None
    """Of their embeddings, if there is a model."""
    size: int

    @classmethod
    def from_text(cls, text: str, vectors: Sequence[bytes]) -> Self:
        rows = [np.frombuffer(vector, np.float32) for vector in vectors]
        return cls(Counter(search_terms(text)), np.sum(rows, axis=0) if rows else None, len(rows))


@dataclass
class SearchProfile:
    description: Examples
    examples: Examples
    """Those on its card."""
    tasks: dict[str, Examples] = field(default_factory=dict)
    """By asker."""

    def entry_for(self, viewer: str | None = None) -> IndexEntry:
        """The viewer's own tasks count in full. Without a viewer, it is the public entry."""
        full = [self.examples, *(each for asker, each in self.tasks.items() if asker == viewer)]
        others = [each for asker, each in self.tasks.items() if asker != viewer]

        users = Counter(term for each in others for term in each.terms)
        words = Counter(term for term, count in users.items() if count >= _FEWEST_ASKERS)
        for each in (self.description, *full):
            words.update(each.terms)

        shares = [(each, float(each.size)) for each in full]
        # Standard scores magnify the slightest difference, so a lone asker must make none.
        shares += [(each, _MOST_FROM_ANOTHER * (1 - 1 / len(others))) for each in others]
        own = self.description.total
        return IndexEntry(words, None if own is None else _centre(own, shares))


def _centre(description: Scores, shares: Sequence[tuple[Examples, float]]) -> Scores:
    """Each set of examples comes with how many it counts as."""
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
