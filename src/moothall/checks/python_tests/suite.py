"""Parse a file of tests without running it, to learn what it holds and what it needs."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from moothall.errors import SetupError
from moothall.parsing.code.bindings import is_main_guard, is_test_function

_NEUTRAL_IMPORTS = {"*", "math", "pytest", "unittest"}
_MODULES_BY_ALIAS = {
    **{name: name for name in ("math", "cmath", "pytest", "unittest", "numpy", "pandas")},
    "np": "numpy",
    "pd": "pandas",
}
"""Modules that tests compare with, under their usual names."""


@dataclass(frozen=True)
class Suite:
    """A file of tests, and how to start it."""

    source: str
    tests: tuple[str, ...]
    """Its test functions and methods. If it has none, it is a script of plain asserts."""
    free_names: tuple[str, ...]
    """Names that it uses and does not define, which come from the draft."""
    imports: frozenset[str]
    """Its modules, and `*` if it imports everything from `solution`."""
    tripwires: int
    """Its `assert False` lines, which pass by not being reached."""
    arguments: tuple[str, ...] = ()
    """With `environment` and `stdin`, what a command starts it with."""
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: str = ""

    @property
    def implicit_modules(self) -> dict[str, str]:
        """The modules that the tests use without an import. The draft must not supply those."""
        used_as_modules = set(re.findall(r"(?<![\w.])(\w+)\.\w", self.source))
        return {
            name: _MODULES_BY_ALIAS[name]
            for name in used_as_modules & {*self.free_names} & _MODULES_BY_ALIAS.keys()
        }

    @classmethod
    def parse_and_validate(cls, source: str, name: str) -> "Suite":
        """Parse the tests, and raise SetupError unless they can test a draft."""
        suite = cls.parse(source, name)
        body = ast.parse(suite.source).body
        if not suite.tests and not _asserts(body):
            hint = " To pass a file, put @ before its name." if source.endswith(".py") else ""
            raise SetupError(f"{name} holds no test_ function and no assert. Add one.{hint}")
        if suite.tests and _asserts(node for node in body if is_main_guard(node)):
            raise SetupError(
                f"{name} has asserts under `if __name__`, which pytest would not run. "
                "Move them into a test_ function."
            )
        if not suite.free_names and suite.imports <= _NEUTRAL_IMPORTS and "open(" not in source:
            raise SetupError(f"{name} never uses the draft. Add `from solution import NAME`.")
        return suite

    @classmethod
    def parse(cls, source: str, name: str) -> "Suite":
        """Parse the tests, or raise SetupError if they are not valid Python."""
        try:
            source = _make_runnable(source)
            tree = ast.parse(source, name)
            scope = symtable.symtable(source, name, "exec")
        except SyntaxError as error:
            raise SetupError(
                f"{name}, line {error.lineno}: this is not valid Python ({error.msg}). Correct it."
            ) from None
        used = {s.get_name() for s in global_symbols(scope) if s.is_referenced()}
        bound = {s.get_name() for s in scope.get_symbols() if s.is_local()}
        free = sorted(n for n in used - bound - vars(builtins).keys() if not n.startswith("__"))
        tests = tuple(_test_names(tree.body))
        if used.issuperset(tests):  # a script that calls its own tests
            tests = ()
        imports = frozenset(_imports(tree))
        tried = _asserts(node for node in tree.body if isinstance(node, ast.Try))
        tripwires = sum(ast.unparse(node.test) in ("False", "0") for node in tried)
        return cls(source, tests, tuple(free), imports, tripwires)

    def literal_calls(self) -> list[str]:
        """Return the arguments of each call in the tests, as the source of a tuple."""
        calls = (node for node in ast.walk(ast.parse(self.source)) if isinstance(node, ast.Call))
        return [ast.unparse(ast.Tuple(call.args)) for call in calls if call.args]

    def literal_answers(self) -> Iterator[tuple[str, str, str]]:
        """Yield the name, arguments and result of each `f(...) == ...` in the tests."""
        for node in ast.walk(ast.parse(self.source)):
            match node:
                case ast.Compare(ast.Call(ast.Name(name), arguments), [ast.Eq()], [result]):
                    yield name, ast.unparse(ast.Tuple(arguments)), ast.unparse(result)


def _make_runnable(source: str) -> str:
    """Remove any coding comment, since the source is decoded, and any call to a test runner."""
    lines = source.split("\n")
    lines[:2] = ["#" if re.match(r"\s*#.*coding[:=]", line) else line for line in lines[:2]]
    for node in ast.parse("\n".join(lines)).body:
        if ast.unparse(node).startswith(("unittest.main(", "pytest.main(")):
            for number in range(node.lineno - 1, node.end_lineno or 0):
                lines[number] = ""
    return "\n".join(lines)


def _asserts(nodes: Iterable[ast.AST]) -> list[ast.Assert]:
    return [inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Assert)]


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            is_everything = node.module == "solution" and node.names[0].name == "*"
            yield "*" if is_everything else (node.module or "")


def global_symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    """Yield the global names of the scope, and of every scope within it."""
    yield from (symbol for symbol in scope.get_symbols() if symbol.is_global())
    for child in scope.get_children():
        yield from global_symbols(child)


def _test_names(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if is_test_function(node):
            yield node.name
        elif isinstance(node, ast.ClassDef) and (node.name.startswith("Test") or node.bases):
            yield from _test_names(node.body)
