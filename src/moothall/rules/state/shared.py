"""Shared state: keys and JSON values, kept exactly. This is a room's, and `team_store` a team's."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.errors import Refusal
from moothall.protocol.log.facts import Stored
from moothall.protocol.values import Json, canonical_json

MAX_KEYS = 10_000
NONCES_KEPT = 1000


@dataclass(frozen=True, slots=True)
class SharedState:
    values: Mapping[str, Json] = field(default_factory=dict)
    writes: int = 0
    nonces: tuple[str, ...] = ()
    """Of the latest writes, so that one that is sent again is known."""

    def is_new(self, write: Stored, expected: tuple[Json] | None) -> bool:
        """False if it has been made already. Raises `conflict` if the comparison fails."""
        if write.nonce in self.nonces:
            return False
        require_expected(write.key, self.values.get(write.key), expected)
        if write.key not in self.values:
            require_space(len(self.values))
        return True

    def with_write(self, write: Stored) -> "SharedState":
        values = {**self.values, write.key: write.value}
        if write.value is None:
            del values[write.key]
        return SharedState(values, self.writes + 1, (write.nonce, *self.nonces[: NONCES_KEPT - 1]))


def require_expected(key: str, held: Json, expected: tuple[Json] | None) -> None:
    # As JSON, since Python takes True for 1.
    if expected and canonical_json(held) != canonical_json(expected[0]):
        raise Refusal("conflict", f"The key {key} holds another value by now.")


def require_space(keys: int) -> None:
    if keys >= MAX_KEYS:
        raise Refusal("limit", f"Shared state holds {MAX_KEYS} keys. Set some to null.")
