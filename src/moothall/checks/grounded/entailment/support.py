"""Decide whether the passages that a claim cites bear it out, with an entailment model."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from moothall.checks.grounded.entailment.premises import Premises
from moothall.checks.grounded.language.vocabulary import Vocabulary, content_words
from moothall.models.entailment.model import EntailmentModel, Relation

# Probabilities. docs/grounding.md says how they were chosen.
_ENTAILED = 0.5
_ENTAILED_MULTILINGUAL = 0.3
_ENTAILED_BY_A_WINDOW = 0.9
"""Among many stretches of a page, one may reach a lower bar by chance."""
_HARDLY_CONTRADICTED = 0.1

_USUAL_NEW_WORDS = 5
"""With this many words that a long source lacks, a claim needs even odds of being entailed."""
_MIN_LOG_ODDS = -2
_MAX_LOG_ODDS = 5
"""A claim that the model is this sure of passes in any words."""

_MAX_PREMISE_TOKENS = 400
_EXCERPT_TOKENS = 220
"""In tokens. Of a source that is too long to read whole, the model reads few sentences best."""
_MAX_WINDOWS = 24


class SupportTester:
    """Tests statements against some passages, with one model."""

    def __init__(self, passages: Sequence[str], model: EntailmentModel) -> None:
        self._model = model
        self._premises = Premises(passages, model.count_tokens)
        self._vocabulary = Vocabulary(passages)

    def test(self, statement: str, *, is_english: bool) -> tuple[bool, Relation]:
        """Whether some premise bears the statement out, and how it stands to the likeliest one."""
        premise = self._best_premise(statement)
        relation = self._model.relation(premise, statement) if premise else Relation(0, 0)
        if is_english:
            is_in_doubt = relation.entailed < _ENTAILED
            most_contradicted = _HARDLY_CONTRADICTED if is_in_doubt else 0.5
            bar = self._english_threshold(statement)
            bar_for_stretches = max(bar, _ENTAILED_BY_A_WINDOW)
        else:
            most_contradicted = 0.5
            bar = bar_for_stretches = _ENTAILED_MULTILINGUAL
        if relation.entailed >= bar and relation.contradicted < most_contradicted:
            return True, relation

        for stretch in self._windows(statement):
            other = self._model.relation(stretch, statement)
            if other.entailed >= bar_for_stretches and other.contradicted < 0.5:
                return True, other
        return False, relation

    def _english_threshold(self, statement: str) -> float:
        """The probability of entailment that the statement needs.

        Given only excerpts, the model doubts true claims whose links were cut, and it overlooks
        a detail that is added to a long one. The words of the whole source tell these apart.
        """
        if self._premises.fits(self._budget(statement)):
            return _ENTAILED
        new_words = len(self._vocabulary.missing_words(statement))
        log_odds = min(max(new_words - _USUAL_NEW_WORDS, _MIN_LOG_ODDS), _MAX_LOG_ODDS)
        return 1 / (1 + math.exp(-log_odds))

    def _best_premise(self, statement: str) -> str:
        """The whole source if it fits, or else the sentences that have the statement's words."""
        budget = self._budget(statement)
        size = budget if self._premises.fits(budget) else min(_EXCERPT_TOKENS, budget)
        return self._premises.best_excerpt(statement, size)

    def _windows(self, statement: str) -> Iterator[str]:
        """Shared words cannot find the place of a claim in other words, or in another language."""
        budget = self._budget(statement)
        lacking = len(self._vocabulary.missing_words(statement))
        if not self._premises.fits(budget) and lacking * 3 > len(content_words(statement)) * 2:
            yield from islice(self._premises.windows(budget), _MAX_WINDOWS)

    def _budget(self, statement: str) -> int:
        """The most tokens that a premise may have."""
        # Joined sentences may take a few tokens more than they did apart.
        room = self._model.window - self._model.count_tokens(statement) - 24
        return min(_MAX_PREMISE_TOKENS, room)
