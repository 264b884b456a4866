"""Where the originals behind a room's placeholders are kept, along with its own patterns."""

import secrets
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from typing import Protocol

from moothall.privacy.kinds import OWN, Kind, read_kinds, stock_kinds
from moothall.privacy.placeholders import Original, code_of
from moothall.protocol.requests import Pattern

Lookup = Callable[[Sequence[str]], Awaitable[Mapping[str, Original]]]
"""From placeholders' codes to what they stand for."""

_PATTERN = "pattern:"
"""Begins the label under which a pattern is kept, since it may give as much away as a value."""


class Vault(Hashable, Protocol):
    """One room's part of a store. One asker's placeholders mean nothing in another's rooms."""

    def code_of(self, original: Original) -> str: ...

    async def keep(self, originals: Mapping[str, Original]) -> None: ...

    async def kept(self) -> dict[str, Original]:
        """For this room."""

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        """Among those of all this asker's rooms."""


class Forgetful:
    """Its placeholders stand for the same thing throughout, and lead nobody back."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def code_of(self, original: Original) -> str:
        return code_of(original, self._key, "")

    async def keep(self, originals: Mapping[str, Original]) -> None:
        pass

    async def kept(self) -> dict[str, Original]:
        return {}

    async def find(self, codes: Sequence[str]) -> dict[str, Original]:
        return {}


async def look_up(codes: set[str], lookups: Iterable[Lookup]) -> dict[str, Original]:
    """Each lookup is asked for what those before it lack."""
    originals: dict[str, Original] = {}
    for lookup in lookups:
        if wanted := sorted(codes - originals.keys()):
            originals |= await lookup(wanted)
    return originals


def names_of(kinds: Iterable[Kind]) -> tuple[str, ...]:
    """As a charter lists them."""
    return tuple(dict.fromkeys(OWN if kind.pattern else kind.name for kind in kinds))


def patterns_of(kinds: Iterable[Kind]) -> tuple[Pattern, ...]:
    return tuple((kind.name, kind.pattern) for kind in kinds if kind.pattern)


def kinds_from(names: Iterable[str], patterns: Iterable[Pattern]) -> tuple[Kind, ...]:
    """Raises a ValueError if a name is unknown, or a pattern is no regex."""
    return (*stock_kinds(names), *read_kinds([{name: regex} for name, regex in patterns]))


async def keep_patterns(vault: Vault, patterns: Iterable[Pattern]) -> None:
    if originals := [Original(_PATTERN + name, regex) for name, regex in patterns]:
        await vault.keep({vault.code_of(each): each for each in originals})


async def kept_values(vault: Vault) -> dict[str, Original]:
    kept = (await vault.kept()).items()
    return {code: each for code, each in kept if not each.label.startswith(_PATTERN)}


async def kept_patterns(vault: Vault) -> tuple[Pattern, ...]:
    kept = (await vault.kept()).values()
    return tuple(sorted((n.removeprefix(_PATTERN), v) for n, v in kept if n.startswith(_PATTERN)))
