"""The shared state that outlives a team's rooms, as each of the team's askers sees it.

A write is for everyone, or only for the askers of its room. Of the writes that a room may see, the
latest holds. Keys are looked up by their digests, which are all that an erased write keeps of them.
"""

from collections import Counter
from collections.abc import Collection

from moothall.protocol.log.facts import Stored
from moothall.protocol.values import Json, digest_of
from moothall.rules.state.shared import NONCES_KEPT, require_expected, require_space

Askers = tuple[str, ...]
EVERYONE: Askers = ()


def key_digest(write: Stored) -> str:
    """Return the digest of a write's key, whether or not the write has been erased."""
    return write.erased_key or digest_of(write.key)


class TeamValues:
    """The fold of a team's `stored` events. Unlike a room's state, it is changed in place."""

    def __init__(self) -> None:
        self._writes: dict[str, dict[Askers, Stored]] = {}
        """By the key's digest, and then by whom the write is for."""
        self._sizes: Counter[Askers] = Counter()
        self._nonces: dict[str, None] = {}
        self._counter_nonces: set[str] = set()
        """The nonces of the writes that raised a whole number by one, or were so raised."""

    def get(self, askers: Askers, key: str) -> Stored | None:
        """Return the write that gave the key its value for these askers, if it has one."""
        return self._latest(askers, digest_of(key))

    def all(self, askers: Askers) -> list[Stored]:
        """Return the write behind each key that these askers can see."""
        writes = (self._latest(askers, digest) for digest in self._writes)
        return [write for write in writes if write and not write.erased_key]

    def is_new(self, askers: Askers, write: Stored, expected: tuple[Json] | None) -> bool:
        """Return False if the write has been made already. Raise Refusal if it cannot be made."""
        if write.nonce in self._nonces:
            return False
        current = self.get(askers, write.key)
        require_expected(write.key, current.value if current else None, expected)
        audience = write.askers or EVERYONE
        if write.value is not None and audience not in self._writes.get(key_digest(write), ()):
            require_space(self._sizes[audience])
        return True

    def apply(self, write: Stored) -> None:
        """Take in a write that has been stored."""
        before = self._latest(write.askers or EVERYONE, key_digest(write))
        if _is_increment(before.value if before else 0, write.value):
            self._counter_nonces.add(write.nonce)
            if before:  # once it is erased, only its value shows that this write counts on
                self._counter_nonces.add(before.nonce)
        self._nonces[write.nonce] = None
        if len(self._nonces) > NONCES_KEPT:
            del self._nonces[next(iter(self._nonces))]
        self._put(write)

    def forget(self, rooms: Collection[str]) -> None:
        """Replace these rooms' writes with their outlines, as reading the log again would."""
        for digest, writes in list(self._writes.items()):
            for audience, write in list(writes.items()):
                if write.room in rooms:
                    writes[audience] = self.outline(write)
            self._drop_empty(digest)

    def outline(self, write: Stored) -> Stored:
        """Return what is left of an erased write: its key has no value, and no older one returns.

        A counter keeps its count, or it would give out the same numbers again.
        """
        if write.erased_key:
            return write
        value = write.value if write.nonce in self._counter_nonces else None
        return write.model_copy(update={"key": "", "erased_key": key_digest(write), "value": value})

    def _latest(self, askers: Askers, digest: str) -> Stored | None:
        writes = self._writes.get(digest, {})
        write = writes.get(askers) or writes.get(EVERYONE)
        return write if write and write.value is not None else None

    def _put(self, write: Stored) -> None:
        digest = key_digest(write)
        audience = write.askers or EVERYONE
        writes = self._writes.setdefault(digest, {})
        for replaced in [each for each in writes if audience in (each, EVERYONE)]:
            del writes[replaced]
            self._sizes[replaced] -= 1
        writes[audience] = write
        self._sizes[audience] += 1
        self._drop_empty(digest)

    def _drop_empty(self, digest: str) -> None:
        """Drop a key's null writes. An asker's null stays while it hides a value of everyone's."""
        writes = self._writes[digest]
        if self._latest(EVERYONE, digest) is None:
            for audience in [audience for audience, write in writes.items() if write.value is None]:
                del writes[audience]
                self._sizes[audience] -= 1
        if not writes:
            del self._writes[digest]


def _is_increment(before: Json, after: Json) -> bool:
    return type(before) is int and type(after) is int and after == before + 1
