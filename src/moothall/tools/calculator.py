"""The `calculator` tool: exact arithmetic on fractions. An expression is parsed, and never run."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, ClassVar

from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool

_MAX_CHARACTERS = 2000
_MAX_BITS = 10_000
"""The size of the largest numerator or denominator, which keeps every operation quick."""
_PRECISION = Context(prec=30)
_TO_PYTHON = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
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
    """Round halves away from zero, as people do."""
    scale = Fraction(10) ** max(min(int(places), 100), -100)
    magnitude = math.floor(abs(number) * scale + Fraction(1, 2)) / scale
    return -magnitude if number < 0 else magnitude


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
}


class Calculator(Tool):
    """Do arithmetic on exact fractions. A result that is not exact is marked as "about"."""

    key: ClassVar[str] = "calculator"

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(calculator, idempotent=True, reads_only=True)]


def calculator(expression: str) -> str:
    """Work out arithmetic exactly: + - * / // % ^, sqrt, abs, min, max, round, floor and ceil."""
    expression = expression.strip()
    try:
        if len(expression) > _MAX_CHARACTERS:
            raise SyntaxError(f"it is over {_MAX_CHARACTERS} characters")
        evaluator = _Evaluator(expression.translate(_TO_PYTHON))
        value = evaluator.evaluate(ast.parse(evaluator.source, mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(f"Cannot read that ({error}). Write it like (2.5 + 1/3) * 4") from None
    except ZeroDivisionError:
        raise ValueError("That divides by zero.") from None

    digits = f"{_to_decimal(value).normalize(_PRECISION):f}"
    if not evaluator.is_exact or value.denominator > 10**40:
        return f"about {digits}"
    if value.denominator == 1:
        return str(value)
    return digits if Fraction(digits) == value else f"{value}, about {digits}"


class _Evaluator:
    def __init__(self, source: str) -> None:
        self.source = source
        self.is_exact = True

    def evaluate(self, node: ast.expr) -> Fraction:
        value = Fraction(self._compute(node))
        _require_size(_bits(value))
        return value

    def _compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() as number) if not isinstance(number, bool):
                return number
            case ast.Constant(float()):  # read again from the source, since a float has lost digits
                written = Decimal(ast.get_source_segment(self.source, node) or "")
                _require_size(abs(written.adjusted()))
                return written
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.evaluate(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.evaluate(left), self.evaluate(right))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.evaluate(left), self.evaluate(right))
            case ast.Call(ast.Name("sqrt"), [argument], []):
                return self._power(self.evaluate(argument), Fraction(1, 2))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(self.evaluate, arguments))
        raise SyntaxError(f"{ast.unparse(node):.40} is not arithmetic")

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        """Return the power exactly if that is affordable and rational, and else to 30 digits."""
        is_affordable = _bits(base) * abs(exponent) <= _MAX_BITS
        if base == 0 or (exponent.denominator == 1 and is_affordable):
            return base**exponent.numerator
        digit_count = abs(Fraction(_to_decimal(abs(base)).log10()) * exponent)
        _require_size(4 * digit_count)
        if base < 0 and exponent.denominator > 1:
            raise ValueError("A negative number has no such root.")

        approximation = Fraction(_PRECISION.power(_to_decimal(base), _to_decimal(exponent)))
        if is_affordable and exponent.denominator <= 12:
            candidate = approximation.limit_denominator(10**9)
            if candidate**exponent.denominator == base**exponent.numerator:
                return candidate
        self.is_exact = False
        return approximation


def _to_decimal(number: Fraction) -> Decimal:
    return _PRECISION.divide(number.numerator, number.denominator)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _require_size(bits: float | Fraction) -> None:
    if bits > _MAX_BITS:
        raise ValueError("That is too large to work out exactly.")
