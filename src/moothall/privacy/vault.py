"""Where the originals behind a room's placeholders are kept, along with its own patterns."""

import secrets
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from typing import Protocol

from moothall.privacy.detection.kinds import (
    CUSTOM_PATTERNS,
    RedactionKind,
    parse_kinds,
    stock_kinds,
)
from moothall.privacy.placeholders import Original, placeholder_code
from moothall.protocol.requests import Pattern

Lookup = Callable[[Sequence[str]], Awaitable[Mapping[str, Original]]]
"""From placeholders' codes to what they stand for."""

_PATTERN = "pattern:"
"""Begins the label under which a pattern is kept, since it may give as much away as a value."""


class Vault(Hashable, Protocol):
    """One room's part of a store. One asker's placeholders mean nothing in another's rooms."""

    def code_of(self, original: Original) -> str: ...

    async def save(self, originals: Mapping[str, Original]) -> None: ...

    async def load(self) -> dict[str, Original]:
        """For this room."""

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        """Among those of all this asker's rooms."""


class NullVault:
    """Its placeholders stand for the same thing throughout, and lead nobody back."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def code_of(self, original: Original) -> str:
        return placeholder_code(original, self._key, "")

    async def save(self, originals: Mapping[str, Original]) -> None:
        pass

    async def load(self) -> dict[str, Original]:
        return {}

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        return {}


async def look_up_originals(codes: set[str], lookups: Iterable[Lookup]) -> dict[str, Original]:
    """Each lookup is asked for what those before it lack."""
    originals: dict[str, Original] = {}
    for lookup in lookups:
        if wanted := sorted(codes - originals.keys()):
            originals |= await lookup(wanted)
    return originals


def kind_names(kinds: Iterable[RedactionKind]) -> tuple[str, ...]:
    """As a charter lists them."""
    return tuple(dict.fromkeys(CUSTOM_PATTERNS if kind.pattern else kind.name for kind in kinds))


def custom_patterns(kinds: Iterable[RedactionKind]) -> tuple[Pattern, ...]:
    return tuple((kind.name, kind.pattern) for kind in kinds if kind.pattern)


def build_kinds(names: Iterable[str], patterns: Iterable[Pattern]) -> tuple[RedactionKind, ...]:
    """Raises a ValueError if a name is unknown, or a pattern is no regex."""
    return (*stock_kinds(names), *parse_kinds([{name: regex} for name, regex in patterns]))


async def save_patterns(vault: Vault, patterns: Iterable[Pattern]) -> None:
    if originals := [Original(_PATTERN + name, regex) for name, regex in patterns]:
        await vault.save({vault.code_of(each): each for each in originals})


async def load_values(vault: Vault) -> dict[str, Original]:
    kept = (await vault.load()).items()
    return {code: each for code, each in kept if not each.label.startswith(_PATTERN)}


async def load_patterns(vault: Vault) -> tuple[Pattern, ...]:
    kept = (await vault.load()).values()
    return tuple(sorted((n.removeprefix(_PATTERN), v) for n, v in kept if n.startswith(_PATTERN)))
