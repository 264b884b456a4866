"""Queue the work that waits at each address, so that askers take turns fairly.

The turn is that of the asker who has the least work leased there. Among equals, it is that of the
one who has gone longest without finishing any.
"""

from collections import Counter
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Lane(NamedTuple):
    """Work that keeps its order. Each depth has a lane, since a room may wait for deeper ones."""

    asker: str
    """The asker of the room at the top."""
    depth: int
    version: str = ""
    """For a member of a registered team: the version that the room began with."""


class FairQueues(Generic[T]):
    """For each address, one first-in, first-out queue for each lane."""

    def __init__(self) -> None:
        self._waiting: dict[str, dict[Lane, dict[T, None]]] = {}
        """By address, and then by lane, in the order of their turns. Nothing in it is empty."""
        self.leased: Counter[tuple[str, str]] = Counter()
        """By address and asker."""

    def __contains__(self, address: str) -> bool:
        """Return whether any work waits at the address."""
        return address in self._waiting

    def add(self, address: str, lane: Lane, work: T) -> None:
        self._waiting.setdefault(address, {}).setdefault(lane, {})[work] = None

    def remove(self, address: str, lane: Lane, work: T) -> None:
        lanes = self._waiting[address]
        del lanes[lane][work]
        if not lanes[lane]:
            del lanes[lane]
        if not lanes:
            del self._waiting[address]

    def in_turn(self, address: str, first_for: str | None = None) -> list[T]:
        """Return the first work of each lane in the order of their turns, or one asker's first."""

        def rank(lane: Lane) -> tuple[bool, int]:
            return lane.asker != first_for, self.leased[address, lane.asker]

        lanes = self._waiting[address]
        return [next(iter(lanes[lane])) for lane in sorted(lanes, key=rank)]

    def begin(self, address: str, asker: str) -> None:
        """Count a piece of the asker's work as leased, whether or not it had to wait."""
        self.leased[address, asker] += 1

    def finish(self, address: str, asker: str) -> None:
        """Count a piece of the asker's work as done, and move the asker's lanes to the back."""
        self.leased[address, asker] -= 1
        if not self.leased[address, asker]:
            del self.leased[address, asker]
        lanes = self._waiting.get(address, {})
        for lane in [lane for lane in lanes if lane.asker == asker]:
            lanes[lane] = lanes.pop(lane)
