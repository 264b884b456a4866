"""Bring git's index up to date with a working copy, whatever its author has done there."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from moothall.workspace.git import Git, join_paths, split_paths
from moothall.workspace.ignored import is_cache
from moothall.workspace.listing import list_untracked
from moothall.workspace.scratch import remove_path


def stage_all(git: Git, commit: str) -> None:
    """Stage every change since the commit, apart from new files that are ignored."""
    remove_special_files(git.work_tree)
    git.run("add", "--update")
    while True:
        new = list_untracked(lambda arguments: git.run(*arguments))
        repositories = [path for path in new if path.endswith("/")]
        if not repositories:
            break
        for path in repositories:  # its files count, and its history does not
            remove_path(git.work_tree / path / ".git")
    new += _moved_files(git, commit)
    if new:
        git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=join_paths(new))


def remove_special_files(folder: Path | str) -> None:
    """Remove pipes and sockets. Git cannot store them, and waits for ever on a piped .gitignore."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                remove_special_files(entry.path)
            elif not (entry.is_symlink() or entry.is_file()):
                Path(entry.path).unlink()


def _moved_files(git: Git, commit: str) -> list[str]:
    """Return the new files that have the name or the content of a deleted one.

    Git may track a file although a pattern ignores it. Moving that file must not delete it.
    """
    fields = split_paths(git.run("diff-index", "--cached", "-z", "--diff-filter=D", commit))
    if not fields:
        return []
    deleted = fields[1::2]
    names = {Path(path).name for path in deleted}
    contents = {summary.split()[2] for summary in fields[::2]} - {_blob_id(b"")}
    may_be_cache = any(map(is_cache, deleted))

    def was_moved(path: str) -> bool:
        file = git.work_tree / path
        if file.is_symlink() or not file.is_file() or (is_cache(path) and not may_be_cache):
            return False
        return file.name in names or _blob_id(file.read_bytes()) in contents

    return list(filter(was_moved, split_paths(git.run("ls-files", "-z", "--others"))))


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
