"""Take stock of a team before it runs: the user's functions and values, and the files it names.

A room's fingerprint is lenient, so that a room can be resumed after most edits. An eval and a
certificate must be strict, or they would give the grades of the old code as those of the new.
"""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import Path, PurePath
from sys import modules
from types import CodeType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

from moothall.adapters.subprocesses import CommandRunner, InterpreterRunner
from moothall.models.spec import ModelSpec
from moothall.protocol.values import sha256
from moothall.runtime.work import Draft, Work
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.version import user_files
from moothall.tools.files import Files
from moothall.tools.mcp.config import McpServerOptions

_SCALARS = (
    *(str, bytes, NoneType, PurePath, re.Pattern, range, Enum),
    *(int, Number, date, time, timedelta),
)
_MAX_DEPTH = 40


class Inventory:
    """Walks all that a team refers to, and collects what would change its behaviour."""

    def __init__(self, team: object) -> None:
        self.files: set[Path] = set()
        """The files that the team's settings name, such as knowledge and programs."""
        self._findings: list[str] = []
        self._seen: dict[int, object] = {}
        self._visit(team, 0, in_user_code=False)

    @property
    def digest(self) -> str:
        """A digest of the user's code as it is loaded, and of the values that it holds."""
        return sha256("\n".join(self._findings).encode(errors="replace"))

    def _visit(self, value: Any, depth: int, *, in_user_code: bool) -> None:
        """Record a scalar that the user's code holds, or visit the parts of any other value."""
        if isinstance(value, _SCALARS):
            if in_user_code:
                # `repr` refuses a very long int.
                self._findings.append(hex(value) if type(value) is int else repr(value))
            elif isinstance(value, Path):
                self.files.update(user_files.files_at(value))
            return
        if depth > _MAX_DEPTH or id(value) in self._seen:
            return
        self._seen[id(value)] = value  # kept, so that its id is not used again
        with suppress(Exception):  # an object may answer anything
            parts, in_user_code = self._parts_of(value, in_user_code)
            for part in list(parts):
                self._visit(part, depth + 1, in_user_code=in_user_code)

    def _parts_of(self, value: Any, in_user_code: bool) -> tuple[Iterable[object], bool]:
        """Return a value's parts, and whether they count as held by the user's code."""
        match value:
            case Mapping() if not _is_user_class(type(value)) and type(value).__module__ != "os":
                return (part for item in value.items() for part in item), in_user_code
            case list() | tuple():
                return value, in_user_code
            case set() | frozenset():
                return sorted(value, key=repr), in_user_code
            case partial():
                return (value.func, value.args, value.keywords), True
            case MethodType():
                return (value.__func__, value.__self__), in_user_code
            case FunctionType() if user_files.is_user_file(value.__code__.co_filename):
                return (value.__code__, *_captured_values(value), *_globals_of(value)), True
            case FunctionType():  # perhaps a decorator's wrapper around the user's function
                return filter(callable, _captured_values(value)), False
            case CodeType():
                return (value.co_code, value.co_names, value.co_consts), True
            case type() if _is_user_class(value):
                own = {k: v for k, v in vars(value).items() if k == "__call__" or k[:2] != "__"}
                return (own, value.__bases__), True
            case type() | ModuleType() | Work() | Draft():  # an agent may keep its past work
                return (), False
            case staticmethod() | classmethod():
                return (value.__func__,), True
            case _ if _is_user_class(type(value)) or type(value).__name__ == "SimpleNamespace":
                return (type(value), _attributes(value)), True
            case _ if type(value).__module__.startswith("moothall."):
                return self._settings_of(value), False
            case _ if in_user_code and hasattr(type(value), "__array__"):  # NumPy's, or a table
                return (repr(value), repr(value.__array__().tolist())), True
        # A library's object holds ids and clocks, which differ from run to run.
        return filter(callable, [getattr(value, "__wrapped__", None)]), False

    def _settings_of(self, value: Any) -> Iterable[object]:
        """Record what one of Moothall's own objects names, and return the parts left to visit."""
        settings = _attributes(value)
        if interpreter := settings.pop("interpreter", None):
            self._findings += user_files.packages_of(interpreter)
        match value:
            case LoadedTeam():  # that of a team within the team, too
                self._findings.append(value.compile(None).charter.model_dump_json())
                self._findings += (model.model_dump_json(fallback=repr) for model in value.models)
                return (value.spec, value.models)
            case ModelSpec(is_local=True) if value.name.endswith(".gguf"):
                self.files.add(Path(value.name.partition(":")[2]).expanduser().absolute())
            case CommandRunner():
                line = value.line
                words = re.findall(r"[^\s;&|<>'\"=()]+", line) if isinstance(line, str) else line
                self.files |= user_files.program_files(words, value.folder)
            case InterpreterRunner():
                self.files |= user_files.program_files([value.file.name], value.file.parent)
            case McpServerOptions():
                self.files |= user_files.program_files(
                    [value.command or "", *value.args], value.cwd
                )
            case Files(write=True):
                pass  # the team changes that folder itself
            case _:
                return settings.values()
        return ()


def _is_user_class(kind: type) -> bool:
    module = modules.get(kind.__module__)
    file = getattr(module, "__file__", None)
    # A notebook's module has no file, and nor has one that is built into Python.
    return user_files.is_user_file(file) if file else kind.__module__ == "__main__"


def _attributes(value: object) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()))
    in_slots = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
    return in_slots | dict(getattr(value, "__dict__", {}))


def _captured_values(function: FunctionType) -> list[object]:
    """Return a function's defaults, and the values in its closure."""
    held: list[object] = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is not set yet
            held.append(cell.cell_contents)
    return held


def _globals_of(function: FunctionType) -> list[object]:
    """Return the globals that a function reads, also from the user's other modules."""
    names = _names_in(function.__code__)
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    imported = [value for value in found if isinstance(value, ModuleType)]
    for module in imported:
        file = getattr(module, "__file__", None)
        if file and user_files.is_user_file(file):
            found += (vars(module)[name] for name in names if name in vars(module))
    return found


def _names_in(code: CodeType) -> list[str]:
    inner = (
        name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each)
    )
    return [name for name in (*code.co_names, *inner) if not name.startswith("__")]
