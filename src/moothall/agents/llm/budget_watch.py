"""Tell when a work's budget is about to run out, so that its model can hand in what it has."""

import math
import time
from typing import TYPE_CHECKING

from moothall.runtime.context import WorkContext

if TYPE_CHECKING:
    from moothall.models.model import Model

_ROUNDS_IN_RESERVE = 3
_ANSWER_TOKENS = 2000
_SHARE_OF_SECONDS_IN_RESERVE = 0.1


class BudgetWatch:
    """Compares what is left of the tokens, dollars and seconds with what it takes to finish."""

    def __init__(self, context: WorkContext, model: "Model") -> None:
        self._context = context
        self._model = model
        self._last_look = time.monotonic()

    def margin(self, prompt_tokens: int) -> float:
        """Return what is left, as a multiple of a few more rounds and an answer.

        Call it once in each round, since it times the rounds.
        """
        models = self._context.models
        last = models.last_usage
        # A call is only sent if the budget would cover it without the provider's cache.
        answer = self._model.estimate(prompt_tokens, _ANSWER_TOKENS)
        tokens = answer.tokens + _ROUNDS_IN_RESERVE * max(last.tokens, prompt_tokens)
        usd = answer.usd + _ROUNDS_IN_RESERVE * last.usd
        return min(
            models.allowance.tokens / tokens,
            models.allowance.usd / usd if usd else math.inf,
            self._margin_of_seconds(),
        )

    def _margin_of_seconds(self) -> float:
        now = time.monotonic()
        last_round = now - self._last_look
        self._last_look = now
        at_start = self._context.brief.seconds_left
        if not at_start:
            return math.inf
        left = at_start - (now - self._context.models.started)
        # One slow use, such as a whole test suite, must not cut a long work short.
        reserve = min(_ROUNDS_IN_RESERVE * last_round, at_start / 3)
        return left / max(reserve, _SHARE_OF_SECONDS_IN_RESERVE * at_start)
