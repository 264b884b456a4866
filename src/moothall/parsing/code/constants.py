"""Find the numbers that are written into a Python script, and the role that each plays there.

The `rerun` check uses this to tell a computed figure from one that the author typed in.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import product
from typing import Any, Literal, NamedTuple

from moothall.parsing.code.bindings import parse_python

Role = Literal["value", "term", "factor", "setting"]
"""A value may be printed as it is. A term is added and a factor multiplied. A setting, such as a
threshold, an index or a number of places, only steers what is computed."""

_TERMS = "0 1 32 100 273.15"
_FACTORS = (
    "0 2 3 4 0.5 0.25 0.75 1.5 "  # halves, squares and quartiles
    "7 12 24 30 52 60 360 365 365.25 3600 86400 "  # the calendar and the clock
    "1024 1.8 5 9 2.54 0.3048 3.281 3.28084 1.609 1.60934 1.609344 0.621371 "  # conversions
    "2.2 2.205 2.20462 0.453592 "
    "3.14 3.1416 3.14159 9.8 9.81 1.96 1.645 2.576"  # pi, gravity and confidence intervals
)
_ORDINARY_TERMS = frozenset(map(Decimal, _TERMS.split()))
_ORDINARY_FACTORS = frozenset(map(Decimal, _FACTORS.split()))
_PASS_THROUGH = {"print", "int", "float", "str", "format", "write", "Decimal", "Fraction"}
_COLLECTING = {"append", "extend", "fillna"}
"""These calls put a number among the data, from where it may be printed or summed."""
_ARITHMETIC: dict[str, Role] = {
    **dict.fromkeys(("sum", "fsum", "mean", "add", "sub", "subtract"), "term"),
    **dict.fromkeys(("mul", "multiply", "prod", "div", "divide"), "factor"),
}
_COMBINING = {"max", "min", "abs", "round", "eval", "join"}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_RANDOM_FUNCTION = re.compile(
    r"random(?:_sample)?|rand(?:n|int|range)?|integers|getrandbits|uniform|triangular|gauss|rvs"
    r"|(?:standard_|log)?normal|poisson|binomial|exponential|\w+variate"
)
"""Functions that make up a number, unlike those that pick among the data."""
_MAX_FOLDED_LENGTH = 200
_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[-+ #0]*\d*(?:\.\d+)?[a-z]")


class Constant(NamedTuple):
    """A number in a script."""

    value: Decimal
    """Without its sign."""
    role: Role
    place: tuple[int, int] = (0, 0)
    """The line and column of the expression that holds it."""
    is_literal: bool = True
    """False if it is spelled as arithmetic on literals, such as 100 - 1."""

    @property
    def is_ordinary(self) -> bool:
        """Whether arithmetic uses it as a matter of course, so that it needs no source."""
        if self.role == "term":
            return self.value in _ORDINARY_TERMS
        is_power_of_ten = self.value.normalize().as_tuple().digits == (1,)
        return is_power_of_ten or self.value in _ORDINARY_FACTORS


def find_constants(code: str) -> list[Constant]:
    """Return the numbers in a Python script or expression, those in its strings included."""
    tree = parse_python(code)
    if tree is None:
        return []
    roles = _Roles(tree)
    constants = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            place = (node.lineno, node.col_offset)
            found = product(_numbers(node), roles.of(node))
            constants += [Constant(value, role, place) for value, role in found]
        elif isinstance(node, ast.BinOp) and "value" in roles.of(node):
            place = (node.lineno, node.col_offset)
            values = _numbers(ast.Constant(_fold(node)))
            constants += [Constant(abs(value), "value", place, False) for value in values]
    return constants


def find_strings(code: str) -> list[str]:
    """Return the string literals of a script that parses."""
    literals = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    return list(dict.fromkeys(literal for literal in literals if isinstance(literal, str)))


def replace_constants(code: str, constants: Collection[Constant]) -> str:
    """Return the script with other numbers in place of these, to see what depends on them."""
    chosen = {(constant.place, constant.value) for constant in constants}

    class Replacer(ast.NodeTransformer):
        def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
            folded = ast.copy_location(ast.Constant(_fold(node)), node)
            replaced = self.visit_Constant(folded)
            return self.generic_visit(node) if replaced is folded else replaced

        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            place = (node.lineno, node.col_offset)
            values = {value for value in _numbers(node) if (place, abs(value)) in chosen}
            return ast.Constant(_alter(node.value, values)) if values else node

    return ast.unparse(Replacer().visit(ast.parse(code)))


def replace_random_draws(code: str) -> str | None:
    """Return the script with its random numbers altered, or None if it draws none."""

    class Replacer(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            if not _is_draw(node):
                return self.generic_visit(node)
            doubled = ast.BinOp(node, ast.Mult(), ast.Constant(2))
            return ast.BinOp(doubled, ast.Add(), ast.Constant(3))

    tree = ast.parse(code)
    return ast.unparse(Replacer().visit(tree)) if any(map(_is_draw, ast.walk(tree))) else None


def _is_draw(node: ast.AST) -> bool:
    match node:
        case ast.Call(args=[ast.List(elts=options)]) if _called_name(node) == "choice":
            return all(isinstance(_fold(each), int | float) for each in options)
    return _RANDOM_FUNCTION.fullmatch(_called_name(node)) is not None


def _alter(literal: Any, values: Collection[Decimal]) -> Any:
    def other(number: re.Match[str]) -> str:
        value = Decimal(number[0].replace(",", ""))
        return str(value * 2 + 3) if value in values else number[0]

    return _NUMBER.sub(other, literal) if isinstance(literal, str) else literal * 2 + 3


def _fold(node: ast.AST) -> Any:
    """Return the value of arithmetic on literals alone, or else None."""
    match node:
        case ast.Constant(value):
            return value
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            operands = (_fold(left), _fold(right))
            is_text = any(isinstance(each, str) for each in operands)
            if is_text and any(isinstance(each, int) and each > 20 for each in operands):
                return None  # a line of dashes, or a text too long to build
            with suppress(ArithmeticError, TypeError, ValueError):
                result = _OPERATORS[type(op)](*operands)
                return result if not is_text or len(result) <= _MAX_FOLDED_LENGTH else None
    return None


def _numbers(node: ast.Constant) -> Iterator[Decimal]:
    if isinstance(node.value, str):
        for number in _NUMBER.findall(_FORMAT_FIELD.sub(" ", node.value)):
            yield Decimal(number.replace(",", ""))
    elif isinstance(node.value, int | float) and not isinstance(node.value, bool):
        value = Decimal(str(node.value))
        if value.is_finite():
            yield value


class _Roles:
    """Follows a literal outwards, and through the names that it is given, to where it is used."""

    def __init__(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._names = [node for node in nodes if isinstance(node, ast.Name)]
        self._functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
        updated = (node.target for node in nodes if isinstance(node, ast.AugAssign))
        self._accumulators = {name.id for name in updated if isinstance(name, ast.Name)}

    def of(self, node: ast.AST, followed: frozenset[str] = frozenset()) -> set[Role]:
        """Return the roles of a node's value. `followed` has the names that led here."""
        parent = self._parents.get(node)
        match parent:
            case ast.BinOp(op=ast.Mod(), left=ast.Constant(str())):  # "%d" % 5
                return self.of(parent, followed)
            case ast.BinOp() | ast.AugAssign():
                if isinstance(parent, ast.BinOp) and self.of(parent, followed) == {"setting"}:
                    return {"setting"}
                if _is_text(node):
                    return {"value"}
                return {"term" if isinstance(parent.op, ast.Add | ast.Sub) else "factor"}
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                return self._of_name(name, followed)
            case ast.Call() | ast.keyword() | ast.arguments() if self._parameter(node):
                return self._of_name(self._parameter(node), followed)
            case ast.keyword() if _called_name(self._parents[parent]) == "dict":
                return self.of(self._parents[parent], followed)
            case ast.Call(func=function) if node is not function:
                name = _called_name(parent)
                if name in _COLLECTING:
                    return {"value"} if _is_text(node) else {"value", "term"}
                if name in _ARITHMETIC:
                    return {_ARITHMETIC[name]}
                is_places = name == "round" and (
                    isinstance(function, ast.Attribute) or node is not parent.args[0]
                )
                if name in _PASS_THROUGH | _COMBINING and not is_places:
                    return self.of(parent, followed)
                # A lambda or an imported function may do anything with it.
                return {"setting", "value"} if isinstance(function, ast.Name) else {"setting"}
            case ast.Subscript(slice=index) if node is index:
                return {"setting"}
            case ast.FormattedValue(format_spec=spec) if node is spec:
                return {"setting"}
            case ast.Compare() | ast.Slice() | ast.keyword():
                return {"setting"}
            case ast.expr():
                return self.of(parent, followed)
        return {"value"}

    def _of_name(self, name: str, followed: frozenset[str]) -> set[Role]:
        if name in self._accumulators:
            return {"term"}
        if name in followed or len(followed) > 3:
            return {"value"}
        uses = [each for each in self._names if each.id == name and isinstance(each.ctx, ast.Load)]
        roles = {role for use in uses[:20] for role in self.of(use, followed | {name})}
        return roles or {"value"}

    def _parameter(self, node: ast.AST) -> str:
        """Return the parameter of the script's own function that gets this value, if any."""
        parent = self._parents[node]
        pairs: Iterable[tuple[ast.arg, ast.AST]] = ()
        if (
            isinstance(parent, ast.keyword)
            and _called_name(self._parents[parent]) in self._functions
        ):
            return parent.arg or ""
        if isinstance(parent, ast.arguments):
            pairs = zip(parent.args[::-1], parent.defaults[::-1], strict=False)
        elif isinstance(parent, ast.Call) and _called_name(parent) in self._functions:
            pairs = zip(self._functions[_called_name(parent)].args.args, parent.args, strict=False)
        return next((parameter.arg for parameter, value in pairs if value is node), "")


def _called_name(call: ast.AST) -> str:
    """Return the name of the function or method, if the node is a call."""
    function = getattr(call, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def _is_text(node: ast.AST) -> bool:
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr)
