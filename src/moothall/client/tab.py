"""What a piece of work may still spend, and the hub's account of one of its model calls."""

import secrets

from moothall.protocol import link
from moothall.protocol.spending import Allowance, Call, Usage
from moothall.protocol.work import Lease


class Purse:
    """Calls that run at once share it, so each holds back its estimate until it has ended."""

    def __init__(self, hub: link.Link, lease: Lease, allowance: Allowance) -> None:
        self.hub, self.lease, self.allowance = hub, lease, allowance


class Tab:
    """Each try that a provider may bill is a call of its own to the hub."""

    def __init__(self, purse: Purse, purpose: str, model: str) -> None:
        self._purse = purse
        self._call = Call(id=secrets.token_hex(8), purpose=purpose, model=model, usage=Usage())

    @property
    def allowance(self) -> Allowance:
        return self._purse.allowance

    async def expect(self, estimate: Usage) -> None:
        call = self._count(estimate)
        await self._purse.hub.request(link.Announce(lease=self._purse.lease, call=call))

    async def cut_off(self) -> None:
        call = self._call.model_copy(update={"cut_off": True})
        self._call = self._call.model_copy(update={"id": secrets.token_hex(8), "usage": Usage()})
        await self._purse.hub.request(link.Report(lease=self._purse.lease, call=call))

    async def settle(self, usage: Usage, reply: str | None, purpose: str | None = None) -> None:
        outcome = {"reply": reply, "purpose": purpose or self._call.purpose}
        call = self._count(usage).model_copy(update=outcome)
        await self._purse.hub.request(link.Report(lease=self._purse.lease, call=call))

    def _count(self, usage: Usage) -> Call:
        self._purse.allowance = self.allowance.without(self._call.usage).after(usage)
        self._call = Call.model_validate(dict(self._call) | {"usage": usage})
        return self._call
