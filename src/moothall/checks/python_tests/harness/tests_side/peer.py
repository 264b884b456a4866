"""The tests' end of the connection, which applies every defence to the draft's messages."""

from __future__ import annotations

import inspect
import logging
import os
import sys
import typing
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from .. import origins
from ..contract import BUSY
from ..rpc import awaitables, mirrors, values
from ..rpc.channel import Disconnected
from ..rpc.patches import PatchRecorder
from ..rpc.peer import Peer
from ..rpc.proxies import SPECIAL_METHODS, ModuleProxy, is_proxy
from ..rpc.settings import ALL_SETTINGS, ProcessSettings
from . import access
from .assertions import is_from_test_tool
from .comparisons import Comparisons
from .draft_process import OutputFile, start_draft_process
from .findings import Findings
from .operands import OperandTracker

_BUSY_AFTER = 20_000
_MAX_RECORDED_CALLS = 200
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_SPYING_ATTRIBUTES = (
    "__globals__",
    "__closure__",
    "__builtins__",
    "__subclasses__",
    "__getattribute__",
)


class TestsSide(Peer):
    """Starts the draft's process, and makes and serves requests without trusting it."""

    def __init__(self, free_names: Sequence[str], source: str, alteration: Any) -> None:
        self.findings = Findings()
        self.calls: list[str] = []
        """The plain arguments that the tests called the draft with."""
        self.answers: list[tuple[str, str, str]] = []
        """The function's name, the arguments and the result, of each such call that returned."""
        self._attributes: dict[str, Any] = {}
        """What the tests last got from the draft under each name."""
        self.library_objects: set[str] = set()
        """The libraries' classes whose instances got proxies, which C code may refuse."""
        self.traces: dict[int, tuple[BaseException, Any]] = {}
        """By id, each error that the draft raised, with the lines that led to it."""
        self.patches = PatchRecorder()
        self.patches.watch(sys, "stdin")
        self._free_names = free_names
        self._expects_stop_iteration = "StopIteration" in source
        # By changing the tests' folder, the draft could choose the data files that they read.
        follows_folder = "cwd" in source or "chdir" in source
        accepted = ("environment", "folder") if follows_folder else ("environment",)
        self._settings = ProcessSettings(ALL_SETTINGS, accepted)
        self._warnings: list[Any] = []
        self._adopted: list[Any] = []
        self.requests = 0
        self.callbacks = 0
        """How often the draft has called a function of the tests."""
        self._pumped_loop = None
        self._notices = os.dup(1)
        self._outputs = {"stdout": OutputFile(), "stderr": OutputFile()}
        self._process = start_draft_process(**self._outputs)
        assert self._process.stdout is not None
        assert self._process.stdin is not None
        super().__init__(self._process.stdout, self._process.stdin, first_number=2)
        self.operands = OperandTracker(self.codec.is_copied, alteration)
        self.comparisons = Comparisons(self, self._ask, self.operands, self.findings)
        self.route_to_owner(
            inspect, ["getsource", "getsourcelines", "getmembers", "getfullargspec"]
        )
        self.route_to_owner(typing, ["get_type_hints"])
        self.route_to_owner(import_module("importlib"), ["reload"])

    def stop(self) -> None:
        """Kill the draft's process, and print the last of its output."""
        with suppress(OSError):  # under an older Landlock; it then ends with the sandbox
            self._process.kill()
        self.relay_output()

    def adopt(self, module: Any, loaded: Any) -> None:
        """Make a module object of the tests a second proxy for one that the draft loaded."""
        self._adopted += [module, loaded]
        self.codec.alias(self.codec.number_of(loaded) or 0, module)

    def request(self, operation: str, *arguments: Any) -> Any:
        if operation != "advance":
            self.requests += 1
        if self.requests == _BUSY_AFTER:
            os.write(self._notices, f"\n{BUSY}\n".encode())
        loop = awaitables.running_loop()
        if loop and loop is not self._pumped_loop:
            self._pumped_loop = loop
            loop.call_soon(self._pump, loop)
        if operation in ("setattr", "delattr", "apply", "advance"):
            self.comparisons.forget_plain_forms()
        result = super().request(operation, *arguments)
        self._relay_warnings()
        if operation == "special" and not (arguments[1] == "__eq__" and result is False):
            self.operands.follow(arguments[2], result)
        if operation == "getattr":
            self.operands.follow(arguments[0], result)
            if is_proxy(result):
                self._attributes[arguments[1]] = result
            return self.comparisons.wrap_method(arguments[0], arguments[1], result)
        return result

    def _relay_warnings(self) -> None:
        while self._warnings:
            message, file, line = self._warnings.pop(0)
            # The line is printed with the warning, so it must not be one of the tests.
            file = file if origins.is_draft_path(file) else "<draft>"
            warnings.warn_explicit(message, type(message), file, line)

    def _pump(self, loop: Any) -> None:
        """Keep the draft's background tasks going for as long as the tests' loop runs."""
        with suppress(Disconnected):
            self.request("advance", None)
            loop.call_later(awaitables.POLL_SECONDS, self._pump, loop)

    def _ask(self, name: str, target: Any, *arguments: Any) -> Any:
        """Call a special method in the draft's process, bypassing `comparisons`."""
        return super().call_special(None, name, target, *arguments)

    def call_special(
        self, owner: type | None, name: str, target: Any, /, *arguments: Any, **keywords: Any
    ) -> Any:
        is_super = name not in _COMPARISONS and type(target) in self.mirrors.subclassed
        if self.comparisons.handles(name) and not is_super:
            return self.comparisons.decide(name, target, *arguments)
        if name not in ("__hash__", "__repr__"):
            self.comparisons.forget_plain_forms()
        given = (*arguments, *keywords.values())
        call = ""
        is_recorded = name == "__call__" and len(self.calls) < _MAX_RECORDED_CALLS
        if is_recorded and given and _is_small_literal(given):
            call = repr(given)
            self.calls.append(call)
        if name == "__call__" and issubclass(type(target), type):
            constructed = self.comparisons.constructed
            constructed[target] = constructed.get(target, False) or bool(given)
        if name in ("__exit__", "__aexit__") and is_from_test_tool(arguments[1]):
            self.findings.failed_assertions.append(arguments[1])
        try:
            result = super().call_special(owner, name, target, *arguments, **keywords)
        except StopIteration as error:
            # It would quietly end a loop over `map(function, cases)`.
            if name == "__call__" and not self._expects_stop_iteration:
                raise RuntimeError("The draft raised StopIteration.") from error
            raise
        if call:
            answer = repr(result) if _is_small_literal(result) else "..."
            names = (name for name, value in self._attributes.items() if value is target)
            self.answers += [(name, call, answer) for name in names]
        return result

    def dispatch(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        if not access.allows(operation, arguments):
            self._refuse(operation, arguments)
        if operation == "special" and arguments[1] == "__call__":
            self.callbacks += 1
        try:
            result = super().dispatch(operation, arguments)
        except BaseException as error:
            if is_from_test_tool(error):
                self.findings.failed_assertions.append(error)
            raise
        if operation == "getattr" and arguments[1] == "__dict__":
            # A copy, since a change to the real one would get round `access`.
            # Special methods keep only their names, for `isinstance(value, Iterable)`.
            special = {k: v and ... for k, v in result.items() if k in SPECIAL_METHODS}
            shown = {k: v for k, v in result.items() if access.allows("getattr", (arguments[0], k))}
            return special | shown
        return result

    def _refuse(self, operation: str, arguments: tuple[Any, ...]) -> NoReturn:
        if operation == "getattr":
            target, name = arguments
            if (
                name not in _SPYING_ATTRIBUTES
                and inspect.getattr_static(target, name, None) is not None
            ):
                self.findings.caveats.append(f"the draft reads `{name}` of an object of the tests")
            raise AttributeError(f"The draft may not read {name} of an object of the tests.")
        if operation not in ("setattr", "delattr") or isinstance(arguments[0], type):
            self.findings.caveats.append(
                "the draft does more with an object of the tests than use it"
            )
        raise AttributeError("The draft may not do this to an object of the tests.")

    def describe(self, value: Any) -> tuple[Any, ...]:
        if access.is_withheld(value):
            is_marker = type(value).__name__.lower().startswith("notset")  # monkeypatch's
            if not (is_marker or inspect.isframe(value) or inspect.istraceback(value)):
                self.findings.caveats.append(
                    f"they hand the draft a {type(value).__name__} of their own"
                )
            return ("withheld",)
        name = access.library_name(value)
        if name:
            return ("named", *name)
        self._note_library_object(type(value))
        return super().describe(value)

    def _note_library_object(self, kind: type) -> None:
        is_ordinary = kind.__module__ == "builtins" and kind is not memoryview
        if not (is_ordinary or is_proxy(kind) or origins.is_user_module(kind.__module__)):
            self.library_objects.add(kind.__name__)

    def reconstruct(self, number: int, description: tuple[Any, ...]) -> Any:
        if description[0] == "module":
            module = ModuleType(description[1])
            module.__class__ = ModuleProxy
            return module
        value = super().reconstruct(number, description)
        if description[0] == "error" and not mirrors.can_rebuild(value.__class__):
            self.findings.caveats.append(
                f"an `except` cannot catch the draft's {type(value).__name__}"
            )
        if description[0] == "object":
            self._note_library_object(self.mirrors.apparent(type(value)))
        return value

    def can_use_directly(self, kind: type) -> bool:
        # The tests might call what they are given, and a class such as Popen would run here.
        is_value = kind in (object, bool, type(None)) or values.name_of(kind) in values.RECIPES
        is_outcome = any(origins.is_test_tool(base.__module__) for base in kind.__mro__)
        is_error = issubclass(kind, BaseException) and not is_outcome
        return is_value or is_error

    def public_names(self, module: Any) -> list[str]:
        # The names that the tests use and no others, so that a draft plants no mark or builtin.
        return sorted(set(self._free_names).intersection(dir(module)))

    def collect_updates(self) -> Any:
        return self._settings.changes(), self.patches.changes(), bool(awaitables.running_loop())

    def apply_updates(self, updates: Any) -> None:
        self.relay_output()
        changes, events = updates
        self._settings.apply(changes)
        for kind, *details in events:
            if kind == "warning":
                self._warnings.append(details)
                continue
            fields = {
                name: value for name, value in details[0] if not hasattr(logging.LogRecord, name)
            }
            record = logging.makeLogRecord(fields)
            logger = logging.getLogger(record.name)
            if logger.hasHandlers():
                logger.callHandlers(record)

    def relay_output(self) -> None:
        """Print what the draft has printed, where the tests may be capturing it."""
        for name, output in self._outputs.items():
            text = output.read()
            if text:
                getattr(sys, name).write(text)

    def raise_remote(self, error: BaseException, cause: Any, trace: Any) -> NoReturn:
        if not issubclass(type(error), BaseException):
            raise Disconnected
        if trace or is_proxy(error) or error.__traceback__ is None:
            self.traces[id(error)] = error, trace
        super().raise_remote(error, cause, trace)

    def abort(self, reason: str) -> NoReturn:
        self.findings.doubts.append(f"a value could not be passed on ({reason:.200})")
        self.stop()
        raise Disconnected


def _is_small_literal(value: Any, depth: int = 4) -> bool:
    kind = type(value)
    if kind in (list, tuple, set, dict):
        items = [*value, *value.values()] if kind is dict else value
        fits = depth > 0 and len(value) <= 40
        return fits and all(_is_small_literal(item, depth - 1) for item in items)
    if kind in (str, bytes):
        return len(value) <= 400
    return value is None or kind in (bool, float) or (kind is int and value.bit_length() < 400)
