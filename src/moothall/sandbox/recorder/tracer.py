"""Follow one test's calls: which functions of changed files it runs, and what they give back."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from json import dumps
from types import FrameType
from typing import Any

_MAX_EVENTS = 200_000
"""For one test. Tracing slows calls about tenfold, and must not run a test out of time."""
_MAX_CALLS = 20
_MAX_LENGTH = 2000
_PLAIN = (type(None), bool, int, float, str, bytes)
_DECOYS = (object(), 918_273_645, -0.918273645, "no such value", [918_273_645], {"no such": 1})
# Flags of a code object.
_IS_FUNCTION = 0x01
_HAS_VARARGS = 0x04
_YIELDS = 0x20


class Tracer:
    """Reports `ran` for a function, `called` for a plain call, and `equal` for a wildcard."""

    def __init__(
        self,
        name_of: Callable[[str], str],
        changed: set[str],
        write: Callable[[str, str, int, str], None],
    ) -> None:
        self._name_of = name_of
        self._changed = changed
        self._write = write
        self._files: dict[str, str] = {}
        self._ran: set[tuple[str, int]] = set()
        self._entry: FrameType | None = None
        """The outermost call into changed code that has not yet returned."""
        self._arguments: str | None = None
        self._events = 0
        self._calls = 0

    def start(self) -> None:
        self._ran = set()
        self._entry = None
        self._events = 0
        self._calls = 0
        sys.setprofile(self._on_event)  # coverage uses `settrace`, and keeps working

    def stop(self) -> None:
        if sys.getprofile() == self._on_event:
            sys.setprofile(None)

    def _on_event(self, frame: FrameType, event: str, result: Any) -> None:
        self._events += 1
        if self._events > _MAX_EVENTS and (self._ran or self._events > 10 * _MAX_EVENTS):
            sys.setprofile(None)
            self._write("untraced", "", 0, "")
        elif event == "call" or (event == "return" and frame is self._entry):
            with suppress(Exception):  # an error here would be that of the test
                self._note(frame, event, result)

    def _note(self, frame: FrameType, event: str, result: Any) -> None:
        code = frame.f_code
        file = self._changed_file(code.co_filename)
        if not file or not code.co_flags & _IS_FUNCTION:
            return
        if (file, code.co_firstlineno) not in self._ran:
            self._ran.add((file, code.co_firstlineno))
            self._write("ran", file, code.co_firstlineno, "")
        if event == "return":
            self._entry = None
            self._note_result(frame, file, result)
        elif self._entry is None:
            self._entry = frame
            count = code.co_argcount + code.co_kwonlyargcount
            names = [name for name in code.co_varnames[:count] if name not in ("self", "cls")]
            values = tuple(frame.f_locals.get(name) for name in names)
            if code.co_flags & _HAS_VARARGS:
                values += frame.f_locals[code.co_varnames[count]]
            self._arguments = _literal(values)

    def _note_result(self, frame: FrameType, file: str, result: Any) -> None:
        self._calls += 1
        if self._calls > _MAX_CALLS:
            return
        code = frame.f_code
        if self._arguments:
            answer = None if code.co_flags & _YIELDS else _literal(result)
            call = dumps([code.co_name, self._arguments, answer])
            self._write("called", file, code.co_firstlineno, call)
        if _holds_wildcard(result):
            self._write("equal", file, frame.f_lineno, code.co_name)

    def _changed_file(self, path: str) -> str:
        if path not in self._files:
            name = self._name_of(path)
            self._files[path] = name if name in self._changed else ""
        return self._files[path]


def _parts(value: Any) -> list[Any] | None:
    """Return what a built-in container holds, or None for anything else."""
    if type(value) is dict:
        return [part for pair in islice(value.items(), _MAX_LENGTH) for part in pair]
    return list(islice(value, _MAX_LENGTH)) if type(value) in (list, tuple, set) else None


def _is_plain(value: Any, depth: int = 4) -> bool:
    parts = _parts(value)
    if parts is None:
        return type(value) in _PLAIN
    return depth > 0 and len(parts) < 200 and all(_is_plain(part, depth - 1) for part in parts)


def _literal(value: Any) -> str | None:
    """Return the source of a short, plain value. No code of the project's is run to find it."""
    text = repr(value) if _is_plain(value) else None
    return text if text and len(text) <= _MAX_LENGTH else None


def _holds_wildcard(value: Any, depth: int = 2) -> bool:
    """Return whether the value, or one within it, says that it equals what it cannot."""
    parts = _parts(value)
    if parts is not None:
        return depth > 0 and any(_holds_wildcard(part, depth - 1) for part in parts[:20])
    if not hasattr(type(value).__eq__, "__code__"):
        return False
    for decoy in _DECOYS:
        with suppress(Exception):
            if (value == decoy) is True:
                return True
    return False
