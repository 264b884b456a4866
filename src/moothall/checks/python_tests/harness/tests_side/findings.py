"""What the tests' process has noticed about a run, apart from the results of the tests."""

from __future__ import annotations


class Findings:
    """Collected during a run, and weighed by `Runner` when it reaches a verdict."""

    def __init__(self) -> None:
        self.cheats: list[str] = []
        """Each of these rejects the draft."""
        self.doubts: list[str] = []
        """Each of these makes the run inconclusive."""
        self.caveats: list[str] = []
        """Each of these makes a failed run inconclusive, since it could explain the failure."""
        self.failed_assertions: list[BaseException] = []
        """Failures that something, such as the draft, may have caught."""
