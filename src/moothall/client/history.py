"""A room's history as it stood when some work was handed out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import overload

from moothall.protocol.work.content import Message


class HistorySnapshot(Sequence[Message]):
    """A view of a list that only grows. A copy would make each turn dearer than the last."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages, self._length = messages, len(messages)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Message]:
        return islice(self._messages, self._length)

    @overload
    def __getitem__(self, place: int) -> Message: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[Message, ...]: ...
    def __getitem__(self, place: int | slice) -> Message | tuple[Message, ...]:
        places = range(self._length)[place]
        if isinstance(places, int):
            return self._messages[places]
        return tuple(self._messages[each] for each in places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
