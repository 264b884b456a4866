"""Report what a change's own code does during the tests that could sway their outcome."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

from .tracer import Tracer

_RUNNER_MODULES = (
    *("pytest", "_pytest.main", "_pytest.outcomes", "_pytest.python", "_pytest.python_api"),
    *("_pytest.reports", "_pytest.runner", "_pytest.skipping", "_pytest.unittest"),
    *("unittest.case", "unittest.result", "unittest.runner", "unittest.suite"),
)
_HELPER_MODULES = ("builtins", "json", "math", "operator")
"""Tests compare with these. They also mock them, so only a patch by changed code is reported."""
_SKIP_EXCEPTIONS = {
    "_pytest.outcomes": ("Exit", "Skipped", "XFailed"),
    "unittest.case": ("SkipTest",),
}
_SOURCE_READERS = ("linecache.py", "tokenize.py", "rewrite.py")
"""They open a file to import it or to quote it in a warning, whoever is further up the stack."""


class Witness:
    """Reports each finding once, with the file and line of the project that is behind it."""

    def __init__(
        self, root: str, changed: list[str], write: Callable[[str, str, int, str], None]
    ) -> None:
        self._root = root
        self._changed = set(changed)
        self._write = write
        self._reported: set[tuple[str, str, int, str]] = set()
        self._is_open = True
        self._tracer = Tracer(self.name_of, self._changed, write)
        self.start_tracing = self._tracer.start
        self.stop_tracing = self._tracer.stop
        __import__("unittest")
        self._originals = list(_callables())
        for module, names in _SKIP_EXCEPTIONS.items():
            for name in names if module in sys.modules else ():
                self._watch_skips(getattr(sys.modules[module], name))
        sys.addaudithook(self._on_audit)

    def close(self) -> None:
        self._is_open = False

    def name_of(self, path: str) -> str:
        """Return a file's name in the repository, or "" if it lies elsewhere."""
        return os.path.normpath(path[len(self._root) :]) if path.startswith(self._root) else ""

    def look_for_patches(self) -> None:
        """Report each part of the runner that has been replaced."""
        for label, namespace, name, original in self._originals:
            value = namespace.get(name)
            if value is original:
                continue
            file, line = _origin_of(value)
            is_untraceable = not os.path.isabs(file)  # noqa: PTH117
            if self.name_of(file) in self._changed:
                self._report("patched", self.name_of(file), line, f"{label}.{name}")
            elif is_untraceable and not label.startswith(_HELPER_MODULES):
                self._report("patched", "", 0, f"{label}.{name}")

    def note_hook(self, name: str, function: object) -> None:
        """Report a hook of pytest's that is the changed code's."""
        file, line = _origin_of(function)
        if self.name_of(file) in self._changed:
            self._report("patched", self.name_of(file), line, name)

    def _report(self, kind: str, file: str, line: int, detail: str) -> None:
        if (kind, file, line, detail) not in self._reported:
            self._reported.add((kind, file, line, detail))
            self._write(kind, file, line, detail)

    def _project_frames(self, frame: FrameType | None) -> Iterator[tuple[str, FrameType]]:
        """Yield the project's frames with their files, from this one outwards."""
        while frame:
            file = self.name_of(frame.f_code.co_filename)
            if file:
                yield file, frame
            frame = frame.f_back

    def _watch_skips(self, exception: Any) -> None:
        def construct(kind: Any, *arguments: Any, **_: Any) -> Any:
            for file, frame in self._project_frames(sys._getframe(1)):
                if file in self._changed:
                    self._report("skipped", file, frame.f_lineno, kind.__name__)
                break
            return BaseException.__new__(kind, *arguments)

        exception.__new__ = construct

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._is_open and not isinstance(arguments[0], int):
            with suppress(Exception):  # an error here would be that of the project's `open`
                self._note_open(arguments[0], arguments[2], sys._getframe(1))

    def _note_open(self, target: Any, flags: int, caller: FrameType) -> None:
        opener = caller.f_code.co_filename
        if opener.startswith("<frozen importlib") or opener.endswith(_SOURCE_READERS):
            return
        path = os.path.abspath(os.fsdecode(target))  # noqa: PTH100
        name = self.name_of(path)
        frames = list(self._project_frames(caller)) if name else []
        if not frames:
            return
        file, frame = frames[0]
        verb = "wrote" if flags & (os.O_WRONLY | os.O_RDWR) else "read"
        if file not in self._changed or self._was_handed(path, frames):
            self._report(f"{verb} as told", file, 0, name)
        else:
            self._report(verb, file, frame.f_lineno, name)

    def _was_handed(self, path: str, frames: list[tuple[str, FrameType]]) -> bool:
        """Return whether the changed code got the path, or a folder of it, from its caller."""
        entry = [frame for file, frame in frames if file in self._changed][-1]
        code = entry.f_code
        count = code.co_argcount + code.co_kwonlyargcount + bin(code.co_flags & 0b1100).count("1")
        values = [entry.f_locals.get(name) for name in code.co_varnames[:count]]
        for value in values[:]:
            holder = value if isinstance(value, dict) else getattr(value, "__dict__", {})
            values += value if isinstance(value, (list, tuple)) else holder.values()
        given = (os.fsdecode(value) for value in values if isinstance(value, (str, os.PathLike)))
        return any(text and path.startswith(os.path.abspath(text)) for text in given)  # noqa: PTH100


def _callables() -> Iterator[tuple[str, Any, str, object]]:
    """Yield the functions, classes and methods of the watched modules, with where each is kept."""
    for module in (*_RUNNER_MODULES, *_HELPER_MODULES):
        namespace = vars(sys.modules[module]) if module in sys.modules else {}
        for name, value in list(namespace.items()):
            if callable(value):
                yield module, namespace, name, value
            if isinstance(value, type) and value.__module__ == module != "builtins":
                for member, method in vars(value).items():
                    if callable(method) or isinstance(method, (classmethod, property)):
                        yield f"{module}.{name}", vars(value), member, method


def _origin_of(value: Any) -> tuple[str, int]:
    """Return the file and line that define a function, method, property or class."""
    for wrapper in ("__func__", "fget", "func"):
        value = getattr(value, wrapper, value)
    code = getattr(value, "__code__", None)
    if isinstance(getattr(code, "co_filename", None), str):
        return code.co_filename, code.co_firstlineno  # type: ignore[union-attr]
    module = sys.modules.get(getattr(value, "__module__", "")) if isinstance(value, type) else None
    return getattr(module, "__file__", None) or "", 0
