"""Tell a value's free text from its identifiers, and rewrite all of that text in one walk.

Every string counts as somebody's words unless its type says otherwise. So a field that is added
later is redacted and withheld without anyone having to think of it.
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
    """What the strings of a field are. The later in this list, the more of them is rewritten."""

    IDENTIFIER = 0
    """Made by a program or fixed by a team's setup, as a digest or a tool's name is."""
    REFERENCE = 1
    """Written by a member to name something. It is an identifier if it has a handle's form."""
    WORDS = 2
    """Free text."""
    DATA = 3
    """JSON, whose numbers may give as much away as its strings."""


Identifier = Annotated[str, StringKind.IDENTIFIER]
Reference = Annotated[str, StringKind.REFERENCE]
Schema = Annotated[dict[str, JsonValue], StringKind.WORDS]
"""A JSON Schema. Its numbers are limits, and its keys say nothing of the values under them."""


class Rewriter:
    """Copies a value with its words changed, and its identifiers left alone. Subclasses say how."""

    def rewrite_words(self, text: str) -> str:
        """Return what replaces one string of free text."""
        raise NotImplementedError

    def rewrite_data(self, value: Any) -> Any:
        """Return what replaces one value of JSON data."""
        raise NotImplementedError

    def rewrite_item(self, item: Any) -> Sequence[Any]:
        """Return what replaces one model in a list. A file, say, may become none or several."""
        return [self.rewrite(item)]

    def rewrite(self, value: T) -> T:
        """Return a rewritten copy of a pydantic model, a dataclass, a named tuple or JSON data."""
        if not _has_fields(value):
            return cast(T, self.rewrite_data(value))
        kind: type = type(value)
        changes = {
            name: self._rewrite_field(getattr(value, name), holds)
            for name, holds in string_kinds(kind).items()
        }
        if isinstance(value, BaseModel):
            return value.model_copy(update=changes)
        if isinstance(value, tuple):
            return cast(T, kind(**changes))
        return dataclasses.replace(value, **changes)  # type: ignore[type-var]

    def _rewrite_field(self, value: Any, holds: StringKind) -> Any:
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
            return {
                self._rewrite_field(key, holds): self._rewrite_field(item, holds)
                for key, item in value.items()
            }
        if isinstance(value, tuple | list):
            return type(value)(
                each for item in value for each in self._rewrite_list_item(item, holds)
            )
        return value

    def _rewrite_list_item(self, item: Any, holds: StringKind) -> Sequence[Any]:
        return self.rewrite_item(item) if _has_fields(item) else [self._rewrite_field(item, holds)]


class _Collector(Rewriter):
    """Collects a value's words and nested models, and changes nothing."""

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
    """Return all the value's strings but its identifiers. JSON data comes as one string."""
    return _Collector(value).texts


def parts_of(value: object, kind: type[T]) -> list[T]:
    """Return the instances of this class that the value holds, at any depth."""
    return [part for part in _Collector(value).parts if isinstance(part, kind)]


@cache
def string_kinds(kind: Any) -> dict[str, StringKind]:
    """Return, for each field of a class, the most guarded kind of string that it can hold."""
    if issubclass(kind, BaseModel):
        names = list(kind.model_fields)
    elif issubclass(kind, tuple):
        names = list(cast(Any, kind)._fields)
    else:
        names = [field.name for field in dataclasses.fields(kind)]
    types = get_type_hints(kind, include_extras=True)
    return {
        name: max(
            _kinds_in(types[name]), key=lambda each: each.value, default=StringKind.IDENTIFIER
        )
        for name in names
    }


def _kinds_in(annotation: Any) -> Iterator[StringKind]:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        declared = [each for each in arguments[1:] if isinstance(each, StringKind)]
        yield from declared or _kinds_in(arguments[0])
    elif origin is Literal:
        yield StringKind.IDENTIFIER
    elif origin is not None:
        for argument in arguments:
            yield from _kinds_in(argument)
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
