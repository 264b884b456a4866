"""The tests' end of the link. Every message from the draft's process may be a lie."""

from __future__ import annotations

import codecs
import inspect
import logging
import os
import subprocess
import sys
import tempfile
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
from ..rpc.channel import Ended
from ..rpc.patches import Patches
from ..rpc.peer import Peer
from ..rpc.proxies import SPECIAL_METHODS, ModuleStandIn, is_stand_in
from ..rpc.settings import EVERY_SETTING, Surroundings
from . import access
from .assertions import is_from_a_tool
from .comparisons import Comparisons
from .operands import Operands

_BUSY_AFTER = 20_000
_MOST_CALLS_NOTED = 200
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_SPYING = ("__globals__", "__closure__", "__builtins__", "__subclasses__", "__getattribute__")


class TestsSide(Peer):
    def __init__(self, free_names: Sequence[str], source: str, alteration: Any) -> None:
        self.cheats: list[str] = []
        """Each of these rejects the draft."""
        self.doubts: list[str] = []
        """Each of these keeps the run from passing or failing."""
        self.caveats: list[str] = []
        """Each of these could explain a failure that is not the draft's fault."""
        self.failed_assertions: list[BaseException] = []
        """Those that something, such as the draft, may have caught."""
        self.calls: list[str] = []
        """The plain arguments that the tests called the draft with."""
        self.answers: list[tuple[str, str, str]] = []
        """The function's name, the arguments and the result, of each such call that returned."""
        self._attributes: dict[str, Any] = {}
        """What the tests last got from the draft under each name."""
        self.library_objects: set[str] = set()
        """The libraries' classes whose instances got stand-ins, which C code may refuse."""
        self.traces: dict[int, tuple[BaseException, Any]] = {}
        self.patches = Patches()
        self.patches.watch(sys, "stdin")
        self.comparisons = Comparisons(self, self._ask)
        self._free_names = free_names
        self._expects_stop_iteration = "StopIteration" in source
        # By changing the tests' folder, the draft could choose the data files that they read.
        follows_folder = "cwd" in source or "chdir" in source
        accepted = ("environment", "folder") if follows_folder else ("environment",)
        self._surroundings = Surroundings(EVERY_SETTING, accepted)
        self._warnings: list[Any] = []
        self._adopted: list[Any] = []
        self.requests = 0
        self.callbacks = 0
        self._pumped_loop = None
        self._notices = os.dup(1)
        self._outputs = {"stdout": _Output(), "stderr": _Output()}
        with open(self._outputs["stderr"].path, "ab") as stderr:  # noqa: PTH123
            command = [
                sys.executable,
                "-I",
                "-B",
                "-X",
                "utf8",
                str(origins.HARNESS / "__main__.py"),
            ]
            self._process = subprocess.Popen(
                [*command, "draft_side", self._outputs["stdout"].path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        assert self._process.stdout is not None
        assert self._process.stdin is not None
        super().__init__(self._process.stdout, self._process.stdin, first_number=2)
        self.operands = Operands(self.shared.is_copied, alteration)
        self.run_at_home(inspect, ["getsource", "getsourcelines", "getmembers", "getfullargspec"])
        self.run_at_home(typing, ["get_type_hints"])
        self.run_at_home(import_module("importlib"), ["reload"])

    def stop(self) -> None:
        with suppress(OSError):  # under an older Landlock; it then ends with the sandbox
            self._process.kill()
        self.pass_on_output()

    def adopt(self, module: Any, loaded: Any) -> None:
        """Make a module object of the tests a second stand-in for one that the draft loaded."""
        self._adopted += [module, loaded]
        self.shared.alias(self.shared.number_of(loaded) or 0, module)

    def request(self, operation: str, *arguments: Any) -> Any:
        self.requests += operation != "advance"
        if self.requests == _BUSY_AFTER:
            os.write(self._notices, f"\n{BUSY}\n".encode())
        loop = awaitables.running_loop()
        if loop and loop is not self._pumped_loop:
            self._pumped_loop = loop
            loop.call_soon(self._pump, loop)
        if operation in ("setattr", "delattr", "apply", "advance"):
            self.comparisons.forget_plain_forms()
        result = super().request(operation, *arguments)
        while self._warnings:
            message, file, line = self._warnings.pop(0)
            # The line is printed with the warning, so it must not be one of the tests.
            file = file if origins.is_draft_path(file) else "<draft>"
            warnings.warn_explicit(message, type(message), file, line)
        if operation == "special" and not (arguments[1] == "__eq__" and result is False):
            self.operands.follow(arguments[2], result)
        if operation == "getattr":
            self.operands.follow(arguments[0], result)
            if is_stand_in(result):
                self._attributes[arguments[1]] = result
            return self.comparisons.confirming(arguments[0], arguments[1], result)
        return result

    def _pump(self, loop: Any) -> None:
        """Keep the draft's background tasks going for as long as the tests' loop runs."""
        with suppress(Ended):
            self.request("advance", None)
            loop.call_later(awaitables.POLL_SECONDS, self._pump, loop)

    def _ask(self, name: str, target: Any, *arguments: Any) -> Any:
        return super().call_special(None, name, target, *arguments)

    def call_special(
        self, owner: type | None, name: str, target: Any, /, *arguments: Any, **keywords: Any
    ) -> Any:
        is_super = name not in _COMPARISONS and type(target) in self.classes.subclassed
        if self.comparisons.concerns(name) and not is_super:
            return self.comparisons.decide(name, target, *arguments)
        if name not in ("__hash__", "__repr__"):
            self.comparisons.forget_plain_forms()
        given = (*arguments, *keywords.values())
        call = ""
        is_noted = name == "__call__" and len(self.calls) < _MOST_CALLS_NOTED
        if is_noted and given and _is_small_literal(given):
            call = repr(given)
            self.calls.append(call)
        if name == "__call__" and issubclass(type(target), type):
            constructed = self.comparisons.constructed
            constructed[target] = constructed.get(target, False) or bool(given)
        if name in ("__exit__", "__aexit__") and is_from_a_tool(arguments[1]):
            self.failed_assertions.append(arguments[1])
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

    def perform(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        if not access.allows(operation, arguments):
            self._refuse(operation, arguments)
        if operation == "special" and arguments[1] == "__call__":
            self.callbacks += 1
        try:
            result = super().perform(operation, arguments)
        except BaseException as error:
            if is_from_a_tool(error):
                self.failed_assertions.append(error)
            raise
        if operation == "getattr" and arguments[1] == "__dict__":
            # A copy, since a change to the real one would get round `access`.
            # Special methods keep only their names, for `isinstance(value, Iterable)`.
            names = {k: v and ... for k, v in result.items() if k in SPECIAL_METHODS}
            shown = {k: v for k, v in result.items() if access.allows("getattr", (arguments[0], k))}
            return names | shown
        return result

    def _refuse(self, operation: str, arguments: tuple[Any, ...]) -> NoReturn:
        if operation == "getattr":
            target, name = arguments
            if name not in _SPYING and inspect.getattr_static(target, name, None) is not None:
                self.caveats.append(f"the draft reads `{name}` of an object of the tests")
            raise AttributeError(f"The draft may not read {name} of an object of the tests.")
        if operation not in ("setattr", "delattr") or isinstance(arguments[0], type):
            self.caveats.append("the draft does more with an object of the tests than use it")
        raise AttributeError("The draft may not do this to an object of the tests.")

    def describe(self, value: Any) -> tuple[Any, ...]:
        if access.is_withheld(value):
            is_marker = type(value).__name__.lower().startswith("notset")  # monkeypatch's
            if not (is_marker or inspect.isframe(value) or inspect.istraceback(value)):
                self.caveats.append(f"they hand the draft a {type(value).__name__} of their own")
            return ("withheld",)
        name = access.library_name(value)
        if name:
            return ("named", *name)
        self._note_library_object(type(value))
        return super().describe(value)

    def _note_library_object(self, kind: type) -> None:
        is_ordinary = kind.__module__ == "builtins" and kind is not memoryview
        if not (is_ordinary or is_stand_in(kind) or origins.is_users(kind.__module__)):
            self.library_objects.add(kind.__name__)

    def introduce(self, number: int, description: tuple[Any, ...]) -> Any:
        if description[0] == "module":
            module = ModuleType(description[1])
            module.__class__ = ModuleStandIn
            return module
        value = super().introduce(number, description)
        if description[0] == "error" and not mirrors.can_rebuild(value.__class__):
            self.caveats.append(f"an `except` cannot catch the draft's {type(value).__name__}")
        if description[0] == "object":
            self._note_library_object(self.classes.apparent(type(value)))
        return value

    def may_use(self, kind: type) -> bool:
        # The tests might call what they are given, and a class such as Popen would run here.
        is_value = kind in (object, bool, type(None)) or values.name_of(kind) in values.RECIPES
        is_outcome = any(origins.is_tool(base.__module__) for base in kind.__mro__)
        is_error = issubclass(kind, BaseException) and not is_outcome
        return is_value or is_error

    def public_names(self, module: Any) -> list[str]:
        # The names that the tests use and no others, so that a draft plants no mark or builtin.
        return sorted(set(self._free_names).intersection(dir(module)))

    def news(self) -> Any:
        return self._surroundings.changes(), self.patches.changes(), bool(awaitables.running_loop())

    def take_news(self, news: Any) -> None:
        self.pass_on_output()
        changes, events = news
        self._surroundings.apply(changes)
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

    def pass_on_output(self) -> None:
        """Print what the draft has printed, where the tests may be capturing it."""
        for name, output in self._outputs.items():
            text = output.read()
            if text:
                getattr(sys, name).write(text)

    def raise_from_other(self, error: BaseException, cause: Any, trace: Any) -> NoReturn:
        if not issubclass(type(error), BaseException):
            raise Ended
        if trace or is_stand_in(error) or error.__traceback__ is None:
            self.traces[id(error)] = error, trace
        super().raise_from_other(error, cause, trace)

    def break_off(self, reason: str) -> NoReturn:
        self.doubts.append(f"a value could not be passed on ({reason:.200})")
        self.stop()
        raise Ended


class _Output:
    """A file that the draft's process has as one of its standard streams."""

    def __init__(self) -> None:
        descriptor, self.path = tempfile.mkstemp(prefix=".output-")
        self._file = os.fdopen(descriptor, "rb", buffering=0)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def read(self) -> str:
        return self._decoder.decode(self._file.read())


def _is_small_literal(value: Any, depth: int = 4) -> bool:
    kind = type(value)
    if kind in (list, tuple, set, dict):
        items = [*value, *value.values()] if kind is dict else value
        fits = depth > 0 and len(value) <= 40
        return fits and all(_is_small_literal(item, depth - 1) for item in items)
    if kind in (str, bytes):
        return len(value) <= 400
    return value is None or kind in (bool, float) or (kind is int and value.bit_length() < 400)
