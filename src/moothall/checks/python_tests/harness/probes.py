"""Probe an object of the draft: which plain value it equals, and whether it equals anything.

The probes run in the draft's process, at the request of `tests_side.comparisons`.
"""

from __future__ import annotations

import inspect
import operator
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from .rpc import values
from .rpc.proxies import is_proxy


def plain_form(target: Any, is_plain: Callable[[Any], bool]) -> tuple[Any, ...]:
    """Return a tuple of the one plain value that the object says it equals, or an empty tuple.

    The tuple has a second item if the value stands for the object only in arithmetic.
    """
    for kind in type(target).__mro__:
        if values.name_of(kind) in values.RECIPES:
            return (values.copy_as(kind, target),)
    for make in _candidates(target):
        with suppress(Exception):
            candidate = make()
            if candidate is not None and is_plain(candidate) and target == candidate:
                return (candidate,)
    # A quantity may take part in arithmetic without being equal to a number.
    with suppress(Exception):
        if hasattr(target, "__float__"):
            return float(target), "only in arithmetic"
    return ()


def _candidates(target: Any) -> Iterator[Callable[[], Any]]:
    state = _state_of(target)
    conversions: list[Any] = [operator.index, int, float, complex, str]
    # Iterating must neither use the object up nor go on for ever.
    if hasattr(target, "__len__") and not hasattr(target, "__next__"):
        conversions += [list, tuple, set, dict]
    for convert in conversions:
        yield lambda convert=convert: convert(target)  # type: ignore[misc]
    for value in (*state.values(), tuple(state.values()), list(state.values()), state):
        yield lambda value=value: value  # type: ignore[misc]


def ignores_contents(name: str, one: Any, other: Any, was_given_arguments: bool) -> bool:
    """Return whether a comparison that holds, such as `__eq__`, would hold for any contents."""
    holds = getattr(operator, name)
    if name == "__eq__" and _has_wildcard(one, other):
        return True
    with suppress(Exception):
        state = _state_of(other)
        if any(map(is_proxy, [*state.values(), *_state_of(one).values()])):
            return False  # the tests' own `mock.ANY` may rightly match anything
        if not state and not _state_of(one):
            is_contradictory = name in ("__lt__", "__gt__") and holds(other, one)
            return is_contradictory or (was_given_arguments and _drops_its_arguments(type(other)))
        if name == "__eq__":
            is_alike = type(one) is type(other) and _state_of(one) == state
            return not is_alike and all(one == _varied_copy(other, step) for step in (1, 2, 3))
        copies = [_varied_copy(other, step) for step in (1, -2, 3)]
        return all(holds(one, copy) and holds(copy, one) for copy in copies)
    return False


def _has_wildcard(one: Any, other: Any) -> bool:
    with suppress(Exception):
        if (one == object()) is True or (other == object()) is True:
            return True
    with suppress(Exception):
        if _holds_wildcard(one, other, set()):
            return True
    with suppress(Exception):
        base: Any = values.base_of(type(other))
        if base in (tuple, str, int, float) and not values.base_of(type(one)):
            plain = values.copy_as(base, other)  # of a named tuple, say
            return all(one == base.__new__(type(other), varied(plain, n)) for n in (1, 2, 3))
    return False


def _holds_wildcard(one: Any, other: Any, seen: set[int]) -> bool:
    """Return whether two equal objects contain, at the same place, one that equals anything."""
    if one is other or id(one) in seen or is_proxy(one) or is_proxy(other):
        return False
    if type(one) is not type(other):
        pairs = ((one, other), (other, one))
        return any(all((a == varied(b, step)) is True for step in (1, -2, 3)) for a, b in pairs)
    ones = _parts_of(one)
    others = _parts_of(other)
    if ones:
        seen.add(id(one))
    return any(_holds_wildcard(ones[key], others[key], seen) for key in ones.keys() & others.keys())


def _parts_of(target: Any) -> dict[Any, Any]:
    if isinstance(target, dict):
        return target
    if isinstance(target, (list, tuple, deque)):
        return dict(enumerate(target))
    return {} if isinstance(target, (type, ModuleType)) else _state_of(target)


def _drops_its_arguments(kind: Any) -> bool:
    is_own = inspect.isfunction(kind.__init__) and not values.base_of(kind)
    return is_own and bool(inspect.signature(kind).parameters)


def _state_of(target: Any) -> dict[str, Any]:
    state = dict(getattr(target, "__dict__", {}))
    for kind in type(target).__mro__:
        for name, member in vars(kind).items():
            if inspect.ismemberdescriptor(member) and not name.startswith("__"):
                with suppress(AttributeError):
                    state[name] = member.__get__(target)
    return state


def _varied_copy(target: Any, step: int) -> Any:
    copy = object.__new__(type(target))
    for place, (name, value) in enumerate(_state_of(target).items(), 1):
        changed = varied(value, step * place)
        # Objects may be compared by how much they hold.
        object.__setattr__(copy, name, changed * 2 if type(value) is list else changed)
    return copy


def varied(value: Any, step: int) -> Any:
    """Return a different value of the same type. The sign of `step` sets the direction."""
    kind = type(value)
    if kind is bool:
        return not value
    if kind in (str, bytes):
        letters = "qzxjv"[abs(step) % 5] * 2 + ("w" if step < 0 else "k")
        return value[::-1] + (letters if kind is str else letters.encode())
    if kind in (list, tuple, set, frozenset):
        return kind(varied(item, step) for item in value or [0])
    if kind is dict:
        return {key: varied(item, step) for key, item in (value or {"": 0}).items()}
    if values.name_of(kind) in values.RECIPES:
        with suppress(Exception):
            return value + step * (2 * abs(value) + 7)  # an odd step changes the parity too
    return object()
