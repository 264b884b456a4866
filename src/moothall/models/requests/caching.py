"""Ask a provider to cache what will be read again.

Where a cache must be asked for, writing to it costs a quarter more than plain input and reading a
tenth as much. So a prompt that is sent once is cheaper without.
"""

import math
import time
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from pydantic_ai.settings import CacheSetting

from moothall.models.prompt import Prompt
from moothall.protocol.values import sha256

_CACHE_SECONDS = 300
"""The lifetime of the most short-lived of the providers' caches."""
_MIN_CACHED_BYTES = 4000
"""Providers cache no less than about a thousand tokens."""
_MAX_PREFIXES = 10_000


class CachePlan(NamedTuple):
    """What one request asks its provider to cache."""

    setting: CacheSetting
    points: frozenset[int]
    """A cache point follows each of these numbers of passages."""


class CachePlanner:
    """Remembers how a model's recent prompts began. What came twice is likely to come again."""

    def __init__(self) -> None:
        self._last_sent: dict[str, float] = {}

    def plan(self, prompt: Prompt) -> CachePlan:
        """Return what to cache besides instructions and tools. Call this once for each prompt."""
        repeated = self._count_repeated(prompt)
        materials = len(prompt.leading_materials)
        points: set[int] = set()
        if prompt.tools:  # further rounds will follow
            points.add(materials)
        elif repeated:
            points |= {min(materials, repeated), repeated}
        worthwhile = frozenset(count for count in points if _is_long_enough(prompt, count))
        # Each round of tool calls, and each repair, repeats the whole of the one before.
        goes_on = prompt.tools or prompt.rounds
        return CachePlan(True if goes_on else {"messages": False}, worthwhile)

    def _count_repeated(self, prompt: Prompt) -> int:
        """Note the prompt as sent, and return how many of its first passages were sent lately."""
        now = time.monotonic()
        repeated = 0
        for count, digest in enumerate(_prefix_digests(prompt), 1):
            if now - self._last_sent.pop(digest, -math.inf) < _CACHE_SECONDS:
                repeated = count
            self._last_sent[digest] = now
        while len(self._last_sent) > _MAX_PREFIXES:
            del self._last_sent[next(iter(self._last_sent))]
        return repeated


def _is_long_enough(prompt: Prompt, passages: int) -> bool:
    size = sum(len(passage.text.encode()) for passage in prompt.passages[:passages])
    return size >= _MIN_CACHED_BYTES or bool(prompt.attachments)


def _prefix_digests(prompt: Prompt) -> Iterator[str]:
    """Yield a digest of the prompt up to the end of each passage of its first message."""
    digest = repr((prompt.tools, prompt.system, [file.digest for file in prompt.attachments]))
    for passage in takewhile(lambda passage: passage.role == "user", prompt.passages):
        digest = sha256(f"{digest}{passage.text}".encode(errors="replace"))
        yield digest
