"""`WorkingCopy`: a folder in which one author or one check has the starting tree to itself.

Moothall tracks the copy through a git folder that lies outside it. The `.git` within the copy is
only for its user's own commands, and is thrown away unread.
"""

import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from moothall.errors import MoothallError
from moothall.workspace.git import Git, GitError, join_paths, split_paths
from moothall.workspace.ignored import CACHES
from moothall.workspace.patches import has_changes, with_parents
from moothall.workspace.scratch import remove_path
from moothall.workspace.staging import remove_special_files, stage_all

LINK_MODE = "120000"
_STATUSES: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


class BadPatch(MoothallError):
    """A patch does not apply to the starting tree, or must not be applied."""


class FileChange(NamedTuple):
    """How one path differs from the starting tree. A rename is a deletion and an addition."""

    path: str
    status: Literal["added", "modified", "deleted"]
    mode: str
    """As git writes it: 100644, 100755 for a program, 120000 for a link, or 000000."""


class Lender(Protocol):
    """What the users of a working copy need of the `Repository` that lent it."""

    tree: str
    cache: dict[Any, Any]

    @property
    def objects(self) -> Path: ...

    def paths(self) -> list[str]: ...

    def original(self, path: str) -> bytes | None: ...

    def originals(self, paths: Iterable[str]) -> dict[str, bytes]: ...

    def take_copy(self) -> "WorkingCopy": ...

    def give_back(self, copy: "WorkingCopy") -> None: ...

    def working_copy(self, patch: bytes = b"") -> AbstractContextManager["WorkingCopy"]: ...


class WorkingCopy:
    """The starting tree and a change to it, as files. Its methods may be called from any thread."""

    def __init__(self, repository: Lender, git: Git, commit: str) -> None:
        self.repository = repository
        self.git = git
        self.path = git.work_tree
        self.commit = commit
        self.parents: list[str] = []
        """The digests of other authors' patches that the copy has been filled with."""
        self._lock = threading.RLock()

    def reset(self, patch: bytes = b"") -> None:
        """Go back to the starting tree, and apply the patch. Only changed files are written."""
        with self._lock:
            self.parents = []
            remove_path(self.path / ".git")
            remove_special_files(self.path)
            self.git.run("clean", "-ffdxq")
            self.git.run("-c", "checkout.workers=0", "read-tree", "-u", "--reset", self.commit)
            self._make_users_git()
            self.apply(patch)

    def apply(self, patch: bytes, how: str = "--index") -> None:
        """Apply a patch to a clean copy, or raise BadPatch. Git refuses a path that leads out."""
        if not has_changes(patch):
            return
        try:
            with self._lock:
                self.git.run("apply", how, stdin=patch)
        except GitError as error:
            raise BadPatch(f"The patch does not apply: {error.cause}.") from None

    def add_patch(self, patch: bytes) -> None:
        """Add a patch to the copy's own change, which may hold it already, or raise BadPatch."""
        with self._lock:
            stage_all(self.git, self.commit)
            self.apply(patch, "--3way")

    def diff(self) -> bytes:
        """Return the change as a patch that `git apply` takes. It is empty if nothing changed."""
        with self._lock:
            stage_all(self.git, self.commit)
            options = ("--cached", "--binary", "--full-index", "-M")
            return with_parents(self.git.run("diff-index", *options, self.commit), self.parents)

    def changes(self) -> list[FileChange]:
        """Return the files that differ from the starting tree."""
        with self._lock:
            stage_all(self.git, self.commit)
            return parse_changes(self.git.run("diff-index", "--cached", "-z", self.commit))

    def paths(self) -> list[str]:
        """Return the paths of the copy's files, without caches and whatever else is ignored."""
        with self._lock:
            stage_all(self.git, self.commit)
            return split_paths(self.git.run("ls-files", "-z"))

    def restore(self, paths: Iterable[str]) -> None:
        """Undo the changes to these files. One that was added is removed."""
        with self._lock:
            changed = {change.path for change in self.changes()}.intersection(paths)
            if changed:
                source = ("--source", self.commit, "--staged", "--worktree")
                listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
                self.git.run("restore", *source, *listed, stdin=join_paths(changed))

    def write(self, name: str, content: bytes) -> None:
        """Write a file, and any folders above it. A file that is there keeps its mode."""
        path = self.resolve(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise ValueError(f"{name} is no plain file. Choose another path.")
        path.write_bytes(content)

    def resolve(self, name: str) -> Path:
        """Return the real path, or raise ValueError if it is outside the copy or in a `.git`."""
        path = Path(os.path.realpath(self.path / name))
        if not is_inside(path, self.path):
            raise ValueError(f"{name} is outside the workspace. Give a path within it.")
        return path

    def _make_users_git(self) -> None:
        folder = Git.create(self.path / ".git", self.path, self.repository.objects).folder
        (folder / "refs" / "heads" / "main").write_bytes(f"{self.commit}\n".encode())
        ignored = (self.git.folder / "info" / "exclude").read_bytes()
        (folder / "info" / "exclude").write_bytes(ignored + "\n".join(CACHES).encode())
        shutil.copy2(self.git.folder / "index", folder / "index")


def parse_changes(raw_diff: bytes) -> list[FileChange]:
    """Return the changes in git's raw diff, as it is printed under `-z`."""
    fields = split_paths(raw_diff)
    changes = []
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        _old_mode, mode, _old_id, _id, status = summary.split()
        changes.append(FileChange(path, _STATUSES.get(status, "modified"), mode))
    return changes


def is_inside(real_path: Path, folder: Path) -> bool:
    """Whether a path without links is within the folder, and not in git's own part of it."""
    if not real_path.is_relative_to(folder):
        return False
    return all(part.casefold() != ".git" for part in real_path.relative_to(folder).parts)
