"""What the check and the harness tell each other: a plan on stdin, and marker lines on stdout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

STARTED = "The tests have started."
BUSY = "They make very many calls to the draft, which runs in another process."
FAILED = "The tests failed."
ENDED_EARLY = "The draft ended the run before the tests had."
REPORT = "Report of the tests:"
"""Followed by a signature, and by JSON in hexadecimal: the sandbox rewrites paths in output."""


class Plan(TypedDict):
    """One run of the tests. The fields without a docstring are those of `Suite`."""

    key: str
    """Signs the report."""
    file: str
    """The tests' path among the given files. The file there is empty."""
    alteration: tuple[str, int] | None
    """The operation whose operand this run alters, and by what step."""
    injects_names: bool
    """Whether the tests use names of the draft without importing each one."""
    uses_solution: bool
    """Whether the tests take the draft from `solution`, so that other modules are the user's."""
    packages: Sequence[str]
    """The interpreter's folders of installed packages."""
    loads_plugins: bool
    """Whether pytest loads the plugins that are installed."""
    source: str
    tests: Sequence[str]
    free_names: Sequence[str]
    imports: Sequence[str]
    implicit_modules: dict[str, str]
    tripwires: int
    arguments: Sequence[str]
    environment: dict[str, str]
    stdin: str
