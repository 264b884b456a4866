"""Run a file of plain asserts as a program."""

from __future__ import annotations

import ast
import sys
import types
from typing import Any

from ..tests_side.peer import TestsSide
from .runner import Runner, wrap_in_call


class Script(Runner):
    """A file of plain asserts, run as a program."""

    def __init__(self, plan: dict[str, Any], side: TestsSide) -> None:
        super().__init__(plan, side)
        self.seen: list[Any] = []
        self.launcher = sys.modules["__main__"]  # kept alive while the tests take its name

    def execute(self) -> None:
        tree = self.parse()
        for node in ast.walk(tree):
            if isinstance(node, ast.Assert):
                node.test = _observed(node.test)
        self.passed = self.plan["tripwires"]
        module = types.ModuleType("__main__")
        vars(module).update(__operand__=self.operand, __outcome__=self.outcome)
        try:
            self.run_module(tree, module)
        except SystemExit as leaving:
            if leaving.code or not self.is_meant(leaving, "(?i)exit"):
                raise

    def operand(self, value: Any) -> Any:
        self.seen.append(value)
        return value

    def outcome(self, value: Any) -> bool:
        if not value:
            return False
        self.passed += 1
        self.seen.clear()
        return True

    def fail(self, error: BaseException) -> None:
        super().fail(error)
        if isinstance(error, AssertionError) and len(self.seen) == 2:
            self.failures[-1] += f"\nThe left side is {self.seen[0]!r:.300}"
            self.failures[-1] += f" and the right side is {self.seen[1]!r:.300}."


def _observed(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare):
        test.left = wrap_in_call("__operand__", test.left)
        test.comparators = [wrap_in_call("__operand__", side) for side in test.comparators]
    return wrap_in_call("__outcome__", test)
