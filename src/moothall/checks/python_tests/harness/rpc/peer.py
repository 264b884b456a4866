"""Make and serve requests. `Peer` is the part that the tests' and the draft's ends share."""

from __future__ import annotations

import builtins
import dataclasses
import enum
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from types import CoroutineType, MappingProxyType, ModuleType
from typing import IO, Any, NoReturn

from .. import origins
from . import awaitables, mirrors, proxies, values
from .channel import Channel, Disconnected
from .codec import Codec
from .proxies import Proxy, is_proxy, is_special

INTROSPECTION = {
    inspect: (
        *("signature", "getdoc", "isfunction", "ismethod", "isabstract"),
        *("isgeneratorfunction", "iscoroutinefunction", "isasyncgenfunction"),
    ),
    dataclasses: ("is_dataclass", "fields", "asdict", "astuple", "replace"),
}
"""Functions that look inside an object, and so must run in the process that owns it."""

_BUILTIN_ERRORS = [
    kind
    for kind in vars(builtins).values()
    if isinstance(kind, type) and issubclass(kind, BaseException)
]

Pairs = tuple[tuple[str, Any], ...]


class Peer:
    """One end of the connection. The method `serve_x` serves the other end's request `x`."""

    def __init__(self, reading: IO[bytes], writing: IO[bytes], first_number: int) -> None:
        self.codec = Codec(self, first_number)
        self.mirrors = mirrors.ClassMirrors(self.codec, self.find, self.can_use_directly)
        self.channel = Channel(reading, writing, type(self).__name__, self.serve_forever)
        self._coroutines: dict[int, Any] = {}
        proxies.peer = self
        for module, names in INTROSPECTION.items():
            self.route_to_owner(module, names)

    def request(self, operation: str, *arguments: Any) -> Any:
        """Run an operation in the other process, and serve its callbacks until it returns."""
        self.send("request", (operation, *arguments))
        while True:
            kind, body = self.receive()
            if kind == "return":
                return body
            if kind == "raise":
                self.raise_remote(*body)
            self.serve(*body)

    def serve_forever(self) -> None:
        while True:
            self.serve(*self.receive()[1])

    def serve(self, operation: str, *arguments: Any) -> None:
        """Run one request of the other process, and send back its result or its error."""
        try:
            result = self.dispatch(operation, arguments)
        except Disconnected:
            raise
        except BaseException as error:
            self.send("raise", (error, error.__cause__, self.trace_of(error)))
        else:
            self.send("return", result)

    def dispatch(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        return getattr(self, f"serve_{operation}")(*arguments)

    def send(self, kind: str, body: Any) -> None:
        self.channel.end_turn()
        with self.channel.sending:
            try:
                # With several threads, a message that mentions a forgotten object may be under way.
                may_forget = not self.channel.is_threaded
                self.channel.send(self.codec.pack((kind, body, self.collect_updates()), may_forget))
            except Exception as error:
                self.abort(f"{type(error).__name__}: {error}")

    def receive(self) -> tuple[str, Any]:
        message = self.channel.receive()
        try:
            if "broken" in message:
                self.abort(str(message["broken"]))
            kind, body, updates = self.codec.unpack(message)
        except Exception as error:
            self.abort(f"{type(error).__name__}: {error}")
        finally:
            self.channel.end_turn()
        self.apply_updates(updates)
        return kind, body

    def call_special(
        self, owner: type | None, name: str, target: Any, /, *arguments: Any, **keywords: Any
    ) -> Any:
        """Call a method such as `__add__`. `owner` is the class in which Python found it."""
        if name == "__await__":
            return awaitables.wait_for(self.request, target).__await__()
        if name == "__hash__" and values.base_of(type(target)) in (int, float, str, bytes, tuple):
            # Each process hashes text in its own way, and the plain value must find this key.
            return hash(values.copy_as(values.base_of(type(target)) or object, target))
        if name in ("__exit__", "__aexit__"):
            arguments = (*arguments[:2], None)  # a traceback leads to frames
        if type(target) not in self.mirrors.subclassed:
            owner = None  # it matters only to `super()`
        return self.request("special", owner, name, target, arguments, tuple(keywords.items()))

    def route_to_owner(self, module: ModuleType, names: Iterable[str]) -> None:
        """Make these functions run in the other process when they are given a proxy."""

        def routed(name: str, function: Any) -> Callable[..., Any]:
            @wraps(function)
            def route(*arguments: Any, **keywords: Any) -> Any:
                if arguments and is_proxy(arguments[0]):
                    return self.request("apply", name, arguments, tuple(keywords.items()))
                return function(*arguments, **keywords)

            return route

        for name in names:
            setattr(module, name, routed(f"{module.__name__}.{name}", getattr(module, name)))

    def describe(self, value: Any) -> tuple[Any, ...]:
        """Return what the other process needs in order to make a proxy for the value."""
        kind = type(value)
        if issubclass(kind, type):
            return ("class", *mirrors.describe(value))
        if kind is CoroutineType:
            return ("coroutine", kind)
        if issubclass(kind, BaseException):
            _, arguments, *state = _builtin_base(kind).__reduce__(value)
            return ("error", kind, tuple(arguments), tuple(dict(*state).items()))
        base = values.base_of(kind)
        is_fixed = base and not values.RECIPES[values.name_of(base)].items
        member = value.name if isinstance(value, enum.Enum) else None
        return ("object", kind, values.copy_as(base, value) if base and is_fixed else None, member)

    def reconstruct(self, number: int, description: tuple[Any, ...]) -> Any:
        """Return the local object, mostly a proxy, for one that the other process described."""
        form, kind, *rest = description
        if form == "class":
            return self.mirrors.reconstruct(number, description[1:])
        if form == "error":
            return _rebuild_error(
                kind if mirrors.can_rebuild(kind) else self.mirrors.mirror_of(kind), *rest
            )
        mirror = self.mirrors.mirror_of(kind)
        if form == "coroutine":
            # asyncio wants a real coroutine. It awaits a proxy that goes by the same number.
            proxy: Any = object.__new__(mirror)
            self._coroutines[number] = proxy
            self.codec.alias(number, proxy)
            return awaitables.wait_for(self.request, proxy)
        fixed_value, member = rest
        apparent = self.mirrors.apparent(mirror)
        if member and apparent is not mirror and isinstance(apparent, enum.EnumMeta):
            with suppress(KeyError):
                return apparent[member]
        base: Any = values.base_of(mirror) or object
        return base.__new__(mirror) if fixed_value is None else base.__new__(mirror, fixed_value)

    def serve_getattr(self, target: Any, name: str) -> Any:
        if name == "__dict__" and isinstance(target, ModuleType):
            return MappingProxyType(vars(target))  # rather than a copy of all that is in it
        return getattr(target, name)

    def serve_setattr(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)

    def serve_delattr(self, target: Any, name: str) -> None:
        delattr(target, name)

    def serve_member(self, owner: type, name: str, target: Any) -> Any:
        member = vars(owner)[name]
        return member.__get__(target, type(target)) if hasattr(member, "__get__") else member

    def serve_special(
        self, owner: type | None, name: str, target: Any, arguments: Any, keywords: Pairs
    ) -> Any:
        if owner is None and name == "__call__":
            return target(*arguments, **dict(keywords))
        owner = owner or next(kind for kind in type(target).__mro__ if name in vars(kind))
        method = self.serve_member(owner, name, target)
        if method is None:
            raise TypeError(f"'{type(target).__name__}' object does not support {name}")
        return method(*arguments, **dict(keywords))

    def serve_apply(self, function: str, arguments: Any, keywords: Pairs) -> Any:
        module, _, name = function.rpartition(".")
        return getattr(import_module(module), name)(*arguments, **dict(keywords))

    def serve_start(self, awaitable: Any) -> Any:
        return awaitables.start(awaitable)

    def serve_advance(self, task: Any) -> bool:
        return awaitables.advance(task)

    def find(self, module: str, qualified_name: str) -> Any:
        """Return what this process has under a name that the other one mentions."""
        return origins.look_up(module, qualified_name)

    def can_use_directly(self, kind: type) -> bool:
        """Return whether the class itself, not a mirror, is used when the other end names it."""
        raise NotImplementedError

    def public_names(self, module: Any) -> list[str]:
        """Return the names that `import *` takes from a proxy for a module."""
        raise NotImplementedError

    def collect_updates(self) -> Any:
        """Return what has changed in this process since the last message, such as its settings."""
        raise NotImplementedError

    def apply_updates(self, updates: Any) -> None:
        """Apply what the other end's `collect_updates` returned."""
        raise NotImplementedError

    def trace_of(self, error: BaseException) -> Any:
        """Return the lines that led to an error, as far as the other process may know them."""
        return ()

    def raise_remote(self, error: BaseException, cause: Any, trace: Any) -> NoReturn:
        """Raise an error that the other process has sent."""
        if cause is not None:
            error.__cause__ = cause
        raise error

    def abort(self, reason: str) -> NoReturn:
        """End the connection, because something could not be sent or rebuilt."""
        raise NotImplementedError


def _builtin_base(kind: type) -> Any:
    return next(base for base in kind.__mro__ if base in _BUILTIN_ERRORS)


def _rebuild_error(kind: type, arguments: tuple[Any, ...], state: Pairs) -> BaseException:
    """Create the exception without running any code of its class."""
    base = _builtin_base(kind)
    error: BaseException = base.__new__(kind, *arguments)
    with suppress(TypeError):
        base.__init__(error, *arguments)
    if not issubclass(kind, Proxy):
        for name, value in state:
            if name == "__notes__" or not is_special(name):
                object.__setattr__(error, name, value)
    return error
