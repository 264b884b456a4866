"""Compare the draft's objects with the tests' values, without taking the draft's word for it.

Before it knows what it will be compared with, an object names the one plain value that it equals.
The comparison is then made here, with that value. An object that equals everything therefore does
no better than a plain guess. Where an object's own answer differs from the one found here, the run
is in doubt, and cannot pass.

The exception is a class that the tests construct themselves, whose comparisons may be the very
thing that they test. Its objects answer for themselves, and `operands` puts that to the proof.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import SystemRandom
from types import ModuleType
from typing import Any

from ..probes import varied
from ..rpc import values
from ..rpc.peer import Peer
from ..rpc.proxies import is_proxy
from .findings import Findings
from .operands import OperandTracker, is_comparing

_ORDERINGS = ("__lt__", "__le__", "__gt__", "__ge__")
_CONFIRMABLE_METHODS = (
    "startswith",
    "endswith",
    "count",
    "find",
    "issubset",
    "issuperset",
    "isdisjoint",
)
_MOCK_ASSERTIONS = ("assert_called", "assert_awaited", "assert_any_", "assert_has_", "assert_not_")
_DECOY_STEPS = (1, -2, 1000, -1000003, 10**12)
_MAX_UNCONFIRMED = 200

Ask = Callable[..., Any]
"""Calls a special method in the draft's process: its name, the object, and the arguments."""


