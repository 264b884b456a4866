"""The base class of every request, and the field types that several requests share."""

from operator import not_
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field, StringConstraints

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Value

R = TypeVar("R")

END_OF_LOG = 10**15
"""A cursor past every event."""

Cursor = Annotated[int, Field(ge=0, le=END_OF_LOG)]

PageSize = Annotated[int, Field(ge=1, le=1000)]

Pattern = tuple[Identifier, Annotated[Identifier, StringConstraints(max_length=100_000)]]
"""The name and the regex of something to redact. The hub keeps it encrypted, outside the log."""

Patterns = Annotated[tuple[Pattern, ...], Field(max_length=1000, exclude_if=not_)]


class Request(Value, Generic[R]):
    """Something that a client asks of the hub. `R` is the type of the reply."""

    id: int | None = None
    """Comes back on the reply. Without it, only a refusal is sent."""
    redacted: Annotated[tuple[Identifier, ...], Field(max_length=300, exclude_if=not_)] = ()
    """The kinds of data that you have redacted in it. The hub sees to the room's other kinds."""

    @classmethod
    def reply_type(cls) -> Any:
        """Return the `R` that the subclass was declared with."""
        return cls.__mro__[1].__pydantic_generic_metadata__["args"][0]  # type: ignore[attr-defined]
