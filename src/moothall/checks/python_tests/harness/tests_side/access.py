"""Decide what the draft may do with the objects that the tests hand to it.

It may use them as ordinary code would: call them, and read and set their attributes. It may not go
from them to the tests' globals, frames or tools, or change what a mock has recorded.
"""

from __future__ import annotations

import inspect
import sys
import types
from typing import Any

from .. import origins
from ..rpc import values
from ..rpc.peer import INTROSPECTION
from ..rpc.proxies import SPECIAL_METHODS, is_proxy, is_special

_INTERPRETER_TYPES = (types.FrameType, types.TracebackType, types.CodeType, types.CellType)
_READABLE_SPECIALS = (
    "__name__",
    "__qualname__",
    "__doc__",
    "__module__",
    "__annotations__",
    "__dict__",
)
_ALLOWED_FUNCTIONS = {
    *(f"{module.__name__}.{name}" for module, names in INTROSPECTION.items() for name in names),
    *("builtins.dir", "builtins.tuple", "operator.getitem", "copy.copy", "copy.deepcopy"),
}


def is_withheld(value: Any) -> bool:
    """Return whether the draft gets a blank object in place of this value."""
    kind = type(value)
    is_approx = any(base.__name__ in ("ApproxBase", "Approx") for base in kind.__mro__)
    if is_approx or issubclass(kind, (type, BaseException)):
        return False
    return kind in _INTERPRETER_TYPES or any(
        origins.is_test_tool(base.__module__) or base.__name__ == "AbstractEventLoop"
        for base in kind.__mro__
    )


def library_name(value: Any) -> tuple[str, str] | None:
    """Return the name of a module or a library's function, of which the draft has its own copy."""
    if isinstance(value, types.ModuleType):
        return value.__name__, ""
    if type(value) in (types.FunctionType, types.BuiltinFunctionType) or _is_ufunc(value):
        module = getattr(value, "__module__", None) or "numpy"
        is_library = not origins.is_user_module(module) and not origins.is_test_tool(module)
        if is_library and origins.look_up(module, value.__name__) is value:
            return module, value.__name__
    return None


def _is_ufunc(value: Any) -> bool:
    return type(value) is origins.look_up("numpy", "ufunc")


def allows(operation: str, arguments: tuple[Any, ...]) -> bool:
    """Return whether the tests' process may serve this request of the draft."""
    if operation in ("getattr", "setattr", "delattr"):
        target, name = arguments[:2]
        if (
            type(name) is not str
            or not _is_usable(target)
            or not _is_attribute_visible(target, name)
        ):
            return False
        return operation == "getattr" or _is_attribute_writable(target, name)
    if operation == "special":
        owner, name, target = arguments[:3]
        is_ordinary = type(name) is str and name in SPECIAL_METHODS and name != "__init__"
        return owner is None and is_ordinary and _is_usable(target)
    if operation == "apply":
        function, (target, *_), keywords = arguments
        if "eval_str" in dict(keywords):  # `signature` would run annotations that the draft set
            return False
        return type(function) is str and function in _ALLOWED_FUNCTIONS and _is_usable(target)
    return operation in ("start", "advance") and _is_usable(arguments[0])


def _is_usable(target: Any) -> bool:
    if isinstance(target, type):
        return origins.is_user_module(target.__module__) and not any(
            origins.is_test_tool(base.__module__) for base in target.__mro__
        )
    # The draft can build any plain value here, and "{0.__globals__}".format would read anything.
    is_plain = values.name_of(type(target)) in values.RECIPES
    return not (is_plain or is_proxy(target) or is_withheld(target) or library_name(target))


def _is_attribute_visible(target: Any, name: str) -> bool:
    if is_special(name):
        return name in (*_READABLE_SPECIALS, "__call__")
    if isinstance(target, type) and issubclass(target, str) and name.startswith("format"):
        return False
    mock = sys.modules.get("unittest.mock")
    if mock and issubclass(type(target), mock.NonCallableMock):
        return not name.startswith(("_", "assert_")) and not hasattr(mock.AsyncMock, name)
    kind = target if isinstance(target, type) else type(target)
    return (
        not name.startswith("_")
        or origins.is_user_module(kind.__module__)
        or issubclass(kind, tuple)
    )


def _is_attribute_writable(target: Any, name: str) -> bool:
    """Return False for a method, which may be what the tests check with."""
    kind = target if isinstance(target, type) else type(target)
    member = inspect.getattr_static(kind, name, None)
    is_method = callable(member) or isinstance(member, (classmethod, staticmethod))
    return not is_special(name) and not is_method
