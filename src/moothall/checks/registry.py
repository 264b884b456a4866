"""Checks as they are written in a team file: `KEY: VALUE`, or `KEY: {OPTION: VALUE, …}`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError, ValidationInfo

from moothall import checks
from moothall.checks.check import Check
from moothall.errors import choices
from moothall.reading.problems import Misplaced, first_problem, refuse_unknown_keys

CHECKS: dict[str, type[Check]] = {
    check.key: check
    for check in (
        checks.Contains,
        checks.Regex,
        checks.MaxWords,
        checks.JsonSchema,
        checks.Python,
        checks.PythonTests,
        checks.Command,
        checks.Judge,
        checks.Agent,
        checks.Approval,
    )
}


def read_check(given: Any, info: ValidationInfo) -> Check:
    if isinstance(given, Check):
        return given
    if callable(given):
        return checks.Python(given)
    if isinstance(given, str):
        given = {given: None}
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"Write a check as `KIND: VALUE`. {choices('', CHECKS)}")
    key = next((key for key in given if key in CHECKS), None)
    if key is None:
        first = str(next(iter(given)))
        raise Misplaced([first], f"Unknown check '{first}'. {choices(first, CHECKS)}")

    check = CHECKS[key]
    names = [field.name for field in fields(check)]
    main = next(field.name for field in fields(check) if not field.kw_only)
    value = given[key]
    nested = isinstance(value, Mapping) and (check is not checks.JsonSchema or main in value)
    arguments = dict(value) if nested else {} if value is None else {main: value}
    # Options may also stand beside the key.
    arguments |= {name: option for name, option in given.items() if name != key}
    try:
        refuse_unknown_keys(arguments, names)
        return TypeAdapter(check).validate_python(arguments, context=info.context)
    except Misplaced as error:
        raise Misplaced([key, *error.where] if nested else error.where, str(error)) from None
    except ValidationError as error:
        where, message = first_problem(error)
        raise Misplaced([key, *where], message) from None


def _as_list(checks: Any) -> Any:
    if not isinstance(checks, list | tuple):
        raise ValueError("checks is a list, each item after a dash. `checks: []` means none.")
    return checks


Checks = Annotated[
    tuple[Annotated[Check, BeforeValidator(read_check)], ...], BeforeValidator(_as_list)
]
