"""`FILE.py:NAME`: an object in a user's Python file."""

import importlib.machinery
import importlib.util
import linecache
import sys
import traceback
from pathlib import Path
from types import ModuleType

from moothall.errors import SetupError, describe_error, suggest_name
from moothall.formats.text import read_text
from moothall.protocol.values import sha256


def load_object(reference: str, folder: Path) -> object:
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
    # Named by path and content: loaded once, again after an edit, and shadowing nothing.
    name = f"{path.stem}_{sha256(f'{path}:{source}'.encode(errors='replace'))[:8]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.machinery.ModuleSpec(name, None, origin=str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{path}:{lines[-1]}" if lines else path
        raise SetupError(
            f"Loading {where} raised {describe_error(error)}. Mend that file."
        ) from None
    return module
