"""Analyse a function's source to find the literals that it matches its arguments against."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from moothall.checks.python_tests.hard_coding.keys import NOT_A_LITERAL, Key, key_of, key_of_source

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CONVERSIONS = ("tuple", "list", "str", "int", "repr", "frozenset", "dumps", "map", "join")
_OBSERVERS = ("print", "isinstance", "type", "debug", "info", "warning")


@dataclass(frozen=True)
class Lookups:
    """What one function of the draft does with its arguments."""

    keys: set[Key]
    """The literals that the function matches its arguments against."""
    computes: bool
    """Whether its result also depends on its arguments in some other way."""
    ignored_parameters: int
    """How many parameters it has, if it reads none of them."""
    results: list[ast.expr]
    """What it can return."""
    stored: set[Key]
    """The results that are written out in it, or in a table that it returns from."""
    literals: set[Key]
    """Its other literals, and the keys of such tables."""


def analyse_function(function: Function, modules: Sequence[ast.Module]) -> Lookups:
    """Analyse the function. `modules` are all of the draft's, with the function's own last."""
    constants = _Constants([*modules, function])
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
    parameters = {n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)}
    subjects = parameters - {"self", "cls"}
    mentioned = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    ignored = 0 if mentioned & {*subjects, "locals", "vars"} else len(subjects)
    keys: set[Key] = set()
    computes = False
    for name in _names_read(function):
        if name.id not in subjects:
            continue
        use = _enclosing_conversion(name, parents)
        match parents[use]:
            case ast.Assign([ast.Name(alias)]):
                subjects.add(alias)
            case ast.Call(ast.Name(called) | ast.Attribute(_, called)) if called in _OBSERVERS:
                pass
            case ast.Return() | ast.UnaryOp(ast.Not()):
                pass
            case ast.IfExp() as choice if isinstance(parents[choice], ast.Return | ast.Lambda):
                pass
            case parent if isinstance(parents.get(parent), ast.While):
                computes = True
            case parent:
                found = constants.matched_by(use, parent)
                keys.update(found)
                computes |= not found
    results = list(_results(function))
    stored = {key_of(value) for result in results for value in constants.stored_in(result)}
    nodes: list[ast.expr] = [node for node in ast.walk(function) if isinstance(node, ast.Constant)]
    for node in ast.walk(function):
        nodes += constants.entries(node) if isinstance(node, ast.Name) else []
    literals = set(map(key_of, nodes)) - stored
    return Lookups(keys, computes, ignored, results, stored - {NOT_A_LITERAL}, literals)


def _names_read(node: ast.AST) -> Iterator[ast.Name]:
    """Yield the names in source order, less those that only serve to refuse bad arguments."""
    match node:
        case ast.Name(ctx=ast.Load()):
            yield node
        case ast.If(_, [ast.Raise()], []) | ast.Raise() | ast.Assert():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _names_read(child)


def _enclosing_conversion(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.AST:
    """Return the expression around an argument that only converts it, as `str((a, b))` does."""
    parent = parents[node]
    match parent:
        case ast.Tuple() | ast.List() | ast.FormattedValue() | ast.JoinedStr():
            return _enclosing_conversion(parent, parents)
        case ast.Attribute(_, "lower" | "strip"):
            return _enclosing_conversion(parents[parent], parents)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in (*_CONVERSIONS, "sorted"):
            converted = _enclosing_conversion(parent, parents)
            # Such a call may also be all the work that there is, as in `return sorted(items)`.
            is_result = isinstance(parents[converted], ast.Return | ast.IfExp)
            return node if is_result else converted
    return node


def _results(function: Function) -> Iterator[ast.expr]:
    waiting = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    if isinstance(function, ast.Lambda):
        waiting = [function.body]
    for result in waiting:  # which grows
        if isinstance(result, ast.IfExp):
            waiting += [result.body, result.orelse]
        elif result:
            yield result


class _Constants:
    """Follows a function's names back to the literals that they stand for."""

    def __init__(self, scopes: Sequence[ast.AST]) -> None:
        self._values: dict[str, ast.expr] = {}
        self._stored: dict[str, list[ast.expr]] = defaultdict(list)
        self._columns: dict[str, tuple[ast.expr, int]] = {}
        for node in chain.from_iterable(map(ast.walk, scopes)):
            match node:
                case ast.Assign([ast.Name(name) | ast.Attribute(_, name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._values[name] = value
                case ast.Subscript(ast.Name(name), key, ast.Store()):
                    self._stored[name].append(key)
                case ast.arguments(args=names, defaults=defaults):
                    pairs = zip(reversed(names), reversed(defaults), strict=False)
                    self._values |= {n.arg: d for n, d in pairs if isinstance(d, ast.Dict)}
                case ast.For(ast.Tuple(names), rows) | ast.comprehension(ast.Tuple(names), rows):
                    self._columns |= {ast.unparse(n): (rows, i) for i, n in enumerate(names)}

    def matched_by(self, use: ast.AST, parent: ast.AST) -> list[Key]:
        """Return the literals that `parent` matches this use of an argument against, if any."""
        literals: list[ast.expr] = []
        match parent:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]):
                literals = self._possible_values(right if left is use else left)
            case ast.Compare(key, [ast.In() | ast.NotIn()], [table]) | ast.Call(
                ast.Attribute(table, "get" | "index"), [key, *_]
            ) if key is use:
                literals = self.entries(table)
            case ast.Subscript(table, key) if key is use:
                if not isinstance(self._resolve(table), ast.List | ast.Tuple):  # not by position
                    literals = self.entries(table)
            case ast.Call(ast.Name(), arguments):  # a helper that is handed the table
                tables = (a for a in arguments if isinstance(self._resolve(a), ast.Dict))
                literals = [key for table in tables for key in self.entries(table)]
            case ast.Match(_, cases):
                patterns = [ast.unparse(case.pattern).split(" | ") for case in cases]
                return [key_of_source(text) for each in patterns for text in each if text != "_"]
        return [key for key in map(key_of, literals) if key is not NOT_A_LITERAL]

    def entries(self, table: ast.expr) -> list[ast.expr]:
        """Return the keys of a mapping, or the items of another collection."""
        match self._resolve(table):
            case ast.Dict(keys):
                stored = self._stored[ast.unparse(table)]
                return [*filter(None, keys), *stored]
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return items
            case ast.Subscript(outer):  # a table of tables
                return [key for inner in self._column(outer, 1) for key in self.entries(inner)]
            case ast.Call(ast.Name("dict"), rows, keywords):
                named = [ast.Constant(keyword.arg) for keyword in keywords]
                return [*named, *(self._column(rows[0], 0) if rows else ())]
            case ast.Call(ast.Attribute(_, "loads"), [text]):
                with suppress(ValueError, TypeError):
                    parsed = json.loads(ast.literal_eval(self._resolve(text)))
                    return [ast.Constant(key) for key in parsed]
            case ast.Call(_, [*_, ast.Dict() | ast.List() | ast.Tuple() | ast.Set() as inner]):
                return self.entries(inner)  # as in `frozenset(...)` or `defaultdict(int, ...)`
        return []

    def stored_in(self, result: ast.expr) -> list[ast.expr]:
        """Return what a returned expression can be, if it only picks from what is written out."""
        match self._resolve(result):
            case ast.IfExp(_, one, other):
                return [*self.stored_in(one), *self.stored_in(other)]
            case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")) as picking:
                is_mapping = isinstance(self._resolve(table), ast.Dict)
                values = self._column(table, 1) if is_mapping else self.entries(table)
                return [*values, *getattr(picking, "args", [])[1:]]
        return self._possible_values(result)

    def _possible_values(self, node: ast.expr) -> list[ast.expr]:
        """Return the node's value, or for a loop's variable each value of its column."""
        names = [ast.unparse(n) for n in (node.elts if isinstance(node, ast.Tuple) else [node])]
        columns = [self._columns[name] for name in names if name in self._columns]
        values = [value for column in columns for value in self._column(*column)]
        return values or [self._resolve(node)]

    def _column(self, rows: ast.expr, place: int) -> list[ast.expr]:
        match self._resolve(rows):
            case ast.Call(ast.Attribute(table, "items")):
                return self.entries(table) if place == 0 else []
            case ast.Dict(_, values):
                return values if place else self.entries(rows)
            case ast.Call(ast.Name("zip"), columns):
                return self.entries(columns[place]) if place < len(columns) else []
        cells = (row.elts for row in self.entries(rows) if isinstance(row, ast.Tuple | ast.List))
        return [row[place] for row in cells if place < len(row)]

    def _resolve(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(name) | ast.Attribute(_, name):
                return self._values.get(name, node)
        return node
