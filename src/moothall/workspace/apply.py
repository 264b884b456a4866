"""Apply a delivered change to the user's folder, whole or not at all.

The patch is never run against that folder. It is applied to a copy of the starting tree, and the
resulting files then replace the user's, if those are still exactly what the room started from.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from moothall.errors import SetupError
from moothall.workspace.git import Git, split_paths
from moothall.workspace.listing import list_project
from moothall.workspace.safety import require_link_inside, require_safe
from moothall.workspace.working_copy import LINK_MODE, FileChange, WorkingCopy, parse_changes

_INDEX = "index-of-the-users-folder"


@dataclass(frozen=True)
class Application:
    """What applying a change will do to a folder."""

    source: Path
    """The copy that holds the new files."""
    folder: Path
    changes: Sequence[FileChange]
    diff: str
    """For a person to read."""
    changed_since: Sequence[str]
    """Other files that the user has changed or added, which the checks did not see as they are."""
    earlier_changes: int
    """How many earlier rooms' changes it applies too."""

    def carry_out(self) -> None:
        """Replace the files. If any step fails or is interrupted, undo all earlier ones."""
        try:
            # Inside the folder, since only a move within one file system is atomic.
            with (
                tempfile.TemporaryDirectory(prefix=".moothall-", dir=self.folder) as staging,
                ExitStack() as undo,
            ):
                self._swap_files(Path(staging), undo.callback)
                undo.pop_all()
        except OSError as error:
            raise SetupError(
                f"Cannot write {error.filename2 or error.filename or self.folder}: "
                f"{error.strerror}. Nothing was changed. Mend that, and apply it again."
            ) from None

    def _swap_files(self, staging: Path, on_failure: Callable[..., object]) -> None:
        numbered = list(enumerate(self.changes))
        kept = [(number, change) for number, change in numbered if change.status != "deleted"]
        for number, change in kept:
            self._stage(change, staging / f"new-{number}")

        for number, change in numbered:
            path = self.folder / change.path
            if change.status != "added":
                on_failure(_move_back, staging / f"old-{number}", path)
                path.replace(staging / f"old-{number}")
            if change.status == "deleted":
                _remove_empty_parents(path, self.folder)

        for number, change in kept:
            path = self.folder / change.path
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    on_failure(parent.rmdir)
            (staging / f"new-{number}").replace(path)
            on_failure(path.unlink)

    def _stage(self, change: FileChange, staged: Path) -> None:
        """Write a file's new version. It keeps the permissions that the user gave the old one."""
        new = self.source / change.path
        old = self.folder / change.path
        if new.is_symlink():
            staged.symlink_to(new.readlink())
            return
        staged.write_bytes(new.read_bytes())
        was_a_file = change.status == "modified" and not old.is_symlink()
        mode = stat.S_IMODE((old if was_a_file else staged).stat().st_mode)
        if change.mode.endswith("755") != bool(mode & stat.S_IXUSR):
            may_run = (mode & 0o444) >> 2  # whoever may read it
            mode = mode | may_run if change.mode.endswith("755") else mode & ~0o111
        staged.chmod(mode)


def plan_application(copy: WorkingCopy, earlier_trees: Sequence[str], folder: Path) -> Application:
    """Return how to bring the folder to the state of the copy, or raise a MoothallError.

    A follow-up's starting tree holds earlier rooms' changes, and `earlier_trees` are the trees
    without them, oldest first. Those changes that the folder lacks are applied too.
    """
    require_safe(copy)
    result = copy.git.line("write-tree")
    users = Git(copy.git.folder, folder)
    trees = [*earlier_trees, copy.repository.tree]
    for tree in trees:
        changes = parse_changes(users.run("diff-tree", "-r", "-z", tree, result))
        differing = _differing_files(users, tree)
        conflicts = _conflicts(changes, differing, folder)
        if changes and not conflicts:
            break
    else:
        if _is_applied(changes, _differing_files(users, result), folder):
            raise SetupError(f"{folder} has this change already, so there is nothing to apply.")
        raise SetupError(
            f"These files in {folder} have changed since the room began: "
            f"{', '.join(conflicts):.500}. Nothing was applied. Put them back, or run it again."
        )
    for change in changes:
        if change.mode == LINK_MODE:  # the user's folder may have links that the copy lacks
            require_link_inside(folder, change.path, (copy.path / change.path).readlink())
    diff = users.run("diff-tree", "-r", "-M", "--patch", tree, result).decode(errors="replace")
    known = split_paths(users.run("ls-tree", "-rz", "--name-only", tree))
    changed_since = differing | set(list_project(folder)).difference(known)
    earlier_changes = len(earlier_trees) - trees.index(tree)
    return Application(copy.path, folder, changes, diff, sorted(changed_since), earlier_changes)


def _differing_files(users: Git, tree: str) -> set[str]:
    """Return those of the tree's files that are missing or different in the user's folder."""
    users.run("read-tree", tree, index=_INDEX)
    users.run("update-index", "-q", "--refresh", index=_INDEX)
    return set(split_paths(users.run("diff-files", "-z", "--name-only", index=_INDEX)))


def _conflicts(changes: Sequence[FileChange], differing: set[str], folder: Path) -> list[str]:
    """Return the paths at which the folder is not as the changes expect it."""
    deleted = {folder / change.path for change in changes if change.status == "deleted"}
    conflicts = []
    for change in changes:
        path = folder / change.path
        if change.path in differing or _is_blocked(path, folder, deleted, change.status == "added"):
            conflicts.append(change.path)
    return conflicts


def _is_blocked(path: Path, folder: Path, deleted: set[Path], is_new: bool) -> bool:
    """Whether something of the user's is in the way: above the path, or in a new file's place."""
    for parent in reversed(path.relative_to(folder).parents):
        above = folder / parent
        if above in deleted:
            return False
        if above.is_symlink() or above.is_file():
            return True
    if not is_new or not os.path.lexists(path):
        return False
    if path.is_symlink() or not path.is_dir():
        return True
    within = (each for each in path.rglob("*") if each.is_symlink() or not each.is_dir())
    return not deleted.issuperset(within)


def _is_applied(changes: Sequence[FileChange], differing: set[str], folder: Path) -> bool:
    """`differing` are the files in which the folder differs from the changes' result."""
    deleted = (folder / change.path for change in changes if change.status == "deleted")
    is_all_written = differing.isdisjoint(change.path for change in changes)
    return is_all_written and not any(path.is_file() for path in deleted)


def _move_back(backup: Path, path: Path) -> None:
    if os.path.lexists(backup):
        path.parent.mkdir(parents=True, exist_ok=True)
        backup.replace(path)


def _remove_empty_parents(path: Path, folder: Path) -> None:
    for parent in path.parents:
        if parent == folder or any(parent.iterdir()):
            return
        parent.rmdir()
