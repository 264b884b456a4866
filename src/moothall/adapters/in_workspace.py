"""Adjust a program's command line and environment, so that it works in a room's working copy."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from moothall.workspace.working_copy import Lender

_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^\s;&|()<>])+|[;&|(\n]|[<>]""")
_LEADS_TO_PROGRAM = re.compile(
    r"[;&|(\n.]|(?:\S*[/\\])?"
    r"(?:python[\d.]*|py|(?:ba|da|z)?sh|node|deno|bun|tsx|ruby|perl|php|env|exec|run|timeout|nice)"
    r"(?:\.exe)?"
)
"""A word after which comes a program or a script."""
_MODIFIER = re.compile(r"-.*|\w+=.*|\d[\d.]*[smh]?", re.DOTALL)
"""An option, a variable or a duration, which may stand before the program."""
_POINTS_ELSEWHERE = re.compile(
    r"OLDPWD|INIT_CWD|GIT_(?:DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|CONFIG|"
    r"NAMESPACE|(?:ALTERNATE_)?OBJECT_DIRECTOR(?:Y|IES)|GRAFT_FILE|SHALLOW_FILE|QUARANTINE_PATH)"
)
"""The variables that name a folder or a repository, as git's hooks and npm's scripts get them."""


def environment_in(copy: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment with the copy's path, and with nothing that names another folder."""
    kept = {name: v for name, v in environment.items() if not _POINTS_ELSEWHERE.fullmatch(name)}
    return kept | {
        "PWD": str(copy),
        "MOOTHALL_WORKSPACE": str(copy),
        "GIT_CEILING_DIRECTORIES": str(copy.parent),
    }


def anchor_programs(
    line: str | tuple[str, ...], folder: Path, repository: Lender
) -> str | tuple[str, ...]:
    """Return the command with a full path for each program or script that it has from `folder`.

    Other paths stay relative, and so mean the copy's files. So does a script that the repository
    has too, since one that looks beside itself would otherwise find the user's own files.
    """
    if not isinstance(line, str):
        found = dict(_programs(line, folder, repository))
        return tuple(found.get(index, word) for index, word in enumerate(line))
    matches = list(_WORD.finditer(line))
    words = [match[0].strip("'\"") for match in matches]
    for index, path in reversed(list(_programs(words, folder, repository))):
        quoted = subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(path)
        line = f"{line[: matches[index].start()]}{quoted}{line[matches[index].end() :]}"
    return line


def _programs(words: Sequence[str], folder: Path, repository: Lender) -> Iterator[tuple[int, str]]:
    """Yield the index and the full path of each word that must be taken from the folder."""
    expects_program = True
    for index, word in enumerate(words):
        if _MODIFIER.fullmatch(word):
            continue
        # A bare name at the start is looked for on the PATH.
        is_on_path = index == 0 and Path(word).name == word and sys.platform != "win32"
        if expects_program and not is_on_path and _is_only_in(folder, word, repository):
            yield index, str((folder / word).absolute())
        expects_program = bool(_LEADS_TO_PROGRAM.fullmatch(word))


def _is_only_in(folder: Path, word: str, repository: Lender) -> bool:
    file = folder / word
    if not os.path.isfile(file):  # noqa: PTH113  (it takes any word, however long)
        return False
    name = Path(word).as_posix()
    return name not in repository.paths() or repository.original(name) != file.read_bytes()
