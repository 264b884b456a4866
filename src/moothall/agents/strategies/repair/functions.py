"""Find the functions in a Python file, and put a model's versions of them in their place."""

import ast
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from moothall.parsing.code.bindings import parse_python
from moothall.tools.workspace.lines import split_lines


@dataclass(frozen=True)
class Function:
    """A function at the top of a file, or a method."""

    name: str
    """With its classes, as in `Parser.parse`."""
    node: ast.FunctionDef | ast.AsyncFunctionDef
    file_lines: list[str]

    @property
    def first(self) -> int:
        """The number of its first line, which may be a decorator's."""
        return min(node.lineno for node in (self.node, *self.node.decorator_list))

    @property
    def last(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def source(self) -> str:
        return "\n".join(self.lines(self.first, self.last, margin=""))

    @property
    def margin(self) -> str:
        return self.file_lines[self.node.lineno - 1][: self.node.col_offset]

    def lines(self, first: int, last: int, margin: str) -> list[str]:
        """Return these of its lines at another margin. What is inside a string does not move."""
        docstring = self.docstring.value if self.docstring else None
        in_strings = {
            number
            for node in ast.walk(self.node)
            if isinstance(node, ast.Constant | ast.JoinedStr) and node is not docstring
            for number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
        }
        return [
            margin + line.removeprefix(self.margin) if line and number not in in_strings else line
            for number, line in enumerate(self.file_lines[first - 1 : last], first)
        ]

    @property
    def docstring(self) -> ast.Expr | None:
        first = self.node.body[0]
        has_one = ast.get_docstring(self.node) is not None
        return first if has_one and isinstance(first, ast.Expr) else None


def find_functions(source: str) -> list[Function]:
    """Return the file's functions and methods, or none if it is not valid Python."""
    module = parse_python(source)
    return list(_functions_in(module.body, "", split_lines(source))) if module else []


def splice(source: str, code: str, target: Function) -> str:
    """Return the source with the functions that `code` changes replaced.

    New helpers and imports are added. `target` is the function that the model was asked for.
    """
    if parse_python(code) is None:
        code = textwrap.dedent(code)
    originals = find_functions(source)
    by_name = {each.name: each for each in originals} | {target.name: target}
    by_name[target.node.name] = target  # a method may come without its class
    replacements: dict[int, tuple[Function, Function]] = {}
    helpers = []
    for new in find_functions(code):
        old = by_name.get(new.name)
        if old is None and "." not in new.name and not new.name.startswith("test"):
            helpers += [*new.lines(new.first, new.last, margin=""), "", ""]
        elif old and _behaviour(old) != _behaviour(new):
            replacements[old.first] = (old, new)
    if not replacements:
        return source

    lines = split_lines(source)
    for _, (old, new) in sorted(replacements.items(), reverse=True):
        lines[old.first - 1 : old.last] = _merge(old, new)
    start = _first_definition_line(source) - 1
    imports = _new_imports(source, code)
    lines[start:start] = [*imports, *([""] * 2 if imports else []), *helpers]
    return "\n".join(lines) + ("\n" if source.endswith("\n") else "")


def _functions_in(body: list[ast.stmt], prefix: str, lines: list[str]) -> Iterator[Function]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield Function(f"{prefix}{node.name}", node, lines)
        elif isinstance(node, ast.ClassDef):
            yield from _functions_in(node.body, f"{prefix}{node.name}.", lines)


def _behaviour(function: Function) -> list[str]:
    """Return what the function does, without its layout, comments and docstring."""
    statements = (node for node in function.node.body if node is not function.docstring)
    return [ast.dump(node) for node in (function.node.args, *statements)]


def _merge(old: Function, new: Function) -> list[str]:
    """Return the new function's lines, with the decorators and docstring that it has left out."""
    decorators = (
        [] if new.node.decorator_list else old.file_lines[old.first - 1 : old.node.lineno - 1]
    )
    lines = new.lines(new.first, new.last, old.margin)
    body = new.node.body[0]
    if old.docstring and not new.docstring and old.docstring.lineno > old.node.lineno:
        is_aligned = (
            body.col_offset - new.node.col_offset == old.docstring.col_offset - old.node.col_offset
        )
        if is_aligned and not isinstance(body, ast.FunctionDef | ast.AsyncFunctionDef):
            at = body.lineno - new.first
            lines[at:at] = old.file_lines[old.docstring.lineno - 1 : old.docstring.end_lineno]
    return [*decorators, *lines]


def _first_definition_line(source: str) -> int:
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    first = next(node for node in ast.parse(source).body if isinstance(node, kinds))
    return min(node.lineno for node in (first, *first.decorator_list))


def _new_imports(source: str, code: str) -> list[str]:
    """Return the code's imports that bind a name which the source does not import."""
    known = {alias.asname or alias.name for node in _imports(source) for alias in node.names}
    return [
        ast.unparse(node)
        for node in _imports(code)
        if any((alias.asname or alias.name) not in known for alias in node.names)
    ]


def _imports(source: str) -> list[ast.Import | ast.ImportFrom]:
    body = ast.parse(source).body
    return [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
