"""Attach the recorder to a test runner as soon as that is imported. Every Python runs this."""

from __future__ import annotations

import os
import sys

from . import IN_A_TEST

TYPE_CHECKING = False  # importing `typing` would slow the start of every Python
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


def _attach_to_pytest(config: Any) -> None:
    # Unlike an entry point or PYTEST_PLUGINS, this holds whatever options pytest is given.
    config.default_plugins = (*config.default_plugins, f"{__package__}.pytest_plugin")


def _attach_to_unittest(runner: Any) -> None:
    from . import unittest_hooks

    unittest_hooks.attach(runner.TextTestRunner)


class _RunnerFinder:
    """An import hook that finds nothing itself, and acts once a runner's module has loaded."""

    def __init__(self) -> None:
        self.waiting = {"_pytest.config": _attach_to_pytest, "unittest.runner": _attach_to_unittest}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        attach = self.waiting.pop(name, None)
        if attach is None:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_attach(module: Any) -> None:
            load(module)
            attach(module)

        spec.loader.exec_module = load_and_attach  # type: ignore[method-assign]
        return spec


def install() -> None:
    """Start waiting for a runner, unless a test has started this program."""
    is_installed = any(isinstance(finder, _RunnerFinder) for finder in sys.meta_path)
    if not is_installed and IN_A_TEST not in os.environ:
        sys.meta_path.insert(0, _RunnerFinder())
