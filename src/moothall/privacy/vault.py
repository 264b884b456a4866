"""Define the vault, which stores the originals of a room's placeholders and its custom patterns."""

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
"""Returns the originals that it knows, for these placeholders' codes."""

_PATTERN_LABEL = "pattern:"
"""Begins the label under which a pattern is kept, since it may give as much away as a value."""


class Vault(Hashable, Protocol):
    """One room's part of a store. One asker's placeholders mean nothing in another's rooms."""

    def code_of(self, original: Original) -> str: ...

    async def save(self, originals: Mapping[str, Original]) -> None: ...

    async def load(self) -> dict[str, Original]:
        """Return this room's originals."""

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        """Look for these codes among the originals of all this asker's rooms."""


class NullVault:
    """A vault that stores nothing. Its placeholders are consistent, and cannot be restored."""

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
    """Ask each lookup in turn for the codes that those before it did not know."""
    originals: dict[str, Original] = {}
    for lookup in lookups:
        wanted = sorted(codes - originals.keys())
        if wanted:
            originals |= await lookup(wanted)
    return originals


def kind_names(kinds: Iterable[RedactionKind]) -> tuple[str, ...]:
    """Return the names that a charter lists. All custom patterns go by one name."""
    return tuple(dict.fromkeys(CUSTOM_PATTERNS if kind.pattern else kind.name for kind in kinds))


def custom_patterns(kinds: Iterable[RedactionKind]) -> tuple[Pattern, ...]:
    """Return the name and the regex of each kind that the user defined."""
    return tuple((kind.name, kind.pattern) for kind in kinds if kind.pattern)


def build_kinds(names: Iterable[str], patterns: Iterable[Pattern]) -> tuple[RedactionKind, ...]:
    """Return the kinds. Raise a ValueError if a name is unknown, or a pattern is not a regex."""
    return (*stock_kinds(names), *parse_kinds([{name: regex} for name, regex in patterns]))


async def save_patterns(vault: Vault, patterns: Iterable[Pattern]) -> None:
    originals = [Original(_PATTERN_LABEL + name, regex) for name, regex in patterns]
    if originals:
        await vault.save({vault.code_of(each): each for each in originals})


async def load_values(vault: Vault) -> dict[str, Original]:
    """Return the room's originals by their codes, without its patterns."""
    saved = (await vault.load()).items()
    return {code: each for code, each in saved if not each.label.startswith(_PATTERN_LABEL)}


async def load_patterns(vault: Vault) -> tuple[Pattern, ...]:
    """Return the name and the regex of each of the room's custom patterns."""
    saved = await vault.load()
    patterns = (each for each in saved.values() if each.label.startswith(_PATTERN_LABEL))
    return tuple(sorted((label.removeprefix(_PATTERN_LABEL), regex) for label, regex in patterns))
