"""Tries of one call: which may be billed, which are worth repeating, and when.

A provider's SDK would retry unseen, and a try that timed out may be billed like any other.
"""

import asyncio
import random
import time
from typing import Protocol

from pydantic_ai import exceptions as errors
from pydantic_ai import messages as ai

from moothall.protocol.work.spending import Allowance, Usage

DEFAULT_RETRIES = 2
_LONGEST_WAIT = 120
_GATEWAY_TIMEOUTS = (504, 524)
"""The model behind the gateway may have gone on working."""


class Account(Protocol):
    """Whoever pays for a call. Each method speaks of its latest try."""

    @property
    def allowance(self) -> Allowance: ...

    async def wait_for(self, wanted: Usage) -> None:
        """Until the allowance covers this, or no other call holds back a part of it."""

    async def expect(self, estimate: Usage) -> None:
        """This is owed if no more is heard of it."""

    async def cut_off(self) -> None:
        """No more will be."""


class StandaloneAccount:
    """For a call that belongs to no room."""

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self.lost = self._expected = Usage()

    async def wait_for(self, wanted: Usage) -> None:
        pass

    async def expect(self, estimate: Usage) -> None:
        self._expected = estimate

    async def cut_off(self) -> None:
        self.lost += self._expected


def may_be_billed(error: Exception) -> bool:
    """Of a try that failed before its reply began: it was sent, and not refused."""
    if status := getattr(error, "status_code", None):
        return status in _GATEWAY_TIMEOUTS
    if isinstance(error, errors.ModelConnectionError):
        return error.phase not in ("pool", "connect")
    return isinstance(error, errors.ModelRequestTimeout)


def written_bytes(written: object) -> int:
    """The bytes that a model wrote in a part of its reply, or in an event of its stream."""
    match written:
        case ai.PartStartEvent(part=part) | ai.PartDeltaEvent(delta=part):
            return written_bytes(part)
        case (
            ai.TextPart(content=said)
            | ai.ThinkingPart(content=said)
            | ai.ToolCallPart(args=said)
            | ai.TextPartDelta(content_delta=said)
            | ai.ThinkingPartDelta(content_delta=said)
            | ai.ToolCallPartDelta(args_delta=said)
        ):
            return len(str(said or "").encode(errors="replace"))
    return 0


def is_transient(error: Exception) -> bool:
    headers = getattr(error, "headers", None) or {}
    if (told := headers.get("x-should-retry")) in ("true", "false"):
        return bool(told == "true")
    if isinstance(error, errors.ModelQuotaExceededError | errors.ModelRequestRejectedError):
        return False
    if status := getattr(error, "status_code", None):
        return status in (408, 409, 429) or status >= 500
    # That leaves broken connections, empty responses, and errors inside a stream.
    return isinstance(error, errors.ModelAPIError)


def retry_delay(error: Exception, failures: int) -> float:
    """Seconds. Jitter only ever lengthens what `Retry-After` asks for."""
    if asked := getattr(error, "retry_after", None):
        return float(min(asked, _LONGEST_WAIT) * random.uniform(1, 1.25))
    return backoff(failures)


def backoff(failures: int) -> float:
    return min(0.25 * 2.0 ** min(failures, 10), 8) * random.uniform(0.75, 1)


class Cooldown:
    """The hub offers failed work again at once, so the next call to that model waits.

    Waiting then, and not after the failure, spares the wait after the hub's last try.
    """

    def __init__(self) -> None:
        self._until = 0.0

    def extend(self, seconds: float) -> None:
        self._until = max(self._until, time.monotonic() + seconds)

    async def wait(self) -> None:
        if (left := self._until - time.monotonic()) > 0:
            await asyncio.sleep(left * random.uniform(1, 1.25))
