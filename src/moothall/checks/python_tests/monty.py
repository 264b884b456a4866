"""Run tests in Monty, where no real sandbox is to be had.

Monty is a subset of Python with no modules of its own, so the draft and the tests share one
namespace. An error that a gap in Monty could explain is `inconclusive`.
"""

import ast
import builtins
import symtable
from collections.abc import Iterator, Mapping

import pydantic_monty as monty

from moothall.checks.python_tests.suite import Suite, global_symbols
from moothall.checks.sandboxed import EVIDENCE_LIMIT
from moothall.formats.text import shorten
from moothall.parsing.code.bindings import parse_python
from moothall.parsing.code.layout import DEFAULT_MAIN_FILE
from moothall.protocol.limits import MB
from moothall.protocol.work.verdicts import Verdict
from moothall.sandbox.program import Limits

_DRAFT_ERRORS = (
    *(AssertionError, ArithmeticError, LookupError, ValueError, RecursionError),
    *(MemoryError, TimeoutError, SystemExit),
)
_PASSED = "__passed__"
_REFLECTION = {"globals", "locals", "vars", "eval", "exec", "setattr"}
_COMPARISONS = {
    f"__{name}__"
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains", "sub", "rsub", "exit")
}


async def run_in_monty(suite: Suite, files: Mapping[str, bytes], limits: Limits) -> Verdict:
    """Run the tests on a draft of one file, and return the verdict."""
    if set(files) != {DEFAULT_MAIN_FILE}:
        return _unsupported("a draft of several files")
    code = files[DEFAULT_MAIN_FILE].decode(errors="replace")
    draft = parse_python(code)
    if draft is None:
        return Verdict("reject", "The draft is not valid Python.")
    flattened = _Flatten()
    tests = flattened.visit(ast.parse(suite.source))
    plain = [n.name for n in tests.body if isinstance(n, ast.FunctionDef) and not n.args.args]
    if not set(suite.tests) <= set(plain):
        return _unsupported("test classes, async tests or fixtures")
    shadowed = _defined_names(draft) & _used_names(tests) & vars(builtins).keys()
    if shadowed:
        return _unsupported(f"a draft that redefines {min(shadowed)}")
    try:
        interference = _find_interference(draft, tests)
    except SyntaxError:
        return Verdict("reject", "The draft is not valid Python.")
    if interference:
        return _unsupported(f"a draft that {interference}")

    resources: monty.ResourceLimits = {
        "max_feed_duration_secs": limits.seconds,
        "max_total_sleep_secs": limits.seconds,
        "max_memory": limits.memory_mb * MB,
    }
    output = monty.CollectString(int(limits.output_mb * MB))
    pieces = [*flattened.imported, ast.unparse(tests), *(f"{test}()" for test in suite.tests)]
    try:
        async with monty.AsyncMonty() as pool, pool.checkout(limits=resources) as session:
            for piece in (ast.unparse(_AsImported().visit(draft)), "__passed__ = []", *pieces):
                await session.feed_run(piece, print_callback=output)
            passed = (
                len(suite.tests) or suite.tripwires or await session.feed_run("len(__passed__)")
            )
    except monty.MontyError as error:
        cause = error.exception()
        undefined = isinstance(cause, NameError) and not any(
            f"'{name}'" in str(cause) for name in vars(builtins)
        )
        if not (undefined or isinstance(cause, _DRAFT_ERRORS)):
            return _unsupported(f"this ({error})")
        return Verdict("reject", "The tests failed.", evidence=shorten(str(error), EVIDENCE_LIMIT))
    if not passed:
        return Verdict("reject", "None of the tests ran.")
    return Verdict("pass", f"Tests passed: {passed}.")


def _unsupported(what: str) -> Verdict:
    return Verdict(
        "inconclusive",
        f"Monty, the sandbox in use, may not support {what}. Run this on Linux, or set "
        "`sandbox: none` if you trust the model.",
    )


def _find_interference(draft: ast.Module, tests: ast.Module) -> str | None:
    """Return how the draft could sway tests that share its namespace, or None."""
    theirs = {name.get_name() for name in _globals(tests) if name.is_assigned()} | {_PASSED}
    shared = theirs & {name.get_name() for name in _globals(draft)}
    reflective = _used_names(draft) & _REFLECTION
    if shared or reflective:
        return f"uses the name {min(shared | reflective)}"
    modules = {name.get_name() for name in _globals(tests) if name.is_imported()}
    for node in ast.walk(draft):
        match node:
            case (
                ast.FunctionDef(name)
                | ast.Name(name)
                | ast.Attribute(_, name)
                | ast.Constant(str(name))
            ) if name in _COMPARISONS:
                return f"defines {name}"
            case ast.Attribute(ast.Name(name), _, ast.Store()) if name in modules:
                return f"changes the module {name}"
            case ast.FunctionDef(name) | ast.Name(name, ast.Store()) if name in modules:
                return f"redefines {name}"
    return None


def _globals(tree: ast.Module) -> Iterator[symtable.Symbol]:
    return global_symbols(symtable.symtable(ast.unparse(tree), "code", "exec"))


def _defined_names(tree: ast.Module) -> set[str]:
    names = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    for statement in tree.body:
        if isinstance(statement, ast.Assign):
            names.update(*map(_used_names, statement.targets))
    return names


def _used_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


class _AsImported(ast.NodeTransformer):
    """Keep the draft's `if __name__ == "__main__"` block from running."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant("solution") if node.id == "__name__" else node


class _Flatten(ast.NodeTransformer):
    """Rewrite the tests' uses of the module `solution` as uses of plain names."""

    def __init__(self) -> None:
        self.imported: list[str] = []

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module != "solution":
            return node
        self.imported += [f"{a.asname or a.name} = {a.name}" for a in node.names if a.name != "*"]
        return ast.Pass()

    def visit_Import(self, node: ast.Import) -> ast.stmt:
        node.names = [alias for alias in node.names if alias.name != "solution" or alias.asname]
        return node if node.names else ast.Pass()

    def visit_Assert(self, node: ast.Assert) -> list[ast.AST]:
        return [self.generic_visit(node), ast.parse("__passed__.append(1)").body[0]]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "solution":
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)
