"""Notice every failed assertion of the tests, even one that something then catches.

The draft can catch one when it calls the tests back. So can an `except` that names a class of the
draft's choosing, or the end of a thread.
"""

from __future__ import annotations

import ast
import traceback
from typing import Any

from .. import origins
from ..rpc.proxies import is_proxy

HOOK = "__assert_failed__"
"""What the rewritten tests call while they handle the failure of an `assert`."""
_WATCHED = f"try: pass\nexcept AssertionError:\n    {HOOK}()\n    raise"


class WatchAsserts(ast.NodeTransformer):
    """Rewrites each `assert` so that it calls `HOOK` when it fails."""

    def __init__(self) -> None:
        self._is_in_try = False

    def visit_Try(self, node: ast.Try) -> ast.AST:
        catches_asserts = any("AssertionError" in ast.unparse(h.type or h) for h in node.handlers)
        if catches_asserts and isinstance(node.body[-1], (ast.Break, ast.Return)):
            return node  # the tests try again until it holds
        outer = self._is_in_try
        self._is_in_try = True
        self.generic_visit(node)
        self._is_in_try = outer
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        # `assert False` in a `try` says that a call should have raised. Elsewhere, an assert on
        # constants may stage a failure for the draft to deal with.
        is_constant = not any(isinstance(part, ast.Name) for part in ast.walk(node.test))
        if is_constant and not self._is_in_try:
            return node
        watched = ast.parse(_WATCHED).body[0]
        assert isinstance(watched, ast.Try)
        for part in ast.walk(watched):
            ast.copy_location(part, node)
        watched.body = [node]
        return watched


def is_from_test_tool(error: Any) -> bool:
    """Return whether something like `assertEqual` or `pytest.fail` raised it in this process."""
    if is_proxy(error) or type(error).__name__ not in ("AssertionError", "Failed"):
        return False
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not frames:
        return False
    module = frames[-1].f_globals.get("__name__", "")
    is_staged = frames[-1].f_code.co_name == "_execute_mock_call"  # a mock's `side_effect`
    return not (
        is_staged or origins.is_user_module(module) or module.startswith(origins.HARNESS_DIR.name)
    )
