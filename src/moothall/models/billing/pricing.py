"""What a model's calls cost."""

from copy import copy
from typing import Any, cast

import genai_prices
from pydantic_ai import messages as ai
from pydantic_ai.models import Model as Backend
from pydantic_ai.usage import RequestUsage

from moothall.models.billing.account import written_bytes
from moothall.models.prompt import Prompt, estimate_tokens
from moothall.models.spec import Price
from moothall.protocol.work.spending import Usage

FREE = Price(input=0, output=0)


class Pricing:
    def __init__(self, backend: Backend, price: Price | None) -> None:
        """Without a `price`, the listed one holds."""
        self._backend = backend
        self._price = price

    def cost(self, used: RequestUsage) -> float | None:
        """In dollars, if the price is known."""
        if self._price is None:
            return self._listed(used)
        written = used.output_tokens * self._price.output
        return (self._cost_of_prompt(used, self._price) + written) / 1e6

    def estimate(self, read: int, written: int) -> Usage:
        return self._priced(RequestUsage(input_tokens=read, output_tokens=written)).as_estimate()

    def usage(self, prompt: Prompt, response: ai.ModelResponse, *, broke_off: bool) -> Usage:
        """As the provider counted it, with estimates for the counts that it did not give."""
        used = copy(response.usage)
        written = estimate_tokens(sum(map(written_bytes, response.parts)))
        # Some providers give a count at the start of a reply, and the true one only at its end.
        is_stale = broke_off and used.output_tokens < written
        if used.input_tokens and used.output_tokens and not is_stale:
            return self._priced(used)
        used.input_tokens = used.input_tokens or prompt.tokens
        if is_stale or not used.output_tokens:
            used.output_tokens = written
        return self._priced(used).as_estimate()

    def _priced(self, used: RequestUsage) -> Usage:
        usd = self.cost(used)
        return Usage(
            calls=1,
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            usd=usd or 0,
            unpriced=usd is None,
        )

    def _cost_of_prompt(self, used: RequestUsage, price: Price) -> float:
        """In millionths of a dollar."""
        read, kept = used.cache_read_tokens, used.cache_write_tokens
        for_reading = price.cached
        if for_reading is None:
            for_reading = price.input * self._listed_share(cache_read_tokens=read)
        for_keeping = price.input * self._listed_share(cache_write_tokens=kept)
        plain = max(used.input_tokens - read - kept, 0)
        return plain * price.input + read * for_reading + kept * for_keeping

    def _listed_share(self, **cached: int) -> float:
        """What the list asks for these tokens, as a share of its price for plain ones."""
        tokens = sum(cached.values())
        plain = tokens and self._listed(RequestUsage(input_tokens=tokens))
        if not plain:
            return 1
        return (self._listed(RequestUsage(input_tokens=tokens, **cast(Any, cached))) or 0) / plain

    def _listed(self, used: RequestUsage) -> float | None:
        name, url = self._backend.model_name, self._backend.base_url
        for where in ({"provider_api_url": url}, {"provider_id": self._backend.system}):
            try:
                return float(genai_prices.calc_price(used, name, **cast(Any, where)).total_price)
            except LookupError:
                continue
        return None
