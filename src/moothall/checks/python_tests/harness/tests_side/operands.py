"""Track the tests' values that are handed to an object of the draft, as in `result - 42`.

Such a value may be the expected result, which the object then only has to agree with. So a run
records each operation that reported a match, and further runs alter that operation's operand. An
honest object then fails the tests. One that agrees with anything still passes them.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..probes import varied
from ..rpc.proxies import is_proxy

_MEASURES = re.compile(
    r"(?i)__[ri]?(add|sub|mul|matmul|truediv|xor)__|(compare|dist|distance|diff|difference)(_?(to|from))?"
)
"""Operators and methods whose result shows a match by being near 0 or 1."""
_QUESTIONS = re.compile(
    r"(?i)__(eq|[lg][te])__|(starts|ends)_?with|has|contains|includes|(is|all)_?close(_?to)?|close_?to"
    r"|((is|almost|approx|nearly)_?)*(match(es)?|eq|equals?|equivalent|same|approx|near|within)"
    r"(_?(to|as|with))?"
)
"""Methods that show a match by saying yes. Others, such as `allow(user)`, may always say so."""


def is_comparing(name: str) -> bool:
    """Return whether a method of this name can report a match with its operand."""
    return bool(_MEASURES.fullmatch(name) or _QUESTIONS.fullmatch(name))


class OperandTracker:
    """Records the operations that report a match, and alters the operand of one of them."""

    def __init__(self, is_plain: Callable[[Any], bool], alteration: tuple[str, int] | None) -> None:
        """`alteration` is the operation whose operand this run alters, and by what step."""
        self.matched: set[str] = set()
        """The operations that reported a match, each as `Class.method`."""
        self._is_plain = is_plain
        self._alteration = alteration
        self._derived: dict[int, tuple[Any, str]] = {}
        """Objects that came of measuring, each with its operation."""

    def hand_over(self, target: Any, name: str, operand: Any, call: Callable[[Any], Any]) -> Any:
        """Call the target's method `name` on the operand, through `call`."""
        if not self._is_plain(operand):
            return call(operand)
        operation = f"{type(target).__name__}.{name}"
        if self._alteration and self._alteration[0] == operation:
            operand = _altered(operand, self._alteration[1])
        result = call(operand)
        if _MEASURES.fullmatch(name):
            self._note(operation, result)
        elif result is not NotImplemented and _is_yes(result):
            self.matched.add(operation)
        return result

    def follow(self, source: Any, result: Any) -> None:
        """Note that the tests got `result` from `source`, like the maximum of a difference."""
        if id(source) in self._derived:
            self._note(self._derived[id(source)][1], result)

    def _note(self, operation: str, result: Any) -> None:
        if operation in self.matched:
            return
        if is_proxy(result):
            self._derived[id(result)] = result, operation
        if _is_small(result):
            self.matched.add(operation)


def _altered(value: Any, step: int) -> Any:
    if type(value) is str:  # one that sorts after it, or before it
        return f"~{varied(value, step)}" if step > 0 else ""
    return varied(value, step)


def _is_yes(answer: Any) -> bool:
    with suppress(Exception):
        return bool(answer.all() if hasattr(answer, "shape") else answer)
    return False


def _is_small(value: Any) -> bool:
    """Return whether tests could take the value for a match, as a difference or as a quotient."""
    if type(value) in (list, tuple, set, frozenset, dict):
        return all(map(_is_small, value))
    if issubclass(type(value), (int, float)):  # even a proxy for one holds its value
        base: Any = int if issubclass(type(value), int) else float
        return bool(base.__abs__(value) < 1.5)
    if is_proxy(value):
        return False
    if type(value).__name__ == "timedelta":
        return not value
    with suppress(Exception):
        is_small = abs(value) < 1.5
        return bool(is_small.all(axis=None) if hasattr(is_small, "shape") else is_small)
    return False
