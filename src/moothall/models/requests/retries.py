"""Decide whether a failed request may be billed, whether to retry it, and when.

Providers' SDKs are told not to retry, since their attempts would go uncharged.
"""

import asyncio
import random
import time

from pydantic_ai import exceptions as errors

DEFAULT_RETRIES = 2
_MAX_RETRY_AFTER_SECONDS = 120
_GATEWAY_TIMEOUTS = (504, 524)
"""The model behind the gateway may have gone on working."""


def may_be_billed(error: Exception) -> bool:
    """Return whether an attempt that failed before its reply began was sent and not refused."""
    if status := getattr(error, "status_code", None):
        return status in _GATEWAY_TIMEOUTS
    if isinstance(error, errors.ModelConnectionError):
        return error.phase not in ("pool", "connect")
    return isinstance(error, errors.ModelRequestTimeout)


def is_transient(error: Exception) -> bool:
    """Return whether the same request may succeed later."""
    headers = getattr(error, "headers", None) or {}
    should_retry = headers.get("x-should-retry")
    if should_retry in ("true", "false"):
        return bool(should_retry == "true")
    if isinstance(error, errors.ModelQuotaExceededError | errors.ModelRequestRejectedError):
        return False
    if status := getattr(error, "status_code", None):
        return status in (408, 409, 429) or status >= 500
    # That leaves broken connections, empty responses, and errors inside a stream.
    return isinstance(error, errors.ModelAPIError)


def retry_delay(error: Exception, failures: int) -> float:
    """Return the seconds to wait. Jitter only ever lengthens what `Retry-After` asks for."""
    if asked := getattr(error, "retry_after", None):
        return float(min(asked, _MAX_RETRY_AFTER_SECONDS) * random.uniform(1, 1.25))
    return backoff(failures)


def backoff(failures: int) -> float:
    """Return a wait in seconds that doubles with each failure, with jitter."""
    return min(0.25 * 2.0 ** min(failures, 10), 8) * random.uniform(0.75, 1)


class Cooldown:
    """Delays the next call to a model that has failed, since the hub offers work again at once.

    Waiting before the next call, and not after the failure, spares a wait after the hub's last try.
    """

    def __init__(self) -> None:
        self._until = 0.0

    def extend(self, seconds: float) -> None:
        self._until = max(self._until, time.monotonic() + seconds)

    async def wait(self) -> None:
        left = self._until - time.monotonic()
        if left > 0:
            await asyncio.sleep(left * random.uniform(1, 1.25))
