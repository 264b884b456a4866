"""Bring several authors' changes together in one copy, as git merges branches.

Every patch is against the starting tree, so it repeats whatever its author went on from. It names
those patches in its first lines, which `git apply` skips. From that the history is rebuilt, and a
change that two authors share, or that a later one has undone, is not taken for a conflict.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from moothall.workspace.git import GitError, split_paths
from moothall.workspace.patches import has_changes, parents_of
from moothall.workspace.working_copy import BadPatch, WorkingCopy

_INDEX = "index-of-a-patch"


def merge_patches(
    copy: WorkingCopy, heads: Sequence[str], patches: Mapping[str, bytes]
) -> list[str]:
    """Merge the patches with these digests into a clean copy. Return the files that conflict.

    `patches` also has their ancestors, as far as those can be read.
    """
    git = copy.git

    @cache
    def commit_of(digest: str) -> str:
        patch = patches[digest]
        parents = [commit_of(parent) for parent in parents_of(patch) if parent in patches]
        git.run("read-tree", copy.commit, index=_INDEX)
        try:
            if has_changes(patch):
                git.run("apply", "--cached", stdin=patch, index=_INDEX)
        except GitError as error:
            raise BadPatch(f"The patch does not apply: {error.cause}.") from None
        options = (word for parent in parents or [copy.commit] for word in ("-p", parent))
        return git.line("commit-tree", *options, "-m", digest, git.line("write-tree", index=_INDEX))

    conflicts: set[str] = set()
    commits = [commit_of(head) for head in heads]
    git.run("update-ref", "HEAD", copy.commit)
    for commit in commits:
        try:
            git.run("merge", "--no-edit", commit)
        except GitError:
            unmerged = split_paths(git.run("diff-files", "-z", "--name-only", "--diff-filter=U"))
            if not unmerged:
                raise
            conflicts.update(unmerged)
            git.run("commit", "--all", "--no-edit")
    return sorted(conflicts)


def unresolved_conflicts(copy: WorkingCopy, paths: Sequence[str]) -> list[str]:
    """Return those of the files that still have the marks of a conflict."""
    files = {path: copy.path / path for path in paths}
    return [
        path
        for path, file in files.items()
        if file.is_file() and not file.is_symlink() and b"<<<<<<< HEAD" in file.read_bytes()
    ]
