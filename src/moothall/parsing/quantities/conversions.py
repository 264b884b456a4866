"""Convert between units. Pint loads only once two different physical units meet."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from moothall.parsing.quantities.vocabulary import (
    BASIS_POINTS,
    CURRENCIES,
    INTERNATIONAL_UNITS,
    PERCENT,
    POINTS,
    is_currency,
)

_SHARES = {
    (PERCENT, ""): "0.01",
    ("permille", ""): "0.001",
    ("permille", PERCENT): "0.1",
    (BASIS_POINTS, POINTS): "0.01",
    (BASIS_POINTS, PERCENT): "0.01",
    **{("cent", code): "0.01" for code in ("USD", "EUR", "CAD", "AUD")},
}
_NOT_PHYSICAL = {
    "",
    POINTS,
    INTERNATIONAL_UNITS,
    *CURRENCIES,
    *(unit for pair in _SHARES for unit in pair),
}


def convert(value: Decimal, unit: str, into: str) -> Decimal | None:
    """Return the value in another unit, or None if that unit measures something else."""
    if unit == into:
        return value
    if (unit, into) in _SHARES:
        return value * Decimal(_SHARES[unit, into])
    if (into, unit) in _SHARES:
        return value / Decimal(_SHARES[into, unit])
    if unit in _NOT_PHYSICAL or into in _NOT_PHYSICAL:
        return None
    line = _conversion(unit, into)
    return None if line is None else value * line[0] + line[1]


def are_confusable(unit: str, other: str) -> bool:
    """Whether two different units could be mistaken for each other, as mg and g, or $ and €."""
    if unit == other or not (unit and other):
        return False
    if {unit, other} == {PERCENT, POINTS} or (is_currency(unit) and is_currency(other)):
        return True
    return convert(Decimal(1), unit, other) is not None


@lru_cache(4096)
def _conversion(unit: str, into: str) -> tuple[Decimal, Decimal] | None:
    """Return the factor and the offset that convert between two physical units."""
    registry = _registry()
    source, target = (registry.Unit(_pint_name(name)) for name in (unit, into))
    if not source.is_compatible_with(target):
        return None
    offset = registry.convert(0.0, source, target)
    factor = registry.convert(1.0, source, target) - offset
    return Decimal(f"{factor:.12g}"), Decimal(f"{offset:.12g}")


def _pint_name(unit: str) -> str:
    name = re.sub(r"^(square|cubic)-", r"\1 ", unit)
    return name.replace("-per-", "/").replace("-", "_")


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
