"""An eval's total budget, and counting what its rooms spend of it."""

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
    """Limits on all of an eval's rooms together, scorers included."""

    tokens: Limit = None
    usd: Limit = None
    seconds: Limit = None
    """Counted anew each time that the eval is started."""


class SpendingTracker:
    """Adds up the spending that rooms' events report, and notices when the budget is spent."""

    def __init__(self, budget: EvalBudget) -> None:
        self._budget = budget
        self._deadline = budget.seconds and asyncio.get_running_loop().time() + budget.seconds
        self._child_usage: dict[str, Usage] = {}
        self.paid = Cost()
        """The cost of all calls that were not replayed."""
        self.scoring = Usage()
        """The scorers' calls, replayed or not."""
        self.spent = asyncio.Event()

    def count(self, event: Event | Delta, *, scoring: bool = False) -> None:
        """Add what this event reports, if anything."""
        if isinstance(event, Delta):
            return
        match fact := event.fact:
            case facts.Called():
                self.paid += fact.call.usage.paid
                if scoring:
                    self.scoring += fact.call.usage
            case facts.Charged():  # a child room's total so far, in place of its last one
                self.paid -= self._child_usage.get(fact.room, Usage()).paid
                self.paid += fact.tally.usage.paid
                self._child_usage[fact.room] = fact.tally.usage
        if self._exceeded_limit():
            self.spent.set()

    @property
    def reason(self) -> str:
        """A sentence that names the limit that was reached."""
        name = self._exceeded_limit() or "seconds"
        return f"The budget of {name}={getattr(self._budget, name):g} is spent."

    async def wait_until_spent(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._deadline):
                await self.spent.wait()
        self.spent.set()

    def _exceeded_limit(self) -> str | None:
        for name in ("tokens", "usd"):
            limit = getattr(self._budget, name)
            if limit and getattr(self.paid, name) >= limit:
                return name
        return None
