"""Represent a class of the other process here, by the same class or by a mirror of it."""

from __future__ import annotations

import enum
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .. import origins
from . import values
from .codec import Codec
from .proxies import EnumMirror, Mirror, Proxy, members

_HIDDEN_BUILTINS = {
    kind.__name__: kind
    for kind in vars(types).values()
    if isinstance(kind, type) and kind.__module__ == "builtins"
}
"""Types such as `generator`, which the module `builtins` does not have under their names."""


class ClassDescription(NamedTuple):
    """What the other process needs to know in order to mirror a class."""

    module: str
    qualified_name: str
    bases: tuple[type, ...]
    names: tuple[str, ...]
    is_named: bool
    """Whether its module has it under that name. Each mock, for one, has a class of its own."""
    is_enum: bool
    compares_by_identity: bool


def describe(kind: type) -> tuple[Any, ...]:
    """Return the class's `ClassDescription` as a plain tuple, which the codec can copy."""
    description = ClassDescription(
        str(kind.__module__),
        kind.__qualname__,
        kind.__bases__,
        tuple(name for name in vars(kind) if type(name) is str),
        kind
        in (
            origins.look_up(kind.__module__, kind.__qualname__),
            _HIDDEN_BUILTINS.get(kind.__name__),
        ),
        isinstance(kind, enum.EnumMeta),
        kind.__eq__ is object.__eq__,  # type: ignore[comparison-overlap]
    )
    return tuple(description)


class ClassMirrors:
    """Creates and remembers this process's mirrors."""

    def __init__(
        self,
        codec: Codec,
        find: Callable[[str, str], Any],
        can_use_directly: Callable[[type], bool],
    ) -> None:
        """`find` looks up a class by name, and `can_use_directly` says if it needs no mirror."""
        self._find = find
        self._can_use_directly = can_use_directly
        self._codec = codec
        self._descriptions: dict[type, ClassDescription] = {}
        self._mirrors: dict[type, type] = {}
        self.originals: dict[type, type] = {}
        """For each mirror of a class that this process has too, that class."""
        self.subclassed: set[type] = set()
        """The mirrors of classes whose `class` statement ran in this process."""

    def reconstruct(self, number: int, parts: tuple[Any, ...]) -> type:
        """Return the class to use for one that the other process has described."""
        description = ClassDescription(*parts)
        namesake = self._namesake(description)
        if namesake and self._can_use_directly(namesake):
            return namesake
        return self._make_mirror(number, description)

    def mirror_of(self, kind: type) -> type:
        """Return the class for a proxy whose object is of this kind."""
        if isinstance(kind, Mirror):
            return kind
        if kind not in self._mirrors:
            description = ClassDescription(*describe(kind))
            self._mirrors[kind] = self._make_mirror(self._codec.number_of(kind), description, kind)
            self.originals[self._mirrors[kind]] = kind
        return self._mirrors[kind]

    def description_of(self, mirror: type) -> ClassDescription | None:
        return self._descriptions.get(mirror)

    def apparent(self, mirror: type) -> type:
        """Return a proxy's `__class__`: this process's own class, if any, for `isinstance`."""
        description = self.description_of(mirror)
        namesake = self._namesake(description) if description else None
        return namesake or mirror

    def _namesake(self, description: ClassDescription) -> type | None:
        """Return this process's class of the same module and name, if there is one."""
        if origins.is_test_tool(description.module) or not description.is_named:
            return None
        found = self._find(description.module, description.qualified_name)
        if found is None and description.module == "builtins":
            found = _HIDDEN_BUILTINS.get(description.qualified_name)
        is_class = issubclass(type(found), type) and not isinstance(found, Mirror)
        return found if is_class and not origins.is_test_tool(found.__module__) else None

    def _make_mirror(
        self, number: int | None, description: ClassDescription, real: type | None = None
    ) -> type:
        bases = (real,) if real and _can_be_base(real) else description.bases
        usable = [base for base in bases if _can_be_base(base) and base is not object]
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
            mirror = make(*mirrored, Proxy, *usable)
        mirror = mirror or make(*mirrored[:1], Proxy)
        self._descriptions[mirror] = description
        if number is not None:
            self._codec.alias(number, mirror)
        return mirror


def _can_be_base(kind: type) -> bool:
    """Return whether a mirror can derive from the real class, so that C and `except` accept it."""
    if isinstance(kind, Mirror):
        return False
    is_error = issubclass(kind, BaseException) and can_rebuild(kind)
    return kind is object or kind in values.BASES or is_error


def can_rebuild(error: type) -> bool:
    """Return False for an exception that only an extension can construct, such as pydantic's."""
    return not any(
        base.__module__ != "builtins"
        and isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in error.__mro__
        if not isinstance(base, Mirror)
    )
