"""Work out which names a piece of Python code defines, changes and needs."""

import ast
import sys
import warnings
from collections.abc import Iterator
from typing import TypeGuard

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CALLABLES = (*_DEFINITIONS, ast.Lambda)
_SCOPES = (*_CALLABLES, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ACTIONS = (ast.Expr, ast.Assert, ast.For, ast.While, ast.With, ast.Try)


def parse_python(source: str) -> ast.Module | None:
    """Return the syntax tree, or None if the source is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def defined_names(tree: ast.Module) -> set[str]:
    """Return the names of the module's top-level functions and classes."""
    return {node.name for node in tree.body if isinstance(node, _DEFINITIONS)}


def has_definitions(source: str) -> bool:
    """Whether the source is Python that defines a function or a class."""
    tree = parse_python(source)
    return tree is not None and bool(defined_names(tree))


def nested_definitions(tree: ast.Module) -> set[str]:
    """Return the names of the module's methods and nested functions."""
    everywhere = {node.name for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)}
    return everywhere - defined_names(tree)


def methods_outside_classes(tree: ast.Module) -> set[str]:
    """Return the top-level functions that take `self` or `cls`."""
    functions = (n for n in tree.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    return {f.name for f in functions if f.args.args and f.args.args[0].arg in ("self", "cls")}


def is_main_guard(node: ast.AST) -> TypeGuard[ast.If]:
    """Whether the node is an `if __name__ == "__main__":` statement."""
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def is_test_function(node: ast.AST) -> TypeGuard[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Whether the node defines a function that pytest would run as a test."""
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    is_fixture = any("fixture" in ast.unparse(decorator) for decorator in node.decorator_list)
    return node.name.startswith("test") and not is_fixture


def redefined_in_main_guard(tree: ast.Module) -> set[str]:
    """Return the functions and classes that get another version under `if __name__`."""
    guards = ast.Module([node for node in tree.body if is_main_guard(node)], [])
    return defined_names(tree) & bound_names(guards)


def is_function_fragment(tree: ast.Module) -> bool:
    """Whether the code has a `return` or a `yield` outside any function."""
    return any(isinstance(node, ast.Return | ast.Yield) for node in _outside_functions(tree))


def has_side_effects(tree: ast.Module) -> bool:
    """Whether running the module does more than define things."""
    return any(
        isinstance(node, _ACTIONS) and not _is_docstring_or_import(node) for node in tree.body
    )


def imported_modules(tree: ast.Module) -> set[str]:
    """Return every part of every dotted name that the module imports, or imports from."""
    dotted: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return {part for name in dotted for part in name.split(".")}


def free_names(tree: ast.Module) -> set[str]:
    """Return the global names that the module reads and does not bind."""
    return _globals_read(tree) - bound_names(tree)


def interface_names(tree: ast.Module) -> set[str]:
    """Return the top-level names on which the module's behaviour rests.

    Variables that only a demonstration uses are left out.
    """
    shown = {
        name
        for statement in tree.body
        if not isinstance(statement, _DEFINITIONS)
        for name in _globals_read(statement)
    }
    inside = (_globals_read(node) for node in ast.walk(tree) if isinstance(node, _CALLABLES))
    used = set[str]().union(*inside)
    names = defined_names(tree)
    for name, statement in name_bindings(tree):
        is_plain = statement in tree.body and not isinstance(statement, _ACTIONS)
        is_function = isinstance(getattr(statement, "value", None), ast.Lambda)
        if name in used or is_function or (is_plain and (name.isupper() or name not in shown)):
            names.add(name)
    return names


def name_bindings(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    """Yield each global name that the module binds, deletes or patches, with its statement.

    Setting `a.b` counts as a change to `a`, and to the attribute `.b` of whatever `a` is.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            yield from ((name, node) for name in node.names)
    for statement in tree.body:
        for node in _outside_functions(statement):
            # A compound statement may or may not reach what is inside it.
            is_conditional = hasattr(statement, "body") and node is not statement
            yield from ((name, node if is_conditional else statement) for name in _changed_by(node))


def bound_names(tree: ast.Module) -> set[str]:
    """Return the global names that the module binds, deletes or patches."""
    return {name for name, _ in name_bindings(tree)}


def third_party_imports(tree: ast.Module) -> set[str]:
    """Return the names that are imported unrenamed from modules outside the standard library."""
    return {
        alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        and (node.module or "").partition(".")[0] not in sys.stdlib_module_names
        for alias in node.names
        if alias.asname is None
    }


def _changed_by(node: ast.AST) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return [node.id]
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return [*_root_of(node), f".{node.attr}"]
        case ast.Subscript(ctx=ast.Store(), value=ast.Call(), slice=ast.Constant(value=str(key))):
            return [key]  # globals()["name"] = ...
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            return _root_of(node)
        case ast.Call(func=ast.Name(id="setattr"), args=[target, ast.Constant(value=str(key)), _]):
            return [*_root_of(target), f".{key}"]
    return []


def _root_of(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _outside_functions(root: ast.AST) -> Iterator[ast.AST]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)


def _globals_read(root: ast.AST) -> set[str]:
    """Return the global names that are read, roughly.

    A name that is bound anywhere in a statement counts as local to all of that statement.
    """
    if isinstance(root, ast.Module):
        return set[str]().union(*map(_globals_read, root.body))
    names = [node for node in ast.walk(root) if isinstance(node, ast.Name)]
    local = {node.arg for node in ast.walk(root) if isinstance(node, ast.arg)}
    local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - local


def _is_docstring_or_import(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
        case ast.Try(body=[ast.Import() | ast.ImportFrom(), *_]):
            return True
    return False
