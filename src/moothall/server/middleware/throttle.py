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
_MOST_HELD = 100
"""Each takes up a connection, here and at a proxy, which those with valid tokens may need."""


class Throttle:
    def __init__(self, limits: HubLimits) -> None:
        self._limits = limits
        self._pace = RateLimiter(limits.wrong_tokens)
        self._places = asyncio.Semaphore(_MOST_HELD)

    async def response_to(self, error: MoothallError) -> Response:
        is_wrong_token = isinstance(error, Refusal) and error.code == "unauthorized"
        if not is_wrong_token or self._pace.allows_another():
            return as_response(error)
        if not self._places.locked():
            async with self._places:
                await asyncio.sleep(_HOLD_SECONDS)
        response = as_response(self._limits.refusal("wrong_tokens", str(error)))
        response.headers.update(CHALLENGE)
        return response
