"""Shared state: keys and JSON values, kept exactly. A room has one, and so has a team."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.errors import Refusal
from moothall.protocol.facts import Stored
from moothall.protocol.values import Json, canonical

MOST_KEYS = 10_000
_REMEMBERED = 1000


@dataclass(frozen=True, slots=True)
class Shared:
    values: Mapping[str, Json] = field(default_factory=dict)
    writes: int = 0
    nonces: tuple[str, ...] = ()
    """Of the latest writes, so that one that is sent again is known."""

    def is_new(self, write: Stored, expected: tuple[Json] | None) -> bool:
        """False if it has been made already. Raises `conflict` if the comparison fails."""
        if write.nonce in self.nonces:
            return False
        # As JSON, since Python takes True for 1.
        if expected and canonical(self.values.get(write.key)) != canonical(expected[0]):
            raise Refusal("conflict", f"The key {write.key} holds another value by now.")
        if len(self.values) >= MOST_KEYS and write.key not in self.values:
            raise Refusal("limit", f"Shared state holds {MOST_KEYS} keys. Set some to null.")
        return True

    def after(self, write: Stored) -> "Shared":
        values = {**self.values, write.key: write.value}
        if write.value is None:
            del values[write.key]
        return Shared(values, self.writes + 1, (write.nonce, *self.nonces[: _REMEMBERED - 1]))
