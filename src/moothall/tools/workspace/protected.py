"""Warn an author as soon as it changes a protected test, which saves it a rejected draft."""

from functools import cached_property

from moothall.workspace.protection import Protection
from moothall.workspace.working_copy import WorkingCopy

_MAX_NAMED = 10


class ProtectionWatch:
    """Watches one copy for the changes that a check would reject."""

    def __init__(self, copy: WorkingCopy, test_command: str) -> None:
        self._copy = copy
        self._test_command = test_command
        self._reported: set[str] = set()

    def warning(self) -> str:
        """Return a warning of the forbidden changes since the last call, if there are any."""
        forbidden = self._protection.review(self._copy).forbidden
        faults = [f"{path} {why}." for path, why in forbidden.items() if path not in self._reported]
        self._reported = set(forbidden)
        if not faults:
            return ""
        return (
            f"Warning: {' '.join(faults[:_MAX_NAMED])} A draft with such a change is rejected. "
            "Undo it: `git checkout HEAD -- PATH` restores a file. You may add new tests."
        )

    @cached_property
    def _protection(self) -> Protection:
        return Protection(self._copy.repository, self._test_command)
