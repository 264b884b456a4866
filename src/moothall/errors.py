"""Every error that Moothall raises on purpose. A message is one line: the cause, then the remedy.

MoothallError
├── SetupError           something that the user gave, or must install, is wrong or missing
├── Refusal              the hub's rules forbid a request
├── StoreError           the store cannot be read or written
│   ├── StoreDamaged     its content is not as it was written
│   └── ErasureBlocked   erased bytes remain until another process stops reading
├── ModelError           a model call gave nothing usable, and another try may help
└── BudgetSpent          what is left of the room's budget does not cover a model call
"""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Literal

RefusalCode = Literal[
    "invalid", "unauthorized", "forbidden", "unknown", "conflict", "stale", "limit", "busy", "rate"
]


class MoothallError(Exception):
    """The base of all of Moothall's errors."""


class SetupError(MoothallError, ValueError):
    """Something that the user gave, or must install, is wrong or missing."""


class Refusal(MoothallError):
    """The hub's rules forbid a request. Nothing was recorded."""

    def __init__(self, code: RefusalCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class StoreError(MoothallError):
    """The store cannot be read or written. What it had acknowledged is still there."""


class StoreDamaged(StoreError):
    """Something in the store is not as it was written, so trying again will not help."""


class ErasureBlocked(StoreError):
    """What was erased is still on the disk, since another process is reading the store."""

    def __init__(self, store: object) -> None:
        super().__init__(
            f"Erasing has not finished, since another process is reading {store}, as a backup "
            "does. It goes on when that one has left, and only then reports success."
        )


class ModelError(MoothallError):
    """A model call gave nothing usable, and another try may help."""


class FlawedReply(ModelError):
    """The model answered, but its reply ran away, was cut off or was empty."""


class BudgetSpent(MoothallError):
    """What is left of the room's budget does not cover a model call."""

    def __init__(self, message: str, limit: Literal["tokens", "usd"] = "tokens") -> None:
        super().__init__(message)
        self.limit = limit


def suggest_name(given: str, known: Iterable[str]) -> str:
    """Return the remedy for an unknown name: the nearest known one, or else all of them."""
    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(given.casefold(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    return f"Choose from: {', '.join(names.values())}." if names else "Leave it out."


def require_extra(extra: str, *modules: str) -> None:
    """Raise SetupError unless these modules of an extra are installed.

    The remedy names the extra's own packages, so that it works however Moothall was installed.
    """
    if not all(map(find_spec, modules)):
        from importlib.metadata import requires

        wanted = (line.partition(";") for line in requires("moothall") or ())
        packages = [name.strip() for name, _, marker in wanted if f"'{extra}'" in marker]
        remedy = install_hint(packages, sys.executable, has_pip=bool(find_spec("pip")))
        raise SetupError(f"This needs the extra `{extra}`. {remedy}")


def require_variable(variable: str, cause: str) -> str:
    """Return the value of an environment variable, or raise SetupError if it is unset or blank."""
    if value := os.environ.get(variable, "").strip():
        return value
    raise SetupError(f"{cause} Set the variable {variable}.")


def install_hint(packages: Iterable[str], python: str, *, has_pip: bool) -> str:
    """Return the sentence that says how to install these packages for this interpreter."""
    start = [python, "-m", "pip", "install"] if has_pip else ["uv", "pip", "install", "-p", python]
    return f"Install with: {shlex.join([*start, *packages])}"


def require_format(what: object, found: object, known: str) -> None:
    """Raise SetupError if `found` is a newer version of the `known` format, named KIND/NUMBER.

    A format of another kind is for the caller to refuse in its own words.
    """
    kind, _, newest = known.partition("/")
    readable = [f"{kind}/{number}" for number in range(1, int(newest) + 1)]
    if found not in readable and str(found).startswith(f"{kind}/"):
        raise SetupError(
            f"{what} has the format {found!s:.40}, from a newer Moothall than this one, which "
            f"reads {known}. Upgrade Moothall."
        )


@contextmanager
def explain_failure(cause: str, remedy: str) -> Iterator[None]:
    """Turn any error of the block into a SetupError. One that is a SetupError already passes."""
    try:
        yield
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(f"{cause} ({describe_error(error):.200}). {remedy}") from None


def describe_error(error: BaseException) -> str:
    """Return any error as one line. A foreign error keeps its type, which is often all it says."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    text = " ".join(str(error).split()).encode(errors="replace").decode()
    if isinstance(error, MoothallError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
