"""How long a reply may be, so that it fits what is left of the budget."""

from typing import Literal, NamedTuple

from pydantic_ai.models import Model as Backend
from pydantic_ai.usage import RequestUsage

from moothall.errors import BudgetSpent
from moothall.models.billing.pricing import Pricing
from moothall.models.prompt import Prompt
from moothall.models.providers import profile_of
from moothall.models.spec import ModelSpec
from moothall.protocol.work.spending import Allowance

USUAL_REPLY_TOKENS = 4096
"""Tokens. Every provider accepts a cap this low; some refuse a higher one."""
_SHORTEST_REPLY = 16
_LONGEST_REPLY = 128_000
"""Hosted models stop here by themselves, and a higher cap would mostly be refused."""
_LONGEST_BY_ANTHROPICS_FORMAT = 16_384
"""That format needs a cap, and pydantic-ai sends this one for a model that it does not know."""
_MOST_BYTES_IN_A_TOKEN = 8
"""On average over a reply, in any script."""

Limit = Literal["tokens", "usd"]


class ReplyBudget(NamedTuple):
    """The longest reply that the budget covers, and the limit that says so."""

    tokens: int
    limit: Limit

    def is_overrun_by(self, size: int) -> bool:
        """Whether a reply of so many bytes is surely longer."""
        return size > self.tokens * _MOST_BYTES_IN_A_TOKEN

    def spent_error(self, model: str) -> BudgetSpent:
        return BudgetSpent(f"The budget ran out during a reply of {model}.", self.limit)

    def too_small_error(self, model: str) -> BudgetSpent:
        what = "dollars" if self.limit == "usd" else self.limit
        why = f"The budget has too few {what} left for a call to {model}."
        return BudgetSpent(why, self.limit)

    def no_room_to_think_error(self, model: str) -> BudgetSpent:
        return BudgetSpent(
            f"The budget covers a reply of {self.tokens} tokens, which is less than the thinking "
            f"budget of {model}. Lower `thinking` or `budget_tokens` in its settings, or raise "
            "the room's budget.",
            self.limit,
        )


def reply_budget_for(
    prompt: Prompt, allowance: Allowance, tariff: Pricing, model: str
) -> ReplyBudget:
    ration = ReplyBudget(allowance.tokens - prompt.tokens, "tokens")
    if for_thousand := tariff.cost(RequestUsage(output_tokens=1000)):
        left = allowance.usd - (tariff.cost(RequestUsage(input_tokens=prompt.tokens)) or 0)
        ration = min(ration, ReplyBudget(int(left / for_thousand * 1000), "usd"))
    if ration.tokens < _SHORTEST_REPLY:
        raise ration.too_small_error(model)
    return ration


class OutputCaps:
    """The caps to send one model. Few servers publish their highest, so that is learnt."""

    def __init__(self, spec: ModelSpec, backend: Backend) -> None:
        self.configured: int | None = spec.settings.get("max_tokens")
        """The cap that the user has set."""
        self.configured = self.configured or (backend.settings or {}).get("max_tokens")
        self._needless = _own_limit(spec, backend)
        # Ollama writes on past its window, by forgetting the beginning.
        self._window = spec.context if spec.base_url else None
        self._has_refused = False

    def cap_for(self, ration: ReplyBudget) -> int | None:
        """None if the server's own limit is the lower."""
        if self.configured:
            return min(self.configured, ration.tokens)
        cap = min(ration.tokens, self._window or ration.tokens)
        if cap <= USUAL_REPLY_TOKENS:
            return cap
        if self._has_refused:
            # A power of two, or each call would find its slightly lower cap refused again.
            cap = 1 << (cap.bit_length() - 1)
        return cap if cap < self._needless else None

    def note_refusal(self, cap: int) -> None:
        self._needless = min(self._needless, cap)
        self._has_refused = True


def _own_limit(spec: ModelSpec, backend: Backend) -> int:
    if isinstance(known := profile_of(backend).get("anthropic_max_output_tokens"), int):
        return known
    if backend.system == "anthropic":
        return _LONGEST_BY_ANTHROPICS_FORMAT
    window = None if spec.base_url else backend.context_window
    return min(window or _LONGEST_REPLY, _LONGEST_REPLY)
