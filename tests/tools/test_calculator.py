"""The `calculator` tool."""

import pytest

from moothall.tools.calculator import calculator


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^70 + 1", "1180591620717411303425"),
        ("1/3", "1/3, about 0.333333333333333333333333333333"),
        ("-2^2 + 7 % 4 × 10 // 4", "3"),
        ("sqrt(2.25) + 8^(1/3)", "3.5"),
        ("round(1000 * (1 + 0.05/365)^(365*30), 2)", "about 4481.23"),
        ("sqrt(2)", "about 1.41421356237309504880168872421"),
        ("round(2.5) + round(-0.125, 2) + max(1, 1e2)", "102.87"),
        ("1.00000000000000000001 - 1", "0.00000000000000000001"),
    ],
)
def test_the_calculator_is_exact_and_says_when_it_cannot_be(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "open('x', 'w')",
        "().__class__",
        "9^9^9",
        "1e999999999",
        "1/0",
        "1,000",
        "sqrt(-1)",
        "",
        "(" * 999,
    ],
)
def test_the_calculator_runs_nothing_and_is_never_kept_busy(expression):
    with pytest.raises(ValueError, match=r"Cannot read|too large|zero|no such root"):
        calculator(expression)
