"""Checks and tools as people list them: `KIND`, `KIND: VALUE` or `KIND: {OPTION: …}`."""

from collections.abc import Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar, dataclass_transform

from pydantic import ConfigDict, TypeAdapter, ValidationError, ValidationInfo
from pydantic.dataclasses import dataclass

from moothall.errors import choices
from moothall.reading.problems import Misplaced, first_problem, plainly, refuse_unknown_keys

T = TypeVar("T")

_CONFIG = ConfigDict(extra="forbid", arbitrary_types_allowed=True, coerce_numbers_to_str=True)


@dataclass_transform(frozen_default=True)
def options(cls: type[Any]) -> Any:
    """Make a class's fields its validated arguments, in Python and in a team file alike."""
    kind: Any = dataclass(frozen=True, config=_CONFIG)(cls)
    validate = kind.__init__

    @wraps(validate)
    def init(self: Any, *values: object, **named: object) -> None:
        with plainly():
            validate(self, *values, **named)

    kind.__init__ = init
    return kind


def main_field(kind: Any) -> str | None:
    """The one that a lone value sets."""
    return next((field.name for field in fields(kind) if not field.kw_only), None)


def read_entry(given: Any, info: ValidationInfo, kinds: Mapping[str, type[T]], noun: str) -> T:
    if isinstance(given, str):
        given = {given: None}
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"Write a {noun} as `KIND: VALUE`. {choices('', kinds)}")
    key = next((key for key in given if key in kinds), None)
    if key is None:
        first = str(next(iter(given)))
        raise Misplaced([first], f"Unknown {noun} '{first}'. {choices(first, kinds)}")

    kind: Any = kinds[key]
    value, main = given[key], main_field(kind)
    nested = isinstance(value, Mapping)
    if nested and main and getattr(kind, "takes_a_mapping", False):
        nested = main in value
    arguments = dict(value) if nested else {main: value} if main and value is not None else {}
    if not (nested or main or value in (None, True)):
        raise Misplaced([key], f"The {noun} {key} takes no value. Write its name alone.")
    # Options may also stand beside the key.
    arguments |= {name: option for name, option in given.items() if name != key}
    try:
        refuse_unknown_keys(arguments, [field.name for field in fields(kind)])
        adapter: TypeAdapter[T] = TypeAdapter(kind)
        return adapter.validate_python(arguments, context=info.context)
    except Misplaced as error:
        raise Misplaced([key, *error.where] if nested else error.where, str(error)) from None
    except ValidationError as error:
        where, message = first_problem(error)
        raise Misplaced([key, *where], message) from None
