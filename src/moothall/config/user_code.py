"""Load an object from a user's Python file, named as `FILE.py:NAME`."""

import importlib.util
import linecache
import pkgutil
import sys
import traceback
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from moothall.errors import SetupError, describe_error, suggest_name
from moothall.formats.decoding import read_text
from moothall.protocol.values import sha256

_added_folders: set[str] = set()
"""The entries that this module has added to sys.path."""


def load_object(reference: str, folder: Path) -> object:
    """Run the file, which is relative to `folder`, and return its object of that name."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise SetupError(f"'{reference}' does not name an object. Write it as FILE.py:NAME.")
    module = _load_module((folder / file).resolve())
    if not hasattr(module, name):
        public = (key for key in vars(module) if not key.startswith("_"))
        raise SetupError(f"{file} does not define '{name}'. {suggest_name(name, public)}")
    return getattr(module, name)


def _load_module(path: Path) -> ModuleType:
    source = read_text(path)
    # Named by path and content, it is loaded once, again after an edit, and shadows no module.
    digest = sha256(f"{path}:{source}".encode(errors="replace"))
    name = f"{path.stem}_{digest[:8]}"
    if name in sys.modules:
        return sys.modules[name]

    module = importlib.util.module_from_spec(ModuleSpec(name, None, origin=str(path)))
    module.__file__ = str(path)
    sys.modules[name] = module
    _let_import_from(path.parent)
    # Tracebacks and `inspect` then show the source that ran, even if the file changes later.
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        cause = f"Loading {_failing_line(path, error)} raised {describe_error(error)}."
        raise SetupError(f"{cause} Mend that file.") from None
    return module


def _let_import_from(folder: Path) -> None:
    """Let a file import those beside it, even where another team has files of the same names."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added_folders.add(str(folder))
    if str(folder) not in _added_folders:
        return
    sys.path.remove(str(folder))
    others = [entry for entry in sys.path if entry in _added_folders]
    sys.path.insert(sys.path.index(others[0]) if others else len(sys.path), str(folder))

    names = {sibling.name for sibling in pkgutil.iter_modules([str(folder)])}
    shadowing = {name for name in names & sys.modules.keys() if _imported_from(name) in others}
    for name in [name for name in sys.modules if name.partition(".")[0] in shadowing]:
        del sys.modules[name]


def _imported_from(name: str) -> str:
    """Return the entry of sys.path in which a top-level module or package was found."""
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    return str(file.parent.parent if file.stem == "__init__" else file.parent)


def _failing_line(path: Path, error: BaseException) -> str:
    """Return `PATH:LINE` for the innermost line of this file in the traceback, or else the path."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{path}:{lines[-1]}" if lines else str(path)
