"""What a class of the other process becomes here: the same class, or a mirror of it."""

from __future__ import annotations

import enum
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .. import origins
from . import values
from .codec import Shared
from .proxies import EnumMirror, Mirror, StandIn, members

_UNNAMED = {
    kind.__name__: kind
    for kind in vars(types).values()
    if isinstance(kind, type) and kind.__module__ == "builtins"
}
"""Such as `generator`, which the module `builtins` does not have under that name."""


class Description(NamedTuple):
    module: str
    qualified_name: str
    bases: tuple[type, ...]
    names: tuple[str, ...]
    is_named: bool
    """Whether its module has it under that name. Each mock, for one, has a class of its own."""
    is_enum: bool
    compares_by_identity: bool


def describe(kind: type) -> tuple[Any, ...]:
    description = Description(
        str(kind.__module__),
        kind.__qualname__,
        kind.__bases__,
        tuple(name for name in vars(kind) if type(name) is str),
        kind in (origins.look_up(kind.__module__, kind.__qualname__), _UNNAMED.get(kind.__name__)),
        isinstance(kind, enum.EnumMeta),
        kind.__eq__ is object.__eq__,  # type: ignore[comparison-overlap]
    )
    return tuple(description)


class Classes:
    def __init__(
        self, shared: Shared, find: Callable[[str, str], Any], may_use: Callable[[type], bool]
    ) -> None:
        """`find` looks a class up by name, and `may_use` says if it can be used as it is."""
        self._find = find
        self._may_use = may_use
        self._shared = shared
        self._descriptions: dict[type, Description] = {}
        self._mirrors: dict[type, type] = {}
        self.originals: dict[type, type] = {}
        """For each mirror of a class that this process has too, that class."""
        self.subclassed: set[type] = set()
        """The mirrors of classes whose `class` statement ran in this process."""

    def introduce(self, number: int, parts: tuple[Any, ...]) -> type:
        description = Description(*parts)
        namesake = self._namesake(description)
        if namesake and self._may_use(namesake):
            return namesake
        return self._make_mirror(number, description)

    def mirror_of(self, kind: type) -> type:
        """The class for a stand-in whose object is of this kind."""
        if isinstance(kind, Mirror):
            return kind
        if kind not in self._mirrors:
            description = Description(*describe(kind))
            self._mirrors[kind] = self._make_mirror(self._shared.number_of(kind), description, kind)
            self.originals[self._mirrors[kind]] = kind
        return self._mirrors[kind]

    def description_of(self, mirror: type) -> Description | None:
        return self._descriptions.get(mirror)

    def apparent(self, mirror: type) -> type:
        """A stand-in's `__class__`. Where this process has the class too, `isinstance` holds."""
        description = self.description_of(mirror)
        return (description and self._namesake(description)) or mirror

    def _namesake(self, description: Description) -> type | None:
        if origins.is_tool(description.module) or not description.is_named:
            return None
        found = self._find(description.module, description.qualified_name)
        if found is None and description.module == "builtins":
            found = _UNNAMED.get(description.qualified_name)
        is_class = issubclass(type(found), type) and not isinstance(found, Mirror)
        return found if is_class and not origins.is_tool(found.__module__) else None

    def _make_mirror(
        self, number: int | None, description: Description, real: type | None = None
    ) -> type:
        bases = (real,) if real and _can_be_base(real) else description.bases
        kept = [base for base in bases if _can_be_base(base) and base is not object]
        mirrored = [self.mirror_of(base) for base in bases if not _can_be_base(base)]
        has_enum = description.is_enum or any(isinstance(base, EnumMirror) for base in mirrored)

        def make(*bases: type) -> type:
            names = {"__module__": description.module, "__qualname__": description.qualified_name}
            return type.__new__(
                EnumMirror if has_enum else Mirror,
                description.qualified_name.rpartition(".")[2],
                bases,
                {**members(description.names), **names},
            )

        mirror = None
        with suppress(TypeError):  # bases that do not go together in this order
            mirror = make(*mirrored, StandIn, *kept)
        mirror = mirror or make(*mirrored[:1], StandIn)
        self._descriptions[mirror] = description
        if number is not None:
            self._shared.alias(number, mirror)
        return mirror


def _can_be_base(kind: type) -> bool:
    """Whether a mirror derives from this very class, so that C code and `except` accept it."""
    if isinstance(kind, Mirror):
        return False
    is_error = issubclass(kind, BaseException) and can_rebuild(kind)
    return kind is object or kind in values.BASES or is_error


def can_rebuild(error: type) -> bool:
    """Not an exception that only an extension module can construct, as pydantic's are."""
    return not any(
        base.__module__ != "builtins"
        and isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in error.__mro__
        if not isinstance(base, Mirror)
    )
