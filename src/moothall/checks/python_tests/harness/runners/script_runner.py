"""Run a file of plain asserts as a program."""

from __future__ import annotations

import ast
import sys
import types
from typing import Any

from ..contract import Plan
from ..tests_side.peer import TestsSide
from .runner import Runner, wrap_in_call


class ScriptRunner(Runner):
    """Counts the asserts that pass, and shows both sides of a comparison that fails."""

    def __init__(self, plan: Plan, side: TestsSide) -> None:
        super().__init__(plan, side)
        self.operands: list[Any] = []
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
        except SystemExit as system_exit:
            if system_exit.code or not self.is_raised_by_tests(system_exit, "(?i)exit"):
                raise

    def operand(self, value: Any) -> Any:
        self.operands.append(value)
        return value

    def outcome(self, value: Any) -> bool:
        if not value:
            return False
        self.passed += 1
        self.operands.clear()
        return True

    def fail(self, error: BaseException) -> None:
        super().fail(error)
        if isinstance(error, AssertionError) and len(self.operands) == 2:
            self.failures[-1] += f"\nThe left side is {self.operands[0]!r:.300}"
            self.failures[-1] += f" and the right side is {self.operands[1]!r:.300}."


def _observed(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare):
        test.left = wrap_in_call("__operand__", test.left)
        test.comparators = [wrap_in_call("__operand__", side) for side in test.comparators]
    return wrap_in_call("__outcome__", test)
