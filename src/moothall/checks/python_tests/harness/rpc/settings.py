"""Keep process-wide settings, such as the environment, the same in both processes."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from os import chdir, environ, getcwd
from typing import Any


def _set_environment(pairs: Any) -> None:
    wanted = dict(pairs)
    for name in environ.keys() - wanted.keys():
        del environ[name]
    environ.update(wanted)


def _log_levels() -> Any:
    loggers = [logging.root, *list(logging.root.manager.loggerDict.values())]
    return tuple((log.name, log.level) for log in loggers if isinstance(log, logging.Logger))


def _decimal_context() -> Any:
    """Return None for the default context, so that one which the draft sets for itself stands."""
    decimal = sys.modules.get("decimal")
    if not hasattr(decimal, "getcontext"):
        return None
    assert decimal
    settings = _settings_of(decimal.getcontext())
    return None if settings == _settings_of(decimal.DefaultContext) else settings


def _settings_of(context: Any) -> tuple[Any, ...]:
    traps = tuple(signal.__name__ for signal, is_set in context.traps.items() if is_set)
    return context.prec, context.rounding, context.Emin, context.Emax, traps


def _set_decimal_context(settings: Any) -> None:
    decimal = import_module("decimal")
    *numbers, traps = settings or _settings_of(decimal.DefaultContext)
    decimal.setcontext(decimal.Context(*numbers, traps=[getattr(decimal, name) for name in traps]))


_SETTINGS: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {
    "environment": (lambda: tuple(environ.items()), _set_environment),
    "folder": (getcwd, chdir),
    "arguments": (lambda: tuple(sys.argv), lambda words: setattr(sys, "argv", list(words))),
    "path": (lambda: tuple(sys.path), lambda folders: setattr(sys, "path", list(folders))),
    "recursion": (sys.getrecursionlimit, sys.setrecursionlimit),
    "decimal": (_decimal_context, _set_decimal_context),
    "log levels": (_log_levels, lambda levels: None),
}
"""For each setting, the functions that read and set it."""
ALL_SETTINGS = tuple(_SETTINGS)


class ProcessSettings:
    """Reports changes to the `sent` settings, and applies changes to the `accepted` ones."""

    def __init__(self, sent: Iterable[str], accepted: Iterable[str] = ALL_SETTINGS) -> None:
        self._accepted = tuple(accepted)
        self._synced: dict[str, Any] = dict.fromkeys(sent)
        self._levels: dict[str, int] = {}

    def changes(self) -> tuple[tuple[str, Any], ...]:
        """Return the name and value of each setting that has changed since the last call."""
        changes = []
        for name, synced in self._synced.items():
            with suppress(OSError):  # the working folder may have been removed
                value = _SETTINGS[name][0]()
                if value != synced:
                    self._synced[name] = value
                    changes.append((name, value))
        return tuple(changes)

    def apply(self, changes: Any) -> None:
        for name, value in changes:
            if name not in self._accepted:
                continue
            with suppress(OSError):
                _SETTINGS[name][1](value)
            if name in self._synced:
                self._synced[name] = _SETTINGS[name][0]()
            if name == "log levels":
                self._set_levels(dict(value))

    def _set_levels(self, levels: dict[str, int]) -> None:
        """Set only the levels that the tests changed, so that the draft's own stand."""
        for name, level in levels.items():
            if level != self._levels.get(name, logging.NOTSET):
                logging.getLogger(name).setLevel(level)
        self._levels = levels
