"""The work that waits at each address, and whose turn it is.

The next piece goes to the asker who has least in hand there. Among equals it goes to the one who
has gone longest without finishing any, and one asker's work keeps its order. Every replica counts
the leases of all, so they take turns alike.
"""

from collections import Counter
from typing import Generic, TypeVar

T = TypeVar("T")


class Queues(Generic[T]):
    def __init__(self) -> None:
        self._waiting: dict[str, dict[str, dict[T, None]]] = {}
        """By address, and then by asker, in the order of their turns. Nothing in it is empty."""
        self._in_hand: Counter[tuple[str, str]] = Counter()

    def __contains__(self, address: str) -> bool:
        """Whether any work waits there."""
        return address in self._waiting

    def add(self, address: str, asker: str, work: T) -> None:
        self._waiting.setdefault(address, {}).setdefault(asker, {})[work] = None

    def remove(self, address: str, asker: str, work: T) -> None:
        askers = self._waiting[address]
        del askers[asker][work]
        if not askers[asker]:
            del askers[asker]
        if not askers:
            del self._waiting[address]

    def pop(self, address: str) -> T:
        askers = self._waiting[address]
        asker = min(askers, key=lambda name: self._in_hand[address, name])
        work = next(iter(askers[asker]))
        self.remove(address, asker, work)
        return work

    def begin(self, address: str, asker: str) -> None:
        """A piece of this asker's work has been leased, whether or not it had to wait."""
        self._in_hand[address, asker] += 1

    def finish(self, address: str, asker: str) -> None:
        self._in_hand[address, asker] -= 1
        if not self._in_hand[address, asker]:
            del self._in_hand[address, asker]
        askers = self._waiting.get(address, {})
        if asker in askers:
            askers[asker] = askers.pop(asker)
