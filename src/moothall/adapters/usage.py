"""Pass what a guest's framework spends on to the room's budget, call by call."""

import asyncio
from typing import Any

from moothall.errors import SetupError
from moothall.models.prompt import estimate_tokens
from moothall.protocol.work.spending import Usage
from moothall.runtime.calls.accounts import CallAccount
from moothall.runtime.work import Work

_USUAL_REPLY = 250
"""Tokens, for a call that does not say."""


class UsageReporter:
    """A framework tells of a call only once it has ended, so one always counts as in flight."""

    def __init__(self, work: Work, prompt: str) -> None:
        self._work, self._prompt = work, estimate_tokens(len(prompt.encode()))
        self._loop = asyncio.get_running_loop()
        self._calls: asyncio.Queue[tuple[str, Any, Any] | None] = asyncio.Queue()
        self._in_flight: CallAccount | None = None

    async def expect_calls(self) -> None:
        """Their model, and so their price, is known only from an earlier call of this work."""
        model = next((call.model for call in reversed(self._work.brief.calls)), "unknown")
        self._in_flight = self._work.meter.open_account("draft", model)
        await self._in_flight.expect(_usage(model, self._prompt, _USUAL_REPLY).as_estimate())

    async def expect_no_more(self) -> None:
        """Without this, the call in flight is charged when the work ends."""
        if self._in_flight:
            await self._in_flight.expect(Usage())

    def spend(self, model: object, read: Any, written: Any) -> None:
        """From any thread."""
        if not self._loop.is_closed():
            call = (str(model or "unknown"), read, written)
            self._loop.call_soon_threadsafe(self._calls.put_nowait, call)

    def close(self) -> None:
        self._loop.call_soon(self._calls.put_nowait, None)

    async def report_until_closed(self) -> None:
        """Until it is closed. The hub ends a room whose budget is spent, which stops the guest."""
        meter = self._work.meter
        while call := await self._calls.get():
            model, read, written = call
            usage = _usage(model, int(read or self._prompt), int(written or _USUAL_REPLY))
            await meter.record_call(
                "draft", model, usage if read and written else usage.as_estimate()
            )
            if self._in_flight:
                await self._in_flight.expect(usage.as_estimate())
            if usage.unpriced and meter.resources.need_prices:
                raise SetupError(
                    f"The price of {model} is unknown, so a budget in usd cannot be kept. "
                    "Limit `tokens` instead."
                )


def _usage(model: str, read: int, written: int) -> Usage:
    usd = _price(model, read, written)
    return Usage(
        calls=1, input_tokens=read, output_tokens=written, usd=usd or 0, unpriced=usd is None
    )


def _price(model: str, read: int, written: int) -> float | None:
    import genai_prices

    used = genai_prices.Usage(input_tokens=read, output_tokens=written)
    try:
        return float(genai_prices.calc_price(used, model.rpartition("/")[2]).total_price)
    except LookupError:
        return None
