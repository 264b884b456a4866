"""Ask a provider to cache what will be read again.

Where a cache must be asked for, writing to it costs a quarter more than plain input and reading a
tenth as much. So a prompt that is sent once is cheaper without.
"""

import math
import time
from collections.abc import Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple

from pydantic_ai.settings import CacheSetting

from moothall.models.prompt import Prompt
from moothall.protocol.values import sha256

_LIFETIME = 300
"""Seconds, in the most short-lived of the providers' caches."""
_SHORTEST = 4000
"""Bytes. Providers cache no less than about a thousand tokens."""
_MOST_REMEMBERED = 10_000


class CachePlan(NamedTuple):
    setting: CacheSetting
    points: frozenset[int]
    """A cache point follows each of these numbers of passages."""


class CachePlanner:
    """How one model's recent prompts began. What has come twice is likely to come again."""

    def __init__(self) -> None:
        self._last_sent: dict[str, float] = {}

    def plan(self, prompt: Prompt) -> CachePlan:
        """Call this once for each prompt. The instructions and the tools are always cached."""
        repeated = self._repeated(prompt)
        materials = len(prompt.leading_materials)
        points: set[int] = set()
        if prompt.tools:  # further rounds will follow
            points.add(materials)
        elif repeated:
            points |= {min(materials, repeated), repeated}
        worthwhile = frozenset(count for count in points if _is_long_enough(prompt, count))
        # Each round of tool calls repeats the whole of the one before.
        return CachePlan(True if prompt.tools else {"messages": False}, worthwhile)

    def _repeated(self, prompt: Prompt) -> int:
        """How many of its first passages have been sent lately."""
        now = time.monotonic()
        repeated = 0
        for count, digest in enumerate(_digests(prompt), 1):
            if now - self._last_sent.pop(digest, -math.inf) < _LIFETIME:
                repeated = count
            self._last_sent[digest] = now
        while len(self._last_sent) > _MOST_REMEMBERED:
            del self._last_sent[next(iter(self._last_sent))]
        return repeated


def _is_long_enough(prompt: Prompt, passages: int) -> bool:
    size = sum(len(passage.text.encode()) for passage in prompt.passages[:passages])
    return size >= _SHORTEST or bool(prompt.attachments)


def _digests(prompt: Prompt) -> Iterator[str]:
    """Of the prompt up to the end of each passage of its first message."""
    start = repr((prompt.tools, prompt.system, [file.digest for file in prompt.attachments]))
    opening = takewhile(lambda passage: passage.role == "user", prompt.passages)
    chain = accumulate(
        (passage.text for passage in opening),
        lambda before, text: sha256(f"{before}{text}".encode(errors="replace")),
        initial=start,
    )
    next(chain)
    return chain
