"""The interface through which a model call is charged, attempt by attempt."""

from typing import Protocol

from moothall.protocol.work.spending import Allowance, Usage


class Account(Protocol):
    """Whoever pays for a call. Each method concerns the call's latest attempt."""

    @property
    def allowance(self) -> Allowance: ...

    async def wait_for(self, wanted: Usage) -> None:
        """Wait until the allowance covers `wanted`, or no other call has reserved part of it."""

    async def expect(self, estimate: Usage) -> None:
        """Set what is charged if nothing more is heard of the attempt."""

    async def cut_off(self) -> None:
        """Charge what was last expected, since nothing more will be heard."""


class StandaloneAccount:
    """The account for calls that belong to no room."""

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self.lost = Usage()
        """The estimates for attempts that were cut off."""
        self._expected = Usage()

    async def wait_for(self, wanted: Usage) -> None:
        pass

    async def expect(self, estimate: Usage) -> None:
        self._expected = estimate

    async def cut_off(self) -> None:
        self.lost += self._expected
