"""Charge the model calls of an external agent's framework to the room's budget, one by one."""

import asyncio
from typing import Any, NamedTuple

from moothall.errors import SetupError
from moothall.models.prompt import estimate_tokens
from moothall.protocol.work.spending import Usage
from moothall.runtime.calls.accounts import CallAccount
from moothall.runtime.context import WorkContext

_TYPICAL_OUTPUT_TOKENS = 250


class _ReportedCall(NamedTuple):
    model: str
    input_tokens: Any
    output_tokens: Any


class UsageReporter:
    """Passes a framework's model calls on to the hub.

    A framework tells of a call only once it has ended, so one call always counts as in flight.
    """

    def __init__(self, context: WorkContext, prompt: str) -> None:
        self._context = context
        self._prompt_tokens = estimate_tokens(len(prompt.encode()))
        self._calls: asyncio.Queue[_ReportedCall | None] = asyncio.Queue()
        self._in_flight: CallAccount | None = None

    async def expect_calls(self) -> None:
        """Announce the first call. Its model is known only if this work has made one before."""
        earlier = self._context.brief.calls
        model = earlier[-1].model if earlier else "unknown"
        estimate = _priced_usage(model, self._prompt_tokens, _TYPICAL_OUTPUT_TOKENS).as_estimate()
        self._in_flight = self._context.models.open_account("draft", model)
        await self._in_flight.expect(estimate)

    async def expect_no_more(self) -> None:
        """Withdraw the call in flight, which would otherwise be charged when the work ends."""
        if self._in_flight:
            await self._in_flight.expect(Usage())

    def spend(self, model: object, input_tokens: Any, output_tokens: Any) -> None:
        """Queue a finished call. This is safe from any thread, and any argument may be None."""
        loop = self._context.loop
        if not loop.is_closed():
            call = _ReportedCall(str(model or "unknown"), input_tokens, output_tokens)
            loop.call_soon_threadsafe(self._calls.put_nowait, call)

    def close(self) -> None:
        """End `report_until_closed`, after the calls that are queued."""
        self._context.loop.call_soon(self._calls.put_nowait, None)

    async def report_until_closed(self) -> None:
        """Report each queued call. If the budget runs out, the hub ends the room and this work."""
        while call := await self._calls.get():
            input_tokens = int(call.input_tokens or self._prompt_tokens)
            output_tokens = int(call.output_tokens or _TYPICAL_OUTPUT_TOKENS)
            usage = _priced_usage(call.model, input_tokens, output_tokens)
            is_exact = call.input_tokens and call.output_tokens
            charged = usage if is_exact else usage.as_estimate()
            await self._context.models.record_call("draft", call.model, charged)
            if self._in_flight:
                await self._in_flight.expect(usage.as_estimate())
            if usage.unpriced and self._context.resources.need_prices:
                raise SetupError(
                    f"The price of {call.model} is unknown, so a budget in usd cannot be kept. "
                    "Limit `tokens` instead."
                )


def _priced_usage(model: str, input_tokens: int, output_tokens: int) -> Usage:
    import genai_prices

    tokens = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        usd = float(genai_prices.calc_price(tokens, model.rpartition("/")[2]).total_price)
    except LookupError:
        usd = None
    return Usage(
        calls=1,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        usd=usd or 0,
        unpriced=usd is None,
    )
