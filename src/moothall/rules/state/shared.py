"""A room's shared state: the keys and JSON values that its members read and write."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.errors import Refusal
from moothall.protocol.log.facts import Stored
from moothall.protocol.values import Json, canonical_json

MAX_KEYS = 10_000
NONCES_KEPT = 1000


@dataclass(frozen=True, slots=True)
class SharedState:
    """The keys and values of one room. `team.py` has those that a team's rooms share."""

    values: Mapping[str, Json] = field(default_factory=dict)
    writes: int = 0
    """How many writes there have been."""
    nonces: tuple[str, ...] = ()
    """The nonces of the latest writes, by which a write that is sent again is recognised."""

    def is_new(self, write: Stored, expected: tuple[Json] | None) -> bool:
        """Return False if the write has been made already. Raise Refusal if it cannot be made."""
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


def require_expected(key: str, current: Json, expected: tuple[Json] | None) -> None:
    """Raise Refusal if a compare-and-set expects another value than the current one."""
    # As JSON, since Python takes True for 1.
    if expected and canonical_json(current) != canonical_json(expected[0]):
        raise Refusal("conflict", f"The key {key} holds another value by now.")


def require_space(keys: int) -> None:
    """Raise Refusal if there is no room for another key."""
    if keys >= MAX_KEYS:
        raise Refusal("limit", f"Shared state holds {MAX_KEYS} keys. Set some to null.")
