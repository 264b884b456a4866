"""Requests between the two processes: what both sides have in common."""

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
from .channel import Channel, Ended
from .codec import Shared
from .proxies import StandIn, is_special, is_stand_in

INTROSPECTION = {
    inspect: (
        *("signature", "getdoc", "isfunction", "ismethod", "isabstract"),
        *("isgeneratorfunction", "iscoroutinefunction", "isasyncgenfunction"),
    ),
    dataclasses: ("is_dataclass", "fields", "asdict", "astuple", "replace"),
}
"""These look inside an object, so they are run where it lives."""

_BUILTIN_ERRORS = [
    kind
    for kind in vars(builtins).values()
    if isinstance(kind, type) and issubclass(kind, BaseException)
]

Pairs = tuple[tuple[str, Any], ...]


class Peer:
    """The other process. A request `x` from it is served by the method `serve_x`."""

    def __init__(self, reading: IO[bytes], writing: IO[bytes], first_number: int) -> None:
        self.shared = Shared(self, first_number)
        self.classes = mirrors.Classes(self.shared, self.find, self.may_use)
        self.channel = Channel(reading, writing, type(self).__name__, self.serve_forever)
        self._coroutines: dict[int, Any] = {}
        proxies.peer = self
        for module, names in INTROSPECTION.items():
            self.run_at_home(module, names)

    def request(self, operation: str, *arguments: Any) -> Any:
        self.send("request", (operation, *arguments))
        while True:
            kind, body = self.receive()
            if kind == "return":
                return body
            if kind == "raise":
                self.raise_from_other(*body)
            self.serve(*body)

    def serve_forever(self) -> None:
        while True:
            self.serve(*self.receive()[1])

    def serve(self, operation: str, *arguments: Any) -> None:
        try:
            result = self.perform(operation, arguments)
        except Ended:
            raise
        except BaseException as error:
            self.send("raise", (error, error.__cause__, self.trace_of(error)))
        else:
            self.send("return", result)

    def perform(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        return getattr(self, f"serve_{operation}")(*arguments)

    def send(self, kind: str, body: Any) -> None:
        self.channel.end_turn()
        with self.channel.sending:
            try:
                # With several threads, a message that mentions a forgotten object may be under way.
                may_forget = not self.channel.is_threaded
                self.channel.send(self.shared.pack((kind, body, self.news()), may_forget))
            except Exception as error:
                self.break_off(f"{type(error).__name__}: {error}")

    def receive(self) -> tuple[str, Any]:
        message = self.channel.receive()
        try:
            if "broken" in message:
                self.break_off(str(message["broken"]))
            kind, body, news = self.shared.unpack(message)
        except Exception as error:
            self.break_off(f"{type(error).__name__}: {error}")
        finally:
            self.channel.end_turn()
        self.take_news(news)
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
        if type(target) not in self.classes.subclassed:
            owner = None  # it matters only to `super()`
        return self.request("special", owner, name, target, arguments, tuple(keywords.items()))

    def run_at_home(self, module: ModuleType, names: Iterable[str]) -> None:
        """Have these functions run in the other process when they are given a stand-in."""

        def routed(name: str, function: Any) -> Callable[..., Any]:
            @wraps(function)
            def route(*arguments: Any, **keywords: Any) -> Any:
                if arguments and is_stand_in(arguments[0]):
                    return self.request("apply", name, arguments, tuple(keywords.items()))
                return function(*arguments, **keywords)

            return route

        for name in names:
            setattr(module, name, routed(f"{module.__name__}.{name}", getattr(module, name)))

    def describe(self, value: Any) -> tuple[Any, ...]:
        """What the other process needs in order to make a stand-in."""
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

    def introduce(self, number: int, description: tuple[Any, ...]) -> Any:
        form, kind, *rest = description
        if form == "class":
            return self.classes.introduce(number, description[1:])
        if form == "error":
            return _rebuild_error(
                kind if mirrors.can_rebuild(kind) else self.classes.mirror_of(kind), *rest
            )
        mirror = self.classes.mirror_of(kind)
        if form == "coroutine":
            # asyncio wants a real coroutine. It awaits a stand-in that goes by the same number.
            stand_in: Any = object.__new__(mirror)
            self._coroutines[number] = stand_in
            self.shared.alias(number, stand_in)
            return awaitables.wait_for(self.request, stand_in)
        fixed_value, member = rest
        apparent = self.classes.apparent(mirror)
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
        """What this process has under a name that the other one mentions."""
        return origins.look_up(module, qualified_name)

    def may_use(self, kind: type) -> bool:
        """Whether this class is itself used where the other process names it."""
        raise NotImplementedError

    def public_names(self, module: Any) -> list[str]:
        """What `import *` takes from a stand-in for a module."""
        raise NotImplementedError

    def news(self) -> Any:
        """What has changed around the code since the last message, such as the environment."""
        raise NotImplementedError

    def take_news(self, news: Any) -> None:
        raise NotImplementedError

    def trace_of(self, error: BaseException) -> Any:
        """The lines that led to an error, as far as the other process may know them."""
        return ()

    def raise_from_other(self, error: BaseException, cause: Any, trace: Any) -> NoReturn:
        if cause is not None:
            error.__cause__ = cause
        raise error

    def break_off(self, reason: str) -> NoReturn:
        """Give up, since something could not be sent or rebuilt."""
        raise NotImplementedError


def _builtin_base(kind: type) -> Any:
    return next(base for base in kind.__mro__ if base in _BUILTIN_ERRORS)


def _rebuild_error(kind: type, arguments: tuple[Any, ...], state: Pairs) -> BaseException:
    """Without running any code of its class."""
    base = _builtin_base(kind)
    error: BaseException = base.__new__(kind, *arguments)
    with suppress(TypeError):
        base.__init__(error, *arguments)
    if not issubclass(kind, StandIn):
        for name, value in state:
            if name == "__notes__" or not is_special(name):
                object.__setattr__(error, name, value)
    return error
