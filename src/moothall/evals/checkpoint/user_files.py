"""The user's own files behind an eval: telling them from libraries, and digests of them."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from moothall.config.paths import walk_files
from moothall.parsing.code.bindings import parse_python
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256

MOOTHALL_FOLDER = Path(__file__).parents[2]
MISSING = "missing"

_LARGEST_READ = 50 * MB
"""A larger file goes by its size and its time of change."""
_MOST_SOURCES = 5000
_SOURCE_SUFFIXES = {
    *(".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r"),
    *(".go", ".rs", ".java", ".c", ".h", ".cpp", ".jl"),
}
_NOT_SOURCE_FOLDERS = {"node_modules", "site-packages", "__pycache__", "target"}
_PACING = ("budget", "concurrency", "on_trial")
"""Options of `evaluate` that a script may change in order to carry on."""


@cache
def is_user_file(file: str) -> bool:
    """Whether a file belongs neither to Python, nor to an installed package, nor to Moothall."""
    path = Path(file)
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    is_ours = any(path.is_relative_to(folder) for folder in _library_folders())
    return not (is_installed or is_ours or file.startswith("<frozen"))


@cache
def _library_folders() -> tuple[Path, ...]:
    paths = sysconfig.get_paths()
    return (
        MOOTHALL_FOLDER,
        Path(paths["stdlib"]),
        Path(paths["scripts"]),
        Path(site.getusersitepackages()),
    )


def file_digest(path: Path) -> str:
    """Python source goes by its syntax, so that comments and layout do not count."""
    try:
        status = path.stat()
        if not path.is_file():
            return MISSING
        if status.st_size > _LARGEST_READ:
            return f"{status.st_size}-{status.st_mtime_ns}"
        content = path.read_bytes()
    except OSError:
        return MISSING
    tree = parse_python(content.decode(errors="replace")) if path.suffix == ".py" else None
    if tree is None:
        return sha256(content)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("evaluate"):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg not in _PACING]
    return sha256(ast.dump(tree).encode(errors="replace"))


def files_at(path: Path) -> list[Path]:
    """The file itself, or all that are in the folder."""
    if not path.is_dir():
        return [path]
    return [file for _, file in walk_files(path) if file.suffix != ".pyc"]


def program_files(words: Iterable[str], folder: Path) -> set[Path]:
    """The files behind a command that runs in `folder`.

    What another process imports cannot be watched. So once the command names a script or a
    module, all source files in and below that script's folder count.
    """
    files: set[Path] = set()
    for word in words:
        module = word.replace(".", "/")
        for name in (word, f"{module}.py", f"{module}/__main__.py"):
            path = folder / name
            if not os.path.isfile(path):  # noqa: PTH113 (a word may be too long for a path)
                continue
            if path.suffix in _SOURCE_SUFFIXES or os.access(path, os.X_OK):
                beside = path.parent if name == word else folder
                files |= {path, *islice(_sources_under(beside), _MOST_SOURCES)}
    return {path.absolute() for path in files}


def _sources_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_environment = "pyvenv.cfg" in names
        wanted = (n for n in folders if not n.startswith(".") and n not in _NOT_SOURCE_FOLDERS)
        folders[:] = [] if is_environment else sorted(wanted)
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.suffix.lower() in _SOURCE_SUFFIXES)


def packages_of(interpreter: Path) -> list[str]:
    """The names and versions of what is installed in another Python's environment."""
    home = interpreter if interpreter.is_dir() else interpreter.parent.parent
    return _packages_in([*home.glob("lib/python*/site-packages"), home / "Lib" / "site-packages"])


def installed_software() -> list[str]:
    """Python's version, the installed packages, and Moothall, which may be edited in place."""
    return [sys.version, _moothall_digest(), *_packages_in(map(Path, sys.path))]


def _packages_in(folders: Iterable[Path]) -> list[str]:
    return sorted({found.name for folder in folders for found in folder.glob("*.dist-info")})


@cache
def _moothall_digest() -> str:
    digest = hashlib.sha256()
    for file in files_at(MOOTHALL_FOLDER):
        digest.update(file.read_bytes())
    return digest.hexdigest()
