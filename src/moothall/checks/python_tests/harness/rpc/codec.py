"""Encode objects as JSON, and keep the mutable ones the same in both processes.

An immutable value is written out in full. Anything else gets a number, by which both processes know
it from then on, so identity is kept. A list, a dict or an array exists in both processes, and each
message carries the contents of those that have changed.
"""

from __future__ import annotations

import itertools
from operator import is_
from sys import getrefcount
from typing import Any, Protocol

from . import values
from .values import RECIPES, Recipe

_JSON_TYPES = {type(None), bool, float, str}
_LARGEST_INT = 2**63  # Python limits the digits of an integer in decimal
_SWEEP_THRESHOLD = 100


class ProxyFactory(Protocol):
    """Handles the objects that are not copied."""

    def describe(self, value: Any) -> tuple[Any, ...]: ...
    def reconstruct(self, number: int, description: tuple[Any, ...]) -> Any: ...


class Codec:
    """One process's table of the objects that both processes know."""

    def __init__(self, objects: ProxyFactory, first_number: int) -> None:
        self._objects = objects
        self._new_numbers = itertools.count(first_number, 2)
        """One process gives out the odd numbers, and the other the even ones."""
        self._by_number: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._recipes: dict[type, tuple[str, Recipe] | None] = {}
        self._mutable: dict[int, Recipe] = {}
        self._synced: dict[int, Any] = {}
        """The contents of each mutable value, as the other process last knew them."""
        self._definitions: dict[int, Any] = {}
        """Definitions that were received and have not been needed yet."""
        self._arriving: dict[int, Any] = {}
        """Contents that were received and have not been filled in yet."""
        self._borrowed: dict[int, None] = {}
        """The numbers of this process's proxies."""
        self._sweep_at = _SWEEP_THRESHOLD
        self._new: list[Any] = []
        self._changed: list[int] = []

    def number_of(self, value: Any) -> int | None:
        return self._numbers.get(id(value))

    def alias(self, number: int, value: Any) -> None:
        """Make this value stand for the number too. The caller must keep the value alive."""
        self._numbers[id(value)] = number

    def is_copied(self, value: Any) -> bool:
        """Return whether the other process gets a copy of the value, rather than a proxy."""
        return type(value) in _JSON_TYPES or self._recipe(type(value)) is not None

    def pack(self, body: Any, may_forget: bool) -> dict[str, Any]:
        """Return a message with the body, and with every shared value that has changed."""
        self._new = []
        self._changed = [number for number in list(self._synced) if self._has_changed(number)]
        message = {"body": self._encode(body), "contents": self._encode_contents()}
        return {**message, "new": self._new, "forget": self._sweep() if may_forget else []}

    def unpack(self, message: dict[str, Any]) -> Any:
        """Apply a message's changes to the shared values, and return its body."""
        self._definitions.update(message["new"])
        self._arriving.update(message["contents"])
        # The innermost come last, and are filled first.
        for number, _ in reversed(message["contents"]):
            self._fill(number)
        body = self._decode(message["body"])
        for number in message["forget"]:
            self._forget(number)
        return body

    def _recipe(self, kind: type) -> tuple[str, Recipe] | None:
        if kind not in self._recipes:
            name = values.name_of(kind)
            # The draft could give a class of its own a library's name.
            is_real = name in RECIPES and not hasattr(type(kind), "is_mirror")
            self._recipes[kind] = (name, RECIPES[name]) if is_real else None
        return self._recipes[kind]

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _JSON_TYPES or (kind is int and abs(value) < _LARGEST_INT):
            return value
        if id(value) in self._numbers:
            return [self._numbers[id(value)]]
        name, recipe = self._recipe(kind) or ("", None)
        if recipe and not recipe.items:
            return [name, *self._encode_all(list(recipe.parts(value)))]

        number = next(self._new_numbers)
        self._remember(number, value)
        parts = recipe.parts(value) if recipe else self._objects.describe(value)
        self._new.append([number, [name, *map(self._encode, parts)]])
        if number in self._mutable:
            self._changed.append(number)
        return [number]

    def _encode_all(self, items: list[Any]) -> list[Any]:
        kinds = set(map(type, items))
        if kinds <= _JSON_TYPES or (kinds == {int} and max(map(abs, items)) < _LARGEST_INT):
            return items
        return [self._encode(item) for item in items]

    def _encode_contents(self) -> list[Any]:
        contents = []
        for number in self._changed:  # which grows, as containers turn up within containers
            items = self._synced[number] = self._items(number)
            contents.append([number, self._encode_all(items)])
        return contents

    def _decode(self, data: Any) -> Any:
        if type(data) is not list:
            if type(data) is dict:
                raise ValueError("not in the protocol")
            return data
        if type(data[0]) is str:
            parts = [self._decode(part) for part in data[1:]]
            if data[0].startswith(("numpy", "pandas")):  # these read their parts at once
                self._fill_within(data)
            return values.build(data[0], parts)
        number = data[0]
        if number not in self._by_number:
            name, *encoded = self._definitions.pop(number)
            parts = [self._decode(part) for part in encoded]
            if name:
                self._remember(number, values.build(name, parts))
            else:
                self._remember(number, self._objects.reconstruct(number, tuple(parts)))
                if not issubclass(type(self._by_number[number]), type):
                    self._borrowed[number] = None
        return self._by_number[number]

    def _fill_within(self, data: list[Any]) -> None:
        for part in data[1:]:
            if type(part) is list and type(part[0]) is int:
                self._fill(part[0])

    def _fill(self, number: int) -> None:
        """Put the contents that have arrived into a mutable value."""
        encoded = self._arriving.pop(number, None)
        if encoded is None:
            return
        # Hashing a key can send a request, which must not take a half-filled value for a change.
        self._synced.pop(number, None)
        value = self._decode([number])
        is_flat = set(map(type, encoded)) <= {int, *_JSON_TYPES}
        items = encoded if is_flat else [self._decode(item) for item in encoded]
        fill = self._mutable[number].fill
        assert fill is not None
        fill(value, items)
        self._synced[number] = self._items(number)

    def _remember(self, number: int, value: Any) -> None:
        self._by_number[number] = value
        self._numbers[id(value)] = number
        kind = type(value)
        found = self._recipe(kind) or self._recipe(values.base_of(kind) or object)
        if found and found[1].items:
            self._mutable[number] = found[1]

    def _items(self, number: int) -> list[Any]:
        items = self._mutable[number].items
        assert items is not None
        return items(self._by_number[number])

    def _has_changed(self, number: int) -> bool:
        now = self._items(number)
        synced = self._synced[number]
        if len(now) != len(synced):
            return True
        if all(map(is_, now, synced)):
            return False
        # An array or a table is read into new objects each time.
        is_read_anew = not values.base_of(type(self._by_number[number]))
        return not (is_read_anew and all(map(self._is_same, now, synced)))

    def _is_same(self, one: Any, other: Any) -> bool:
        if one is other or type(one) is not type(other):
            return one is other
        if type(one) in (bytes, str, int, float):
            return bool(one == other) or (one != one and other != other)
        _, recipe = self._recipe(type(one)) or ("", None)
        if recipe is None:
            return False
        ones, others = (
            [*recipe.parts(v), *(recipe.items(v) if recipe.items else ())] for v in (one, other)
        )
        return len(ones) == len(others) and all(map(self._is_same, ones, others))

    def _sweep(self) -> list[int]:
        """Forget what only these tables hold, so that a late call costs what an early one does."""
        copies = [n for n in self._synced if self.is_copied(self._by_number[n])]
        sweeps_all = not _SWEEP_THRESHOLD <= len(self._borrowed) < self._sweep_at
        unused = []
        for number in sorted([*copies, *self._borrowed] if sweeps_all else copies):
            if getrefcount(self._by_number[number]) == 2:  # the table, and the argument
                self._forget(number)
                unused.append(number)
        if sweeps_all:
            self._sweep_at = 2 * len(self._borrowed)
        return unused

    def _forget(self, number: int) -> None:
        if number in self._by_number:
            self._numbers.pop(id(self._by_number.pop(number)), None)
        for table in (self._mutable, self._synced, self._borrowed):
            table.pop(number, None)
