"""Track what a piece of work may still spend, and report each model call's cost to the hub.

A call is announced with an estimate before it is sent, and settled with its real usage afterwards.
If the process dies in between, the hub charges the estimate.
"""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.spending import Allowance, Call, Usage


class WorkBudget:
    """The allowance that a work's calls share. Each call holds back its estimate until it ends."""

    def __init__(self, hub: Link, lease: Lease, allowance: Allowance) -> None:
        self.hub = hub
        self.lease = lease
        self.allowance = allowance
        self.running: set[CallAccount] = set()
        self.call_ended = asyncio.Event()

    @contextmanager
    def track(self, account: "CallAccount") -> Iterator[None]:
        """Mark a call as running, so that others may wait for what it leaves unspent."""
        self.running.add(account)
        try:
            yield
        finally:
            self.running.discard(account)
            self.call_ended.set()


class CallAccount:
    """The hub's account of one model call. Each try that a provider may bill is logged apart."""

    def __init__(self, budget: WorkBudget, purpose: str, model: str) -> None:
        self._budget = budget
        self._call = Call(id=secrets.token_hex(8), purpose=purpose, model=model, usage=Usage())

    @property
    def allowance(self) -> Allowance:
        return self._budget.allowance

    async def wait_for(self, wanted: Usage) -> None:
        """Wait until the allowance covers this usage, or no other call holds back a part of it."""
        budget = self._budget
        while any(other._call.usage.calls for other in budget.running - {self}):
            left = self.allowance.minus(wanted)
            if left.tokens >= 0 and left.usd >= 0:
                return
            budget.call_ended.clear()
            await budget.call_ended.wait()

    async def expect(self, estimate: Usage) -> None:
        """Announce the estimate, which the hub charges unless the try is settled."""
        call = self._charge(estimate)
        await self._budget.hub.request(requests.Announce(lease=self._budget.lease, call=call))

    async def cut_off(self) -> None:
        """Charge the current try at its estimate, and start a new one."""
        call = self._call.model_copy(update={"cut_off": True})
        self._call = self._call.model_copy(update={"id": secrets.token_hex(8), "usage": Usage()})
        await self._report(call)

    async def settle(self, usage: Usage, reply: str | None, purpose: str | None = None) -> None:
        """Replace the estimate with the real usage, and record the reply if it is usable."""
        outcome = {"reply": reply, "purpose": purpose or self._call.purpose}
        await self._report(self._charge(usage).model_copy(update=outcome))

    def _charge(self, usage: Usage) -> Call:
        """Count this usage against the allowance, in place of the try's earlier figure."""
        self._budget.allowance = self.allowance.plus(self._call.usage).minus(usage)
        self._call = Call.model_validate(dict(self._call) | {"usage": usage})
        return self._call

    async def _report(self, call: Call) -> None:
        await self._budget.hub.request(requests.Report(lease=self._budget.lease, call=call))
