"""Sort a change's files into code, new tests, and what an author must leave alone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from moothall.workspace.ignored import is_cache
from moothall.workspace.protection.additions import inline_tests, only_adds_tests
from moothall.workspace.protection.commands import named_scripts
from moothall.workspace.protection.paths import TestPaths, hidden_module, is_hook
from moothall.workspace.protection.settings import changed_settings, is_manifest
from moothall.workspace.working_copy import LINK_MODE, FileChange, Lender, WorkingCopy


@dataclass
class Review:
    """The paths that a change touches, each in one of three groups."""

    code: list[str] = field(default_factory=list)
    new_tests: list[str] = field(default_factory=list)
    """New files of tests and their data, and files of tests that have only gained some."""
    forbidden: dict[str, str] = field(default_factory=dict)
    """Each with what is wrong, in words that follow its path."""


class Protection:
    """What must stay as it is in one repository, for one command."""

    def __init__(
        self,
        repository: Lender,
        command: str = "",
        known_tests: Iterable[str] = (),
        installed: Collection[str] = (),
    ) -> None:
        """`known_tests` are files that a run has found tests in, and `installed` are modules."""
        self._repository = repository
        self._installed = installed
        self.paths = set(repository.paths())
        self.tests = TestPaths(self.paths, known_tests)
        self.scripts = named_scripts(command, self.paths, repository.original)

    def covers(self, path: str) -> bool:
        """Return whether the whole file is a test, or a part of how the tests are run."""
        return path in self.tests or path in self.scripts or is_hook(path)

    @cached_property
    def files(self) -> list[str]:
        """The files of the starting tree that a run of the tests has no reason to change."""
        return [path for path in self.paths if self.covers(path) or is_manifest(path)]

    @cached_property
    def test_modules(self) -> set[str]:
        """The names of the Python modules that say that they are tests, and are nothing else."""
        stems = {path: PurePosixPath(path).stem for path in self.paths if path.endswith(".py")}
        named = {path: stem for path, stem in stems.items() if "test" in stem}
        return set(named.values()) - {stem for path, stem in named.items() if not self.covers(path)}

    def review(self, copy: WorkingCopy) -> Review:
        review = Review()
        for change in copy.changes():
            if fault := self._fault_in(change, copy):
                review.forbidden[change.path] = fault
            elif change.path in self.tests:
                review.new_tests.append(change.path)
            else:
                review.code.append(change.path)
        return review

    def _fault_in(self, change: FileChange, copy: WorkingCopy) -> str | None:
        path = change.path
        is_new = change.status == "added"
        if is_hook(path) or (is_new and is_cache(path)):
            return "configures or hooks into the test run"
        if path in self.scripts and path not in self.tests:
            return "is run by the test command"
        if is_new and (module := hidden_module(path, self.paths, self._installed)):
            return f"would hide the module {module}"
        if path in self.tests:
            if change.status == "deleted":
                return "belongs to the existing tests, and was deleted or renamed"
            if is_new or only_adds_tests(path, *self._versions(change, copy)):
                return None
            return "belongs to the existing tests, and has more changes than added tests"
        if is_manifest(path):
            if change.mode == LINK_MODE:
                return "configures the test run"
            parts = changed_settings(path, *self._versions(change, copy))
            return f"configures the test run in {', '.join(parts)}" if parts else None
        if path.endswith(".rs"):
            old, new = (inline_tests(path, each) for each in self._versions(change, copy))
            if old and not only_adds_tests(path, old, new):
                return "holds existing tests, which were changed"
        return None

    def _versions(self, change: FileChange, copy: WorkingCopy) -> tuple[bytes, bytes]:
        """Return the file's old and new content. Where it is missing or a link, that is empty."""
        is_file = change.status != "deleted" and change.mode != LINK_MODE
        new = (copy.path / change.path).read_bytes() if is_file else b""
        return self._repository.original(change.path) or b"", new


def forbidden_changes(copy: WorkingCopy, command: str = "") -> list[str]:
    """Return the paths whose change would weaken the existing tests, or sway how they run."""
    return list(Protection(copy.repository, command).review(copy).forbidden)
