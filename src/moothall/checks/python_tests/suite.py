"""What a test file holds, found without running it."""

import ast
import builtins
import symtable
from collections.abc import Iterator
from dataclasses import dataclass

from moothall.errors import SetupError


@dataclass(frozen=True)
class Suite:
    source: str
    tests: tuple[str, ...]
    """Its test functions and methods. If it has none, it is a script of plain asserts."""
    free: tuple[str, ...]
    """Names that it uses and does not define, which come from the draft."""

    @classmethod
    def parse(cls, source: str, name: str) -> "Suite":
        try:
            tree = ast.parse(source, name)
            scopes = list(_scopes(symtable.symtable(source, name, "exec")))
        except SyntaxError as error:
            raise SetupError(
                f"{name}:{error.lineno}: The tests are not valid Python ({error.msg}). Mend them."
            ) from None
        tests = tuple(_tests(tree.body))
        if not tests and not any(isinstance(node, ast.Assert) for node in ast.walk(tree)):
            hint = " To pass a file, put @ before its name." if source.endswith(".py") else ""
            raise SetupError(f"{name} holds no test_ function and no assert. Add one.{hint}")
        used = {s.get_name() for scope in scopes for s in scope.get_symbols() if s.is_global()}
        bound = {s.get_name() for s in scopes[0].get_symbols() if s.is_local()}
        free = sorted(n for n in used - bound - vars(builtins).keys() if not n.startswith("__"))
        return cls(source, tests, tuple(free))


def _scopes(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield scope
    for child in scope.get_children():
        yield from _scopes(child)


def _tests(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            is_fixture = any("fixture" in ast.unparse(d) for d in node.decorator_list)
            if node.name.startswith("test") and not is_fixture:
                yield node.name
        elif isinstance(node, ast.ClassDef) and (node.name.startswith("Test") or node.bases):
            yield from _tests(node.body)
