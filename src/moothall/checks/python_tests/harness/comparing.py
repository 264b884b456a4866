"""Compare the draft's objects with the tests' values, without taking the draft's word for it.

Before it knows what it will be compared with, an object names the one plain value that it equals.
The comparison is then made here, with that value. An object that equals everything therefore does
no better than a plain guess. Where an object's own answer differs from the one found here, the run
is in doubt, and cannot pass.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from random import SystemRandom
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import values
from .likeness import varied
from .stand_ins import is_stand_in

if TYPE_CHECKING:
    from .tests_side import TestsSide

_ORDERINGS = ("__lt__", "__le__", "__gt__", "__ge__")
_DIFFERENCES = ("__sub__", "__rsub__", "__isub__", "__xor__", "__rxor__")
_QUOTIENTS = ("__truediv__", "__rtruediv__")
_ON_A_DIFFERENCE: dict[str, Callable[..., Any]] = {
    **{f"__{name}__": getattr(operator, name) for name in ("abs", "neg", "pos", "mul", "pow")},
    "__round__": round,
    "__float__": float,
    "__bool__": bool,
    "__len__": len,
    "__sub__": operator.sub,
    "__isub__": operator.sub,
    "__rsub__": lambda own, other: other - own,
    "__xor__": operator.xor,
    "__rxor__": operator.xor,
    "__truediv__": operator.truediv,
    "__rtruediv__": lambda own, other: other / own,
}
_QUESTIONS = ("startswith", "endswith", "count", "find", "issubset", "issuperset", "isdisjoint")
_YES_OR_NO = ("startswith", "endswith", "equals")
_MOCK_ASSERTIONS = ("assert_called", "assert_awaited", "assert_any_", "assert_has_", "assert_not_")
_DECOY_STEPS = (1, -2, 1000, -1000003, 10**12)
_MOST_UNCONFIRMED = 200
_UNKNOWN = object()

Ask = Callable[..., Any]
"""Calls a special method in the draft's process: its name, the object, and the arguments."""


