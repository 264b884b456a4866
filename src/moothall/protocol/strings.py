"""Which strings of a value are somebody's words, and the one way to rewrite them all.

Every string counts as words unless its type says otherwise. So a field that is added later is
redacted and withheld without anyone having to think of it.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from pydantic import BaseModel, JsonValue

T = TypeVar("T")

HANDLE_PATTERN = r"[a-z0-9][a-z0-9_-]{0,63}"


class StringKind(Enum):
    """What a field's strings are. The later in this list, the more is rewritten."""

    IDENTIFIER = 0
    """Made by a program or fixed by a team's setup, as a digest or a tool's name is."""
    REFERENCE = 1
    """Written by a member to name something. It is an identifier if it has a handle's form."""
    WORDS = 2
    DATA = 3
    """JSON, whose numbers may give as much away as its strings."""


Identifier = Annotated[str, StringKind.IDENTIFIER]
Reference = Annotated[str, StringKind.REFERENCE]
Schema = Annotated[dict[str, JsonValue], StringKind.WORDS]
"""A JSON Schema. Its numbers are limits, and its keys say nothing of the values under them."""


class Rewriter:
    """Copies a value with its words changed. A subclass says how."""

    def rewrite_words(self, text: str) -> str:
        raise NotImplementedError

    def rewrite_data(self, value: Any) -> Any:
        raise NotImplementedError

    def rewrite_item(self, item: Any) -> Sequence[Any]:
        """What takes the place of a model in a list. A file, say, may become none or several."""
        return [self.rewrite(item)]

    def rewrite(self, value: T) -> T:
        """A pydantic model, a dataclass or a named tuple with all that it holds, or JSON data."""
        if not _has_fields(value):
            return cast(T, self.rewrite_data(value))
        kind: type = type(value)
        changes = {
            name: self._field(getattr(value, name), holds)
            for name, holds in string_kinds(kind).items()
        }
        if isinstance(value, BaseModel):
            return value.model_copy(update=changes)
        if isinstance(value, tuple):
            return cast(T, kind(**changes))
        return dataclasses.replace(value, **changes)  # type: ignore[type-var]

    def _field(self, value: Any, holds: StringKind) -> Any:
        if _has_fields(value):
            return self.rewrite(value)
        if holds is StringKind.DATA:
            return self.rewrite_data(value)
        if isinstance(value, str):
            is_handle = holds is StringKind.REFERENCE and re.fullmatch(HANDLE_PATTERN, value)
            return (
                value if holds is StringKind.IDENTIFIER or is_handle else self.rewrite_words(value)
            )
        if isinstance(value, dict):
            return {self._field(k, holds): self._field(v, holds) for k, v in value.items()}
        if isinstance(value, tuple | list):
            return type(value)(each for item in value for each in self._items(item, holds))
        return value

    def _items(self, item: Any, holds: StringKind) -> Sequence[Any]:
        return self.rewrite_item(item) if _has_fields(item) else [self._field(item, holds)]


class _Survey(Rewriter):
    def __init__(self, value: object) -> None:
        self.texts: list[str] = []
        self.parts: list[object] = []
        self.rewrite(value)

    def rewrite_words(self, text: str) -> str:
        self.texts.append(text)
        return text

    def rewrite_data(self, value: Any) -> Any:
        self.texts.append(str(value) if value else "")
        return value

    def rewrite(self, value: T) -> T:
        self.parts.append(value)
        return super().rewrite(value)


def words_in(value: object) -> list[str]:
    """All its strings but the identifiers. Data comes as one text."""
    return _Survey(value).texts


def parts_of(value: object, kind: type[T]) -> list[T]:
    """Those of this kind, at any depth."""
    return [part for part in _Survey(value).parts if isinstance(part, kind)]


@cache
def string_kinds(kind: Any) -> dict[str, StringKind]:
    """For each field, the most guarded of the strings that it can hold."""
    if issubclass(kind, BaseModel):
        names = list(kind.model_fields)
    elif issubclass(kind, tuple):
        names = list(cast(Any, kind)._fields)
    else:
        names = [field.name for field in dataclasses.fields(kind)]
    types = get_type_hints(kind, include_extras=True)
    return {
        name: max(_held_by(types[name]), key=lambda each: each.value, default=StringKind.IDENTIFIER)
        for name in names
    }


def _held_by(annotation: Any) -> Iterator[StringKind]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        declared = [each for each in arguments[1:] if isinstance(each, StringKind)]
        yield from declared or _held_by(arguments[0])
    elif origin is Literal:
        yield StringKind.IDENTIFIER
    elif origin is not None:
        for argument in arguments:
            yield from _held_by(argument)
    elif annotation is str:
        yield StringKind.WORDS
    elif not (annotation in (int, float, bool, bytes, type(None), ...) or _is_model(annotation)):
        yield StringKind.DATA


def _has_fields(value: object) -> bool:
    return _is_model(type(value))


def _is_model(kind: object) -> bool:
    return isinstance(kind, type) and (
        issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    )