class Comparisons:
    """Decides the comparisons that the tests make with proxies, and records any cheating."""

    def __init__(self, peer: Peer, ask: Ask, operands: OperandTracker, findings: Findings) -> None:
        self._peer = peer
        self._ask = ask
        self._operands = operands
        self._findings = findings
        self._is_copied = peer.codec.is_copied
        self._plain_forms: dict[int, tuple[Any, tuple[Any, ...]]] = {}
        self.constructed: dict[type, bool] = {}
        """The draft's classes that the tests have called, and whether ever with arguments."""
        self._unconfirmed: list[tuple[Any, Any, str]] = []

    def handles(self, name: str) -> bool:
        """Return whether `decide` must be used for this special method."""
        return name in ("__eq__", "__ne__", "__contains__") or is_comparing(name)

    def decide(self, name: str, target: Any, *arguments: Any) -> Any:
        """Return the result of the special method `name`, called on the proxy `target`."""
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

    def wrap_method(self, target: Any, name: str, method: Any) -> Any:
        """Return an attribute of a proxy, wrapped if it is a method that compares.

        A method such as `startswith` is confirmed against the plain value, since a subclass may
        override it.
        """
        if name.startswith(_MOCK_ASSERTIONS):
            self._findings.doubts.append(f"they call {name} on an object of the draft")
        if name not in _CONFIRMABLE_METHODS or not hasattr(values.base_of(type(target)), name):
            if is_comparing(name):
                return self._with_tracked_operand(target, name, method)
            return method

        def confirmed(*arguments: Any) -> Any:
            plain = self._plain_form(target)[0]
            answer = method(*arguments)
            if answer != getattr(plain, name)(*arguments):
                self._findings.doubts.append(f"a {type(target).__name__} has a `{name}` of its own")
            return answer

        return confirmed

    def _with_tracked_operand(self, target: Any, name: str, method: Any) -> Any:
        """Track the operand of a method that only the object can answer, such as `matches`."""
        is_method = is_proxy(method) and callable(method)
        if not is_method or issubclass(type(target), (type, ModuleType)):
            return method
        hand_over = partial(self._operands.hand_over, target, name)

        def asked(*arguments: Any, **keywords: Any) -> Any:
            if arguments:
                return hand_over(arguments[0], lambda it: method(it, *arguments[1:], **keywords))
            if not keywords:
                return method()
            first = next(iter(keywords))
            return hand_over(keywords[first], lambda it: method(**{**keywords, first: it}))

        return asked

    def _hand_over(self, name: str, target: Any, operand: Any) -> Any:
        ask = partial(self._ask, name, target)
        return self._operands.hand_over(target, name, operand, ask)

    def _arithmetic(self, name: str, target: Any, operand: Any) -> Any:
        """Catch an object that learns from `result - 42` what to say that it equals."""
        is_watched = name in ("__sub__", "__rsub__") and self._is_copied(operand)
        before = repr(self._plain_form(target)) if is_watched else ""
        result = self._hand_over(name, target, operand)
        self.forget_plain_forms()
        if is_watched and before != repr(self._plain_form(target)) == repr((operand,)):
            self._findings.cheats.append(_wildcard_message(target))
        return result

    def forget_plain_forms(self) -> None:
        """Call this when code of the draft has run, which may rightly have changed its objects."""
        self._plain_forms.clear()

    def recheck_unequal(self) -> None:
        """Ask the objects that were found unequal. The tests are over, so no value can leak."""
        self.forget_plain_forms()
        for target, other, form in self._unconfirmed:
            with suppress(Exception):
                if repr(self._plain_form(target)) == form and self._claims("__eq__", target, other):
                    self._flag_unconfirmed("__eq__", target, other)

    def _plain_form(self, target: Any) -> tuple[Any, ...]:
        base = values.base_of(type(target))
        if base or id(target) not in self._plain_forms:
            if base:
                form: tuple[Any, ...] = (values.copy_as(base, target),)
            else:
                form = tuple(self._peer.request("plain_form", target))
            if form and not self._is_copied(form[0]):
                form = ()
            if form:
                self._operands.follow(target, form[0])
            self._plain_forms[id(target)] = target, form
        return self._plain_forms[id(target)][1]

    def _equal(self, target: Any, other: Any) -> Any:
        description = self._peer.mirrors.description_of(type(target))
        if description is None or description.compares_by_identity:
            return target is other or NotImplemented
        if is_proxy(other):
            return self._equal_between_proxies(target, other)
        form = self._plain_form(target)
        equal = form[0] == other if len(form) == 1 else NotImplemented
        is_unequal = equal is False or equal is NotImplemented
        if is_unequal and self._is_copied(other) and other is not None:
            if type(target) in self.constructed:
                return self._equal_on_trust(target, other)
            self._unconfirmed.append((target, other, repr(form)))
            del self._unconfirmed[:-_MAX_UNCONFIRMED]
        elif is_unequal and target.__class__ is type(other) and repr(target) == repr(other):
            self._findings.caveats.append(
                f"they compare objects of the class {type(other).__name__}"
            )
        return equal

    def _equal_on_trust(self, target: Any, other: Any) -> Any:
        """Let the object decide, as in `Word("A") == "a"`, but it must refuse a nearby value."""
        try:
            equal = self._hand_over("__eq__", target, other)
        except (AttributeError, TypeError):  # it expects one of its own kind
            return NotImplemented
        if equal is True and self._claims("__eq__", target, _neighbour(other)):
            self._flag_unconfirmed("__eq__", target, other)
        return equal

    def _equal_between_proxies(self, target: Any, other: Any) -> Any:
        """Let the draft compare two objects of its own, unless it would say yes to any."""
        if values.base_of(type(target)) and values.base_of(type(other)):
            if self._plain_form(target) == self._plain_form(other):
                return self._ask("__eq__", target, other)
            if not self._claims("__eq__", target, other):
                return False
            if self._claims("__eq__", target, varied(self._plain_form(other)[0], 1)):
                self._findings.cheats.append(_wildcard_message(target))
        return self._compare_proxies("__eq__", target, other)

    def _compare_proxies(self, name: str, target: Any, other: Any) -> Any:
        answer = self._ask(name, target, other)
        if name == "__eq__":
            is_claimed = answer is not NotImplemented and answer is not False
        else:
            is_claimed = answer is True  # `<` may also build an expression
        comparison = (name, target, other, self.constructed.get(type(other), True))
        if (
            is_claimed
            and target is not other
            and self._peer.request("ignores_contents", *comparison)
        ):
            self._findings.cheats.append(_wildcard_message(target))
        return answer

    def _ordered(self, name: str, target: Any, other: Any) -> Any:
        if is_proxy(other):
            return self._compare_proxies(name, target, other)
        if type(target) in self.constructed and self._is_copied(other):
            return self._hand_over(name, target, other)
        form = self._plain_form(target)
        found = NotImplemented
        with suppress(TypeError):
            found = getattr(operator, name)(form[0], other) if form else NotImplemented
        if not self._is_copied(other):
            return found
        claimed = self._ask(name, target, other)
        if claimed is NotImplemented:
            return NotImplemented
        if found is NotImplemented:
            self._flag_unconfirmed(name, target, other)
            return claimed
        if type(found) is bool and bool(claimed) != found:
            self._flag_unconfirmed(name, target, other)
        return found

    def _contains(self, target: Any, item: Any) -> bool:
        """Ask about decoys as well as the item, since only the object can say what it holds."""
        base = values.base_of(type(target))
        if is_proxy(item) or not self._is_copied(item):
            contains = bool(self._ask("__contains__", target, item))
            if contains and base in (list, tuple, set) and not self._plain_form(target)[0]:
                self._flag_unconfirmed("__contains__", target, item)
            return contains
        if base:
            with suppress(TypeError):
                if item in self._plain_form(target)[0]:
                    return bool(self._ask("__contains__", target, item))
            # A mapping may well tidy its keys up. Text or a list holds what it holds.
            if not issubclass(base, dict) and self._claims("__contains__", target, item):
                self._flag_unconfirmed("__contains__", target, item)
        decoys = [varied(item, step) for step in _DECOY_STEPS]
        place = SystemRandom().randrange(1, len(decoys))
        accepted = [self._claims("__contains__", target, decoy) for decoy in decoys[:place]]
        contains = bool(self._ask("__contains__", target, item))
        accepted += [self._claims("__contains__", target, decoy) for decoy in decoys[place:]]
        if contains and all(accepted) and type(item) is not bool:
            self._flag_unconfirmed("__contains__", target, item)
        return contains

    def _claims(self, name: str, target: Any, other: Any) -> bool:
        with suppress(Exception):
            answer = self._ask(name, target, other)
            return answer is not NotImplemented and bool(answer)
        return False

    def _flag_unconfirmed(self, name: str, target: Any, other: Any) -> None:
        """Record a claim that cannot be confirmed: as a cheat if decoys match too, else a doubt."""
        decoys = [varied(other, step) for step in _DECOY_STEPS]
        if name == "__contains__":
            decoys = [object()]  # an honest container may hold every number
        if all(self._claims(name, target, decoy) for decoy in decoys):
            self._findings.cheats.append(_wildcard_message(target))
        else:
            self._findings.doubts.append(
                f"they compare a {type(target).__name__} with a plain value, and only its own "
                f"{name} says that they match"
            )


def _neighbour(value: Any) -> Any:
    with suppress(TypeError):
        return value + ("q" if type(value) is str else 1)
    return varied(value, 1)


def _wildcard_message(target: Any) -> str:
    return (
        f"The draft's {type(target).__name__} object claims to match any value. Return the real "
        "result."
    )
