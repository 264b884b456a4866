"""Take some cases out of a file of Python tests, so that an author cannot tabulate them all.

A case goes only if others like it stay, so the author still sees every name that the tests use.
Cases go from the end of their block, since a later one may rely on what an earlier one did.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from moothall.parsing.code.bindings import is_main_guard, is_test_function, parse_python

_HOLD_BACK_ONE_IN = 3
_CHECKER = re.compile(r"check|main|verify|run_\w*(?:test|check)s?")

Span = tuple[int, int]
"""From one offset in the source's bytes to another."""
Node = ast.stmt | ast.expr


def hold_back_cases(source: str) -> str | None:
    """Return the tests without about a third of their cases, or None if there are too few."""
    text = re.sub(r"\r\n?", "\n", source)
    try:
        tree = ast.parse(text)
        spans = list(_Cases(text.encode(), tree).spans_to_remove())
        kept = bytearray(text.encode())
        for start, end in sorted(spans, reverse=True):
            del kept[start:end]
        ast.parse(kept.decode())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # the check that runs the tests says what is wrong with them
    return kept.decode() if spans else None


def count_cases(source: str) -> int:
    """Return about how many cases the tests have: their assertions, and their tables' rows."""
    tree = parse_python(source)
    if tree is None:
        return 0
    assertions = sum(_is_case(node) for node in ast.walk(tree) if isinstance(node, ast.stmt))
    return assertions + sum(len(_rows_of(table)) - 1 for table in _tables(tree))


class _Cases:
    """Finds the spans of a test file that can be removed."""

    def __init__(self, source: bytes, tree: ast.Module) -> None:
        self.source = source
        self.tree = tree
        self.line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]

    def spans_to_remove(self) -> Iterator[Span]:
        spans = [*self._rows(), *self._asserts()]
        spans += self._whole_tests(spans)
        for span in set(spans):
            if not any(other != span and _contains(other, span) for other in spans):
                yield span

    def _rows(self) -> Iterator[Span]:
        """Yield the last rows of tables that are looped over, or given to `parametrize`."""
        for table in _tables(self.tree):
            rows = _rows_of(table)
            held = len(rows) // _HOLD_BACK_ONE_IN
            # Up to the closing bracket, so that the rows' comments go with them.
            has_bracket = self._end(table) != self._end(rows[-1])
            end = self._end(table) - 1 if has_bracket else self._end(table)
            yield self._end(rows[-held - 1]), end

    def _asserts(self) -> Iterator[Span]:
        """Yield the last assertions of each block."""
        seen = 0
        for block in _blocks(self.tree):
            # Counted over the file, so that several tests of two cases each give some up too.
            count = sum(map(_is_case, block))
            share = (seen % _HOLD_BACK_ONE_IN + count) // _HOLD_BACK_ONE_IN
            seen += count if count > 1 else 0
            held: list[ast.stmt] = []
            for case in list(_last_cases(block))[: min(share, count // 2)]:
                before = block[: block.index(case)]
                if not _names([case]) <= _names(before) or before[-1].end_lineno == case.lineno:
                    break
                held.append(case)
            yield from (self._lines_of(case, block) for case in held)

    def _whole_tests(self, spans: Sequence[Span]) -> Iterator[Span]:
        """Yield the last of several test functions that use the same names, and gave up no case."""
        for block in _blocks(self.tree):
            alike = defaultdict(list)
            for test in filter(is_test_function, block):
                whole = self._lines_of(test, block)
                is_called = any(_is_name(node, test.name) for node in ast.walk(self.tree))
                if not is_called and not any(_contains(whole, span) for span in spans):
                    alike[frozenset(_called_names(test))].append(whole)
            for group in alike.values():
                yield from group[len(group) - len(group) // _HOLD_BACK_ONE_IN :]

    def _lines_of(self, statement: ast.stmt, block: list[ast.stmt]) -> Span:
        """Return the statement's span, with the comments above and beside it."""
        place = block.index(statement)
        previous = block[place - 1].end_lineno if place else statement.lineno - 1
        starts = [*self.line_starts, len(self.source)]
        return starts[previous or 0], starts[statement.end_lineno or 0]

    def _end(self, node: Node) -> int:
        return self.line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)


def _contains(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _blocks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    """Yield the blocks on whose end nothing relies: the file, its classes, tests and main part."""
    yield tree.body
    for node in ast.walk(tree):
        is_checker = isinstance(node, ast.FunctionDef) and _CHECKER.fullmatch(node.name)
        is_class = isinstance(node, ast.ClassDef)
        if is_main_guard(node) or is_checker or is_test_function(node) or is_class:
            yield node.body  # type: ignore[attr-defined]


def _is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _is_case(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(test):
            return not isinstance(test, ast.Constant)
        case ast.Expr(ast.Call(ast.Attribute(_, name) | ast.Name(name))):
            return name.startswith("assert")
        case ast.With([ast.withitem(ast.Call(ast.Attribute(_, "subTest")))], body):
            return any(map(_is_case, body))
    return False


def _last_cases(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the cases at the end of a block, the last first."""
    for statement in reversed(block):
        if _is_case(statement):
            yield statement
        elif not _names([statement]) <= {"print"}:
            return


def _names(nodes: Sequence[ast.AST]) -> set[str]:
    inner = [each for node in nodes for each in ast.walk(node)]
    names = {node.id for node in inner if isinstance(node, ast.Name)}
    keywords = {node.arg for node in inner if isinstance(node, ast.keyword) and node.arg}
    attributes = {node.attr for node in inner if isinstance(node, ast.Attribute)}
    return {name for name in names | keywords | attributes if not name.startswith("assert")}


def _called_names(test: ast.stmt) -> set[str]:
    """Return the names that a test uses, less its own variables."""
    stored = (n for n in ast.walk(test) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return _names([test]) - {node.id for node in stored}


def _tables(tree: ast.Module) -> Iterator[ast.expr]:
    """Yield each literal table of cases that can spare some rows, and its list of `ids`."""
    sources: list[ast.expr] = []
    labels: dict[ast.expr, list[ast.expr]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(_, "parametrize"), [_, rows], keywords):
                ids = [keyword.value for keyword in keywords if keyword.arg == "ids"]
                if all(isinstance(each, ast.Lambda | ast.List | ast.Tuple) for each in ids):
                    sources.append(rows)
                    labels[rows] = [each for each in ids if _rows_of(each)]
    for block in _blocks(tree):
        statements = [each for each in block if not _names([each]) <= {"print"}]
        match statements[-1:]:
            case [
                ast.For(_, ast.Call(ast.Attribute(rows, "items")), body) | ast.For(_, rows, body)
            ] if any(map(_is_case, body)):
                sources.append(rows)

    for rows in sources:
        table = _only_value(rows.id, tree) if isinstance(rows, ast.Name) else rows
        cases = _rows_of(table)
        held = len(cases) // _HOLD_BACK_ONE_IN
        if table and held and _names(cases) <= _names(cases[:-held]):
            yield table
            yield from labels.get(rows, [])


def _rows_of(table: ast.expr | None) -> list[ast.expr]:
    """Return the items of a literal list or tuple, or the values of a literal dict."""
    match table:
        case ast.List(rows) | ast.Tuple(rows) | ast.Dict(_, rows):
            return [] if any(isinstance(row, ast.Starred) for row in rows) else rows
    return []


def _only_value(name: str, tree: ast.Module) -> ast.expr | None:
    """Return what is assigned to a name that is assigned once and used once."""
    if sum(_is_name(node, name) for node in ast.walk(tree)) == 2:
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and _is_name(node.targets[0], name):
                return node.value
    return None
