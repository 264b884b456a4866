"""An eval's total budget."""

import asyncio
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from moothall.config.options import Options
from moothall.protocol.link.notices import Delta
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.work.spending import Cost, Usage

Limit = Annotated[float, Field(gt=0)] | None


class EvalBudget(Options):
    tokens: Limit = None
    usd: Limit = None
    seconds: Limit = None
    """Counted anew each time that the eval is started."""


class SpendingTracker:
    """Counts what the rooms' logs report."""

    def __init__(self, total: EvalBudget) -> None:
        self._total, self._below = total, dict[str, Usage]()
        self._deadline = total.seconds and asyncio.get_running_loop().time() + total.seconds
        self.paid, self.scoring = Cost(), Usage()
        self.spent = asyncio.Event()

    def add(self, usage: Usage) -> None:
        self.paid += usage.paid
        if self.exceeded_limit:
            self.spent.set()

    def count(self, event: Event | Delta, *, scoring: bool = False) -> None:
        match fact := event.fact if isinstance(event, Event) else None:
            case facts.Called():
                self.scoring += fact.call.usage if scoring else Usage()
                self.add(fact.call.usage)
            case facts.Charged():  # a child room's total so far
                self.paid -= self._below.get(fact.room, Usage()).paid
                self._below[fact.room] = fact.tally.usage
                self.add(fact.tally.usage)

    @property
    def exceeded_limit(self) -> str | None:
        limits = {name: getattr(self._total, name) for name in ("tokens", "usd")}
        over = (name for name, most in limits.items() if most and getattr(self.paid, name) >= most)
        return next(over, None)

    @property
    def reason(self) -> str:
        name = self.exceeded_limit or "seconds"
        return f"The budget of {name}={getattr(self._total, name):g} is spent."

    async def wait_until_spent(self) -> None:
        """Wait until it is spent."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._deadline):
                await self.spent.wait()
        self.spent.set()
