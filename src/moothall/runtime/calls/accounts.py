"""What a piece of work may still spend, and the hub's account of one of its model calls."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.spending import Allowance, Call, Usage


class WorkBudget:
    """Calls that run at once share it, so each holds back its estimate until it has ended."""

    def __init__(self, hub: Link, lease: Lease, allowance: Allowance) -> None:
        self.hub, self.lease, self.allowance = hub, lease, allowance
        self.open: set[CallAccount] = set()
        self.changed = asyncio.Event()

    @contextmanager
    def running(self, tab: "CallAccount") -> Iterator[None]:
        """For so long, other calls may wait for it to give back what it does not use."""
        self.open.add(tab)
        try:
            yield
        finally:
            self.open.discard(tab)
            self.changed.set()


class CallAccount:
    """Each try that a provider may bill is a call of its own to the hub."""

    def __init__(self, purse: WorkBudget, purpose: str, model: str) -> None:
        self._purse = purse
        self._call = Call(id=secrets.token_hex(8), purpose=purpose, model=model, usage=Usage())

    @property
    def allowance(self) -> Allowance:
        return self._purse.allowance

    async def wait_for(self, wanted: Usage) -> None:
        purse = self._purse
        while any(tab._call.usage.calls for tab in purse.open - {self}):
            left = self.allowance.minus(wanted)
            if left.tokens >= 0 and left.usd >= 0:
                return
            purse.changed.clear()
            await purse.changed.wait()

    async def expect(self, estimate: Usage) -> None:
        call = self._count(estimate)
        await self._purse.hub.request(requests.Announce(lease=self._purse.lease, call=call))

    async def cut_off(self) -> None:
        call = self._call.model_copy(update={"cut_off": True})
        self._call = self._call.model_copy(update={"id": secrets.token_hex(8), "usage": Usage()})
        await self._purse.hub.request(requests.Report(lease=self._purse.lease, call=call))

    async def settle(self, usage: Usage, reply: str | None, purpose: str | None = None) -> None:
        outcome = {"reply": reply, "purpose": purpose or self._call.purpose}
        call = self._count(usage).model_copy(update=outcome)
        await self._purse.hub.request(requests.Report(lease=self._purse.lease, call=call))

    def _count(self, usage: Usage) -> Call:
        self._purse.allowance = self.allowance.plus(self._call.usage).minus(usage)
        self._call = Call.model_validate(dict(self._call) | {"usage": usage})
        return self._call
