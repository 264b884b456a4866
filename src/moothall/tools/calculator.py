"""Exact arithmetic on fractions. The expression is parsed, and never run."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, ClassVar

from moothall.runtime.work import Work
from moothall.tools.core.tool import Action, Tool

_MOST_BITS = 10_000
_DIGITS = Context(prec=30)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _round(number: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as people round."""
    scale = Fraction(10) ** max(min(int(places), 100), -100)
    return (-1 if number < 0 else 1) * math.floor(abs(number) * scale + Fraction(1, 2)) / scale


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
}


class Calculator(Tool):
    """Arithmetic on exact fractions. A root that has none is marked as "about"."""

    key: ClassVar[str] = "calculator"

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(calculator, idempotent=True)]


def calculator(expression: str) -> str:
    """Work out arithmetic exactly: + - * / // % ^, sqrt, abs, min, max, round, floor and ceil."""
    source = expression[:2001].strip().translate(str.maketrans({"×": "*", "÷": "/", "−": "-"}))
    sum_ = _Sum(source.replace("^", "**"))
    try:
        if len(source) > 2000:
            raise SyntaxError("it is over 2000 characters")
        value = sum_.value(ast.parse(sum_.source, mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(f"Cannot read that ({error}). Write it like (2.5 + 1/3) * 4") from None
    except ZeroDivisionError:
        raise ValueError("That divides by zero.") from None
    shown = f"{_decimal(value).normalize(_DIGITS):f}"
    if not sum_.exact or value.denominator > 10**40:
        return f"about {shown}"
    if value.denominator == 1:
        return str(value)
    return shown if Fraction(shown) == value else f"{value}, about {shown}"


class _Sum:
    def __init__(self, source: str) -> None:
        self.source, self.exact = source, True

    def value(self, node: ast.expr) -> Fraction:
        value = Fraction(self._compute(node))
        _require_size(_bits(value))
        return value

    def _compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() as number) if not isinstance(number, bool):
                return number
            case ast.Constant(float()):
                written = Decimal(ast.get_source_segment(self.source, node) or "")
                _require_size(abs(written.adjusted()))
                return written
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.value(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.value(left), self.value(right))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.value(left), self.value(right))
            case ast.Call(ast.Name("sqrt"), [argument], []):
                return self._power(self.value(argument), Fraction(1, 2))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(self.value, arguments))
        raise SyntaxError(f"{ast.unparse(node):.40} is not arithmetic")

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        long = _bits(base) * abs(exponent) > _MOST_BITS
        if base == 0 or (exponent.denominator == 1 and not long):
            return base**exponent.numerator
        _require_size(abs(Fraction(_decimal(abs(base)).log10()) * exponent) * 4)
        if base < 0 and exponent.denominator > 1:
            raise ValueError("A negative number has no such root.")
        root = Fraction(_DIGITS.power(_decimal(base), _decimal(exponent)))
        tidy = root.limit_denominator(10**9)
        if (
            not long
            and exponent.denominator <= 12
            and tidy**exponent.denominator == base**exponent.numerator
        ):
            return tidy
        self.exact = False
        return root


def _decimal(number: Fraction) -> Decimal:
    return _DIGITS.divide(number.numerator, number.denominator)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _require_size(bits: float | Fraction) -> None:
    if bits > _MOST_BITS:
        raise ValueError("That is too large to work out exactly.")
