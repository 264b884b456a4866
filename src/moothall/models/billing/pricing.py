"""Work out what a model call costs, from the user's price or the published one."""

from copy import copy
from typing import Any, cast

import genai_prices
from pydantic_ai import messages as ai
from pydantic_ai.models import Model as Backend
from pydantic_ai.usage import RequestUsage

from moothall.models.prompt import Prompt, estimate_tokens
from moothall.models.spec import Price
from moothall.protocol.work.spending import Usage

FREE = Price(input=0, output=0)


class Pricing:
    """Prices one model's calls. Without a price of the user's, genai-prices' list applies."""

    def __init__(self, backend: Backend, price: Price | None) -> None:
        self._backend = backend
        self._price = price

    def cost(self, used: RequestUsage) -> float | None:
        """Return the cost in dollars, or None if the price is unknown."""
        if self._price is None:
            return self._listed_cost(used)
        written = used.output_tokens * self._price.output
        return (self._cost_of_prompt(used, self._price) + written) / 1e6

    def estimate(self, read: int, written: int) -> Usage:
        """Return the estimated usage of a call that reads and writes so many tokens."""
        return self._with_cost(RequestUsage(input_tokens=read, output_tokens=written)).as_estimate()

    def usage(self, prompt: Prompt, response: ai.ModelResponse, *, broke_off: bool) -> Usage:
        """Return the usage as the provider counted it, with estimates for missing counts."""
        used = copy(response.usage)
        written = estimate_tokens(sum(map(written_bytes, response.parts)))
        # Some providers give a count at the start of a reply, and the true one only at its end.
        is_stale = broke_off and used.output_tokens < written
        if used.input_tokens and used.output_tokens and not is_stale:
            return self._with_cost(used)
        used.input_tokens = used.input_tokens or prompt.tokens
        if is_stale or not used.output_tokens:
            used.output_tokens = written
        return self._with_cost(used).as_estimate()

    def _with_cost(self, used: RequestUsage) -> Usage:
        usd = self.cost(used)
        return Usage(
            calls=1,
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cache_read_tokens=used.cache_read_tokens,
            cache_write_tokens=used.cache_write_tokens,
            reasoning_tokens=used.output_reasoning_tokens,
            usd=usd or 0,
            unpriced=usd is None,
        )

    def _cost_of_prompt(self, used: RequestUsage, price: Price) -> float:
        """Return the cost in millionths of a dollar, with cached tokens at their own prices."""
        read = used.cache_read_tokens
        written = used.cache_write_tokens
        read_price = price.cached
        if read_price is None:
            read_price = price.input * self._listed_share(cache_read_tokens=read)
        write_price = price.input * self._listed_share(cache_write_tokens=written)
        plain = max(used.input_tokens - read - written, 0)
        return plain * price.input + read * read_price + written * write_price

    def _listed_share(self, **cached: int) -> float:
        """Return the listed price of these cached tokens, as a share of that of plain ones."""
        tokens = sum(cached.values())
        plain_cost = self._listed_cost(RequestUsage(input_tokens=tokens)) if tokens else None
        if not plain_cost:
            return 1
        cached_cost = self._listed_cost(RequestUsage(input_tokens=tokens, **cast(Any, cached)))
        return (cached_cost or 0) / plain_cost

    def _listed_cost(self, used: RequestUsage) -> float | None:
        name = self._backend.model_name
        url = self._backend.base_url
        for where in ({"provider_api_url": url}, {"provider_id": self._backend.system}):
            try:
                return float(genai_prices.calc_price(used, name, **cast(Any, where)).total_price)
            except LookupError:
                continue
        return None


def written_bytes(written: object) -> int:
    """Return how much a model wrote in a part of its reply, or in an event of its stream."""
    match written:
        case ai.PartStartEvent(part=part) | ai.PartDeltaEvent(delta=part):
            return written_bytes(part)
        case (
            ai.TextPart(content=content)
            | ai.ThinkingPart(content=content)
            | ai.ToolCallPart(args=content)
            | ai.TextPartDelta(content_delta=content)
            | ai.ThinkingPartDelta(content_delta=content)
            | ai.ToolCallPartDelta(args_delta=content)
        ):
            return len(str(content or "").encode(errors="replace"))
    return 0
