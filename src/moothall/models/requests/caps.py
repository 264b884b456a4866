"""Cap the length of a reply, so that it fits both the budget and the server's own limit."""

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
"""Every provider accepts a cap this low; some refuse a higher one."""
_MIN_REPLY_TOKENS = 16
_MAX_REPLY_TOKENS = 128_000
"""Hosted models stop here by themselves, and a higher cap would mostly be refused."""
_ANTHROPIC_DEFAULT_CAP = 16_384
"""That format needs a cap, and pydantic-ai sends this one for a model that it does not know."""
_MAX_BYTES_PER_TOKEN = 8
"""On average over a reply, in any script."""

Limit = Literal["tokens", "usd"]


class ReplyBudget(NamedTuple):
    """The longest reply that the budget covers, and which of its limits decides that."""

    tokens: int
    limit: Limit

    def is_overrun_by(self, size: int) -> bool:
        """Return whether a reply of `size` bytes is surely too long."""
        return size > self.tokens * _MAX_BYTES_PER_TOKEN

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
    prompt: Prompt, allowance: Allowance, pricing: Pricing, model: str
) -> ReplyBudget:
    """Return what is left for the reply. Raise BudgetSpent if that is too little."""
    budget = ReplyBudget(allowance.tokens - prompt.tokens, "tokens")
    if usd_per_thousand := pricing.cost(RequestUsage(output_tokens=1000)):
        left = allowance.usd - (pricing.cost(RequestUsage(input_tokens=prompt.tokens)) or 0)
        budget = min(budget, ReplyBudget(int(left / usd_per_thousand * 1000), "usd"))
    if budget.tokens < _MIN_REPLY_TOKENS:
        raise budget.too_small_error(model)
    return budget


class OutputCaps:
    """Chooses the caps for one model. Few servers publish their highest, so that is learnt."""

    def __init__(self, spec: ModelSpec, backend: Backend) -> None:
        backend_cap = (backend.settings or {}).get("max_tokens")
        self.configured: int | None = spec.settings.get("max_tokens") or backend_cap
        """The cap that the user has set."""
        self._server_limit = _known_server_limit(spec, backend)
        # Ollama writes on past its window, by forgetting the beginning.
        self._window = spec.context if spec.base_url else None
        self._has_refused = False

    def cap_for(self, budget: ReplyBudget) -> int | None:
        """Return the cap to send, or None if the server's own limit is lower anyway."""
        if self.configured:
            return min(self.configured, budget.tokens)
        cap = min(budget.tokens, self._window or budget.tokens)
        if cap <= USUAL_REPLY_TOKENS:
            return cap
        if self._has_refused:
            # A power of two, or each call would find its slightly lower cap refused again.
            cap = 1 << (cap.bit_length() - 1)
        return cap if cap < self._server_limit else None

    def note_refusal(self, cap: int) -> None:
        self._server_limit = min(self._server_limit, cap)
        self._has_refused = True


def _known_server_limit(spec: ModelSpec, backend: Backend) -> int:
    known = profile_of(backend).get("anthropic_max_output_tokens")
    if isinstance(known, int):
        return known
    if backend.system == "anthropic":
        return _ANTHROPIC_DEFAULT_CAP
    window = None if spec.base_url else backend.context_window
    return min(window or _MAX_REPLY_TOKENS, _MAX_REPLY_TOKENS)
