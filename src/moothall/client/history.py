"""A read-only snapshot of a room's history, as it stood when a piece of work was assigned."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import overload

from moothall.protocol.work.content import Message


class HistorySnapshot(Sequence[Message]):
    """The present contents of a list that only grows.

    It shares the list, since a copy would make each turn cost more than the last.
    """

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages
        self._length = len(messages)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Message]:
        return islice(self._messages, self._length)

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Message, ...]: ...
    def __getitem__(self, index: int | slice) -> Message | tuple[Message, ...]:
        positions = range(self._length)[index]
        if isinstance(positions, int):
            return self._messages[positions]
        return tuple(self._messages[position] for position in positions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
