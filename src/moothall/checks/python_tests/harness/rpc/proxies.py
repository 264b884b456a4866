"""Objects and classes that stand for those of the other process, and pass everything on to it."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .peer import Peer

_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow")
_BINARY = (*_ARITHMETIC, "lshift", "rshift", "and", "or", "xor")
_OTHER = """
    abs neg pos invert round trunc floor ceil int float complex index bool bytes fspath array
    len iter next reversed contains getitem setitem delitem missing call init post_init
    get set delete set_name
    enter exit aenter aexit aiter anext await
"""
_ALWAYS = ("eq", "ne", "lt", "le", "gt", "ge", "hash", "repr", "str", "format")

SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (*_OTHER.split(), *_ALWAYS, *(p + op for op in _BINARY for p in ("", "r", "i")))
)
"""Those that are passed on. NumPy's `__array_interface__`, for one, would be a raw pointer."""

_DATA = """
    name qualname doc module dict annotations wrapped defaults kwdefaults code self func file
    call version author slots members match_args dataclass_fields dataclass_params
"""
_SPECIAL_DATA = frozenset(f"__{name}__" for name in _DATA.split())

peer: Peer = None  # type: ignore[assignment]
"""The way to the other process. There is one, and it sets this."""


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_passed_on(name: str) -> bool:
    return name in _SPECIAL_DATA or not (is_special(name) or name == "with_traceback")


def is_stand_in(value: object) -> bool:
    return issubclass(type(value), (StandIn, Mirror))


class StandIn:
    """An object of the other process."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return peer.classes.apparent(type(self))
        if _is_passed_on(name):
            return peer.request("getattr", self, name)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if _is_passed_on(name):
            peer.request("setattr", self, name, value)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        peer.request("delattr", self, name)

    def __dir__(self) -> Any:
        return peer.request("apply", "builtins.dir", (self,), ())

    def __copy__(self) -> Any:
        return peer.request("apply", "copy.copy", (self,), ())

    def __deepcopy__(self, memo: object) -> Any:
        return peer.request("apply", "copy.deepcopy", (self,), ())

    def __reduce_ex__(self, protocol: object) -> Any:
        # The pickle holds only a number, so loading it runs nothing of the other process here.
        _pickled.append(peer.request("pickle_and_load", self))
        return _unpickle, (len(_pickled) - 1,)


_pickled: list[Any] = []


def _unpickle(place: int) -> Any:
    return _pickled[place]


def _passing_on(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return peer.call_special(None, name, self, *arguments, **keywords)

    return method


for _name in _ALWAYS:
    setattr(StandIn, f"__{_name}__", _passing_on(f"__{_name}__"))


class ModuleStandIn(StandIn, ModuleType):
    """A module of the draft."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__all__":
            return peer.public_names(self)
        return super().__getattribute__(name)

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other


class Member:
    """An entry of a class of the other process. Operators and `super()` look for these."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner = owner

    def __get__(self, instance: Any, kind: type) -> Any:
        if self.name in SPECIAL_METHODS:
            bound = () if instance is None else (instance,)
            return partial(peer.call_special, self.owner, self.name, *bound)
        if instance is None:
            return peer.request("getattr", kind, self.name)
        return peer.request("member", self.owner, self.name, instance)

    def __call__(self, instance: Any, /, *arguments: Any) -> Any:
        """Python calls `__get__` without binding it first."""
        return peer.call_special(self.owner, self.name, instance, *arguments)


def members(names: tuple[str, ...]) -> dict[str, Member]:
    """The entries for a mirror of a class that has these names."""
    always = vars(StandIn)
    return {
        name: Member(name)
        for name in names
        if (name in SPECIAL_METHODS and name not in always) or not is_special(name)
    }


class Mirror(ABCMeta):
    """A class of the other process. It is an ABCMeta so as to derive from abstract classes."""

    is_mirror = True

    def __new__(cls, name: str, bases: Any, namespace: dict[str, Any], **keywords: Any) -> Any:
        """A subclass is made where its bases live, and its methods are called back here."""
        cell = namespace.pop("__classcell__", None)
        wrappers = (staticmethod, classmethod, property)
        entries = tuple(
            (key, type(value).__name__, _functions_of(value))
            if type(value) in wrappers
            else (key, "", (value,))
            for key, value in namespace.items()
            if key not in ("__classdictcell__", "__orig_bases__")
        )
        made = peer.request("subclass", name, bases, entries, tuple(keywords.items()))
        peer.classes.subclassed.add(made)
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, *arguments: Any, **keywords: Any) -> None:
        pass

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        return peer.call_special(None, "__call__", cls, *arguments, **keywords)

    def __getattr__(cls, name: str) -> Any:
        if not _is_passed_on(name):
            raise AttributeError(name)
        return peer.request("getattr", cls, name)

    def __getattribute__(cls, name: str) -> Any:
        original = peer.classes.originals.get(cls) if name == "__dict__" else None
        if original:  # `isinstance(value, Iterable)` looks here
            return vars(original)
        if name in ("__dict__", "__doc__", "__annotations__", "__abstractmethods__"):
            return peer.request("getattr", cls, name)
        return type.__getattribute__(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        peer.request("setattr", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        peer.request("delattr", cls, name)

    def __getitem__(cls, key: Any) -> Any:
        return peer.request("apply", "operator.getitem", (cls, key), ())

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls in type(instance).__mro__

    def __subclasscheck__(cls, subclass: type) -> bool:
        return type.__subclasscheck__(cls, subclass)


def _functions_of(wrapper: Any) -> tuple[Any, ...]:
    if isinstance(wrapper, property):
        return wrapper.fget, wrapper.fset, wrapper.fdel
    return (wrapper.__func__,)


class EnumMirror(Mirror):
    def __iter__(cls) -> Any:
        return iter(peer.request("apply", "builtins.tuple", (cls,), ()))

    def __len__(cls) -> int:
        return sum(1 for _ in cls)

    def __bool__(cls) -> bool:
        return True
