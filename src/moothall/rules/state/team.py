"""A team's shared state, as each of its askers sees it.

A write is for everyone, or for the askers of its room alone. Of the writes that a room may see, the
latest holds. Keys are known by their digests, which are all that an erased write keeps of them.
"""

from collections import Counter
from collections.abc import Collection

from moothall.protocol.log.facts import Stored
from moothall.protocol.values import Json, digest_of
from moothall.rules.state.shared import NONCES_KEPT, require_expected, require_space

Askers = tuple[str, ...]
EVERYONE: Askers = ()


def key_digest(write: Stored) -> str:
    return write.erased_key or digest_of(write.key)


class TeamValues:
    def __init__(self) -> None:
        self._writes: dict[str, dict[Askers, Stored]] = {}
        self._sizes: Counter[Askers] = Counter()
        self._nonces: dict[str, None] = {}
        self._counted: set[str] = set()
        """The nonces of the writes that raised a whole number by one, or were so raised."""

    def get(self, askers: Askers, key: str) -> Stored | None:
        """The write that gave the key its value."""
        return self._latest(askers, digest_of(key))

    def all(self, askers: Askers) -> list[Stored]:
        writes = (self._latest(askers, digest) for digest in self._writes)
        return [write for write in writes if write and not write.erased_key]

    def is_new(self, askers: Askers, write: Stored, expected: tuple[Json] | None) -> bool:
        """False if it has been made already. Raises `conflict` if the comparison fails."""
        if write.nonce in self._nonces:
            return False
        held = self.get(askers, write.key)
        require_expected(write.key, held.value if held else None, expected)
        whose = write.askers or EVERYONE
        if write.value is not None and whose not in self._writes.get(key_digest(write), ()):
            require_space(self._sizes[whose])
        return True

    def apply(self, write: Stored) -> None:
        before = self._latest(write.askers or EVERYONE, key_digest(write))
        if _counts_on(before.value if before else 0, write.value):
            self._counted.add(write.nonce)
            if before:  # or this one could not be told for a count once that had been erased
                self._counted.add(before.nonce)
        self._nonces[write.nonce] = None
        if len(self._nonces) > NONCES_KEPT:
            del self._nonces[next(iter(self._nonces))]
        self._put(write)

    def forget(self, rooms: Collection[str]) -> None:
        """The same as if these rooms' writes had been read as their outlines."""
        for digest, writes in list(self._writes.items()):
            for whose, write in list(writes.items()):
                if write.room in rooms:
                    writes[whose] = self.outline(write)
            self._drop_empty(digest)

    def outline(self, write: Stored) -> Stored:
        """What is left of an erased write: its key has no value, and no older one comes back.

        A counter keeps its count, or it would give out the same numbers again.
        """
        if write.erased_key:
            return write
        value = write.value if write.nonce in self._counted else None
        return write.model_copy(update={"key": "", "erased_key": key_digest(write), "value": value})

    def _latest(self, askers: Askers, digest: str) -> Stored | None:
        writes = self._writes.get(digest, {})
        write = writes.get(askers) or writes.get(EVERYONE)
        return write if write and write.value is not None else None

    def _put(self, write: Stored) -> None:
        digest, whose = key_digest(write), write.askers or EVERYONE
        writes = self._writes.setdefault(digest, {})
        for replaced in [each for each in writes if whose in (each, EVERYONE)]:
            del writes[replaced]
            self._sizes[replaced] -= 1
        writes[whose] = write
        self._sizes[whose] += 1
        self._drop_empty(digest)

    def _drop_empty(self, digest: str) -> None:
        """An asker's null stays for as long as it hides a value that is everyone's."""
        writes = self._writes[digest]
        if self._latest(EVERYONE, digest) is None:
            for whose in [whose for whose, write in writes.items() if write.value is None]:
                del writes[whose]
                self._sizes[whose] -= 1
        if not writes:
            del self._writes[digest]


def _counts_on(before: Json, after: Json) -> bool:
    return type(before) is int and type(after) is int and after == before + 1
