"""List the files of a folder that belong to its project: all that git tracks or would offer to."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from moothall.protocol.work.workspace import PATCH_NAME
from moothall.workspace.git import (
    SUBMODULE_MODE,
    Git,
    GitError,
    run_git,
    split_paths,
    user_environment,
)
from moothall.workspace.ignored import CACHES, FOLDER_MARKERS, holds_secrets

RunGit = Callable[[tuple[str, ...]], bytes]


def list_project(folder: Path) -> list[str]:
    """Return the paths of a user's files, with those of any repositories within the folder.

    This alone runs git with the user's settings, since those say what to ignore. It only reads.
    """
    return sorted(set(_walk(folder)))


def outer_ignore_rules(folder: Path) -> list[str]:
    """Return the patterns that git applies in a folder and that are kept outside its files."""
    run = partial(run_git, folder=folder, environment=user_environment())
    if not _is_in_a_repository(folder, run):
        return []

    def path_from(*arguments: str) -> Path:
        return folder / os.fsdecode(run(arguments).rstrip(b"\n"))

    root = path_from("rev-parse", "--show-toplevel")
    default = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/ignore"
    sources = [
        (root, path_from("config", "--path", f"--default={default}", "core.excludesFile")),
        (root, path_from("rev-parse", "--git-path", "info/exclude")),
        *((up, up / ".gitignore") for up in reversed(folder.parents) if up.is_relative_to(root)),
    ]
    rules: list[str] = []
    for base, file in sources:
        lines = file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else []
        rules += filter(None, (_rebase(line, folder.relative_to(base)) for line in lines))
    return rules


def _rebase(rule: str, subfolder: Path) -> str | None:
    """Return a line of an ignore file as it would read in that subfolder, if it applies there."""
    pattern = rule.removeprefix("!")
    if rule.startswith("#"):
        return None
    if "/" not in pattern.rstrip("/") or pattern.startswith("**/") or not subfolder.parts:
        return rule
    prefix = f"{subfolder.as_posix()}/"
    if not pattern.lstrip("/").startswith(prefix):
        return None
    return rule.removesuffix(pattern) + "/" + pattern.lstrip("/").removeprefix(prefix)


def list_untracked(run: RunGit) -> list[str]:
    """Return the new files that are not ignored. A repository among them ends with a slash."""
    excluded = (f"--exclude={pattern}" for pattern in CACHES)
    paths = split_paths(run(("ls-files", "-z", "--others", "--exclude-standard", *excluded)))
    marked = tuple(
        f"{folder}/"
        for folder, _, name in (path.rpartition("/") for path in paths)
        if folder and name in FOLDER_MARKERS
    )
    known = set(paths)
    # What `--out` has saved of an earlier room is no part of the project either.
    marked += tuple(
        path.removesuffix(PATCH_NAME)
        for path in paths
        if path.endswith(f"/{PATCH_NAME}") and path.replace(PATCH_NAME, "receipt.json") in known
    )
    return [path for path in paths if not (path.startswith(marked) or holds_secrets(path))]


def _walk(folder: Path) -> Iterator[str]:
    run = partial(run_git, folder=folder, environment=user_environment())
    if _is_in_a_repository(folder, run):
        paths = _list_tracked(run) + list_untracked(run)
    else:
        with tempfile.TemporaryDirectory(prefix="moothall-") as temporary:
            empty = Git.create(Path(temporary), folder)
            location = {"GIT_DIR": str(empty.folder), "GIT_WORK_TREE": str(folder)}
            paths = list_untracked(partial(run, environment=user_environment() | location))
    for path in paths:
        if not path.endswith("/"):
            yield path
        elif not (folder / path).is_symlink() and (folder / path / ".git").exists():
            yield from (f"{path}{name}" for name in _walk(folder / path))


def _list_tracked(run: RunGit) -> list[str]:
    """Return the paths in git's index. A submodule ends with a slash."""
    entries = (entry.partition("\t") for entry in split_paths(run(("ls-files", "-z", "--stage"))))
    return [f"{path}/" if mode.startswith(SUBMODULE_MODE) else path for mode, _, path in entries]


def _is_in_a_repository(folder: Path, run: RunGit) -> bool:
    """Whether git governs the folder. A repository that ignores all of it does not."""
    try:
        prefix = run(("rev-parse", "--show-prefix")).strip()
    except GitError as error:
        if error.cause.startswith("not a git repository"):
            return False
        raise GitError(error.cause, f"Make `git status` work in {folder}.") from None
    if not prefix:
        return True
    try:
        run(("check-ignore", "--quiet", "."))
    except GitError:  # its way to say that the folder is not ignored
        return True
    return False
