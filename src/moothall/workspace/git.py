"""Run git on a private store, where it keeps every byte as it is and runs nobody's code."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from moothall.errors import SetupError
from moothall.formats.text import last_line

SUBMODULE_MODE = "160000"

_SECONDS = 600
_CONFIG = """\
[core]
    repositoryformatversion = 0
    fileMode = {has_modes}
    symlinks = {has_modes}
    quotePath = false
    compression = 0
    fsync = none
[gc]
    auto = 0
[apply]
    whitespace = nowarn
[user]
    name = Moothall
    email = moothall@localhost
"""
# These outrank a project's .gitattributes, which could convert line ends or hide a diff.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff !merge\n"
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_AUTHOR_DATE": "@0 +0000",
    "GIT_COMMITTER_DATE": "@0 +0000",
}


class GitError(SetupError):
    """Git has failed. `cause` is the reason that it gave."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"Git failed: {cause}. {remedy}")
        self.cause = cause


@dataclass(frozen=True)
class Git:
    """A git folder of Moothall's own, and the files that it looks at."""

    folder: Path
    work_tree: Path

    @classmethod
    def create(cls, folder: Path, work_tree: Path, borrows_from: Path | None = None) -> Self:
        """Make an empty git folder, which can read the objects in `borrows_from`."""
        files = {
            "HEAD": "ref: refs/heads/main\n",
            "config": _CONFIG.format(has_modes=os.name == "posix"),
            "info/attributes": _ATTRIBUTES,
            "objects/info/alternates": f"{borrows_from}\n" if borrows_from else "",
        }
        for name in ("info", "objects/info", "objects/pack", "refs/heads"):
            (folder / name).mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_bytes(os.fsencode(text))
        return cls(folder, work_tree)

    @property
    def environment(self) -> dict[str, str]:
        """The variables under which git uses this store, and no settings of the user's."""
        own = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.work_tree)}
        return user_environment() | _ENVIRONMENT | own

    def run(self, *arguments: str, stdin: bytes | IO[bytes] = b"", index: str = "index") -> bytes:
        """Return what git prints, or raise GitError."""
        environment = self.environment | {"GIT_INDEX_FILE": str(self.folder / index)}
        return run_git(arguments, self.work_tree, environment, stdin)

    def line(self, *arguments: str, index: str = "index") -> str:
        """Return the one line that git prints."""
        return self.run(*arguments, index=index).decode().strip()


def run_git(
    arguments: Iterable[str],
    folder: Path,
    environment: dict[str, str],
    stdin: bytes | IO[bytes] = b"",
) -> bytes:
    """Run git in a folder and return what it prints, or raise GitError."""
    try:
        ended = subprocess.run(
            [find_git(), *arguments],
            input=stdin if isinstance(stdin, bytes) else None,
            stdin=None if isinstance(stdin, bytes) else stdin,
            cwd=folder,
            env=environment,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"it took over {_SECONDS} seconds", "Give a smaller folder.") from None
    if ended.returncode:
        remedy = "Check that you may read the files, and that the temporary folder has room."
        raise GitError(_first_error(ended.stderr.decode(errors="replace")), remedy)
    return ended.stdout


def find_git() -> str:
    """Return the path of git, or raise SetupError."""
    if path := shutil.which("git"):
        return path
    raise SetupError("A workspace needs git, which is not installed. Install git 2.32 or later.")


def user_environment() -> dict[str, str]:
    """Return this process's variables, without those that point git at some repository."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in ("GIT_CONFIG_GLOBAL", "GIT_EXEC_PATH")
    }
    return kept | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}


def split_paths(output: bytes) -> list[str]:
    """Return the fields that git has printed under `-z`."""
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


def join_paths(paths: Iterable[str]) -> bytes:
    """Return paths as git reads them under `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _first_error(errors: str) -> str:
    for line in errors.splitlines():
        level, _, cause = line.partition(": ")
        if level in ("error", "fatal"):
            return cause[:300]
    return last_line(errors)[:300]