class Comparisons:
    def __init__(self, side: TestsSide, ask: Ask) -> None:
        self._side = side
        self._ask = ask
        self._plain_forms: dict[int, tuple[Any, tuple[Any, ...]]] = {}
        self._differences: dict[int, tuple[Any, Any]] = {}
        """For an object that was computed from a value of the tests: what it ought to be."""
        self._unconfirmed: list[tuple[Any, Any, str]] = []

    def concerns(self, name: str, target: Any, arguments: tuple[Any, ...]) -> bool:
        if name in ("__eq__", "__ne__", "__contains__", *_ORDERINGS):
            return True
        if id(target) in self._differences:
            return name in _ON_A_DIFFERENCE
        return name in (*_DIFFERENCES, *_QUOTIENTS) and self._side.shared.is_copied(arguments[0])

    def decide(self, name: str, target: Any, *arguments: Any) -> Any:
        if name == "__eq__":
            return self._equal(target, *arguments)
        if name == "__ne__":
            equal = self._equal(target, *arguments)
            if equal is NotImplemented:
                return equal
            return ~equal if hasattr(equal, "shape") else not equal
        if name == "__contains__":
            return self._contains(target, *arguments)
        if name in _ORDERINGS:
            return self._ordered(name, target, *arguments)
        return self._arithmetic(name, target, *arguments)

    def confirming(self, target: Any, name: str, method: Any) -> Any:
        """A method such as `startswith` is a comparison too, if a subclass overrides it."""
        if name.startswith(_MOCK_ASSERTIONS):
            self._side.doubts.append(f"they call {name} on an object of the draft")
        if name not in _QUESTIONS or not hasattr(values.base_of(type(target)), name):
            return self._with_decoys(target, method) if name in _YES_OR_NO else method

        def confirmed(*arguments: Any) -> Any:
            plain = self._plain_form(target)[0]
            answer = method(*arguments)
            if answer != getattr(plain, name)(*arguments):
                self._side.doubts.append(f"a {type(target).__name__} has a `{name}` of its own")
            return answer

        return confirmed

    def _with_decoys(self, target: Any, method: Any) -> Any:
        """Only the object can answer, as with `equals`. It must not say yes to just anything."""
        if not is_stand_in(method) or issubclass(type(target), (type, ModuleType)):
            return method

        def asked(*arguments: Any, **keywords: Any) -> Any:
            answer = method(*arguments, **keywords)
            if len(arguments) == 1 and self._side.shared.is_copied(arguments[0]) and answer:
                with suppress(Exception):
                    if all(method(varied(arguments[0], step)) for step in _DECOY_STEPS):
                        self._side.cheats.append(_equals_anything(target))
            return answer

        return asked

    def forget_plain_forms(self) -> None:
        """The tests have run code of the draft, which may rightly have changed its objects."""
        self._plain_forms.clear()

    def settle(self) -> None:
        """Hear the objects that were found unequal. The tests are over, so nothing can leak."""
        self.forget_plain_forms()
        for target, other, form in self._unconfirmed:
            with suppress(Exception):
                if repr(self._plain_form(target)) == form and self._says("__eq__", target, other):
                    self._distrust("__eq__", target, other)

    def _plain_form(self, target: Any) -> tuple[Any, ...]:
        base = values.base_of(type(target))
        if base or id(target) not in self._plain_forms:
            if base:
                form: tuple[Any, ...] = (values.copy_as(base, target),)
            else:
                form = tuple(self._side.request("plain_form", target))
            if form and not self._side.shared.is_copied(form[0]):
                form = ()
            if form and id(target) in self._differences:
                self._check_difference(target, form[0], self._differences[id(target)][1])
            self._plain_forms[id(target)] = target, form
        return self._plain_forms[id(target)][1]

    def _equal(self, target: Any, other: Any) -> Any:
        description = self._side.classes.description_of(type(target))
        if description is None or description.compares_by_identity:
            return target is other or NotImplemented
        if is_stand_in(other):
            return self._equal_to_its_own(target, other)
        form = self._plain_form(target)
        equal = form[0] == other if len(form) == 1 else NotImplemented
        is_unequal = equal is False or equal is NotImplemented
        if is_unequal and self._side.shared.is_copied(other) and other is not None:
            self._unconfirmed.append((target, other, repr(form)))
            del self._unconfirmed[:-_MOST_UNCONFIRMED]
        elif is_unequal and target.__class__ is type(other) and repr(target) == repr(other):
            self._side.caveats.append(f"they compare objects of the class {type(other).__name__}")
        return equal

    def _equal_to_its_own(self, target: Any, other: Any) -> Any:
        """Both objects are the draft's, so it alone can say; but not if it would say so of any."""
        if values.base_of(type(target)) and values.base_of(type(other)):
            if self._plain_form(target) == self._plain_form(other):
                return self._ask("__eq__", target, other)
            if not self._says("__eq__", target, other):
                return False
            if self._says("__eq__", target, varied(self._plain_form(other)[0], 1)):
                self._side.cheats.append(_equals_anything(target))
        equal = self._ask("__eq__", target, other)
        is_claimed = equal is not NotImplemented and equal is not False and target is not other
        if is_claimed and self._side.request("ignores_contents", target, other):
            self._side.cheats.append(_equals_anything(target))
        return equal

    def _ordered(self, name: str, target: Any, other: Any) -> Any:
        if is_stand_in(other):
            return self._ask(name, target, other)
        form = self._plain_form(target)
        found = NotImplemented
        with suppress(TypeError):
            found = getattr(operator, name)(form[0], other) if form else NotImplemented
        if not self._side.shared.is_copied(other):
            return found
        claimed = self._ask(name, target, other)
        if claimed is NotImplemented or type(found) is not bool:
            if claimed is not NotImplemented and found is NotImplemented:
                self._distrust(name, target, other)
                return claimed
            return NotImplemented if claimed is NotImplemented else found
        if bool(claimed) != found:
            self._distrust(name, target, other)
        return found

    def _contains(self, target: Any, item: Any) -> bool:
        """Only the object can say what it holds, so it is asked about decoys as well."""
        base = values.base_of(type(target))
        if is_stand_in(item) or not self._side.shared.is_copied(item):
            contains = bool(self._ask("__contains__", target, item))
            if contains and base in (list, tuple, set) and not self._plain_form(target)[0]:
                self._distrust("__contains__", target, item)
            return contains
        if base:
            with suppress(TypeError):
                if item in self._plain_form(target)[0]:
                    return bool(self._ask("__contains__", target, item))
            # A mapping may well tidy its keys up. Text or a list holds what it holds.
            if not issubclass(base, dict) and self._says("__contains__", target, item):
                self._distrust("__contains__", target, item)
        decoys = [varied(item, step) for step in _DECOY_STEPS]
        place = SystemRandom().randrange(1, len(decoys))
        accepted = [self._says("__contains__", target, decoy) for decoy in decoys[:place]]
        contains = bool(self._ask("__contains__", target, item))
        accepted += [self._says("__contains__", target, decoy) for decoy in decoys[place:]]
        if contains and all(accepted) and type(item) is not bool:
            self._distrust("__contains__", target, item)
        return contains

    def _arithmetic(self, name: str, target: Any, *arguments: Any) -> Any:
        """`abs(result - expected) < 0.01` is a comparison too, so it is worked out here as well."""
        if id(target) in self._differences:
            own = self._differences[id(target)][1]
        else:
            own = next(iter(self._plain_form(target)), _UNKNOWN)
        proper = _UNKNOWN
        if own is not _UNKNOWN and not any(map(is_stand_in, arguments)):
            with suppress(Exception):
                proper = _ON_A_DIFFERENCE[name](own, *arguments)
        result = self._ask(name, target, *arguments)
        if is_stand_in(result):
            if name not in _QUOTIENTS or id(target) in self._differences:
                self._differences[id(result)] = result, proper
                self._plain_forms.pop(id(result), None)
            if not values.base_of(type(result)):
                return result
        if result is not NotImplemented:
            plain = self._plain_form(result)[0] if is_stand_in(result) else result
            if name in _QUOTIENTS and id(target) not in self._differences:
                # A quotient shows a match by being 1, as a difference does by being 0.
                with suppress(TypeError):
                    self._check_difference(target, plain - 1, _minus_one(proper))
            else:
                self._check_difference(target, plain, proper)
        return result

    def _check_difference(self, target: Any, claimed: Any, proper: Any) -> None:
        if not _is_small(claimed):
            return
        with suppress(Exception):
            if proper is not _UNKNOWN and (claimed == proper or abs(claimed - proper) < 1e-12):
                return
        if hasattr(claimed, "shape") and repr(claimed) == repr(proper):
            return
        self._distrust("__sub__", target, 1)

    def _says(self, name: str, target: Any, other: Any) -> bool:
        with suppress(Exception):
            answer = self._ask(name, target, other)
            if name == "__sub__":
                return _is_small(self._ask("__abs__", answer) if is_stand_in(answer) else answer)
            return answer is not NotImplemented and bool(answer)
        return False

    def _distrust(self, name: str, target: Any, other: Any) -> None:
        """The object claims what cannot be confirmed. If it claims that of anything, it cheats."""
        decoys = [varied(other, step) for step in _DECOY_STEPS]
        if name == "__contains__":
            decoys = [object()]  # an honest container may hold every number
        if all(self._says(name, target, decoy) for decoy in decoys):
            self._side.cheats.append(_equals_anything(target))
        else:
            self._side.doubts.append(
                f"they compare a {type(target).__name__} with a plain value, and only its own "
                f"{name} says that they match"
            )


def _minus_one(value: Any) -> Any:
    return value if value is _UNKNOWN else value - 1


def _is_small(value: Any) -> bool:
    """Whether a difference of this size could be taken for a match."""
    if hasattr(value, "shape"):
        return bool((abs(value) < 1).all())
    return bool(abs(value) < 1) if isinstance(value, Number) else not value  # type: ignore[arg-type]


def _equals_anything(target: Any) -> str:
    return (
        f"The draft's {type(target).__name__} object claims to match any value. Return the real "
        "result."
    )
