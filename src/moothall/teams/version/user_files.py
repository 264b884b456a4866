"""Tell the user's own files from libraries, and take digests of files and installed software."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from types import ModuleType

from moothall.config.paths import walk_files
from moothall.parsing.code.bindings import parse_python
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256

MOOTHALL_FOLDER = Path(__file__).parents[2]
MISSING = "missing"

_MAX_HASHED_BYTES = 50 * MB
"""A larger file goes by its size and its time of change."""
_MAX_SOURCE_FILES = 5000
_SOURCE_SUFFIXES = {
    *(".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r"),
    *(".go", ".rs", ".java", ".c", ".h", ".cpp", ".jl"),
}
_NOT_SOURCE_FOLDERS = {"node_modules", "site-packages", "__pycache__", "target"}
_PACING_OPTIONS = ("budget", "concurrency", "on_trial")
"""Options of `evaluate` and `certify` that a script may change in order to carry on."""


@cache
def is_user_file(file: str) -> bool:
    """Return whether a file belongs to none of Python, an installed package and Moothall."""
    path = Path(file)
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    is_library = any(path.is_relative_to(folder) for folder in _library_folders())
    return not (is_installed or is_library or file.startswith("<frozen"))


@cache
def _library_folders() -> tuple[Path, ...]:
    paths = sysconfig.get_paths()
    return (
        MOOTHALL_FOLDER,
        Path(paths["stdlib"]),
        Path(paths["scripts"]),
        Path(site.getusersitepackages()),
    )


def loaded_modules() -> set[Path]:
    """Return the files of the user's modules that this process has imported."""
    modules = (each for each in sys.modules.copy().values() if isinstance(each, ModuleType))
    files = (vars(module).get("__file__") for module in modules)
    return {Path(file).absolute() for file in files if file and is_user_file(file)}


def file_stamp(path: Path) -> tuple[int, int] | None:
    """Return what changes whenever the file does, and is quick to read."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def file_digest(path: Path) -> str:
    """Return a digest of the file. That of Python source ignores comments and layout.

    A folder's digest is of the names in it.
    """
    try:
        status = path.stat()
        if path.is_dir():
            names = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
            return sha256(repr(names).encode())
        if not path.is_file():
            return MISSING
        if status.st_size > _MAX_HASHED_BYTES:
            return f"{status.st_size}-{status.st_mtime_ns}"
        content = path.read_bytes()
    except OSError:
        return MISSING
    return _source_digest(content) if path.suffix == ".py" else sha256(content)


@lru_cache(maxsize=1024)
def _source_digest(content: bytes) -> str:
    """Return a digest of the source's syntax tree, without the options that only pace an eval.

    It is cached, since each eval of a process looks at all of the user's loaded modules.
    """
    tree = parse_python(content.decode(errors="replace"))
    if tree is None:
        return sha256(content)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("evaluate", "certify")):
            node.keywords = [
                keyword for keyword in node.keywords if keyword.arg not in _PACING_OPTIONS
            ]
    return sha256(ast.dump(tree).encode(errors="replace"))


def files_at(path: Path) -> list[Path]:
    """Return the file itself, or all the files in and below a folder."""
    if not path.is_dir():
        return [path]
    return [file for _, file in walk_files(path) if file.suffix != ".pyc"]


def program_files(words: Iterable[str], folder: Path) -> set[Path]:
    """Return the files behind a command that runs in `folder`.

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
                files |= {path, *islice(_sources_under(beside), _MAX_SOURCE_FILES)}
    return {path.absolute() for path in files}


def _sources_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_environment = "pyvenv.cfg" in names
        wanted = (n for n in folders if not n.startswith(".") and n not in _NOT_SOURCE_FOLDERS)
        folders[:] = [] if is_environment else sorted(wanted)
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if path.suffix.lower() in _SOURCE_SUFFIXES)


def packages_of(interpreter: Path) -> list[str]:
    """Return the names and versions of what is installed in another Python's environment."""
    home = interpreter if interpreter.is_dir() else interpreter.parent.parent
    return _packages_in([*home.glob("lib/python*/site-packages"), home / "Lib" / "site-packages"])


def installed_software() -> list[str]:
    """Return Python's version, the packages, and a digest of Moothall, which may be edited."""
    return [sys.version, _moothall_digest(), *_packages_in(map(Path, sys.path))]


def _packages_in(folders: Iterable[Path]) -> list[str]:
    """Return each package with the digest of its list of files, which holds their digests."""
    found = (each for folder in folders for each in folder.glob("*.dist-info"))
    return sorted({f"{each.name} {file_digest(each / 'RECORD')}" for each in found})


@cache
def _moothall_digest() -> str:
    digest = hashlib.sha256()
    for file in files_at(MOOTHALL_FOLDER):
        digest.update(file.read_bytes())
    return digest.hexdigest()
