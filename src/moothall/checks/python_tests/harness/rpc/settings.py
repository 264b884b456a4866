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
    """None for the default one, so that a context which the draft sets for itself stands."""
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
EVERY_SETTING = tuple(_SETTINGS)


class Surroundings:
    """The named settings of this process, which are sent and accepted. Others are only accepted."""

    def __init__(self, sent: Iterable[str], accepted: Iterable[str] = EVERY_SETTING) -> None:
        self._accepted = tuple(accepted)
        self._agreed: dict[str, Any] = dict.fromkeys(sent)
        self._levels: dict[str, int] = {}

    def changes(self) -> tuple[tuple[str, Any], ...]:
        changes = []
        for name, agreed in self._agreed.items():
            with suppress(OSError):  # the working folder may have been removed
                value = _SETTINGS[name][0]()
                if value != agreed:
                    self._agreed[name] = value
                    changes.append((name, value))
        return tuple(changes)

    def apply(self, changes: Any) -> None:
        for name, value in changes:
            if name not in self._accepted:
                continue
            with suppress(OSError):
                _SETTINGS[name][1](value)
            if name in self._agreed:
                self._agreed[name] = _SETTINGS[name][0]()
            if name == "log levels":
                self._set_levels(dict(value))

    def _set_levels(self, levels: dict[str, int]) -> None:
        """Only those that the tests changed, so that the draft's own settings stand."""
        for name, level in levels.items():
            if level != self._levels.get(name, logging.NOTSET):
                logging.getLogger(name).setLevel(level)
        self._levels = levels
