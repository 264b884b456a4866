"""Turn pydantic's list of validation errors into one line: the first cause, and where it is."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from moothall.errors import SetupError, suggest_name


class Problem(NamedTuple):
    """One fault in a user's settings, with the keys and positions that lead to it."""

    where: tuple[str | int, ...]
    message: str


class NestedProblem(SetupError):
    """Raised by a validator for a fault inside the value that it validates.

    `where` leads from that value to the fault, so that the error can name the right line.
    """

    def __init__(self, where: Iterable[str | int], message: str) -> None:
        super().__init__(message)
        self.where = tuple(where)


def require_known_keys(given: object, known: Iterable[str]) -> None:
    """Raise if `given` is a mapping with an unknown key, and suggest the nearest known one."""
    names = list(known)
    for key in given if isinstance(given, Mapping) else ():
        if key not in names:
            raise NestedProblem([str(key)], f"Unknown key '{key}'. {suggest_name(str(key), names)}")


def first_problem(error: ValidationError) -> Problem:
    """Return the first of pydantic's errors, as one sentence."""
    return _as_problem(error.errors(include_url=False)[0])


def all_problems(error: ValidationError) -> list[Problem]:
    """Return one problem for each of the outermost keys that has any."""
    by_key: dict[object, Problem] = {}
    for detail in error.errors(include_url=False):
        by_key.setdefault(detail["loc"][:2], _as_problem(detail))
    return list(by_key.values())


def _as_problem(detail: ErrorDetails) -> Problem:
    where = detail["loc"]
    cause: Any = detail.get("ctx", {}).get("error")
    if isinstance(cause, NestedProblem):
        where += cause.where
    key = next((step for step in reversed(where) if isinstance(step, str)), "")
    if isinstance(cause, Exception):
        message = str(cause)
    elif detail["type"].startswith("missing"):
        message = f"'{key}' is missing. Add it."
    else:
        message = f"{key}: {detail['msg']}, not {detail['input']!r:.60}".removeprefix(": ")
    return Problem(where, message if message.endswith((".", "?")) else f"{message}.")


@contextmanager
def as_setup_error() -> Iterator[None]:
    """Turn a ValidationError in the block into a one-line SetupError."""
    try:
        yield
    except ValidationError as error:
        raise SetupError(first_problem(error).message) from None
