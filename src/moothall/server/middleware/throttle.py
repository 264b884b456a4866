"""Slow down requests that have no valid token.

A token is looked up first, so a valid one never comes here, and nobody can be locked out. That lets
all others share one allowance, whatever their addresses: there is no header to forge, a proxy
changes nothing, and nothing is remembered about a client.
"""

import asyncio

from fastapi import Response

from moothall.errors import MoothallError, Refusal
from moothall.hub.policy.quotas import RateLimiter
from moothall.protocol.limits import HubLimits
from moothall.server.refusals import CHALLENGE, as_response

_HOLD_SECONDS = 1
_MAX_HELD = 100
"""A held request takes up a connection, here and at a proxy, which valid tokens may need."""


class Throttle:
    """Delays the refusals of wrong tokens, once they come faster than the limit allows."""

    def __init__(self, limits: HubLimits) -> None:
        self._limits = limits
        self._rate = RateLimiter(limits.wrong_tokens)
        self._held = asyncio.Semaphore(_MAX_HELD)

    async def response_to(self, error: MoothallError) -> Response:
        """Return the error's response, or status 429 after a pause for one wrong token too many."""
        is_wrong_token = isinstance(error, Refusal) and error.code == "unauthorized"
        if not is_wrong_token or self._rate.allows_another():
            return as_response(error)
        if not self._held.locked():
            async with self._held:
                await asyncio.sleep(_HOLD_SECONDS)
        response = as_response(self._limits.refusal("wrong_tokens", str(error)))
        response.headers.update(CHALLENGE)
        return response
