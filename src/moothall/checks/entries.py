"""Parse checks from the entries of a team file, or from command-line flags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationInfo
from pydantic.alias_generators import to_snake
from typing_extensions import TypeAliasType

from moothall import checks
from moothall.checks.check import Check
from moothall.config.entries import ExportedKinds, described_as_entry, parse_entry
from moothall.config.problems import as_setup_error

CHECKS = ExportedKinds[Check](checks, {to_snake(name): name for name in dir(checks)})
"""Every check that `moothall.checks` exports, by its name in a team file."""


def parse_check(given: Any, info: ValidationInfo) -> Check:
    """Return the check for an entry: a `Check`, a function, or a key with its options."""
    if isinstance(given, Check):
        return given
    if callable(given):
        return checks.Python(function=given)
    return parse_entry(given, info, CHECKS, "check")


def parse_check_flags(flags: Sequence[str], folder: Path) -> tuple[Check, ...]:
    """Parse flags of the form `KIND=VALUE` or `KIND`. Paths are relative to `folder`."""
    pairs = (flag.partition("=") for flag in flags)
    written = [{kind: value if equals else None} for kind, equals, value in pairs]
    with as_setup_error():
        return TypeAdapter(Checks).validate_python(written, context={"folder": folder})


def _require_list(checks: Any) -> Any:
    if not isinstance(checks, list | tuple):
        raise ValueError("checks is a list, each item after a dash. `checks: []` means none.")
    return checks


CheckEntry = TypeAliasType(
    "CheckEntry", Annotated[Check, BeforeValidator(parse_check), described_as_entry(CHECKS)]
)
Checks = Annotated[tuple[CheckEntry, ...], BeforeValidator(_require_list)]
