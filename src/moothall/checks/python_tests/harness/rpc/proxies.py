"""Proxies for the objects and classes of the other process, which forward every use to it."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, Protocol

_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow")
_BINARY = (*_ARITHMETIC, "lshift", "rshift", "and", "or", "xor")
_OTHER_METHODS = """
    abs neg pos invert round trunc floor ceil int float complex index bool bytes fspath array
    len iter next reversed contains getitem setitem delitem missing call init post_init
    get set delete set_name
    enter exit aenter aexit aiter anext await
"""
_ALWAYS_FORWARDED = ("eq", "ne", "lt", "le", "gt", "ge", "hash", "repr", "str", "format")

SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (
        *_OTHER_METHODS.split(),
        *_ALWAYS_FORWARDED,
        *(p + op for op in _BINARY for p in ("", "r", "i")),
    )
)
"""The special methods that are forwarded. NumPy's `__array_interface__` would be a raw pointer."""

_DATA = """
    name qualname doc module dict annotations wrapped defaults kwdefaults code self func file
    call version author slots members match_args dataclass_fields dataclass_params
"""
_SPECIAL_DATA = frozenset(f"__{name}__" for name in _DATA.split())


class _Peer(Protocol):
    """What a proxy needs of `Peer`."""

    mirrors: Any

    def request(self, operation: str, *arguments: Any) -> Any: ...
    def call_special(
        self, owner: type | None, name: str, target: Any, /, *arguments: Any, **keywords: Any
    ) -> Any: ...
    def public_names(self, module: Any) -> list[str]: ...


peer: _Peer = None  # type: ignore[assignment]
"""The connection to the other process. A process has one `Peer`, which sets this."""


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_forwarded(name: str) -> bool:
    return name in _SPECIAL_DATA or not (is_special(name) or name == "with_traceback")


def is_proxy(value: object) -> bool:
    """Return whether the value is a proxy or a mirror, without asking it for its `__class__`."""
    return issubclass(type(value), (Proxy, Mirror))


class Proxy:
    """Stands for an object of the other process."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return peer.mirrors.apparent(type(self))
        if _is_forwarded(name):
            return peer.request("getattr", self, name)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if _is_forwarded(name):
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


def _forwarding_method(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return peer.call_special(None, name, self, *arguments, **keywords)

    return method


for _name in _ALWAYS_FORWARDED:
    setattr(Proxy, f"__{_name}__", _forwarding_method(f"__{_name}__"))


class ModuleProxy(Proxy, ModuleType):
    """Stands for a module of the draft."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__all__":
            return peer.public_names(self)
        return super().__getattribute__(name)

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other


class Member:
    """Stands for an entry of a mirrored class. Operators and `super()` look for these."""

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
    """Return the namespace for the mirror of a class that has these names."""
    always = vars(Proxy)
    return {
        name: Member(name)
        for name in names
        if (name in SPECIAL_METHODS and name not in always) or not is_special(name)
    }


class Mirror(ABCMeta):
    """The metaclass of mirrors. It is an ABCMeta so that they can derive from abstract classes."""

    is_mirror = True

    def __new__(cls, name: str, bases: Any, namespace: dict[str, Any], **keywords: Any) -> Any:
        """Create a subclass in the process that owns its bases. Its methods still run here."""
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
        peer.mirrors.subclassed.add(made)
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, *arguments: Any, **keywords: Any) -> None:
        pass

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        return peer.call_special(None, "__call__", cls, *arguments, **keywords)

    def __getattr__(cls, name: str) -> Any:
        if not _is_forwarded(name):
            raise AttributeError(name)
        return peer.request("getattr", cls, name)

    def __getattribute__(cls, name: str) -> Any:
        original = peer.mirrors.originals.get(cls) if name == "__dict__" else None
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
    """The metaclass of mirrors of enums, which can be iterated."""

    def __iter__(cls) -> Any:
        return iter(peer.request("apply", "builtins.tuple", (cls,), ()))

    def __len__(cls) -> int:
        return sum(1 for _ in cls)

    def __bool__(cls) -> bool:
        return True
