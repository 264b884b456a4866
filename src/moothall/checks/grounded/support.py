"""Decide whether the passages that a claim cites bear it out, with an entailment model."""

from collections.abc import Iterator, Sequence
from itertools import islice

from moothall.checks.grounded.premises import Premises
from moothall.checks.grounded.wording import Vocabulary, content_words
from moothall.models.entailment.model import EntailmentModel, Relation

# Probabilities. docs/grounding.md says how they were chosen.
_ENTAILED = 0.5
_ENTAILED_MULTILINGUAL = 0.3

_SHORT_PREMISE = 220
_LONG_PREMISE = 400
"""In tokens. The model reads a short premise better, and a long one misses less."""
_MOST_STRETCHES = 24


class Support:
    """Tests statements against some passages, with one model."""

    def __init__(self, passages: Sequence[str], model: EntailmentModel) -> None:
        self._model = model
        self._premises = Premises(passages, model.count_tokens)
        self._vocabulary = Vocabulary(passages)

    def test(self, statement: str, *, is_english: bool) -> tuple[bool, Relation]:
        """Whether some premise bears the statement out, and how it stands to the likeliest one."""
        bar = _ENTAILED if is_english else _ENTAILED_MULTILINGUAL
        relations = []
        for relation in self._relations(statement):
            if relation.entailed >= bar and relation.contradicted < 0.5:
                return True, relation
            relations.append(relation)
        return False, relations[0] if relations else Relation(0, 0)

    def _relations(self, statement: str) -> Iterator[Relation]:
        model = self._model
        premises = self._premises
        # Joined sentences may take a few tokens more than they did apart.
        budget = min(_LONG_PREMISE, model.window - model.count_tokens(statement) - 24)
        sizes = [budget] if premises.fit(budget) else [min(_SHORT_PREMISE, budget), budget]
        for premise in dict.fromkeys(premises.best(statement, size) for size in sizes):
            if premise:
                yield model.relation(premise, statement)

        # Shared words cannot find the place of a claim in other words, or in another language.
        lacking = len(self._vocabulary.lacks(statement))
        if not premises.fit(budget) and lacking * 3 > len(content_words(statement)) * 2:
            for stretch in islice(premises.stretches(budget), _MOST_STRETCHES):
                yield model.relation(stretch, statement)
