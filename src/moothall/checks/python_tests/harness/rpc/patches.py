"""Repeat in the draft's process what the tests patch in theirs, with mock or monkeypatch."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from .. import origins
from .proxies import is_proxy

_MISSING = object()


def _namespace(owner: Any) -> Any:
    return owner if owner is sys.modules else getattr(owner, "__dict__", {})


class PatchRecorder:
    """In the tests' process: notices what the tests replace in modules that the draft uses too."""

    def __init__(self) -> None:
        self._watched: dict[tuple[int, str], list[Any]] = {}
        self._calls: list[tuple[Any, ...]] = []
        self._modules = sys.modules

    def watch(self, owner: Any, name: str) -> None:
        """Start to report changes to one attribute of `owner`, or one entry of `sys.modules`."""
        # What the draft prints is written to the tests' streams anyway.
        is_output = owner is sys and name in ("stdout", "stderr", "argv", "path")
        if is_proxy(owner) or is_output or (id(owner), name) in self._watched:
            return
        address = _address_of(owner)
        if address:
            original = _namespace(owner).get(name, _MISSING)
            self._watched[id(owner), name] = [owner, address, original, original]

    def changes(self) -> tuple[tuple[Any, ...], ...]:
        """Return the patches since the last call, as arguments for `PatchReplayer.apply`."""
        changes = self._calls
        self._calls = []
        for (_, name), watched in list(self._watched.items()):
            owner, address, original, sent = watched
            value = watched[3] = _namespace(owner).get(name, _MISSING)
            if value is sent:
                continue
            if value is original:
                changes.append(("restore", address, name, None))
            elif value is _MISSING:
                changes.append(("delete", address, name, None))
            else:
                changes.append(("set", address, name, value))
        return tuple(changes)

    def follow_mock(self) -> None:
        """Watch whatever `unittest.mock` patches."""
        mock: Any = import_module("unittest.mock")
        _call_before(mock._patch, "get_original", lambda p: self.watch(p.getter(), p.attribute))
        _call_before(
            mock._patch_dict, "_patch_dict", lambda p: self._watch_items(p.in_dict, p.values)
        )

    def follow_monkeypatch(self) -> None:
        """Watch whatever pytest's `monkeypatch` patches."""
        module: Any = import_module("_pytest.monkeypatch")

        def on_attribute(_: Any, target: Any, name: Any = None, *rest: Any, **named: Any) -> None:
            if isinstance(target, str):
                name, target = module.derive_importpath(target, False)
            self.watch(target, name)

        def on_item(_: Any, dic: Any, name: Any, *rest: Any, **named: Any) -> None:
            self._watch_items(dic, [name])

        _call_before(module.MonkeyPatch, "setattr", on_attribute)
        _call_before(module.MonkeyPatch, "delattr", on_attribute)
        _call_before(module.MonkeyPatch, "setitem", on_item)

    def follow_seed(self, module: str) -> None:
        """Make `seed` of this module seed the draft's random numbers too."""

        def on_seed(*arguments: Any, **named: Any) -> None:
            self._calls.append(("call", (module, ""), "seed", (*arguments, *named.values())))

        _call_before(import_module(module), "seed", on_seed)

    def _watch_items(self, mapping: Any, names: Iterable[str]) -> None:
        if mapping is self._modules or (type(mapping) is str and mapping == "sys.modules"):
            for name in names:
                self.watch(self._modules, name)


def _call_before(owner: Any, name: str, notice: Callable[..., None]) -> None:
    """Wrap a function of `owner` so that `notice` sees the arguments of each call first."""
    function = getattr(owner, name)

    @wraps(function)
    def noticed(*arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):  # wrong arguments are for the function itself to refuse
            notice(*arguments, **keywords)
        return function(*arguments, **keywords)

    setattr(owner, name, noticed)


def _address_of(owner: Any) -> tuple[str, str] | None:
    """Return the module and name under which the draft's process has its own copy of `owner`."""
    if isinstance(owner, ModuleType):
        return owner.__name__, ""
    if isinstance(owner, type):
        return owner.__module__, owner.__qualname__
    for module in list(sys.modules):
        for name, value in origins.namespace_of(module).items():
            if value is owner and not module.startswith(("_", "test_")):
                return module, name
    return None


class PatchReplayer:
    """In the draft's process: repeats the tests' patches, and undoes them."""

    def __init__(self) -> None:
        self._originals: dict[tuple[Any, str], Any] = {}

    def apply(self, action: str, address: tuple[str, str], name: str, value: Any) -> None:
        module, qualified_name = address
        with suppress(ImportError, AttributeError, KeyError):
            owner: Any = import_module(module)
            if qualified_name:
                owner = origins.look_up(module, qualified_name)
            if action == "call":
                getattr(owner, name)(*value)
                return
            original = _namespace(owner).get(name, _MISSING)
            original = self._originals.setdefault((address, name), original)
            value = {"set": value, "restore": original, "delete": _MISSING}[action]
            if owner is sys.modules:
                sys.modules.pop(name, None)
                sys.modules.update({} if value is _MISSING else {name: value})
            elif value is _MISSING:
                delattr(owner, name)
            else:
                setattr(owner, name, value)
