"""`Tree`: find and open a working copy's files by the paths that a model gives.

The shell can leave links, pipes and devices in the copy. So a path is resolved before it is used,
and only a regular file is ever opened.
"""

import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from fnmatch import translate
from functools import cache
from pathlib import Path

from moothall.protocol.limits import MB
from moothall.tools.workspace.text_file import TextFile
from moothall.workspace.working_copy import WorkingCopy

_MAX_FILE_MB = 20
_MAX_SUGGESTIONS = 5
_MAX_ALTERNATIVES = 100
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class Tree:
    """The files of a working copy as they are now."""

    def __init__(self, copy: WorkingCopy) -> None:
        self.copy = copy
        self._root = copy.path

    def select(self, where: str) -> list[str]:
        """Return the paths for a file, a folder or a glob, or raise a ValueError if it has none."""
        name = self.name_of(where)
        if name != "." and self._root.joinpath(name).is_file():
            return [name]  # even if it is ignored
        paths = self.copy.paths()
        if name == ".":
            return paths
        selected = [path for path in paths if path.startswith(f"{name}/")]
        selected = selected or _matching_glob(paths, name)
        if selected:
            return selected
        if self._root.joinpath(name).is_dir():
            raise ValueError(f"{name} is empty, or git ignores all in it. The shell can show that.")
        raise ValueError(f"No file matches {where}. {_suggest(name, paths)}")

    def name_of(self, given: str) -> str:
        """Return the path from the copy's top, with links followed, or raise a ValueError."""
        try:
            return self.copy.resolve(given).relative_to(self._root).as_posix()
        except ValueError:
            raise ValueError(
                f"{given!r:.300} is not within the repository's own files. Give a path from its "
                "top folder, which leads neither outside nor into .git."
            ) from None

    def open(self, name: str) -> TextFile:
        """Return the text file with a name from `name_of`, or raise a ValueError that says why."""
        path = self._root / name
        if not path.exists():
            raise ValueError(f"There is no file {name}. {_suggest(name, self.copy.paths())}")
        if path.is_dir():
            raise ValueError(f"{name} is a folder. Use ls to see its files.")
        file = _read_text_file(path)
        if file is None:
            raise ValueError(
                f"{name} is not a text file of up to {_MAX_FILE_MB} MB. Use the shell for it."
            )
        return file

    def open_to_replace(self, name: str) -> TextFile | None:
        """Return the text file that a write would replace, if any."""
        path = self._root / name
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "not a regular file"
            raise ValueError(f"{name} is {kind}. Give another path, or remove it with the shell.")
        return _read_text_file(path) if path.exists() else None

    def write(self, name: str, content: bytes) -> None:
        try:
            self.copy.write(name, content)
        except OSError as error:
            raise ValueError(f"{name} cannot be written: {error.strerror}.") from None

    def texts(self, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield the name and text of each regular text file among these that is behind no link."""

        @cache
        def is_real(folder: str) -> bool:
            return (self._root / folder).resolve() == self._root / folder

        for name in names:
            with suppress(OSError):
                file = is_real(posixpath.dirname(name)) and _read_text_file(self._root / name)
                if file:
                    yield name, file.text


def _read_text_file(path: Path) -> TextFile | None:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_MB * MB:
        return None
    return TextFile.decode(path.read_bytes())


def _matching_glob(paths: list[str], glob: str) -> list[str]:
    """Return the paths that match. A glob without a slash matches names in every folder."""
    if not re.search(r"[*?\[{]", glob):
        return []
    anywhere = "/" not in glob
    globs = [f"**/{glob}" if anywhere else glob]
    while len(globs) < _MAX_ALTERNATIVES and (braces := _ALTERNATIVES.search(globs[0])):
        before, _, after = globs[0].partition(braces[0])
        globs = [*globs[1:], *(f"{before}{each}{after}" for each in braces[1].split(","))]
    # `**/` also stands for no folder at all.
    globs += [each.replace("**/", "") for each in globs]
    pattern = re.compile("|".join(map(translate, globs)))
    return list(filter(pattern.match, paths))


def _suggest(name: str, paths: list[str]) -> str:
    """Return the remedy for a path that does not exist: those whose last part is nearest."""
    folders = {posixpath.dirname(path) for path in paths}
    by_last_part: dict[str, list[str]] = {}
    for path in sorted({*paths, *folders}):
        by_last_part.setdefault(posixpath.basename(path).casefold(), []).append(path)
    wanted = posixpath.basename(name).casefold()
    parts = [wanted] if wanted in by_last_part else get_close_matches(wanted, by_last_part, 3, 0.75)
    candidates = [path for part in parts for path in by_last_part[part]]
    if near := get_close_matches(name, candidates[:1000], _MAX_SUGGESTIONS, cutoff=0):
        return f"Did you mean {' or '.join(near)}?"
    return "Use ls to see what there is."
