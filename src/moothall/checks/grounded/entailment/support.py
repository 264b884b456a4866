"""Decide from an entailment model's probabilities whether some passages support a statement."""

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
"""Among many windows of a page, one may reach a lower threshold by chance."""
_HARDLY_CONTRADICTED = 0.1

_USUAL_NEW_WORDS = 5
"""With this many words that a long source lacks, a claim needs even odds of being entailed."""
_MIN_LOG_ODDS = -2
_MAX_LOG_ODDS = 5
"""A claim that the model is this sure of passes in any words."""

_MAX_PREMISE_TOKENS = 400
_EXCERPT_TOKENS = 220
"""When a source is too long to read whole, the model does best with few sentences."""
_MAX_WINDOWS = 24


class SupportTester:
    """Tests statements against some passages, with one model."""

    def __init__(self, passages: Sequence[str], model: EntailmentModel) -> None:
        self._model = model
        self._premises = Premises(passages, model.count_tokens)
        self._vocabulary = Vocabulary(passages)

    def test(self, statement: str, *, is_english: bool) -> tuple[bool, Relation]:
        """Return whether a premise supports the statement, and the model's probabilities for it."""
        premise = self._best_premise(statement)
        relation = self._model.relation(premise, statement) if premise else Relation(0, 0)
        if is_english:
            is_in_doubt = relation.entailed < _ENTAILED
            max_contradicted = _HARDLY_CONTRADICTED if is_in_doubt else 0.5
            threshold = self._english_threshold(statement)
            window_threshold = max(threshold, _ENTAILED_BY_A_WINDOW)
        else:
            max_contradicted = 0.5
            threshold = window_threshold = _ENTAILED_MULTILINGUAL
        if relation.entailed >= threshold and relation.contradicted < max_contradicted:
            return True, relation

        for window in self._windows(statement):
            other = self._model.relation(window, statement)
            if other.entailed >= window_threshold and other.contradicted < 0.5:
                return True, other
        return False, relation

    def _english_threshold(self, statement: str) -> float:
        """Return the probability of entailment that the statement needs.

        Given only excerpts, the model doubts true claims whose links were cut, and it overlooks a
        detail that is added to a long one. The words of the whole source tell these apart.
        """
        if self._premises.fits(self._budget(statement)):
            return _ENTAILED
        new_words = len(self._vocabulary.missing_words(statement))
        log_odds = min(max(new_words - _USUAL_NEW_WORDS, _MIN_LOG_ODDS), _MAX_LOG_ODDS)
        return 1 / (1 + math.exp(-log_odds))

    def _best_premise(self, statement: str) -> str:
        """Return the whole source if it fits, or else the sentences with the statement's words."""
        budget = self._budget(statement)
        size = budget if self._premises.fits(budget) else min(_EXCERPT_TOKENS, budget)
        return self._premises.best_excerpt(statement, size)

    def _windows(self, statement: str) -> Iterator[str]:
        """Yield more premises for a paraphrase or translation, which shared words can't place."""
        budget = self._budget(statement)
        missing = len(self._vocabulary.missing_words(statement))
        if not self._premises.fits(budget) and missing * 3 > len(content_words(statement)) * 2:
            yield from islice(self._premises.windows(budget), _MAX_WINDOWS)

    def _budget(self, statement: str) -> int:
        """Return the most tokens that a premise may have."""
        # Joined sentences may take a few tokens more than they did apart.
        room = self._model.window - self._model.count_tokens(statement) - 24
        return min(_MAX_PREMISE_TOKENS, room)
